#include "rows/load/file_rows.h"

#include "rows/load/read_sources.h"
#include "rows/load/sources/find_sources.h"
#include "rows/load/sources/formats.h"

namespace nunatak {

bool is_read_as_loaded(std::string_view path) {
  return format_named(extension_of(path)).value_or(SourceFormat::kParquet) !=
         SourceFormat::kParquet;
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
