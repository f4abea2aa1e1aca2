#include "kernel/types/geospatial/geometry.h"

#include <algorithm>
#include <cmath>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {
namespace {

using Kind = Geometry::Kind;

constexpr uint32_t kExtendedFlags = 0xE000'0000;

[[noreturn]] void fail_damaged(std::string_view problem) {
  fail(kCorrupt, "invalid WKB: {}", problem);
}

class WkbReader {
 public:
  explicit WkbReader(std::string_view wkb) : rest_(wkb) {}

  Geometry read() {
    Geometry geometry = read_geometry(0);
    if (!rest_.empty()) fail_damaged("bytes follow its end");
    return geometry;
  }

 private:
  std::string_view take(uint64_t count) {
    if (count > rest_.size()) fail_damaged("it is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint32_t take_number(const Geometry& geometry) {
    const auto number = load_little_endian<uint32_t>(take(4).data());
    return geometry.is_big_endian ? __builtin_bswap32(number) : number;
  }

  Geometry read_header() {
    const auto order = static_cast<uint8_t>(take(1)[0]);
    if (order > 1) fail_damaged("it does not start with a byte order");
    Geometry geometry{.is_big_endian = order == 0};
    const uint32_t code = take_number(geometry);
    if ((code & kExtendedFlags) != 0) {
      fail(kUnsupported, "extended WKB is not supported; in PostGIS, ST_AsBinary gives ISO WKB");
    }
    if (code >= 4000 || code % 1000 < 1 || code % 1000 > 7) {
      fail(kUnsupported, "the WKB type {} is not supported", code);
    }
    geometry.kind = static_cast<Kind>(code % 1000);
    geometry.has_z = code / 1000 % 2 == 1;
    geometry.has_m = code >= 2000;
    return geometry;
  }

  Geometry read_geometry(int depth) {
    if (depth > kMaxGeometryNesting) {
      fail(kCorrupt, "a geometry nests past the limit of {} levels", kMaxGeometryNesting);
    }
    Geometry geometry = read_header();
    const uint32_t count = geometry.kind == Kind::kPoint ? 1 : take_number(geometry);
    if (geometry.kind <= Kind::kLine) {
      geometry.coordinates = take(count * geometry.position_bytes());
      return geometry;
    }
    parts_ += count;
    if (parts_ > kMaxGeometryParts) {
      fail(kCorrupt, "a geometry is past the limit of {} parts", kMaxGeometryParts);
    }
    for (uint32_t i = 0; i < count; ++i) {
      geometry.parts.push_back(geometry.kind == Kind::kPolygon ? read_ring(geometry)
                                                               : read_member(geometry, depth));
    }
    return geometry;
  }

  Geometry read_ring(const Geometry& polygon) {
    Geometry ring{Kind::kLine, polygon.has_z, polygon.has_m, polygon.is_big_endian};
    ring.coordinates = take(take_number(ring) * ring.position_bytes());
    return ring;
  }

  Geometry read_member(const Geometry& whole, int depth) {
    Geometry member = read_geometry(depth + 1);
    const bool fits = static_cast<int>(member.kind) + 3 == static_cast<int>(whole.kind) &&
                      member.has_z == whole.has_z && member.has_m == whole.has_m;
    if (!fits && whole.kind != Kind::kCollection) fail_damaged("a member is of the wrong kind");
    return member;
  }

  std::string_view rest_;
  size_t parts_ = 0;
};

void check_on_globe(const Geometry& geometry) {
  for (size_t i = 0; i < geometry.position_count(); ++i) {
    const auto [x, y, z, m] = geometry.position(i);
    if (std::abs(x) > 180 || std::abs(y) > 90) {
      fail(kInvalidArgument, "({} {}) is not a longitude and a latitude, in that order", x, y);
    }
  }
  for (const Geometry& part : geometry.parts) check_on_globe(part);
}

// In WKB, X is the longitude whatever order the system itself gives its axes.
std::string comparable_crs(std::string_view crs) {
  std::string name = to_lower(crs);
  if (name.starts_with("srid:")) name.replace(0, 4, "epsg");
  return name == "epsg:4326" ? to_lower(kDefaultCrs) : name;
}

}  // namespace

Type geospatial_type(TypeId id, std::string_view parameters) {
  const size_t comma = id == TypeId::kGeography ? parameters.rfind(',') : parameters.npos;
  std::string_view crs = trim(parameters.substr(0, comma));
  std::string edges = comma == parameters.npos ? "" : to_lower(trim(parameters.substr(comma + 1)));
  if (crs.empty() || equals_ignoring_case(crs, kDefaultCrs)) crs = kDefaultCrs;
  if (edges.empty()) edges = kEdgeAlgorithms[0];
  if (std::ranges::count(kEdgeAlgorithms, edges) == 0) {
    fail(kUnsupported, "the edge algorithm {} is not supported", excerpt(edges));
  }
  Type type(id);
  if (crs != kDefaultCrs || edges != kEdgeAlgorithms[0]) {
    type.parameters = id == TypeId::kGeography ? str("{}, {}", crs, edges) : std::string(crs);
  }
  return type;
}

std::string_view crs_of(const Type& type) {
  const std::string_view all = type.parameters;
  if (all.empty()) return kDefaultCrs;
  return type.id == TypeId::kGeography ? trim(all.substr(0, all.rfind(','))) : all;
}

std::string_view edges_of(const Type& geography) {
  const std::string_view all = geography.parameters;
  const size_t comma = all.rfind(',');
  return comma == all.npos ? kEdgeAlgorithms[0] : trim(all.substr(comma + 1));
}

void check_same_crs(std::string_view given, const Type& column) {
  if (comparable_crs(given) == comparable_crs(crs_of(column))) return;
  fail(kInvalidArgument, "coordinates in {} cannot be stored as {}; transform them first",
       excerpt(given), excerpt(crs_of(column)));
}

Position Geometry::position(size_t index) const {
  const char* next = coordinates.data() + index * position_bytes();
  const auto take = [&] {
    const auto bits = load_little_endian<uint64_t>(std::exchange(next, next + 8));
    return std::bit_cast<double>(is_big_endian ? __builtin_bswap64(bits) : bits);
  };
  return {take(), take(), has_z ? take() : NAN, has_m ? take() : NAN};
}

Geometry read_wkb(std::string_view wkb) { return WkbReader(wkb).read(); }

void validate_wkb(const Type& type, std::string_view wkb) {
  const Geometry geometry = read_wkb(wkb);
  if (type.id == TypeId::kGeography) check_on_globe(geometry);
}

void append_wkb_header(std::string& out, const Geometry& geometry) {
  out += '\1';
  append_little_endian<uint32_t>(
      out, static_cast<int>(geometry.kind) + 1000 * geometry.has_z + 2000 * geometry.has_m);
}

std::string point_wkb(const Position& position) {
  std::string wkb;
  append_wkb_header(wkb, {.has_z = !std::isnan(position[2]), .has_m = !std::isnan(position[3])});
  for (size_t axis = 0; axis < position.size(); ++axis) {
    if (axis < 2 || !std::isnan(position[axis])) append_little_endian(wkb, position[axis]);
  }
  return wkb;
}

}  // namespace nunatak
