#include "rows/load/file_rows.h"

#include "kernel/io/concurrency.h"
#include "rows/formats/file_format.h"
#include "rows/formats/old_calendar.h"
#include "rows/load/read_sources.h"
#include "rows/load/sources/find_sources.h"
#include "rows/load/sources/formats.h"

namespace nunatak {

bool is_read_as_loaded(const Context& context, const std::string& path) {
  if (const auto format = format_named(extension_of(path)); format != SourceFormat::kParquet)
    return format.has_value();
  const LoadOptions options;
  Notes unheard([](const std::string&, const std::string&) {});
  std::atomic<bool> is_old = false;
  // DuckDB has its own words for what is wrong with a path or a file.
  tolerating({kNotFound, kCorrupt, kUnsupported, kInvalidArgument}, [&] {
    const SourceList sources = find_sources({context, options, unheard}, {path}, {});
    std::vector<std::string> paths;
    for (const auto next = sources.read(); const auto source = next();)
      paths.push_back(source->path());
    for_each_file(*context.io, *context.runtime, path, paths.size(), [&](size_t i) {
      at_place(paths[i], [&] {
        if (!is_old &&
            !in_old_calendar(open_parquet(context.io->open(paths[i]))->columns()).empty())
          is_old = true;
      });
    });
  });
  return is_old;
}

FileRows::FileRows(Context context, const std::string& path, const std::string& format)
    : context_(std::move(context)),
      options_{.format = format},
      notes_([this](const std::string&, const std::string& message) {
        context_.runtime->warn(message);
      }),
      sources_(find_sources(reading(nullptr), {path}, {})) {
  constexpr int kUsualVersion = 2;
  const auto infer = [&](Extent extent) {
    target_ = infer_target(reading(nullptr), sources_, extent, kUsualVersion);
    int last_id = 0;
    assign_ids(target_.fields, last_id);
  };
  infer(Extent::kSample);
  const auto read_all = [&] { count_rows(read_sources(reading(&target_), sources_, {}).next); };
  if (target_.is_guess && !tolerating({kInvalidArgument}, read_all)) infer(Extent::kEveryRow);
}

BatchSource FileRows::read() const {
  // Members go in reverse, so the pass and its threads end before what they read from.
  struct Running {
    std::shared_ptr<const FileRows> owner;
    BatchSource next;
  };
  const auto running = std::make_shared<Running>(
      shared_from_this(), read_sources(reading(&target_), sources_, {}).next);
  return [running] { return running->next(); };
}

}  // namespace nunatak
