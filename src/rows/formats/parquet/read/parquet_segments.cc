// A large row group is read in parts, so that threads share it and little waits in memory.

#include <parquet/size_statistics.h>

#include "rows/formats/page_marks.h"
#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {
namespace {

// The stored bytes that a part decodes although they are another's: a page at its edge, unless
// pages end where parts do, or everything before it.
double bytes_read_again(const ParquetFile& file, const parquet::RowGroupMetaData& row_group,
                        int leaf) {
  const auto chunk = row_group.ColumnChunk(leaf);
  const auto stored = static_cast<double>(chunk->total_compressed_size());
  if (!can_decode(file, *chunk, leaf) ||
      row_group.schema()->Column(leaf)->max_repetition_level() > 0)
    return stored;
  const int64_t pages = data_pages_in(*chunk);
  if (pages == (row_group.num_rows() + kUsualPageRows - 1) / kUsualPageRows) return 0;
  return stored / static_cast<double>(std::max<int64_t>(1, pages));
}

}  // namespace

int64_t data_pages_in(const parquet::ColumnChunkMetaData& chunk) {
  int64_t pages = 0;
  for (const parquet::PageEncodingStats& some : chunk.encoding_stats()) {
    if (some.page_type != parquet::PageType::DICTIONARY_PAGE) pages += some.count;
  }
  return pages;
}

RowRanges parts_of(const ParquetFile& file, int row_group, const SourceColumns& columns,
                   int64_t part_bytes) {
  // Past this, a part that waits for its turn takes so much memory that more waste is worth it.
  constexpr int64_t kLargePartBytes = 24 << 20;
  constexpr int64_t kMaxParts = 64;
  const auto metadata = file.metadata->RowGroup(row_group);
  const int64_t rows = metadata->num_rows();
  if (rows <= kUsualPageRows || rows > INT32_MAX || file.key || file.input->is_remote())
    return {{0, rows}};
  const ColumnBytes bytes = bytes_in(*metadata, columns);
  int64_t work_bytes = bytes.inflated;
  double read_again = 1;
  for (const int leaf : leaves_of(columns)) {
    work_bytes += 4 * rows;
    read_again += std::max(0.0, bytes_read_again(file, *metadata, leaf));
  }
  const auto parts_within = [&](int64_t size, double max_waste) {
    const auto affordable = 1 + max_waste * static_cast<double>(bytes.stored) / read_again;
    return std::min(work_bytes / size,
                    static_cast<int64_t>(std::min<double>(affordable, kMaxParts)));
  };
  const int64_t count =
      std::max({int64_t{1}, parts_within(part_bytes, 0.1), parts_within(kLargePartBytes, 0.5)});
  const int64_t step = ((rows - 1) / count / kUsualPageRows + 1) * kUsualPageRows;
  RowRanges parts;
  for (int64_t row = 0; row < rows; row += step) parts.push_back({row, std::min(row + step, rows)});
  return parts;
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
