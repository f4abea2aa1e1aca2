// The commands that read a table's rows, or plan to.
#include "apps/cli/output/output.h"
#include "apps/cli/target.h"
#include "apps/cli/terminal.h"
#include "kernel/base/parallel.h"
#include "rows/table/impl.h"

namespace nunatak::cli {

void run_scan(const Catalog& catalog, const ScanRequest& request) {
  print_rows(import_stream(open_scan(catalog, request).read()), request.format, catalog);
}

void run_count(const Catalog& catalog, const ScanRequest& request) {
  const int64_t count = open_scan(catalog, request).count();
  if (request.format == Format::kTable) return write_output(str("{}\n", count));
  print_rows(make_rows("count long", {{count}}), request.format, catalog);
}

void run_plan(const Catalog& catalog, const ScanRequest& request) {
  constexpr std::string_view kColumns =
      "file_path string, file_format string, partition string, record_count long, "
      "file_size_in_bytes long, delete_files long";
  constexpr size_t kFilesAtOnce = 1024;
  const Scan scan = open_scan(catalog, request);
  // Planning calls us and printing is called by us, so a thread stands between them.
  using Stream = OrderedStream<arrow::RecordBatch>;
  Stream::Job job = [&](const Stream::Emit& emit) {
    std::vector<Value::List> files;
    const auto flush = [&] {
      const Batch batch = make_rows(kColumns, std::exchange(files, {})).next();
      emit(batch, bytes_of(batch));
    };
    scan.plan([&](const PlannedFile& file) {
      files.push_back({file.path, file.format, file.partition, file.record_count, file.size_bytes,
                       file.delete_files});
      if (files.size() == kFilesAtOnce) flush();
    });
    flush();
  };
  Stream stream([&] { return std::exchange(job, {}); }, *catalog.impl().context.runtime,
                {.threads = 1, .max_ahead_bytes = kBatchBytes});
  print_rows({make_rows(kColumns, {}).schema, [&] { return stream.next(); }}, request.format,
             catalog);
}

void run_explain(const Catalog& catalog, const ScanRequest& request) {
  std::vector<Value::List> rows;
  for (const PruningLevel& level : open_scan(catalog, request).explain()) {
    rows.push_back({level.level, level.unit, level.seen, level.skipped, level.skipped_bytes});
  }
  print_rows(
      make_rows("level string, unit string, seen long, skipped long, skipped_bytes long", rows),
      request.format, catalog);
}

void run_changes(const Catalog& catalog, const ChangesRequest& request) {
  const Scan changes = open_target(catalog, request).changes(request.options);
  print_rows(import_stream(changes.read()), request.format, catalog);
}

}  // namespace nunatak::cli
