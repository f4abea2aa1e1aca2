#pragma once

#include "rows/formats/file_format.h"

namespace nunatak {

// An open data file or delete file, of any format but Puffin. Errors name it.
class StoredFile {
 public:
  // `table` gives ids to the columns of a file that has none.
  StoredFile(const Context& context, const DataFile& file, const TableMetadata* table = nullptr,
             bool uses_cache = false);

  const SourceColumns& columns() const { return columns_; }
  const FileReader& reader() const { return *reader_; }
  int64_t row_count() const { return reader_->row_count(); }
  size_t segment_count() const { return reader_->segment_count(); }
  void fit_segments(const SourceColumns& columns, int64_t bytes_each);

  // Throws kCorrupt if it lacks one of these, which would then read as nulls.
  void require_columns(const std::vector<int>& ids, const TableMetadata& table, int spec_id) const;

  // Gives the projection of the request's columns. Both must outlive the rows.
  RowRuns open(size_t segment, const ReadRequest& request, const Projection& projection) const;
  void read(size_t segment, const ReadRequest& request, const Projection& projection,
            const EmitRows& emit) const {
    emit_all(open(segment, request, projection), emit);
  }
  void read_all(const Fields& fields, const std::function<void(const Batch&)>& emit) const;

 private:
  Context context_;
  std::string path_;
  std::unique_ptr<FileReader> reader_;
  SourceColumns columns_;
};

std::shared_ptr<InputFile> open_puffin_file(const Context& context, const DataFile& vector);
// Writers have recorded wrong row counts for delete files, so that is only worth a warning.
void check_row_count(const Context& context, const DataFile& file, int64_t rows);

}  // namespace nunatak
