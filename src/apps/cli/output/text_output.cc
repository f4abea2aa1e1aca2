// CSV and JSON Lines, formatted on all threads.
#include "apps/cli/output/output.h"
#include "apps/cli/terminal.h"
#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/export/row_text.h"

namespace nunatak::cli {
namespace {

void write_lines(std::string_view lines) {
  if (!output_is_terminal()) return write_output(lines);
  std::vector<std::string> safe = split(lines, '\n');
  for (std::string& line : safe) line = printable(line);
  write_output(join(safe, "\n"));
}

void print_lines(const Rows& rows, const Runtime& runtime,
                 std::shared_ptr<arrow::Buffer> (*format)(const Fields&, const Batch&)) {
  static constexpr int64_t kRowsAtOnce = 4096;
  using Stream = OrderedStream<arrow::Buffer>;
  const Fields fields = from_arrow(*rows.schema);
  const auto next_job = [&]() -> Stream::Job {
    const Batch batch = rows.next();
    if (!batch) return {};
    return [&fields, format, batch](const Stream::Emit& emit) {
      const int64_t step = std::min(kRowsAtOnce, rows_within(batch, kBatchBytes / 8));
      for (int64_t row = 0; row < batch->num_rows(); row += step) {
        const auto text = format(fields, batch->Slice(row, step));
        emit(text, text->parent()->size());
      }
    };
  };
  Stream stream(next_job, runtime, {.max_ahead_bytes = runtime.threads() * int64_t{kBatchBytes}});
  while (const auto text = stream.next()) write_lines(std::string_view(*text));
}

}  // namespace

void print_csv(const Rows& rows, const Runtime& runtime) {
  write_lines(csv_header(rows.schema->field_names()));
  print_lines(rows, runtime, csv_lines);
}

void print_json(const Rows& rows, const Runtime& runtime) {
  print_lines(rows, runtime, json_lines);
}

}  // namespace nunatak::cli
