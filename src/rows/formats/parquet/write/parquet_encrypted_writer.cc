// Writes an encrypted file, through Arrow: its ciphers for pages and indexes are not public.

#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>

#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/formats/parquet/write/arrow_executor.h"
#include "rows/formats/parquet/write/parquet_output.h"
#include "rows/formats/parquet/write/parquet_shredding.h"

namespace nunatak {
namespace {

// Arrow's writer hides its row group, whose size decides when to start the next.
class WatchedFile : public parquet::ParquetFileWriter::Contents {
 public:
  WatchedFile(const std::shared_ptr<parquet::schema::GroupNode>& schema,
              std::unique_ptr<parquet::ParquetFileWriter> file, parquet::RowGroupWriter*& row_group)
      : Contents(schema, nullptr), file_(std::move(file)), row_group_(row_group) {}

  parquet::RowGroupWriter* AppendBufferedRowGroup() override {
    return row_group_ = file_->AppendBufferedRowGroup();
  }
  parquet::RowGroupWriter* AppendRowGroup() override { return file_->AppendRowGroup(); }
  void Close() override {
    file_->Close();
    file_metadata_ = file_->metadata();
  }
  int64_t num_rows() const override { return file_->num_rows(); }
  int num_columns() const override { return file_->num_columns(); }
  int num_row_groups() const override { return file_->num_row_groups(); }
  const std::shared_ptr<parquet::WriterProperties>& properties() const override {
    return file_->properties();
  }
  void AddKeyValueMetadata(const std::shared_ptr<const arrow::KeyValueMetadata>& more) override {
    file_->AddKeyValueMetadata(more);
  }

 private:
  std::unique_ptr<parquet::ParquetFileWriter> file_;
  parquet::RowGroupWriter*& row_group_;
};

class ArrowWriter : public FileWriter {
 public:
  ArrowWriter(std::shared_ptr<ArrowOutput> output, const WriteRequest& request,
              const ParquetSettings& settings)
      : output_(std::move(output)),
        fields_(settings.stored_fields),
        row_group_bytes_(settings.row_group_bytes),
        row_groups_left_(settings.max_row_groups) {
    auto file = std::make_unique<parquet::ParquetFileWriter>();
    file->Open(std::make_unique<WatchedFile>(
        settings.root,
        parquet::ParquetFileWriter::Open(output_, settings.root, settings.properties), row_group_));
    parquet::ArrowWriterProperties::Builder options;
    if (request.may_use_threads && request.runtime->threads() > 1) {
      threads_ = std::make_unique<ArrowExecutor>(request.runtime->pool);
      options.set_use_threads(true)->set_executor(threads_.get());
    }
    check(parquet::arrow::FileWriter::Make(
        arrow::default_memory_pool(), std::move(file),
        shredded(fields_, make_batch(to_arrow(request.fields), {}))->schema(), options.build(),
        &writer_));
  }

  void write(const Batch& batch) override {
    given_rows_ += batch->num_rows();
    for (int64_t row = 0, count = 0; row < batch->num_rows(); row += count) {
      if (row_group_ == nullptr) check(writer_->NewBufferedRowGroup(), kIo);
      count = rows_before_check(batch, row_group_bytes_ - waiting_bytes());
      {
        const auto waiting = threads_ ? std::make_optional<Waiting>() : std::nullopt;
        check(writer_->WriteRecordBatch(*shredded(fields_, batch->Slice(row, count))),
              kInvalidArgument);
      }
      if (waiting_bytes() >= row_group_bytes_) flush();
      output_->throw_any_failure();
    }
  }

  void flush() override {
    if (row_group_ == nullptr) return;
    std::exchange(row_group_, nullptr)->Close();
    --row_groups_left_;
  }

  int64_t estimated_size() const override { return output_->size() + waiting_bytes(); }

  bool is_full() const override { return row_groups_left_ <= 0; }

  WrittenFile close() override {
    check(writer_->Close(), kIo);
    return commit_parquet(*output_, *writer_->metadata(), given_rows_);
  }

 private:
  int64_t waiting_bytes() const {
    if (row_group_ == nullptr) return 0;
    const auto open = row_group_->estimated_buffered_stats();
    return row_group_->total_compressed_bytes() + row_group_->total_compressed_bytes_written() +
           open.def_level_bytes + open.rep_level_bytes + open.value_bytes + open.dict_bytes;
  }

  std::shared_ptr<ArrowOutput> output_;
  const Fields& fields_;
  int64_t row_group_bytes_;
  int64_t row_groups_left_;
  int64_t given_rows_ = 0;
  parquet::RowGroupWriter* row_group_ = nullptr;  // The open one, if any.
  std::unique_ptr<ArrowExecutor> threads_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

std::unique_ptr<FileWriter> write_encrypted(const std::shared_ptr<ArrowOutput>& output,
                                            const WriteRequest& request,
                                            const ParquetSettings& settings) {
  return std::make_unique<ArrowWriter>(output, request, settings);
}

}  // namespace nunatak
