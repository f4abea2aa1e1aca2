// A large row group is read in parts, so that threads share it and little waits in memory.

#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {
namespace {

// Each part decodes its dictionaries again, and a page that it shares with the one before.
constexpr int64_t kPartBytes = 24 << 20;
constexpr int64_t kUsualPageRows = 20'000;

int64_t data_pages_in(const parquet::ColumnChunkMetaData& chunk) {
  int64_t pages = 0;
  for (const parquet::PageEncodingStats& some : chunk.encoding_stats()) {
    if (some.page_type != parquet::PageType::DICTIONARY_PAGE) pages += some.count;
  }
  return pages;
}

}  // namespace

RowRanges parts_of(const ParquetFile& file, const parquet::RowGroupMetaData& row_group) {
  const int64_t rows = row_group.num_rows();
  const int64_t count = std::clamp<int64_t>(row_group.total_byte_size() / kPartBytes, 1, 64);
  if (count == 1 || file.key || file.input->is_remote() || rows > INT32_MAX) return {{0, rows}};
  const int64_t step = (rows / count / kUsualPageRows + 1) * kUsualPageRows;
  RowRanges parts{{0, std::min(step, rows)}};
  for (int64_t row = step; row < rows; row += step)
    parts.push_back({row, std::min(row + step, rows)});
  return parts;
}

bool is_cheap_in_parts(const ParquetFile& file, int row_group, const SourceColumns& columns) {
  const auto metadata = file.metadata->RowGroup(row_group);
  const auto parts = static_cast<double>(parts_of(file, *metadata).size());
  double read_again = 0;  // By each part.
  for (const int leaf : leaves_of(columns)) {
    const auto chunk = metadata->ColumnChunk(leaf);
    // Arrow decodes each of its columns from the start.
    const int64_t pages = is_flat(file, *chunk, leaf) ? data_pages_in(*chunk) : 1;
    read_again += static_cast<double>(chunk->total_compressed_size()) /
                  static_cast<double>(std::max<int64_t>(1, pages));
    read_again +=
        static_cast<double>(chunk->data_page_offset()) - static_cast<double>(start_of(*chunk));
  }
  return read_again * (parts - 1) <= static_cast<double>(bytes_in(*metadata, columns).stored) / 2;
}

}  // namespace nunatak
