#include <numeric>

#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant.h"
#include "rows/arrow/visit_column.h"
#include "rows/formats/orc/orc_vectors.h"

namespace nunatak {
namespace {

using Vector = orc::ColumnVectorBatch;
// For each row of a vector, the row of the array that it takes, or kNull.
using RowNumbers = std::vector<int64_t>;
constexpr int64_t kNull = -1;

void fill(const Type& type, const arrow::Array& array, RowNumbers rows, Vector& vector);

void mark_nulls(const RowNumbers& rows, Vector& vector) {
  vector.resize(rows.size());
  vector.numElements = rows.size();
  for (size_t i = 0; i < rows.size(); ++i) vector.notNull[i] = rows[i] != kNull ? 1 : 0;
  vector.hasNulls = std::ranges::find(rows, kNull) != rows.end();
}

void set_timestamp(const Type& type, int64_t ticks, orc::TimestampVectorBatch& vector, size_t i) {
  const int64_t per_second = ticks_per_second(type);
  vector.data[i] = floor_div(ticks, per_second);
  vector.nanoseconds[i] = floor_mod(ticks, per_second) * (1'000'000'000 / per_second);
  // The format rounds seconds toward zero and keeps no sign for the fraction.
  if (vector.data[i] == -1 && vector.nanoseconds[i] >= 1'000'000) {
    fail(kUnsupported,
         "ORC cannot store {}: times in the last second before 1970 read back a second late. "
         "Parquet and Avro can store them",
         format_value(type, ticks));
  }
}

template <typename Get>
void fill_primitive(const Type& type, Get get, const RowNumbers& rows, Vector& vector) {
  using Cell = decltype(get(0));
  const auto each = [&](auto set) {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] != kNull) set(i, get(rows[i]));
    }
  };
  if constexpr (std::is_same_v<Cell, std::string_view>) {
    auto& strings = dynamic_cast<orc::StringVectorBatch&>(vector);
    each([&](size_t i, Cell cell) {
      // The library only reads it, but takes a null pointer for a null value.
      strings.data[i] = const_cast<char*>(cell.empty() ? "" : cell.data());
      strings.length[i] = std::ssize(cell);
    });
  } else if constexpr (std::is_same_v<Cell, Int128>) {
    if (auto* narrow = dynamic_cast<orc::Decimal64VectorBatch*>(&vector)) {
      return each([&](size_t i, Cell cell) { narrow->values[i] = static_cast<int64_t>(cell); });
    }
    auto& wide = dynamic_cast<orc::Decimal128VectorBatch&>(vector);
    each([&](size_t i, Cell cell) {
      wide.values[i] = {static_cast<int64_t>(cell >> 64), static_cast<uint64_t>(cell)};
    });
  } else if constexpr (std::is_floating_point_v<Cell>) {
    auto& reals = dynamic_cast<orc::DoubleVectorBatch&>(vector);
    each([&](size_t i, Cell cell) { reals.data[i] = cell; });
  } else if (is_timestamp(type)) {
    auto& moments = dynamic_cast<orc::TimestampVectorBatch&>(vector);
    each([&](size_t i, Cell cell) { set_timestamp(type, cell, moments, i); });
  } else {
    auto& integers = dynamic_cast<orc::LongVectorBatch&>(vector);
    each([&](size_t i, Cell cell) { integers.data[i] = cell; });
  }
}

void fill_fields(const Fields& fields, const arrow::ArrayVector& arrays, const RowNumbers& rows,
                 Vector& vector) {
  const auto& children = dynamic_cast<orc::StructVectorBatch&>(vector).fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    at_place("column " + excerpt(fields[i].name),
             [&] { fill(fields[i].type, *arrays[i], rows, *children[i]); });
  }
}

// Returns the rows of the elements, without any that lie under a null list.
RowNumbers fill_offsets(const arrow::ListArray& list, const RowNumbers& rows,
                        orc::DataBuffer<int64_t>& offsets) {
  RowNumbers elements;
  offsets[0] = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != kNull) {
      for (int64_t at = list.value_offset(rows[i]); at < list.value_offset(rows[i] + 1); ++at) {
        elements.push_back(at);
      }
    }
    offsets[i + 1] = std::ssize(elements);
  }
  return elements;
}

void fill(const Type& type, const arrow::Array& array, RowNumbers rows, Vector& vector) {
  if (array.null_count() > 0) {
    for (int64_t& row : rows) row = row == kNull || array.IsNull(row) ? kNull : row;
  }
  mark_nulls(rows, vector);
  if (type.id == TypeId::kStruct || type.id == TypeId::kVariant) {
    fill_fields(type.id == TypeId::kStruct ? type.fields : variant_parts(),
                static_cast<const arrow::StructArray&>(array).fields(), rows, vector);
  } else if (type.id == TypeId::kList) {
    const auto& list = static_cast<const arrow::ListArray&>(array);
    auto& out = dynamic_cast<orc::ListVectorBatch&>(vector);
    fill(type.fields[0].type, *list.values(), fill_offsets(list, rows, out.offsets), *out.elements);
  } else if (type.id == TypeId::kMap) {
    const auto& map = static_cast<const arrow::MapArray&>(array);
    const auto& pairs = static_cast<const arrow::StructArray&>(*map.values());
    auto& out = dynamic_cast<orc::MapVectorBatch&>(vector);
    const RowNumbers entries = fill_offsets(map, rows, out.offsets);
    fill(type.fields[0].type, *pairs.field(0), entries, *out.keys);
    fill(type.fields[1].type, *pairs.field(1), entries, *out.elements);
  } else {
    visit_column(array, [&](auto get) { fill_primitive(type, get, rows, vector); });
  }
}

}  // namespace

void to_orc(const Batch& batch, const Fields& fields, int64_t first, int64_t count,
            orc::ColumnVectorBatch& vector) {
  RowNumbers rows(count);
  std::iota(rows.begin(), rows.end(), first);
  mark_nulls(rows, vector);
  fill_fields(fields, batch->columns(), rows, vector);
}

}  // namespace nunatak
