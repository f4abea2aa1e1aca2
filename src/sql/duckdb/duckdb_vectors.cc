#include "sql/duckdb/duckdb_vectors.h"

#include <arrow/c/bridge.h>
#include <arrow/util/bitmap_ops.h>

#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/variant/variant.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/compact_arrays.h"

namespace nunatak {
namespace {

// Keeps alive what a vector's strings point into.
struct ArrowBytes : db::VectorBuffer {
  explicit ArrowBytes(std::shared_ptr<arrow::ArrayData> data)
      : VectorBuffer(db::VectorBufferType::OPAQUE_BUFFER), array(std::move(data)) {}

  std::shared_ptr<arrow::ArrayData> array;
};

// What lies below structs, or is a column of another type.
void add_leaves(const Fields& fields, Fields& leaves) {
  for (const Field& field : fields)
    field.type.id == TypeId::kStruct ? add_leaves(field.type.fields, leaves)
                                     : leaves.push_back(field);
}

// DuckDB wants a field to be null wherever its struct is, and is slow to take decimals from 128
// bits.
void add_leaves(const Type& type, const ArrayPtr& array, arrow::ArrayVector& leaves) {
  if (type.id != TypeId::kStruct) return leaves.push_back(narrowed(array));
  const auto members = unwrap(static_cast<const arrow::StructArray&>(*array).Flatten());
  for (size_t i = 0; i < members.size(); ++i) add_leaves(type.fields[i].type, members[i], leaves);
}

// Calls `visit` with the place of each null among so many rows from `first` on.
template <typename Visit>
void each_null(const arrow::ArrayData& array, int64_t first, int64_t rows, Visit visit) {
  if (!array.MayHaveNulls()) return;
  std::array<uint64_t, STANDARD_VECTOR_SIZE / 64> nulls{};
  arrow::internal::InvertBitmap(array.buffers[0]->data(), array.offset + first, rows,
                                reinterpret_cast<uint8_t*>(nulls.data()), 0);
  for (size_t i = 0; i < nulls.size(); ++i) {
    for (uint64_t word = nulls[i]; word != 0; word &= word - 1)
      visit(64 * i + std::countr_zero(word));
  }
}

}  // namespace

VectorTypes::VectorTypes(db::ClientContext& context, Fields read_fields, Fields whole_fields)
    : read(std::move(read_fields)), whole(std::move(whole_fields)) {
  Fields leaves;
  for (const Field& field : read) {
    first_leaves.push_back(leaves.size());
    add_leaves({field}, leaves);
  }
  for (Field& leaf : leaves) leaf.name = std::to_string(&leaf - leaves.data());
  const Type readable = map_primitives(Type::struct_of(leaves), [](const Type& type) -> Type {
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
      dictionaries_(types.schema->num_fields()) {
  db::vector<db::LogicalType> whole;
  for (const Field& field : types.whole) whole.push_back(to_duckdb(field.type));
  if (!whole.empty()) vectors_.Initialize(context, whole);
}

void BatchVectors::start(const Batch& batch) {
  batch_ = batch;
  exported_.Reset();
  exported_.chunk = db::make_shared_ptr<db::ArrowArrayWrapper>();
  leaves_.clear();
  for (size_t i = 0; i < types_.read.size(); ++i)
    add_leaves(types_.read[i].type, batch->column(static_cast<int>(i)), leaves_);
  check(
      arrow::ExportRecordBatch(*arrow::RecordBatch::Make(types_.schema, batch->num_rows(), leaves_),
                               &exported_.chunk->arrow_array));
  first_row_ = rows_ = 0;
  rows_left_ = batch->num_rows();
}

db::idx_t BatchVectors::advance(db::idx_t max_rows) {
  first_row_ += std::exchange(rows_, std::min(max_rows, rows_left_));
  rows_left_ -= rows_;
  if (std::ranges::count(is_converted_, true) > 0) vectors_.Reset();
  is_converted_.assign(types_.read.size(), false);
  return rows_;
}

db::Vector& BatchVectors::column(size_t place) {
  if (!is_converted_[place]) {
    size_t leaf = types_.first_leaves[place];
    convert(types_.read[place].type, types_.whole[place].type, *source(place), first_row(), {},
            leaf, vectors_.data[place]);
    is_converted_[place] = true;
  }
  return vectors_.data[place];
}

void BatchVectors::convert(const Type& read, const Type& whole, const arrow::ArrayData& data,
                           int64_t first, const db::ValidityMask& above, size_t& leaf,
                           db::Vector& out) {
  if (read.id != TypeId::kStruct) return convert_leaf(leaf++, out);
  db::ValidityMask& validity = db::FlatVector::Validity(out);
  validity.Copy(above, rows_);
  each_null(data, first, static_cast<int64_t>(rows_),
            [&](size_t row) { validity.SetInvalid(row); });
  const auto& members = db::StructVector::GetEntries(out);
  std::vector<bool> is_read(members.size());
  for (size_t i = 0; i < read.fields.size(); ++i) {
    const size_t at =
        std::ranges::find(whole.fields, read.fields[i].id, &Field::id) - whole.fields.begin();
    convert(read.fields[i].type, whole.fields.at(at).type, *data.child_data[i], data.offset + first,
            validity, leaf, *members[at]);
    is_read[at] = true;
  }
  for (size_t i = 0; i < members.size(); ++i) {
    if (is_read[i]) continue;
    members[i]->SetVectorType(db::VectorType::CONSTANT_VECTOR);
    db::ConstantVector::SetNull(*members[i], true);
  }
}

void BatchVectors::convert_leaf(size_t leaf, db::Vector& out) {
  if (const arrow::ArrayData& data = *leaves_[leaf]->data(); data.dictionary)
    return convert_indices(data, dictionaries_[leaf], out);
  ArrowArray& array = *exported_.chunk->arrow_array.children[leaf];
  db::ArrowArrayScanState& state = exported_.GetState(leaf);
  state.owned_data = exported_.chunk;  // Vectors point into it.
  db::ArrowToDuckDBConversion::SetValidityMask(out, array, first_row_, rows_, 0, -1);
  db::ArrowToDuckDBConversion::ColumnArrowToDuckDB(out, array, first_row_, state, rows_,
                                                   *types_.arrow_types.GetColumns().at(leaf));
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
  each_null(indices, first_row(), static_cast<int64_t>(rows_),
            [&](size_t row) { places[row] = size; });
  types_.shares_dictionaries ? out.Dictionary(dictionary.values, chosen)
                             : out.Slice(dictionary.values->data, chosen, rows_);
}

}  // namespace nunatak
