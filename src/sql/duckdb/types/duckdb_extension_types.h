// Variants, geometries and geographies in SQL. DuckDB's own VARIANT and GEOMETRY encode values
// afresh, and it has no geography, so these are types of ours that hold the stored bytes.
// Nor has it a zoned timestamp with nanoseconds.
#pragma once

#include <duckdb/common/operator/cast_operators.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

db::LogicalType variant_type();
bool is_variant(const db::LogicalType& type);
void register_variant(db::ExtensionLoader& loader);

db::LogicalType geospatial_to_duckdb(const Type& type);
std::optional<Type> geospatial_from_duckdb(const db::LogicalType& type);
void register_geospatial(db::ExtensionLoader& loader);

db::LogicalType timestamptz_ns_type();
void register_timestamptz_ns(db::ExtensionLoader& loader);

struct CastContext : db::BoundCastData {
  explicit CastContext(db::optional_ptr<db::ClientContext> given) : context(given) {}
  db::unique_ptr<db::BoundCastData> Copy() const override {
    return db::make_uniq<CastContext>(context);
  }

  db::optional_ptr<db::ClientContext> context;
};

// Flat, whatever the vector was, which stays as it is.
inline db::Vector flat_copy(db::Vector& vector, db::idx_t rows) {
  db::Vector flat(vector);
  flat.Flatten(rows);
  return flat;
}

inline std::string_view bytes_at(const db::Vector& flat, db::idx_t row) {
  const db::string_t& cell = db::FlatVector::GetData<db::string_t>(flat)[row];
  return {cell.GetData(), cell.GetSize()};
}

inline void set_bytes(db::Vector& flat, db::idx_t row, std::string_view bytes) {
  db::FlatVector::GetData<db::string_t>(flat)[row] =
      db::StringVector::AddStringOrBlob(flat, bytes.data(), bytes.size());
}

// Calls fill(row) for each row in which `source` is not null. What it throws is a failed cast.
template <typename Fill>
bool cast_rows(const db::Vector& source, db::Vector& result, db::idx_t rows,
               db::CastParameters& parameters, const Fill& fill) {
  result.SetVectorType(db::VectorType::FLAT_VECTOR);
  bool all_fit = true;
  for (db::idx_t row = 0; row < rows; ++row) {
    db::FlatVector::SetNull(result, row, db::FlatVector::IsNull(source, row));
    if (db::FlatVector::IsNull(source, row)) continue;
    try {
      fill(row);
    } catch (const Error& error) {
      db::HandleCastError::AssignError(error.what(), parameters);
      db::FlatVector::SetNull(result, row, true);
      all_fit = false;
    }
  }
  return all_fit;
}

// A function of one argument that does what a cast does. With `or_null`, what TRY_CAST does.
inline db::ScalarFunction function_of_cast(const std::string& name, const db::LogicalType& from,
                                           const db::LogicalType& to, db::cast_function_t cast,
                                           bool or_null = false) {
  const auto call = [=](db::DataChunk& arguments, db::ExpressionState&, db::Vector& result) {
    std::string problem;
    db::CastParameters parameters(false, or_null ? &problem : nullptr);
    cast(arguments.data[0], result, arguments.size(), parameters);
  };
  db::ScalarFunction function(name, {from}, to, call);
  function.SetFallible();
  return function;
}

}  // namespace nunatak
