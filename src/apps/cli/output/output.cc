#include "apps/cli/output/output.h"

#include <arrow/io/buffered.h>
#include <arrow/ipc/writer.h>

#include "apps/cli/terminal.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/export/export.h"
#include "rows/formats/arrow_output.h"
#include "rows/formats/file_format.h"
#include "rows/table/impl.h"

namespace nunatak::cli {
namespace {

class StandardOutput : public OutputFile {
 public:
  void write(std::string_view bytes) override { write_output(bytes); }
  void close() override {}
};

void print_arrow(const Rows& rows) {
  const auto output = std::make_shared<ArrowOutput>(std::make_unique<StandardOutput>());
  const auto stream = unwrap(
      arrow::io::BufferedOutputStream::Create(64 << 10, arrow::default_memory_pool(), output));
  const auto writer = unwrap(arrow::ipc::MakeStreamWriter(stream, rows.schema));
  try {
    while (const Batch batch = rows.next()) {
      check(writer->WriteRecordBatch(*batch));
      output->throw_any_failure();
    }
  } catch (...) {
    output->abandon();  // A writer that is destroyed must not end its output as if it were whole.
    throw;
  }
  check(writer->Close());
  check(stream->Close());
  output->throw_any_failure();
}

void print_parquet(const Rows& rows, const std::shared_ptr<Runtime>& runtime) {
  write_rows(from_arrow(*rows.schema), rows.next, std::make_unique<StandardOutput>(),
             {.format = "parquet"}, runtime);
}

}  // namespace

void print_rows(Rows rows, Format format, const Catalog& catalog) {
  if ((format == Format::kArrow || format == Format::kParquet) && output_is_terminal()) {
    throw UsageError("this format is binary; send it to a file or a pipe");
  }
  // Two files end to end would be read as one, with the first's values under the second's footer.
  static bool has_printed = false;
  if (std::exchange(has_printed, true) && format == Format::kParquet) {
    throw UsageError("a Parquet file holds one result, and this is the second");
  }
  const std::shared_ptr<Runtime>& runtime = catalog.impl().context.runtime;
  const Working working(*runtime->pool);
  Batch first = rows.next();
  const bool is_empty = !first;
  rows.next = [&first, is_empty, next = std::move(rows.next)]() -> Batch {
    if (output_is_closed()) return nullptr;
    return first || is_empty ? std::move(first) : next();
  };
  switch (format) {
    case Format::kTable: return print_table(rows);
    case Format::kCsv: return print_csv(rows, *runtime);
    case Format::kJson: return print_json(rows, *runtime);
    case Format::kArrow: return print_arrow(rows);
    case Format::kParquet: return print_parquet(rows, runtime);
  }
}

Rows make_rows(std::string_view columns, const std::vector<Value::List>& rows) {
  Fields fields = Schema::parse(columns).fields;
  int last_id = 0;
  assign_ids(fields, last_id);
  const auto schema = to_arrow(fields);
  return {schema, each_batch_of({make_batch(schema, rows)})};
}

}  // namespace nunatak::cli
