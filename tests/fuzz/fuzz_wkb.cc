// Geometries and geographies: WKB, WKT and the boxes around them.
#include "fuzz/fuzzing.h"
#include "kernel/types/geospatial/bounding_box.h"

namespace nunatak::test {
namespace {

void check_inside(const Type& type, const Geometry& geometry, const BoundingBox& box) {
  for (size_t i = 0; i < geometry.position_count(); ++i) {
    const BoundingBox point = BoundingBox::of(type, point_wkb(geometry.position(i)));
    require(point.is_empty() || box.meets(point), "a box holds each position");
  }
  for (const Geometry& part : geometry.parts) check_inside(type, part, box);
}

void read_binary(std::string_view wkb) {
  Geometry geometry;
  if (!is_accepted([&] { geometry = read_wkb(wkb); })) return;
  for (const Type& type : {Type(TypeId::kGeometry), Type(TypeId::kGeography),
                           Type::parse("geography(OGC:CRS84, karney)")}) {
    const BoundingBox box = BoundingBox::of(type, wkb);
    require(box.is_empty() || box.is_sound(), "a box is in order");
    check_inside(type, geometry, box);
  }
  const std::string text = format_wkt(wkb);
  std::string again;
  // Only text is refused for a ring that is open.
  if (!is_accepted([&] { again = parse_geometry(TypeId::kGeometry, text); })) {
    return require(text.find("POLYGON") != text.npos, "what we print reads back");
  }
  require(format_wkt(again) == text, "what we print reads back the same");
}

void fuzz(std::string_view input) {
  read_binary(input);
  std::string wkb;
  if (is_accepted([&] { wkb = parse_geometry(TypeId::kGeography, input); })) read_binary(wkb);
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
