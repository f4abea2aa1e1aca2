#include "rows/formats/parquet/read/parquet_cache.h"

#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {

// A table's files never change, except by mistake.
CachedFile::CachedFile(std::shared_ptr<RecentCache> cache, const InputFile& file)
    : cache_(file.version().empty() ? nullptr : std::move(cache)),
      key_(str("{} {} {} ", file.path(), file.size(), file.version())) {}

CachedFile::Footer CachedFile::footer(const std::function<Footer()>& read) const {
  constexpr int64_t kBytesPerChunk = 1 << 10;
  if (!cache_) return read();
  const auto found = cache_->find(key_);
  if (found && *found) return std::static_pointer_cast<parquet::FileMetaData>(*found);
  Footer footer = read();
  cache_->put(
      key_, found ? footer : nullptr,
      footer->size() + kBytesPerChunk * footer->num_columns() * (footer->num_row_groups() + 1));
  return footer;
}

std::shared_ptr<SharedChunk> CachedFile::chunk(const parquet::ColumnChunkMetaData& chunk) const {
  const int64_t inflated = chunk.total_uncompressed_size();
  if (!cache_ || inflated <= 0 || inflated > INT32_MAX) return std::make_shared<SharedChunk>();
  const std::string key = key_ + std::to_string(start_of(chunk));
  const auto found = cache_->find(key);
  if (found && *found) return std::static_pointer_cast<SharedChunk>(*found);
  // A dictionary of strings is held three times over, and is inflated about as its pages are.
  const double dictionary_share =
      (static_cast<double>(chunk.data_page_offset()) - static_cast<double>(start_of(chunk))) /
      static_cast<double>(chunk.total_compressed_size());
  const double factor = 1.2 + 3 * std::clamp(dictionary_share, 0.0, 1.0);
  auto shared = std::make_shared<SharedChunk>(found ? inflated : 0);
  cache_->put(key, found ? shared : nullptr,
              (4 << 10) + static_cast<int64_t>(factor * static_cast<double>(inflated)));
  return shared;
}

}  // namespace nunatak
