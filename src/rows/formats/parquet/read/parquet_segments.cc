// A large row group is read in parts, so that threads share it and little waits in memory.

#include <parquet/size_statistics.h>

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
    // Other columns are decoded from the start.
    const bool skips_pages = can_decode(file, *chunk, leaf) &&
                             metadata->schema()->Column(leaf)->max_repetition_level() == 0;
    const int64_t pages = skips_pages ? data_pages_in(*chunk) : 1;
    read_again += static_cast<double>(chunk->total_compressed_size()) /
                  static_cast<double>(std::max<int64_t>(1, pages));
    read_again +=
        static_cast<double>(chunk->data_page_offset()) - static_cast<double>(start_of(*chunk));
  }
  return read_again * (parts - 1) <= static_cast<double>(bytes_in(*metadata, columns).stored) / 2;
}

DecodingCost cost_of_decoding(const parquet::RowGroupMetaData& row_group,
                              const SourceColumns& columns) {
  constexpr double kDecoderBytes = 20 << 10;
  constexpr double kUsualPageBytes = 1 << 20;
  double buffers = 0;
  double decoded = 0;
  double even = 0;
  bool is_guess = false;
  for (const int leaf : leaves_of(columns)) {
    const auto chunk = row_group.ColumnChunk(leaf);
    const parquet::ColumnDescriptor& column = *row_group.schema()->Column(leaf);
    const auto number = [](int64_t value) {
      return static_cast<double>(std::max<int64_t>(value, 0));
    };
    const double inflated = number(chunk->total_uncompressed_size());
    const double stored = number(chunk->total_compressed_size());
    const double values = number(chunk->num_values());
    const double dictionary =
        std::clamp(number(chunk->data_page_offset()) - number(start_of(*chunk)), 0.0, stored);
    const double pages =
        data_pages_in(*chunk) > 0 ? number(data_pages_in(*chunk)) : 1 + inflated / kUsualPageBytes;
    // Each is held as it is stored, and inflated.
    buffers += kDecoderBytes + (dictionary + (stored - dictionary) / pages) *
                                   (1 + inflated / std::max(1.0, stored));

    const int level_bytes = column.max_repetition_level() > 0 ? 4 : 0;
    if (column.physical_type() != parquet::Type::BYTE_ARRAY) {
      const int width =
          std::max(column.type_length(), parquet::GetTypeByteSize(column.physical_type()));
      decoded += values * (width + level_bytes);
      if (level_bytes == 0) even += values * width;
      continue;
    }
    const auto sizes = chunk->size_statistics();
    const bool is_told = sizes && sizes->unencoded_byte_array_data_bytes;
    decoded += values * (4 + level_bytes) +
               (is_told ? number(*sizes->unencoded_byte_array_data_bytes) : inflated);
    is_guess |= !is_told && dictionary > 0;
  }
  const auto whole = [](double bytes) { return static_cast<int64_t>(std::min(bytes, 1e15)); };
  return {whole(buffers), whole(decoded / static_cast<double>(row_group.num_rows())) + 1,
          whole(decoded - even), is_guess};
}

}  // namespace nunatak
