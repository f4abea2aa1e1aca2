// The types geometry and geography, whose values are ISO WKB, and whose text is WKT.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/base/limits.h"
#include "kernel/types/traits.h"
#include "nunatak/schema.h"

namespace nunatak {

inline constexpr int kMaxGeometryNesting = kMaxNesting;
inline constexpr size_t kMaxGeometryParts = 4'000'000;  // Rings and members, in one value.

inline constexpr std::string_view kDefaultCrs = "OGC:CRS84";
// In the order of Parquet's numbers for them, which start at 1.
inline constexpr std::array<std::string_view, 5> kEdgeAlgorithms = {"spherical", "vincenty",
                                                                    "thomas", "andoyer", "karney"};

// From "CRS" or "CRS, algorithm". Defaults are left out, so that equal types compare equal.
Type geospatial_type(TypeId id, std::string_view parameters);
std::string_view crs_of(const Type& type);
std::string_view edges_of(const Type& geography);
// Throws kInvalidArgument unless coordinates mean the same in both.
void check_same_crs(std::string_view given, const Type& column);

using Position = std::array<double, 4>;  // X, Y, Z and M; NaN where there is none.

// A value, pointing into its WKB.
struct Geometry {
  enum class Kind { kPoint = 1, kLine, kPolygon, kPoints, kLines, kPolygons, kCollection };

  size_t position_bytes() const { return size_t{8} * (2 + has_z + has_m); }
  size_t position_count() const { return coordinates.size() / position_bytes(); }
  Position position(size_t index) const;

  Kind kind = Kind::kPoint;
  bool has_z = false;
  bool has_m = false;
  bool is_big_endian = false;
  std::string_view coordinates;  // Of a point or a line.
  std::vector<Geometry> parts;   // Members, or a polygon's rings as lines.
};

// Throws kCorrupt, or kUnsupported for curves, surfaces and PostGIS's extended form.
Geometry read_wkb(std::string_view wkb);
// Also throws unless a geography's positions are longitudes and latitudes.
void validate_wkb(const Type& type, std::string_view wkb);
void append_wkb_header(std::string& out, const Geometry& geometry);
std::string point_wkb(const Position& position);

std::string format_wkt(std::string_view wkb);
// WKT, or WKB in hexadecimal, becomes valid WKB. Throws otherwise.
std::string parse_geometry(const Type& type, std::string_view text);

}  // namespace nunatak
