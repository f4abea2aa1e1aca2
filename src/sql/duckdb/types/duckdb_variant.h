// Reading and filling DuckDB's vectors of variants.
#pragma once

#include "kernel/types/variant/variant.h"
#include "sql/duckdb/types/duckdb_extension_types.h"

namespace nunatak {

inline constexpr const char* kItemFunction = "variant_item";  // As v.name and v[0] are bound.

// From and to each of DuckDB's types.
void register_variant_casts(db::ExtensionLoader& loader);

inline db::Vector& part_of(db::Vector& variants, size_t index) {
  return *db::StructVector::GetEntries(variants)[index];
}

inline void set_variant(db::Vector& result, db::idx_t row, std::string_view metadata,
                        std::string_view value) {
  set_bytes(part_of(result, 0), row, metadata);
  set_bytes(part_of(result, 1), row, value);
}

inline void set_variant(db::Vector& result, db::idx_t row, const Value& variant) {
  set_variant(result, row, variant.list()[0].bytes(), variant.list()[1].bytes());
}

// Calls fill(row, metadata, view) for each variant that is not SQL's null.
template <typename Fill>
bool read_variants(db::Vector& source, db::Vector& result, db::idx_t rows,
                   db::CastParameters& parameters, const Fill& fill) {
  db::Vector flat = flat_copy(source, rows);
  const db::Vector metadata = flat_copy(part_of(flat, 0), rows);
  const db::Vector values = flat_copy(part_of(flat, 1), rows);
  return cast_rows(flat, result, rows, parameters, [&](db::idx_t row) {
    if (db::FlatVector::IsNull(metadata, row) || db::FlatVector::IsNull(values, row)) {
      fail(kCorrupt, "invalid variant: a part of it is null");
    }
    const VariantKeys keys(bytes_at(metadata, row));
    fill(row, bytes_at(metadata, row), VariantView(keys, bytes_at(values, row)));
  });
}

}  // namespace nunatak
