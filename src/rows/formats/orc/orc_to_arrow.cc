#include <arrow/util/bitmap_builders.h>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/values.h"
#include "rows/formats/orc/orc_vectors.h"

namespace nunatak {
namespace {

using ArrowType = std::shared_ptr<arrow::DataType>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;
using Vector = orc::ColumnVectorBatch;

[[noreturn]] void fail_damaged(std::string_view problem) {
  fail(kCorrupt, "ORC data is damaged: {}", problem);
}

bool is_present(const Vector& vector, int64_t row) {
  return !vector.hasNulls || vector.notNull[row] != 0;
}

BufferPtr to_bits(const void* bytes, size_t count) {
  return unwrap(arrow::internal::BytesToBits({static_cast<const uint8_t*>(bytes), count}));
}

ArrayPtr make_array(const Vector& vector, int64_t rows, ArrowType type, arrow::BufferVector buffers,
                    arrow::ArrayDataVector children = {}) {
  buffers.insert(buffers.begin(), vector.hasNulls ? to_bits(vector.notNull.data(), rows) : nullptr);
  return arrow::MakeArray(
      arrow::ArrayData::Make(std::move(type), rows, std::move(buffers), std::move(children)));
}

// What a vector holds for a null row is left over from earlier rows, so `get` is not asked for it.
template <typename Cell, typename Get>
BufferPtr gather(const Vector& vector, int64_t rows, Get get) {
  BufferPtr buffer = unwrap(arrow::AllocateBuffer(rows * static_cast<int64_t>(sizeof(Cell))));
  Cell* cells = buffer->mutable_data_as<Cell>();
  for (int64_t row = 0; row < rows; ++row) cells[row] = is_present(vector, row) ? get(row) : Cell{};
  return buffer;
}

template <typename Cell, typename Numbers>
ArrayPtr numbers(const Vector& vector, int64_t rows, ArrowType type) {
  const auto* values = dynamic_cast<const Numbers&>(vector).data.data();
  return make_array(vector, rows, std::move(type), {gather<Cell>(vector, rows, [&](int64_t row) {
                      const auto cell = static_cast<Cell>(values[row]);
                      if (std::is_integral_v<Cell> && cell != values[row]) {
                        fail_damaged("an int has over 32 bits");
                      }
                      return cell;
                    })});
}

ArrayPtr booleans(const Vector& vector, int64_t rows) {
  const auto& values = dynamic_cast<const orc::LongVectorBatch&>(vector).data;
  const auto bytes = gather<bool>(vector, rows, [&](int64_t row) { return values[row] != 0; });
  return make_array(vector, rows, arrow::boolean(), {to_bits(bytes->data(), rows)});
}

ArrayPtr decimals(const Vector& vector, int64_t rows, const orc::Type& type) {
  const auto* narrow = dynamic_cast<const orc::Decimal64VectorBatch*>(&vector);
  const auto* wide = dynamic_cast<const orc::Decimal128VectorBatch*>(&vector);
  if (type.getPrecision() == 0) fail(kUnsupported, "Hive 0.11's decimals are not supported");
  if (type.getPrecision() > 38 || type.getScale() > 38) fail_damaged("a decimal is too wide");
  const auto cells = gather<arrow::Decimal128>(vector, rows, [&](int64_t row) {
    if (narrow != nullptr) return arrow::Decimal128(narrow->values[row]);
    return arrow::Decimal128(wide->values[row].getHighBits(), wide->values[row].getLowBits());
  });
  return make_array(
      vector, rows,
      arrow::decimal128(static_cast<int>(type.getPrecision()), static_cast<int>(type.getScale())),
      {cells});
}

// Before 1970, ORC stores the next second if the fraction is at least a millisecond, and the
// library undoes that. Without a zone, Trino and Presto do it from a microsecond on.
ArrayPtr timestamps(const Vector& vector, int64_t rows, const Type& type, bool is_from_trino) {
  const auto& moments = dynamic_cast<const orc::TimestampVectorBatch&>(vector);
  const bool in_nanos = is_nanoseconds(type);
  const auto cells = gather<int64_t>(vector, rows, [&](int64_t row) {
    const int64_t nanos = moments.nanoseconds[row];
    const bool is_late = is_from_trino && !is_zoned(type) && moments.data[row] < 0 &&
                         nanos >= 1'000 && nanos < 1'000'000;
    const Int128 ticks = (Int128{moments.data[row]} - (is_late ? 1 : 0)) * ticks_per_second(type) +
                         (in_nanos ? nanos : floor_div<int64_t>(nanos, 1000));
    if (ticks != static_cast<int64_t>(ticks)) {
      fail(kCorrupt, "a timestamp is outside the range of the type {}", type.to_string());
    }
    return static_cast<int64_t>(ticks);
  });
  const auto unit = in_nanos ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
  return make_array(vector, rows, arrow::timestamp(unit, is_zoned(type) ? "UTC" : ""), {cells});
}

ArrayPtr byte_strings(const Vector& vector, int64_t rows, orc::TypeKind kind) {
  const auto& strings = dynamic_cast<const orc::StringVectorBatch&>(vector);
  int64_t total = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t length = is_present(vector, row) ? strings.length[row] : 0;
    if (length < 0 || length >= INT32_MAX - total) fail_damaged("a string is too long");
    total += length;
  }
  arrow::BinaryBuilder builder;
  check(builder.Reserve(rows));
  check(builder.ReserveData(total));
  for (int64_t row = 0; row < rows; ++row) {
    if (!is_present(vector, row)) {
      builder.UnsafeAppendNull();
      continue;
    }
    std::string_view text(strings.data[row], strings.length[row]);
    if (kind == orc::CHAR) text = text.substr(0, text.find_last_not_of(' ') + 1);  // Padding.
    builder.UnsafeAppend(text);
  }
  const ArrayPtr array = unwrap(builder.Finish());
  return kind == orc::BINARY ? array : unwrap(array->View(arrow::utf8()));
}

class Converter {
 public:
  Converter(const orc::Reader& file, const Fields& wanted)
      : file_type_(file.getType()),
        wanted_(wanted),
        is_from_trino_(file.getWriterId() == orc::PRESTO_WRITER ||
                       file.getWriterId() == orc::TRINO_WRITER) {}

  ArrayPtr convert(const Vector& vector, int64_t rows, const SourceColumn& column) const {
    if (static_cast<uint64_t>(rows) != vector.numElements) fail_damaged("a column is cut short");
    const orc::Type& type = *file_type_.getTypeByColumnId(column.index);
    switch (type.getKind()) {
      case orc::BOOLEAN: return booleans(vector, rows);
      case orc::BYTE:
      case orc::SHORT:
      case orc::INT: return numbers<int32_t, orc::LongVectorBatch>(vector, rows, arrow::int32());
      case orc::DATE: return numbers<int32_t, orc::LongVectorBatch>(vector, rows, arrow::date32());
      case orc::LONG: return numbers<int64_t, orc::LongVectorBatch>(vector, rows, arrow::int64());
      case orc::FLOAT:
        return numbers<float, orc::DoubleVectorBatch>(vector, rows, arrow::float32());
      case orc::DOUBLE:
        return numbers<double, orc::DoubleVectorBatch>(vector, rows, arrow::float64());
      case orc::DECIMAL: return decimals(vector, rows, type);
      case orc::TIMESTAMP:
      case orc::TIMESTAMP_INSTANT:
        return timestamps(vector, rows, timestamp_type(column, type), is_from_trino_);
      case orc::STRING:
      case orc::VARCHAR:
      case orc::CHAR:
      case orc::BINARY: return byte_strings(vector, rows, type.getKind());
      case orc::STRUCT: return structs(vector, rows, column);
      case orc::LIST: return lists(vector, rows, column);
      case orc::MAP: return maps(vector, rows, column);
      default: fail(kUnsupported, "the ORC type {} is not supported", excerpt(type.toString()));
    }
  }

 private:
  // ORC always stores nanoseconds, over more years than 64 bits of them can count.
  Type timestamp_type(const SourceColumn& column, const orc::Type& stored) const {
    using enum TypeId;
    const Field* field = find_field(wanted_, column.id);
    const bool is_zoned = stored.getKind() == orc::TIMESTAMP_INSTANT;
    if (field != nullptr && (field->type.id == kTimestampNs || field->type.id == kTimestampTzNs))
      return is_zoned ? kTimestampTzNs : kTimestampNs;
    return is_zoned ? kTimestampTz : kTimestamp;
  }

  static BufferPtr checked_offsets(const orc::DataBuffer<int64_t>& offsets, int64_t rows) {
    BufferPtr buffer = unwrap(arrow::AllocateBuffer((rows + 1) * 4));
    for (int64_t row = 0, last = 0; row <= rows; last = offsets[row++]) {
      if (offsets[row] < last || offsets[row] > INT32_MAX) fail_damaged("a list is too long");
      buffer->mutable_data_as<int32_t>()[row] = static_cast<int32_t>(offsets[row]);
    }
    return buffer;
  }

  ArrayPtr structs(const Vector& vector, int64_t rows, const SourceColumn& column) const {
    const auto& vectors = dynamic_cast<const orc::StructVectorBatch&>(vector).fields;
    arrow::FieldVector fields;
    arrow::ArrayDataVector children;
    for (const SourceColumn& child : column.children) {
      children.push_back(at_place("column " + excerpt(child.name), [&] {
        return convert(*vectors.at(children.size()), rows, child)->data();
      }));
      fields.push_back(arrow::field(child.name, children.back()->type));
    }
    return make_array(vector, rows, arrow::struct_(fields), {}, std::move(children));
  }

  ArrayPtr lists(const Vector& vector, int64_t rows, const SourceColumn& column) const {
    const auto& list = dynamic_cast<const orc::ListVectorBatch&>(vector);
    const BufferPtr offsets = checked_offsets(list.offsets, rows);
    const ArrayPtr elements = convert(*list.elements, list.offsets[rows], column.children.at(0));
    return make_array(vector, rows, arrow::list(elements->type()), {offsets}, {elements->data()});
  }

  ArrayPtr maps(const Vector& vector, int64_t rows, const SourceColumn& column) const {
    const auto& map = dynamic_cast<const orc::MapVectorBatch&>(vector);
    const BufferPtr offsets = checked_offsets(map.offsets, rows);
    const ArrayPtr keys = convert(*map.keys, map.offsets[rows], column.children.at(0));
    const ArrayPtr values = convert(*map.elements, map.offsets[rows], column.children.at(1));
    if (keys->null_count() > 0) fail_damaged("a map has a null key");
    const ArrowType type = arrow::map(keys->type(), values->type());
    const arrow::StructArray entries(type->field(0)->type(), keys->length(), {keys, values});
    return make_array(vector, rows, type, {offsets}, {entries.data()});
  }

  const orc::Type& file_type_;
  const Fields& wanted_;
  bool is_from_trino_;
};

}  // namespace

ArrayPtr from_orc(const orc::ColumnVectorBatch& vector, const SourceColumn& column,
                  const orc::Reader& file, const Fields& wanted) {
  return Converter(file, wanted).convert(vector, static_cast<int64_t>(vector.numElements), column);
}

}  // namespace nunatak
