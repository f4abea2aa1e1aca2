// Arrow's reader appends strings one call at a time, which costs as much as inflating them. Here
// Parquet's decoders still find the values, whatever their encoding, and one loop copies them.

#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>

#include <cstring>

#include "data/parquet_file.h"

namespace nunatak {
namespace {

// Two moves that overlap cover a short string without a call, and read nothing past its end.
void copy_string(uint8_t* out, const uint8_t* in, size_t size) {
  const auto copy_ends = [&](size_t width) {
    std::memcpy(out, in, width);
    std::memcpy(out + size - width, in + size - width, width);
  };
  if (size > 32) {
    std::memcpy(out, in, size);
  } else if (size >= 16) {
    copy_ends(16);
  } else if (size >= 8) {
    copy_ends(8);
  } else if (size > 0) {
    // Without a branch on the length, which codes and labels would keep mispredicting.
    for (size_t i = 0; i < 7; ++i) out[i] = in[std::min(i, size - 1)];
  }
}

class StringColumn {
 public:
  StringColumn(std::shared_ptr<parquet::ColumnReader> reader, std::shared_ptr<arrow::DataType> type,
               int64_t batch_rows)
      : reader_(std::static_pointer_cast<parquet::ByteArrayReader>(std::move(reader))),
        type_(std::move(type)),
        batch_rows_(batch_rows) {}

  ArrayPtr next() {
    arrow::TypedBufferBuilder<bool> valid;
    arrow::TypedBufferBuilder<int32_t> offsets;
    arrow::BufferBuilder bytes;
    check(offsets.Append(0));
    while (valid.length() < batch_rows_ && bytes.length() < kMostBytes && has_decoded()) {
      if (valid.length() == 0) {
        check(valid.Reserve(rows_hint_));
        check(offsets.Reserve(rows_hint_));
        check(bytes.Reserve(bytes_hint_));
      }
      append_decoded(valid, offsets, bytes);
    }
    const int64_t rows = rows_hint_ = valid.length();
    if (rows == 0) return nullptr;
    bytes_hint_ = bytes.length() + bytes.length() / 16 + kSlack;
    const int64_t nulls = valid.false_count();
    return arrow::MakeArray(
        arrow::ArrayData::Make(type_, rows,
                               {nulls > 0 ? unwrap(valid.Finish(false)) : nullptr,
                                unwrap(offsets.Finish(false)), unwrap(bytes.Finish(false))},
                               nulls));
  }

 private:
  static constexpr int64_t kStep = 1024;
  static constexpr int64_t kSlack = 8;  // copy_string may write this much.
  // A dictionary lets a small chunk stand for far more than a batch may hold.
  static constexpr int64_t kMostBytes = 2 * kBatchBytes;

  // The values point into a page, so the next are decoded only once these are all copied.
  bool has_decoded() {
    if (row_ < rows_) return true;
    int64_t values = 0;
    rows_ = reader_->ReadBatch(kStep, levels_.data(), nullptr, values_.data(), &values);
    row_ = 0;
    has_nulls_ = values < rows_;
    if (!has_nulls_) return rows_ > 0;
    if (std::count(levels_.data(), levels_.data() + rows_, 1) != values) {
      fail(kCorrupt, "a page has fewer values than its levels say");
    }
    for (int64_t row = rows_ - 1; row >= 0; --row) {
      values_[row] = levels_[row] == 1 ? values_[--values] : parquet::ByteArray();
    }
    return true;
  }

  void append_decoded(arrow::TypedBufferBuilder<bool>& valid,
                      arrow::TypedBufferBuilder<int32_t>& offsets, arrow::BufferBuilder& bytes) {
    const int64_t most = std::min(rows_ - row_, batch_rows_ - valid.length());
    check(offsets.Reserve(most));
    int32_t* const ends = offsets.mutable_data() + offsets.length();
    const parquet::ByteArray* const values = &values_[row_];
    int64_t count = 0;
    int64_t end = bytes.length();
    for (; count < most && end < kMostBytes; ++count) {
      end += values[count].len;
      ends[count] = static_cast<int32_t>(end);
    }
    if (end > INT32_MAX) fail(kUnsupported, "a value is past the limit of 2 GiB");
    offsets.bytes_builder()->UnsafeAdvance(count * sizeof(int32_t));

    check(bytes.Reserve(end - bytes.length() + kSlack));
    uint8_t* out = bytes.mutable_data() + bytes.length();
    for (const parquet::ByteArray value : std::span(values, count)) {
      copy_string(out, value.ptr, value.len);
      out += value.len;
    }
    bytes.UnsafeAdvance(end - bytes.length());

    check(valid.Reserve(count));
    if (!has_nulls_) valid.UnsafeAppend(count, true);
    for (int64_t i = 0; has_nulls_ && i < count; ++i) valid.UnsafeAppend(levels_[row_ + i] == 1);
    row_ += count;
  }

  std::shared_ptr<parquet::ByteArrayReader> reader_;
  std::shared_ptr<arrow::DataType> type_;
  int64_t batch_rows_;
  int64_t rows_hint_ = 0;  // The size of the last batch.
  int64_t bytes_hint_ = 0;

  std::array<int16_t, kStep> levels_{};
  std::array<parquet::ByteArray, kStep> values_;  // One for each row; empty for a null.
  int64_t rows_ = 0;
  int64_t row_ = 0;
  bool has_nulls_ = false;
};

}  // namespace

ColumnSource read_flat_strings(parquet::arrow::FileReader& reader, int row_group, int leaf,
                               int64_t batch_rows) {
  const parquet::arrow::SchemaField* field = nullptr;
  check(reader.manifest().GetColumnField(leaf, &field));
  const parquet::ColumnDescriptor& column = *reader.manifest().descr->Column(leaf);
  if (reader.manifest().GetParent(field) != nullptr || column.max_repetition_level() > 0 ||
      column.physical_type() != parquet::Type::BYTE_ARRAY ||
      !arrow::is_binary_like(field->field->type()->id())) {
    return {};
  }
  const auto strings = std::make_shared<StringColumn>(
      reader.parquet_reader()->RowGroup(row_group)->Column(leaf), field->field->type(), batch_rows);
  return [strings] { return strings->next(); };
}

}  // namespace nunatak
