#include "rows/load/text/column_parser.h"

#include <arrow/util/bit_util.h>

#include <cstring>

#include "kernel/base/text.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/visit_column.h"
#include "rows/load/text/cell_values.h"
#include "rows/load/text/quick_values.h"

namespace nunatak {
namespace {

using enum TypeId;

// Nulls are few or none in most columns, so the bitmap is made last.
ArrayPtr assemble(const Type& type, int64_t length, const std::vector<int32_t>& null_rows,
                  arrow::BufferVector buffers) {
  std::shared_ptr<arrow::Buffer> validity;
  if (!null_rows.empty()) {
    validity = unwrap(arrow::AllocateBitmap(length));
    std::memset(validity->mutable_data(), 0xFF, validity->size());
    for (const int32_t row : null_rows) arrow::bit_util::ClearBit(validity->mutable_data(), row);
  }
  buffers.insert(buffers.begin(), validity);
  return arrow::MakeArray(
      arrow::ArrayData::Make(to_arrow(type), length, std::move(buffers), std::ssize(null_rows)));
}

template <typename T, typename Quick>
class NumberParser : public ColumnParser {
 public:
  NumberParser(const Field& field, bool is_guess, const ColumnSpelling& spelling, Quick quick)
      : ColumnParser(field, is_guess, spelling), quick_(quick) {}

  void reserve(size_t rows) override { check(values_.Reserve(rows * sizeof(T))); }
  ArrayPtr finish() override {
    return assemble(field_.type, length_, null_rows_, {unwrap(values_.Finish(false))});
  }

 private:
  void append(ColumnCells cells, std::vector<BadCell>& bad) override {
    reserve(cells.rows);
    const Quick quick = quick_;  // A local stays in registers.
    T* const out = values_.mutable_data_as<T>() + length_;
    for (size_t row = 0; row < cells.rows; ++row) {
      if (quick(cells[row], out[row])) [[likely]] {
        continue;
      }
      const Value value = parse_slowly(cells[row], bad);
      out[row] = value.is_null() ? T{} : from_value<T>(value);
      if (value.is_null()) null_rows_.push_back(length_ + row);
    }
    values_.UnsafeAdvance(cells.rows * sizeof(T));
    length_ += cells.rows;
  }

  Quick quick_;
  arrow::BufferBuilder values_;
  std::vector<int32_t> null_rows_;
  size_t length_ = 0;
};

class StringParser : public ColumnParser {
 public:
  StringParser(const Field& field, const ColumnSpelling& spelling)
      : ColumnParser(field, false, spelling) {
    check(offsets_.Append(0));
  }

  void reserve(size_t rows) override {
    check(bytes_.Reserve(rows * bytes_.length() / std::max<int64_t>(1, length())));
    check(offsets_.Reserve(rows));
  }
  ArrayPtr finish() override {
    const int64_t rows = length();
    return assemble(kString, rows, null_rows_,
                    {unwrap(offsets_.Finish(false)), unwrap(bytes_.Finish(false))});
  }

 private:
  int64_t length() const { return offsets_.length() - 1; }

  void append(ColumnCells cells, std::vector<BadCell>& bad) override {
    // Copying a fixed length is faster. The chunk's padding, and ours, allow for the excess.
    constexpr size_t kShort = 32;
    size_t total = kShort;
    for (size_t row = 0; row < cells.rows; ++row) total += cells[row].size;
    check(bytes_.Reserve(total));
    check(offsets_.Reserve(cells.rows));
    char* const out = bytes_.mutable_data_as<char>();
    auto end = static_cast<int32_t>(bytes_.length());
    for (size_t row = 0; row < cells.rows; ++row) {
      const Cell cell = cells[row];
      if (cell.is_null()) [[unlikely]] {
        parse_slowly(cells[row], bad);
        null_rows_.push_back(length());
      }
      std::memcpy(out + end, cell.data, kShort);
      if (cell.size > kShort) std::memcpy(out + end, cell.data, cell.size);
      end += cell.size;
      offsets_.UnsafeAppend(end);
    }
    bytes_.UnsafeAdvance(total - kShort);
  }

  arrow::TypedBufferBuilder<int32_t> offsets_;
  arrow::BufferBuilder bytes_;
  std::vector<int32_t> null_rows_;
};

class AnyParser : public ColumnParser {
 public:
  AnyParser(const Field& field, bool is_guess, const ColumnSpelling& spelling)
      : ColumnParser(field, is_guess, spelling),
        builder_(unwrap(arrow::MakeBuilder(to_arrow(field.type)))) {}

  void reserve(size_t rows) override { check(builder_->Reserve(rows)); }
  ArrayPtr finish() override { return unwrap(builder_->Finish()); }

 private:
  void append(ColumnCells cells, std::vector<BadCell>& bad) override {
    for (size_t row = 0; row < cells.rows; ++row)
      append_value(*builder_, parse_slowly(cells[row], bad));
  }

  std::unique_ptr<arrow::ArrayBuilder> builder_;
};

}  // namespace

std::unique_ptr<ColumnParser> ColumnParser::make(const Field& field, bool is_guess,
                                                 const ColumnSpelling& spelling) {
  const Type& type = field.type;
  const char mark = spelling.decimal_mark();
  if (spelling.has_date_format() && (type.id == kDate || is_timestamp(type))) {
    return std::make_unique<AnyParser>(field, is_guess, spelling);
  }
  const auto numbers = [&]<typename T, typename Quick>(T, Quick quick) {
    return std::make_unique<NumberParser<T, Quick>>(field, is_guess, spelling, quick);
  };
  switch (type.id) {
    case kInt: return numbers(int32_t{}, QuickInteger<int32_t>());
    case kLong: return numbers(int64_t{}, QuickInteger<int64_t>());
    case kFloat: return numbers(float{}, QuickReal<float>{mark});
    case kDouble: return numbers(double{}, QuickReal<double>{mark});
    case kDecimal:
      return numbers(Int128{}, QuickDecimal{type.scale, power_of_ten(type.precision), mark});
    case kDate: return numbers(int32_t{}, QuickDate());
    case kTimestamp:
    case kTimestampTz: return numbers(int64_t{}, QuickTimestamp{is_zoned(type)});
    case kString: return std::make_unique<StringParser>(field, spelling);
    default: return std::make_unique<AnyParser>(field, is_guess, spelling);
  }
}

Value ColumnParser::parse_slowly(const Cell& cell, std::vector<BadCell>& bad) {
  try {
    if (!cell.is_null()) return value_from_text(field_, cell.text(), is_guess_, spelling_);
    if (field_.required) fail_as_missing();
  } catch (const Error& error) {
    if (!is_about_the_row(error)) throw;
    bad.push_back({&cell, error.what()});
  }
  return {};
}

}  // namespace nunatak
