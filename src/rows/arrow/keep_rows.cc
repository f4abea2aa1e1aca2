// Arrow's filter copies each run of kept rows with a call, which is slow where runs are short.

#include <arrow/compute/api_vector.h>

#include "kernel/base/bytes.h"
#include "rows/arrow/batch.h"

namespace nunatak {
namespace {

using Indices = std::span<const int32_t>;

template <typename T>
arrow::BufferVector gather_numbers(const arrow::ArrayData& column, Indices rows) {
  std::shared_ptr<arrow::Buffer> kept = unwrap(arrow::AllocateBuffer(std::ssize(rows) * sizeof(T)));
  const auto* const values = column.GetValues<char>(1, column.offset * sizeof(T));
  for (char* out = kept->mutable_data_as<char>(); const size_t row : rows) {
    std::memcpy(std::exchange(out, out + sizeof(T)), values + row * sizeof(T), sizeof(T));
  }
  return {nullptr, std::move(kept)};
}

arrow::BufferVector gather_strings(const arrow::ArrayData& column, Indices rows) {
  const auto* const offsets = column.GetValues<int32_t>(1);
  std::shared_ptr<arrow::Buffer> ends = unwrap(arrow::AllocateBuffer((std::ssize(rows) + 1) * 4));
  auto* end = ends->mutable_data_as<int32_t>();
  int64_t size = *end = 0;
  for (const int32_t row : rows)
    *++end = static_cast<int32_t>(size += offsets[row + 1] - offsets[row]);
  if (size > INT32_MAX) fail(kUnsupported, "the strings of a batch are past the limit of 2 GiB");

  std::shared_ptr<arrow::Buffer> bytes = unwrap(arrow::AllocateBuffer(size + kCopySlack));
  const auto* const values = column.GetValues<char>(2, 0);
  const int64_t last_short_start = offsets[column.length] - kCopySlack;
  for (char* out = bytes->mutable_data_as<char>(); const int32_t row : rows) {
    const int32_t start = offsets[row];
    const int32_t length = offsets[row + 1] - start;
    copy_string({values + start, values + start + length}, start <= last_short_start, out);
    out += length;
  }
  return {nullptr, std::move(ends), arrow::SliceBuffer(std::move(bytes), 0, size)};
}

std::shared_ptr<arrow::Buffer> gather_bits(const arrow::Buffer& bitmap, int64_t offset,
                                           Indices rows) {
  std::shared_ptr<arrow::Buffer> kept = unwrap(arrow::AllocateBitmap(std::ssize(rows)));
  const uint8_t* const bits = bitmap.data();
  uint8_t* out = kept->mutable_data();
  const auto byte_of = [&](auto some) {
    unsigned byte = 0;
    for (size_t i = 0; i < some.size(); ++i) {
      const uint64_t at = offset + some[i];
      byte |= (bits[at / 8] >> at % 8 & 1) << i;
    }
    return byte;
  };
  for (; rows.size() >= 8; rows = rows.subspan(8)) *out++ = byte_of(rows.first<8>());
  if (!rows.empty()) *out = byte_of(rows);
  return kept;
}

arrow::BufferVector gather_values(const arrow::ArrayData& column, Indices rows) {
  const arrow::Type::type id = column.type->id();
  if (rows.empty()) return {};
  if (arrow::is_binary_like(id)) return gather_strings(column, rows);
  if (id == arrow::Type::BOOL)
    return {nullptr, gather_bits(*column.buffers[1], column.offset, rows)};
  switch (arrow::is_fixed_width(id) ? column.type->byte_width() : 0) {
    case 4: return gather_numbers<int32_t>(column, rows);
    case 8: return gather_numbers<int64_t>(column, rows);
    case 16: return gather_numbers<Int128>(column, rows);
    default: return {};
  }
}

// Null for the columns that are left to Arrow.
std::shared_ptr<arrow::ArrayData> gather(const arrow::ArrayData& column, Indices rows) {
  arrow::BufferVector buffers = gather_values(column, rows);
  if (buffers.empty()) return nullptr;
  if (column.GetNullCount() > 0) buffers[0] = gather_bits(*column.buffers[0], column.offset, rows);
  auto kept = arrow::ArrayData::Make(column.type, std::ssize(rows), std::move(buffers));
  kept->dictionary = column.dictionary;
  return kept;
}

Batch gather_rows(const Batch& batch, Indices rows) {
  arrow::ArrayDataVector columns;
  for (const auto& column : batch->column_data()) columns.push_back(take_values(column, rows));
  return arrow::RecordBatch::Make(batch->schema(), std::ssize(rows), std::move(columns));
}

}  // namespace

std::shared_ptr<arrow::ArrayData> take_values(const std::shared_ptr<arrow::ArrayData>& column,
                                              Indices rows) {
  if (auto taken = gather(*column, rows)) return taken;
  const ArrayPtr wrapped = std::make_shared<arrow::Int32Array>(
      std::ssize(rows), arrow::Buffer::Wrap(rows.data(), rows.size()));
  return unwrap(arrow::compute::Take(column, wrapped, arrow::compute::TakeOptions::NoBoundsCheck()))
      .array();
}

ArrayPtr look_up(const arrow::ArrayData& indices) {
  const arrow::ArrayData& values = *indices.dictionary;
  if (indices.GetNullCount() > 0) {
    const arrow::DictionaryArray coded(indices.Copy());
    return unwrap(arrow::compute::Take(*coded.dictionary(), *coded.indices()));
  }
  const Indices rows(indices.GetValues<int32_t>(1), indices.length);
  return arrow::MakeArray(
      arrow::ArrayData::Make(values.type, indices.length, gather_strings(values, rows), 0));
}

Batch keep_rows(const Batch& batch, const std::vector<uint8_t>& keep) {
  if (std::ssize(keep) != batch->num_rows() || keep.size() > INT32_MAX) {
    fail(kInvalidArgument, "{} flags cannot choose among {} rows", keep.size(), batch->num_rows());
  }
  if (keep.empty() || std::memchr(keep.data(), 0, keep.size()) == nullptr) return batch;
  const auto indices = std::make_unique_for_overwrite<int32_t[]>(keep.size());
  int64_t kept = 0;
  for (int32_t row = 0; const uint8_t flag : keep) {
    indices[kept] = row++;
    kept += flag != 0;
  }
  return gather_rows(batch, Indices(indices.get(), kept));
}

Batch take_rows(const Batch& batch, const std::vector<int32_t>& indices) {
  return gather_rows(batch, indices);
}

}  // namespace nunatak
