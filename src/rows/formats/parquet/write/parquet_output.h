// What the two writers of Parquet share.
#pragma once

#include <parquet/metadata.h>

#include "rows/formats/arrow_output.h"
#include "rows/formats/file_format.h"

namespace nunatak {

WrittenFile commit_parquet(ArrowOutput& output, const parquet::FileMetaData& footer);

// write.parquet.*, as Arrow takes them.
struct ParquetSettings {
  ParquetSettings(const WriteRequest& request, const Batch& sample);

  std::shared_ptr<parquet::schema::GroupNode> root;
  parquet::SchemaDescriptor schema;
  std::shared_ptr<parquet::WriterProperties> properties;
  int64_t row_group_bytes = 0;
};

// The request and the settings must outlive the writers.
std::unique_ptr<FileWriter> write_with_arrow(const std::shared_ptr<ArrowOutput>& output,
                                             const WriteRequest& request,
                                             const ParquetSettings& settings);
// Null unless all columns are primitives other than shapes, in clear and with no Bloom filter.
std::unique_ptr<FileWriter> write_flat(const std::shared_ptr<ArrowOutput>& output,
                                       const WriteRequest& request,
                                       const ParquetSettings& settings);

}  // namespace nunatak
