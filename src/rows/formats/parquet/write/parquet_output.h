// What the two writers of Parquet share. Invariants of writing:
//  - The footer counts every row that was given, or the file does not stay. Asserted.
//  - A file that was not closed is removed.
#pragma once

#include <parquet/metadata.h>

#include "rows/formats/arrow_output.h"
#include "rows/formats/file_format.h"

namespace nunatak {

// Closes the output, whose footer has been written.
WrittenFile commit_parquet(ArrowOutput& output, const parquet::FileMetaData& footer,
                           int64_t given_rows);

// write.parquet.*, as Arrow takes them.
struct ParquetSettings {
  ParquetSettings(const WriteRequest& request, const Batch& sample);

  Fields stored_fields;  // With the parts of shredded variants.
  std::shared_ptr<parquet::schema::GroupNode> root;
  parquet::SchemaDescriptor schema;
  std::shared_ptr<parquet::WriterProperties> properties;
  int64_t row_group_bytes = 0;
  int64_t max_row_groups = 0;  // Each column of each takes memory until the footer is written.
};

// The request and the settings must outlive the writers.
std::unique_ptr<FileWriter> write_encrypted(const std::shared_ptr<ArrowOutput>& output,
                                            const WriteRequest& request,
                                            const ParquetSettings& settings);
std::unique_ptr<FileWriter> write_in_clear(const std::shared_ptr<ArrowOutput>& output,
                                           const WriteRequest& request,
                                           const ParquetSettings& settings);

}  // namespace nunatak
