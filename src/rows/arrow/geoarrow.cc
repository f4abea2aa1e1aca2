#include "rows/arrow/geoarrow.h"

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"

namespace nunatak {
namespace {

Json parse_metadata(std::string_view metadata) {
  return Json::parse(trim(metadata).empty() ? "{}" : metadata);
}

// Iceberg takes the name of a coordinate system, and not its definition.
std::string name_in(const Json& projjson) {
  const Json* id = projjson.find("id");
  if (id != nullptr) return (*id)["authority"].text() + ":" + (*id)["code"].text();
  fail(kUnsupported, "a coordinate system needs a name such as EPSG:3857, and this one has none");
}

}  // namespace

std::string to_geoarrow(const Type& type) {
  JsonWriter out;
  out.begin_object().member("crs", crs_of(type));
  if (type.id == TypeId::kGeography) out.member("edges", edges_of(type));
  return out.end_object().take();
}

std::optional<std::string> geoarrow_crs(std::string_view metadata) {
  const Json json = parse_metadata(metadata);
  const Json* crs = json.find("crs");
  if (crs == nullptr) return std::nullopt;
  if (crs->kind() == Json::Kind::kObject) return name_in(*crs);
  if (trim(crs->string()).starts_with('{')) return name_in(Json::parse(crs->string()));
  return (json.optional_string("crs_type") == "srid" ? "srid:" : "") + crs->string();
}

Type from_geoarrow(std::string_view metadata) {
  const std::string crs = geoarrow_crs(metadata).value_or("");
  const std::string edges = parse_metadata(metadata).optional_string("edges").value_or("planar");
  if (edges == "planar") return geospatial_type(TypeId::kGeometry, crs);
  return geospatial_type(TypeId::kGeography, crs + "," + edges);
}

}  // namespace nunatak
