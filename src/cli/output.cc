#include "cli/output.h"

#include <arrow/io/buffered.h>
#include <arrow/ipc/writer.h>

#include "cli/terminal.h"
#include "data/file_format.h"
#include "engine/arrow_types.h"
#include "engine/cells.h"
#include "table/impl.h"

namespace nunatak::cli {
namespace {

// Arrow's and Parquet's code lies between a writer and this, so a failure is kept here and thrown
// once that code has returned.
class Sink {
 public:
  void write(std::string_view bytes) noexcept {
    try {
      if (!failure_) write_output(bytes);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }
  // A writer that is destroyed early must not end its output as if it were whole.
  void abandon() { failure_ = std::make_exception_ptr(OutputClosed()); }

 private:
  std::exception_ptr failure_;
};

class ArrowOutput : public arrow::io::OutputStream {
 public:
  explicit ArrowOutput(Sink& sink) : sink_(sink) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return written_; }
  arrow::Status Write(const void* bytes, int64_t count) override {
    sink_.write({static_cast<const char*>(bytes), static_cast<size_t>(count)});
    written_ += count;
    return {};
  }

 private:
  Sink& sink_;
  int64_t written_ = 0;
};

class ParquetOutput : public OutputFile {
 public:
  explicit ParquetOutput(Sink& sink) : sink_(sink) {}

  void write(std::string_view bytes) override { sink_.write(bytes); }
  void close() override {}

 private:
  Sink& sink_;
};

void write_each(const Rows& rows, Sink& sink, const std::function<void(const Batch&)>& write) {
  try {
    while (const Batch batch = rows.next()) {
      write(batch);
      sink.throw_if_failed();
    }
  } catch (...) {
    sink.abandon();
    throw;
  }
}

void print_arrow(const Rows& rows) {
  Sink sink;
  const auto stream = unwrap(arrow::io::BufferedOutputStream::Create(
      64 << 10, arrow::default_memory_pool(), std::make_shared<ArrowOutput>(sink)));
  const auto writer = unwrap(arrow::ipc::MakeStreamWriter(stream, rows.schema));
  write_each(rows, sink, [&](const Batch& batch) { check(writer->WriteRecordBatch(*batch)); });
  check(writer->Close());
  check(stream->Close());
  sink.throw_if_failed();
}

void replace_unknown_types(Fields& fields) {
  for (Field& field : fields) {
    if (field.type.id == TypeId::kUnknown) field.type = TypeId::kString;
    replace_unknown_types(field.type.fields);
  }
}

void print_parquet(const Rows& rows, const std::shared_ptr<Runtime>& runtime) {
  Fields fields = from_arrow(*rows.schema);
  int last_id = 0;
  assign_ids(fields, last_id);
  replace_unknown_types(fields);
  const Projection projection = Projection::by_name(*rows.schema, fields);
  Sink sink;
  const auto writer =
      create_parquet(std::make_unique<ParquetOutput>(sink),
                     {.fields = fields,
                      .properties = {{"write.parquet.compression-codec", "zstd"}},
                      .runtime = runtime,
                      .memory_bytes = static_cast<size_t>(runtime->memory_bytes / 4),
                      .may_use_threads = true});
  write_each(rows, sink, [&](const Batch& batch) { writer->write(projection.apply(batch)); });
  writer->close();
  sink.throw_if_failed();
}

}  // namespace

void print_rows(Rows rows, Format format, const Catalog& catalog) {
  if ((format == Format::kArrow || format == Format::kParquet) && output_is_terminal()) {
    throw UsageError("this format is binary; send it to a file or a pipe");
  }
  const std::shared_ptr<Runtime>& runtime = catalog.impl().context.runtime;
  Batch first = rows.next();
  const bool is_empty = !first;
  rows.next = [&first, is_empty, next = std::move(rows.next)] {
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
