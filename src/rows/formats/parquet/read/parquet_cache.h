// What a connection keeps of one Parquet file from scan to scan: its footer, and the inflated pages
// of the column chunks that are read again.
#pragma once

#include <parquet/metadata.h>

#include "kernel/base/recent_cache.h"
#include "nunatak/file_io.h"
#include "rows/formats/parquet/read/parquet_shared_chunk.h"

namespace nunatak {

class CachedFile {
 public:
  using Footer = std::shared_ptr<parquet::FileMetaData>;

  CachedFile() = default;  // Keeps nothing.
  CachedFile(std::shared_ptr<RecentCache> cache, const InputFile& file);

  Footer footer(const std::function<Footer()>& read) const;
  std::shared_ptr<SharedChunk> chunk(const parquet::ColumnChunkMetaData& chunk) const;

 private:
  std::shared_ptr<RecentCache> cache_;
  std::string key_;
};

}  // namespace nunatak
