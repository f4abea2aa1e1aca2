// What the two writers of Parquet share. Invariants of writing:
//  - The footer counts every row that was given, or the file does not stay. Asserted.
//  - A file that was not closed is removed.
#pragma once

#include <parquet/metadata.h>
#include <parquet/page_index.h>

#include "rows/formats/arrow_output.h"
#include "rows/formats/file_format.h"
#include "rows/formats/parquet/parquet_page.h"

namespace nunatak {

// Closes the output, whose footer has been written.
WrittenFile commit_parquet(ArrowOutput& output, const parquet::FileMetaData& footer,
                           int64_t given_rows);

inline constexpr size_t kFooterBoundLength = 64;  // As Java cuts them in an index.

// Where one column chunk goes, and what describes it.
struct ChunkSink {
  ArrowOutput& output;
  parquet::ColumnChunkMetaDataBuilder& metadata;
  parquet::ColumnIndexBuilder& bounds;
  parquet::OffsetIndexBuilder& offsets;
};

struct WrittenChunk {
  int64_t inflated_bytes = 0;
  ColumnTally tally;  // A level with no value counts as a null.
};

// Writes a chunk's pages, the dictionary first. Statistics are for the caller to give.
class PageWriter {
 public:
  explicit PageWriter(const ChunkSink& sink) : sink_(sink) {}

  // `bytes` begin with the header.
  void write(const PageHeader& header, std::string_view bytes, int64_t first_row);
  int64_t finish();  // Returns the chunk's size before compression.

 private:
  const ChunkSink& sink_;
  int64_t start_ = sink_.output.size();
  int64_t data_start_ = start_;
  int64_t values_ = 0;
  int64_t inflated_ = 0;
  std::map<parquet::Encoding::type, int32_t> dictionary_counts_;
  std::map<parquet::Encoding::type, int32_t> data_counts_;
};

// Filling a whole dictionary only to give it up costs time and space.
bool is_nearly_unique(const arrow::Array& sample);

// write.parquet.*, as Arrow takes them.
struct ParquetSettings {
  ParquetSettings(const WriteRequest& request, const Batch& sample);

  Fields stored_fields;  // With the parts of shredded variants.
  std::shared_ptr<parquet::schema::GroupNode> root;
  parquet::SchemaDescriptor schema;
  std::shared_ptr<parquet::WriterProperties> properties;
  int64_t wanted_row_group_bytes = 0;
  int64_t row_group_bytes = 0;  // As far as memory allows.
  int64_t max_row_groups = 0;   // Each column of each takes memory until the footer is written.
};

// The request and the settings must outlive the writers.
std::unique_ptr<FileWriter> write_encrypted(const std::shared_ptr<ArrowOutput>& output,
                                            const WriteRequest& request,
                                            const ParquetSettings& settings);
std::unique_ptr<FileWriter> write_in_clear(const std::shared_ptr<ArrowOutput>& output,
                                           const WriteRequest& request,
                                           const ParquetSettings& settings);

}  // namespace nunatak
