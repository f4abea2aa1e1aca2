#pragma once

#include <mutex>

#include "rows/formats/file_format.h"
#include "rows/formats/metrics.h"

namespace nunatak {

// Names and creates the files of one change. Unless they are kept, it removes them when it goes.
// Any thread may call create().
class NewFiles {
 public:
  NewFiles(Context context, MetadataPtr table);
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;
  ~NewFiles();

  const Context& context() const { return context_; }
  const TableMetadata& table() const { return *table_; }
  const MetadataPtr& shared_table() const { return table_; }
  // For the reading of rows that are to be written here. Null if the table asks for more
  // compression than is usual, which its files may lack.
  const std::shared_ptr<PackedPages>& packed_pages() const { return packed_pages_; }

  // Sets file.path, from its content, format and partition.
  std::unique_ptr<OutputFile> create(DataFile& file);
  void adopt(const std::string& path);  // One that a worker wrote.
  void keep() { paths_.clear(); }

 private:
  Context context_;
  MetadataPtr table_;
  std::string uuid_;
  std::mutex mutex_;
  std::vector<std::string> paths_;
  std::shared_ptr<PackedPages> packed_pages_;
};

// How the table wants files of one kind written.
struct FileRecipe {
  // Leaves out the columns of type unknown, which files do not hold.
  FileRecipe(const NewFiles& files, Content content, const Fields& fields);

  DataFile blank;  // What the files have in common.
  WriteRequest request;
  Fields batch_fields;  // Those of the request, and then page_marks() if the rows have them.
  MetricsModes metrics;
  int64_t target_bytes;
};

// Writes the rows of one partition, starting a new file at the target size.
class RollingWriter {
 public:
  // `files` and `recipe` must outlive the writer.
  RollingWriter(NewFiles& files, const FileRecipe& recipe, int spec_id,
                std::vector<Value> partition);

  // Batches have the recipe's `batch_fields`. `alone` says that no other file is being written.
  void write(const BatchSource& rows, bool alone);
  // As FileWriter::write_copy.
  void write_copy(const GroupCopy& copy, const BatchSource& others, bool alone);
  // Frees the memory of waiting rows.
  void flush();
  void close_file();
  std::vector<DataFile> finish();

 private:
  void write_run(const Batch& batch, bool alone);
  void open_file(bool alone);
  void count_written(int64_t rows);

  NewFiles& new_files_;
  const FileRecipe& recipe_;
  DataFile blank_;
  std::vector<DataFile> files_;
  std::unique_ptr<FileWriter> writer_;  // Of the last of files_.
  Reservation memory_;
  int64_t memory_limit_ = 0;  // Of that writer.
  int64_t rows_since_mark_ = 0;
  FileKey key_;
  std::optional<MetricsCollector> metrics_;
};

}  // namespace nunatak
