#include "rows/load/load_task.h"

#include "kernel/plan/wire.h"
#include "rows/load/option_table.h"
#include "rows/write/row_writer.h"

namespace nunatak {

static void members(wire::Wire& wire, Source& source) {
  wire(source.name, source.key, source.size);
}

namespace {

// Enough for full-sized data files, and little enough to try again.
constexpr int64_t kInputBytesPerTask = int64_t{2} << 30;
// What a file costs besides its bytes.
constexpr int64_t kBytesPerFile = 16 << 10;

struct Part {
  LoadOptions options;
  bool needs_reader = false;
  bool is_guess = false;
  bool may_widen = false;
  std::vector<Source> sources;
};

void members(wire::Wire& wire, Part& part) {
  for (const LoadOption& option : load_option_table())
    std::visit([&](auto member) { wire(part.options.*member); }, option.member);
  wire(part.needs_reader, part.is_guess, part.may_widen, part.sources);
}

struct Report {
  std::string rejects;
  bool has_content = false;
  Properties warnings;  // By kind.
};

void members(wire::Wire& wire, Report& report) {
  wire(report.rejects, report.has_content, report.warnings);
}

}  // namespace

void load_remotely(RowChange& change, const Reading& reading, const SourceList& sources,
                   const ReadEvents& events) {
  const Executor& executor = reading.options.executor;
  const int64_t total = sources.bytes() + sources.count() * kBytesPerFile;
  const int64_t each = std::min(kInputBytesPerTask, total / std::max(1, executor.workers));
  Part part{reading.options, reading.options.reader != nullptr, reading.target->is_guess,
            reading.target->may_widen};
  std::vector<std::string> payloads;
  int64_t weight = 0;
  for (const auto next = sources.read(); auto source = next();) {
    weight += source->size + kBytesPerFile;
    part.sources.push_back(std::move(*source));
    if (weight < each) continue;
    payloads.push_back(wire::pack(part));
    part.sources.clear();
    weight = 0;
  }
  if (!part.sources.empty()) payloads.push_back(wire::pack(part));

  for (const std::string& note : change.add_remotely(executor, TaskKind::kLoad, payloads)) {
    Report report;
    wire::unpack(note, report);
    if (report.has_content) events.on_content();
    if (!report.rejects.empty()) events.on_rejects(report.rejects);
    for (const auto& [kind, message] : report.warnings) reading.notes.warn(kind, message);
  }
  if (reading.on_read) reading.on_read(sources.bytes());
}

RemoteAnswer load_part(const RemoteTask& task, NewFiles& files) {
  Part part;
  wire::unpack(task.payload, part);
  if (part.needs_reader) {
    if (!task.options.reader) fail(kInvalidArgument, "the worker was not given the load's reader");
    part.options.reader = task.options.reader;
  }
  SourceList sources(task.context);
  for (Source& source : part.sources) sources.add(std::move(source));
  const Target target{task.table->schema().fields, task.table->format_version, part.is_guess,
                      part.may_widen};
  Report report;
  Notes notes([&](const std::string& kind, const std::string& message) {
    report.warnings[kind] = message;
  });
  std::vector<DataFile> written =
      write_data(files, target.fields,
                 read_sources({task.context, part.options, notes, &target}, sources,
                              {[&](const std::string& lines) { report.rejects += lines; },
                               [&] { report.has_content = true; }})
                     .next);
  return {std::move(written), wire::pack(report)};
}

}  // namespace nunatak
