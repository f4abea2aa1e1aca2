#include "sql/duckdb/duckdb_vectors.h"

#include <arrow/c/bridge.h>

#include "kernel/base/bytes.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/variant/variant.h"
#include "rows/arrow/arrow_types.h"

namespace nunatak {
namespace {

// Keeps alive what a vector's strings point into.
struct ArrowBytes : db::VectorBuffer {
  explicit ArrowBytes(std::shared_ptr<arrow::ArrayData> data)
      : VectorBuffer(db::VectorBufferType::OPAQUE_BUFFER), array(std::move(data)) {}

  std::shared_ptr<arrow::ArrayData> array;
};

// DuckDB keeps most decimals in 32 or 64 bits, and is slow to take them from 128.
std::shared_ptr<arrow::DataType> narrow_type(const std::shared_ptr<arrow::DataType>& type) {
  const auto* decimal = dynamic_cast<const arrow::Decimal128Type*>(type.get());
  if (decimal == nullptr || decimal->precision() > 18) return type;
  return arrow::smallest_decimal(decimal->precision(), decimal->scale());
}

ArrayPtr narrowed(const ArrayPtr& column) {
  const auto type = narrow_type(column->type());
  if (type == column->type()) return column;
  const auto data = column->data()->Copy();
  const int64_t count = data->offset + data->length;
  std::shared_ptr<arrow::Buffer> values = unwrap(arrow::AllocateBuffer(count * type->byte_width()));
  const auto keep_low_bits = [&, wide = data->buffers[1]->data()]<typename T>(T* narrow) {
    for (int64_t i = data->offset; i < count; ++i) narrow[i] = load_little_endian<T>(wide + 16 * i);
  };
  if (type->byte_width() == 4) keep_low_bits(values->mutable_data_as<int32_t>());
  if (type->byte_width() == 8) keep_low_bits(values->mutable_data_as<int64_t>());
  data->type = type;
  data->buffers[1] = std::move(values);
  return arrow::MakeArray(data);
}

void widen_struct(const Type& part, db::Vector& from, const Type& whole, db::Vector& to) {
  if (part == whole) return to.Reference(from);
  db::FlatVector::SetValidity(to, db::FlatVector::Validity(from));
  for (size_t i = 0; i < whole.fields.size(); ++i) {
    db::Vector& member = *db::StructVector::GetEntries(to)[i];
    const auto read = std::ranges::find(part.fields, whole.fields[i].id, &Field::id);
    if (read != part.fields.end()) {
      widen_struct(read->type, *db::StructVector::GetEntries(from)[read - part.fields.begin()],
                   whole.fields[i].type, member);
    } else {
      member.SetVectorType(db::VectorType::CONSTANT_VECTOR);
      db::ConstantVector::SetNull(member, true);
    }
  }
}

}  // namespace

VectorTypes::VectorTypes(db::ClientContext& context, Fields read_fields, Fields whole_fields)
    : read(std::move(read_fields)), whole(std::move(whole_fields)) {
  const Type readable = map_primitives(Type::struct_of(read), [](const Type& type) -> Type {
    if (type.id == TypeId::kVariant) return Type::struct_of(variant_parts());
    if (is_geospatial(type)) return TypeId::kBinary;
    return type.id == TypeId::kTimestampTzNs ? TypeId::kTimestampNs : type;
  });
  arrow::FieldVector fields = to_arrow(readable.fields)->fields();
  for (auto& field : fields) field = field->WithType(narrow_type(field->type()));
  schema = arrow::schema(std::move(fields));
  db::ArrowSchemaWrapper exported;
  check(arrow::ExportSchema(*schema, &exported.arrow_schema));
  db::ArrowTableFunction::PopulateArrowTableSchema(context, arrow_types, exported.arrow_schema);
}

BatchVectors::BatchVectors(db::ClientContext& context, const VectorTypes& types)
    : types_(types),
      exported_(db::make_uniq<db::ArrowArrayWrapper>(), context),
      dictionaries_(types.read.size()) {
  if (types.read.empty()) return;
  db::vector<db::LogicalType> read;
  db::vector<db::LogicalType> whole;
  db::vector<bool> is_part;
  for (size_t i = 0; i < types.read.size(); ++i) {
    read.push_back(to_duckdb(types.read[i].type));
    whole.push_back(to_duckdb(types.whole[i].type));
    is_part.push_back(types.read[i].type != types.whole[i].type);
  }
  read_.Initialize(context, read);
  whole_.Initialize(context, whole, is_part);
}

void BatchVectors::start(const Batch& batch) {
  batch_ = batch;
  exported_.Reset();
  exported_.chunk = db::make_shared_ptr<db::ArrowArrayWrapper>();
  arrow::ArrayVector columns = batch->columns();
  columns.resize(types_.read.size());
  std::ranges::transform(columns, columns.begin(), narrowed);
  check(
      arrow::ExportRecordBatch(*arrow::RecordBatch::Make(types_.schema, batch->num_rows(), columns),
                               &exported_.chunk->arrow_array));
  first_row_ = rows_ = 0;
  rows_left_ = batch->num_rows();
}

db::idx_t BatchVectors::advance(db::idx_t max_rows) {
  first_row_ += std::exchange(rows_, std::min(max_rows, rows_left_));
  rows_left_ -= rows_;
  if (std::ranges::count(converted_, nullptr) < std::ssize(converted_)) {
    read_.Reset();
    whole_.Reset();
  }
  converted_.assign(types_.read.size(), nullptr);
  return rows_;
}

db::Vector& BatchVectors::column(size_t place) {
  if (converted_[place] != nullptr) return *converted_[place];
  db::Vector& read = *(converted_[place] = &read_.data[place]);
  if (const arrow::ArrayData& data = *source(place); data.dictionary) {
    convert_indices(data, dictionaries_[place], read);
    return read;
  }
  ArrowArray& array = *exported_.chunk->arrow_array.children[place];
  db::ArrowArrayScanState& state = exported_.GetState(place);
  state.owned_data = exported_.chunk;  // Vectors point into it.
  db::ArrowToDuckDBConversion::SetValidityMask(read, array, first_row_, rows_, 0, -1);
  db::ArrowToDuckDBConversion::ColumnArrowToDuckDB(read, array, first_row_, state, rows_,
                                                   *types_.arrow_types.GetColumns().at(place));
  if (read.GetType() == whole_.data[place].GetType()) return read;
  widen_struct(types_.read[place].type, read, types_.whole[place].type, whole_.data[place]);
  return *(converted_[place] = &whole_.data[place]);
}

// DuckDB hashes, groups and computes once for each value of a dictionary that keeps its identity.
void BatchVectors::convert_indices(const arrow::ArrayData& indices, Dictionary& dictionary,
                                   db::Vector& out) const {
  const auto size = static_cast<db::sel_t>(indices.dictionary->length);
  if (dictionary.source != indices.dictionary) {
    dictionary = {indices.dictionary,
                  db::DictionaryVector::CreateReusableDictionary(out.GetType(), size + 1)};
    db::Vector& values = dictionary.values->data;
    const auto source = arrow::MakeArray(indices.dictionary);
    for (db::sel_t i = 0; i < size; ++i) {
      const std::string_view value = static_cast<const arrow::BinaryArray&>(*source).GetView(i);
      db::FlatVector::GetData<db::string_t>(values)[i] = db::string_t(value.data(), value.size());
    }
    db::StringVector::AddBuffer(values, db::make_buffer<ArrowBytes>(indices.dictionary));
    db::FlatVector::SetNull(values, size, true);
  }
  db::SelectionVector chosen(rows_);
  db::sel_t* const places = chosen.data();
  std::copy_n(indices.GetValues<db::sel_t>(1) + first_row_, rows_, places);
  if (indices.MayHaveNulls()) {
    const uint8_t* const valid = indices.buffers[0]->data();
    for (db::idx_t row = 0, bit = indices.offset + first_row_; row < rows_; ++row, ++bit)
      places[row] = (valid[bit / 8] >> bit % 8 & 1) != 0 ? places[row] : size;
  }
  types_.shares_dictionaries ? out.Dictionary(dictionary.values, chosen)
                             : out.Slice(dictionary.values->data, chosen, rows_);
}

}  // namespace nunatak
