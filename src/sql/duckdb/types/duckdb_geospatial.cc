// A geometry or a geography is a blob of WKB under a name of its own, with the type's parameters
// as a modifier. A value made from text or bytes has none, and suits any column.

#include <duckdb/common/extension_type_info.hpp>
#include <duckdb/common/types/geometry_crs.hpp>
#include <duckdb/parser/parsed_data/create_type_info.hpp>

#include "kernel/base/text.h"
#include "kernel/types/geospatial/bounding_box.h"
#include "sql/duckdb/types/duckdb_extension_types.h"

namespace nunatak {
namespace {

using enum TypeId;
using Id = db::LogicalTypeId;

constexpr int64_t kImplicitCastCost = 100;

const char* name_for(TypeId id) {
  return id == kGeometry ? "ICEBERG_GEOMETRY" : "ICEBERG_GEOGRAPHY";
}

db::LogicalType in_any_crs(TypeId id) {
  db::LogicalType type = Id::BLOB;
  type.SetAlias(name_for(id));
  return type;
}

bool names_crs(const db::LogicalType& type) {
  return type.id() == Id::GEOMETRY ? db::GeoType::HasCRS(type) : type.HasExtensionInfo();
}

db::LogicalType bind_parameters(db::BindLogicalTypeInput& input) {
  if (input.modifiers.empty()) return input.base_type;
  const TypeId id = geospatial_from_duckdb(input.base_type).value().id;
  return geospatial_to_duckdb(geospatial_type(id, input.modifiers[0].GetValue().ToString()));
}

bool text_to_geometry(db::Vector& source, db::Vector& result, db::idx_t rows,
                      db::CastParameters& parameters) {
  const db::Vector flat = flat_copy(source, rows);
  const Type type = from_duckdb(result.GetType());
  return cast_rows(flat, result, rows, parameters, [&](db::idx_t row) {
    set_bytes(result, row, parse_geometry(type, bytes_at(flat, row)));
  });
}

bool geometry_to_text(db::Vector& source, db::Vector& result, db::idx_t rows,
                      db::CastParameters& parameters) {
  const db::Vector flat = flat_copy(source, rows);
  return cast_rows(flat, result, rows, parameters,
                   [&](db::idx_t row) { set_bytes(result, row, format_wkt(bytes_at(flat, row))); });
}

// From bytes, or from another kind of geometry.
bool wkb_to_geometry(db::Vector& source, db::Vector& result, db::idx_t rows,
                     db::CastParameters& parameters) {
  const db::Vector flat = flat_copy(source, rows);
  const Type type = from_duckdb(result.GetType());
  const Type given = from_duckdb(source.GetType());
  const bool compares_crs = names_crs(source.GetType()) && names_crs(result.GetType());
  return cast_rows(flat, result, rows, parameters, [&](db::idx_t row) {
    if (compares_crs) check_same_crs(crs_of(given), type);
    validate_wkb(type, bytes_at(flat, row));
    set_bytes(result, row, bytes_at(flat, row));
  });
}

// Calls fill(row, numbers) for each row in which no argument is null. The numbers are the
// arguments from `first` on.
template <typename Fill>
void with_numbers(db::DataChunk& arguments, size_t first, db::Vector& result, const Fill& fill) {
  arguments.Flatten();
  db::CastParameters throwing;
  std::vector<Value> numbers(arguments.ColumnCount() - first);
  cast_rows(arguments.data[0], result, arguments.size(), throwing, [&](db::idx_t row) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      const db::Vector& column = arguments.data[first + i];
      if (db::FlatVector::IsNull(column, row)) return db::FlatVector::SetNull(result, row, true);
      numbers[i] = db::FlatVector::GetData<double>(column)[row];
    }
    fill(row, numbers);
  });
}

void intersects_box(db::DataChunk& arguments, db::ExpressionState&, db::Vector& result) {
  const Type type = from_duckdb(arguments.data[0].GetType());
  with_numbers(arguments, 1, result, [&](db::idx_t row, std::span<const Value> sides) {
    const BoundingBox own = BoundingBox::of(type, bytes_at(arguments.data[0], row));
    db::FlatVector::GetData<bool>(result)[row] = own.meets(BoundingBox::of(type, sides));
  });
}

void make_point(db::DataChunk& arguments, db::ExpressionState&, db::Vector& result) {
  with_numbers(arguments, 0, result, [&](db::idx_t row, std::span<const Value> numbers) {
    set_bytes(result, row, point_wkb({numbers[0].real(), numbers[1].real(), NAN, NAN}));
  });
}

void register_kind(db::ExtensionLoader& loader, TypeId id, const std::string& prefix) {
  const db::LogicalType geometry = in_any_crs(id);
  loader.RegisterType(name_for(id), geometry, bind_parameters);
  loader.RegisterCastFunction(Id::VARCHAR, geometry, db::BoundCastInfo(text_to_geometry));
  loader.RegisterCastFunction(geometry, Id::VARCHAR, db::BoundCastInfo(geometry_to_text));
  loader.RegisterCastFunction(geometry, Id::BLOB,
                              db::BoundCastInfo(db::DefaultCasts::ReinterpretCast));
  for (const db::LogicalType& from :
       {db::LogicalType(Id::BLOB), in_any_crs(kGeometry), in_any_crs(kGeography)}) {
    loader.RegisterCastFunction(from, geometry, db::BoundCastInfo(wkb_to_geometry),
                                from == geometry ? 0 : -1);
  }
  loader.RegisterCastFunction(db::LogicalType::GEOMETRY(), geometry,
                              db::BoundCastInfo(wkb_to_geometry),
                              id == kGeometry ? kImplicitCastCost : -1);

  loader.RegisterFunction(
      function_of_cast(prefix + "fromtext", Id::VARCHAR, geometry, text_to_geometry));
  loader.RegisterFunction(function_of_cast("st_astext", geometry, Id::VARCHAR, geometry_to_text));
  loader.RegisterFunction(
      function_of_cast("st_asbinary", geometry, Id::BLOB, db::DefaultCasts::ReinterpretCast));
  db::ScalarFunction filter("intersects_box",
                            {geometry, Id::DOUBLE, Id::DOUBLE, Id::DOUBLE, Id::DOUBLE}, Id::BOOLEAN,
                            intersects_box);
  filter.SetFallible();
  loader.RegisterFunction(std::move(filter));
}

}  // namespace

db::LogicalType geospatial_to_duckdb(const Type& type) {
  db::LogicalType named = in_any_crs(type.id);
  auto info = db::make_uniq<db::ExtensionTypeInfo>();
  const std::string parameters(type.parameters.empty() ? kDefaultCrs : type.parameters);
  info->modifiers.emplace_back(db::Value(parameters)).label = db::Value(parameters).ToSQLString();
  named.SetExtensionInfo(std::move(info));
  return named;
}

std::optional<Type> geospatial_from_duckdb(const db::LogicalType& type) {
  if (type.id() == Id::GEOMETRY) {
    if (!names_crs(type)) return kGeometry;
    return geospatial_type(kGeometry, db::GeoType::GetCRS(type).GetIdentifier());
  }
  for (const TypeId id : {kGeometry, kGeography}) {
    if (type.id() != Id::BLOB || type.GetAlias() != name_for(id)) continue;
    if (!names_crs(type)) return id;
    return geospatial_type(id, type.GetExtensionInfo()->modifiers.at(0).value.ToString());
  }
  return std::nullopt;
}

void register_geospatial(db::ExtensionLoader& loader) {
  register_kind(loader, kGeometry, "st_geom");
  register_kind(loader, kGeography, "st_geog");
  // DuckDB has st_geomfromwkb.
  loader.RegisterFunction(
      function_of_cast("st_geogfromwkb", Id::BLOB, in_any_crs(kGeography), wkb_to_geometry));
  loader.RegisterFunction(
      db::ScalarFunction("st_point", {Id::DOUBLE, Id::DOUBLE}, in_any_crs(kGeometry), make_point));
}

}  // namespace nunatak
