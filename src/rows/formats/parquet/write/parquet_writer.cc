#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/formats/parquet/parquet_file.h"
#include "rows/formats/parquet/write/parquet_output.h"

namespace nunatak {
namespace {

// The first rows decide how variants are shredded, so the real writer starts with them.
class ParquetWriter : public FileWriter {
 public:
  ParquetWriter(std::unique_ptr<OutputFile> file, WriteRequest request)
      : request_(std::move(request)), output_(std::make_shared<ArrowOutput>(std::move(file))) {}
  ~ParquetWriter() override { output_->abandon(); }

  void write(const Batch& batch) override { started(batch).write(batch); }
  void write_copy(const GroupCopy& copy, const BatchSource& others) override {
    Batch first = others();
    started(first ? first : no_rows()).write_copy(copy, [&, has_more = first != nullptr] {
      return first || !has_more ? std::exchange(first, nullptr) : others();
    });
  }
  void mark_page_start(bool of_row_group) override {
    if (writer_) writer_->mark_page_start(of_row_group);
  }
  void flush() override {
    if (writer_) writer_->flush();
  }
  int64_t estimated_size() const override { return writer_ ? writer_->estimated_size() : 0; }
  bool is_full() const override { return writer_ && writer_->is_full(); }
  bool takes_tallies() const override { return writer_ && writer_->takes_tallies(); }
  WrittenFile close() override { return (writer_ ? *writer_ : started(no_rows())).close(); }

 private:
  Batch no_rows() const { return make_batch(to_arrow(request_.fields), {}); }

  FileWriter& started(const Batch& sample) {
    if (writer_) return *writer_;
    settings_.emplace(request_, sample);
    writer_ = (request_.key ? write_encrypted : write_in_clear)(output_, request_, *settings_);
    return *writer_;
  }

  WriteRequest request_;
  std::shared_ptr<ArrowOutput> output_;
  std::optional<ParquetSettings> settings_;
  std::unique_ptr<FileWriter> writer_;
};

}  // namespace

WrittenFile commit_parquet(ArrowOutput& output, const parquet::FileMetaData& footer,
                           int64_t given_rows) {
  check_invariant(footer.num_rows() == given_rows, "a footer counts every row", "a new file");
  output.commit();
  WrittenFile written{.size_bytes = output.size(), .column_sizes = column_sizes_of(footer)};
  for (int i = 0; i < footer.num_row_groups(); ++i) {
    written.split_offsets.push_back(footer.RowGroup(i)->file_offset());
  }
  return written;
}

std::unique_ptr<FileWriter> create_parquet(std::unique_ptr<OutputFile> file,
                                           const WriteRequest& request) {
  return std::make_unique<ParquetWriter>(std::move(file), request);
}

}  // namespace nunatak
