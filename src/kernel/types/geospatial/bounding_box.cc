#include "kernel/types/geospatial/bounding_box.h"

#include <algorithm>
#include <numbers>

#include "kernel/base/error.h"

namespace nunatak {
namespace {

using Vector = std::array<double, 3>;

constexpr double kRadian = 180 / std::numbers::pi;
constexpr double kRoundingDegrees = 1e-9;
// A geodesic on the Earth strays from the great circle by less than this part of its length,
// until its ends near opposite sides of the globe.
constexpr double kEllipsoidSlack = 0.01;
constexpr double kLongestSteadyEdge = 90;

Vector direction_of(const Position& position) {
  const double longitude = position[0] / kRadian;
  const double latitude = position[1] / kRadian;
  return {std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
          std::sin(latitude)};
}

Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// From 0 to 360.
double eastward(double from, double to) { return to >= from ? to - from : to - from + 360; }
// From -180 to 180.
double turn(const Position& from, const Position& to) {
  return std::remainder(to[0] - from[0], 360);
}

bool is_placed(const Position& position) {
  return !std::isnan(position[0]) && !std::isnan(position[1]);
}

}  // namespace

BoundingBox::BoundingBox(const Type& type)
    : is_on_globe_(type.id == TypeId::kGeography),
      is_on_sphere_(edges_of(type) == kEdgeAlgorithms[0]) {}

BoundingBox BoundingBox::of(const Type& type, std::string_view wkb) {
  BoundingBox box(type);
  box.add(read_wkb(wkb), false);
  return box;
}

BoundingBox BoundingBox::of(const Type& type, std::span<const Value> sides) {
  BoundingBox box(type);
  for (size_t axis = 0; axis < 2; ++axis) {
    box.lower[axis] = sides[axis].real();
    box.upper[axis] = sides[axis + 2].real();
  }
  if (box.is_sound()) return box;
  fail(kInvalidArgument, "a box is given as west, south, east and north, {}",
       box.is_on_globe_ ? "in degrees" : "with west not above east and south not above north");
}

BoundingBox BoundingBox::between(const Type& type, const Value& lower, const Value& upper) {
  if (lower.is_null() || upper.is_null()) return BoundingBox(type);
  const Geometry least = read_wkb(lower.bytes());
  const Geometry most = read_wkb(upper.bytes());
  BoundingBox box(type);
  if (least.kind != Geometry::Kind::kPoint || most.kind != Geometry::Kind::kPoint) return box;
  box.lower = least.position(0);
  box.upper = most.position(0);
  return box.is_sound() ? box : BoundingBox(type);
}

bool BoundingBox::is_sound() const {
  if (!is_on_globe_) return lower[0] <= upper[0] && lower[1] <= upper[1];
  return std::abs(lower[0]) <= 180 && std::abs(upper[0]) <= 180 && -90 <= lower[1] &&
         lower[1] <= upper[1] && upper[1] <= 90;
}

bool BoundingBox::has_longitude(double longitude) const {
  if (lower[0] > upper[0]) return longitude >= lower[0] || longitude <= upper[0];
  return longitude >= lower[0] && longitude <= upper[0];
}

bool BoundingBox::meets(const BoundingBox& other) const {
  if (is_empty() || other.is_empty()) return false;
  if (lower[1] > other.upper[1] || other.lower[1] > upper[1]) return false;
  const auto touches_antimeridian = [](const BoundingBox& box) {
    return box.has_longitude(180) || box.has_longitude(-180);
  };
  return has_longitude(other.lower[0]) || other.has_longitude(lower[0]) ||
         (is_on_globe_ && touches_antimeridian(*this) && touches_antimeridian(other));
}

void BoundingBox::add(const BoundingBox& other) {
  for (size_t axis = 0; axis < lower.size(); ++axis) {
    add_range(axis, other.lower[axis], other.upper[axis]);
  }
}

void BoundingBox::add_range(size_t axis, double least, double most) {
  if (std::isnan(least)) return;
  if (is_on_globe_ && axis == 0) return add_longitudes(least, most);
  if (is_on_globe_ && axis == 1) {
    least = std::clamp(least, -90.0, 90.0);
    most = std::clamp(most, -90.0, 90.0);
  }
  if (!(lower[axis] <= least)) lower[axis] = least;
  if (!(upper[axis] >= most)) upper[axis] = most;
}

// Of the ranges that start and end where these two do, takes the shortest that holds both.
void BoundingBox::add_longitudes(double west, double east) {
  using Range = std::pair<double, double>;
  const auto holds = [](Range outer, Range inner) {
    const bool starts_within = inner.first >= outer.first;
    const bool ends_within = inner.second <= outer.second;
    if (inner.first > inner.second)
      return outer.first > outer.second && starts_within && ends_within;
    return outer.first > outer.second ? starts_within || ends_within : starts_within && ends_within;
  };
  const Range added(west, east);
  const Range own = std::isnan(lower[0]) ? added : Range(lower[0], upper[0]);
  Range best(-180, 180);
  for (const Range range : {own, added, Range(own.first, east), Range(west, own.second)}) {
    if (std::abs(range.first) <= 180 && std::abs(range.second) <= 180 && holds(range, own) &&
        holds(range, added) &&
        eastward(range.first, range.second) < eastward(best.first, best.second)) {
      best = range;
    }
  }
  const bool is_off_globe = std::abs(west) > 180 || std::abs(east) > 180;
  std::tie(lower[0], upper[0]) = is_off_globe ? Range(-180, 180) : best;
}

void BoundingBox::add_pole(double latitude) {
  add_range(0, -180, 180);
  add_range(1, latitude, latitude);
}

void BoundingBox::add_edge(const Position& from, const Position& to) {
  if (!std::isfinite(from[0] + from[1] + to[0] + to[1])) return;
  const double eastwards = turn(from, to);
  if (std::abs(eastwards) > 180 - kRoundingDegrees) {
    const double side = from[1] + to[1];
    if (side > -kRoundingDegrees) add_pole(90);
    if (side < kRoundingDegrees) add_pole(-90);
  } else if (eastwards != 0) {
    eastwards > 0 ? add_range(0, from[0], to[0]) : add_range(0, to[0], from[0]);
  }

  const Vector a = direction_of(from);
  const Vector b = direction_of(to);
  const Vector chord{b[0] - a[0], b[1] - a[1], b[2] - a[2]};
  const Vector normal = cross(a, chord);
  double south = std::min(from[1], to[1]);
  double north = std::max(from[1], to[1]);
  // An edge that first climbs and then falls passes the highest point of its great circle.
  const double climb_at_start = cross(normal, a)[2];
  const double climb_at_end = cross(normal, b)[2];
  const double peak = std::atan2(std::hypot(normal[0], normal[1]), std::abs(normal[2])) * kRadian +
                      kRoundingDegrees;
  if (climb_at_start > 0 && climb_at_end < 0) north = std::max(north, peak);
  if (climb_at_start < 0 && climb_at_end > 0) south = std::min(south, -peak);

  const double half_chord = std::min(1.0, std::hypot(chord[0], chord[1], chord[2]) / 2);
  const double length = 2 * std::asin(half_chord) * kRadian;
  const double slack = is_on_sphere_                 ? 0
                       : length > kLongestSteadyEdge ? 180
                                                     : length * kEllipsoidSlack;
  add_range(1, south - slack, north + slack);
}

void BoundingBox::add_poles_inside(const Geometry& ring) {
  double winding = 0;
  double area = 0;  // Between the ring and the equator, on a sphere of radius 1.
  for (size_t i = 0, count = ring.position_count(); i < count; ++i) {
    const Position from = ring.position(i);
    const Position to = ring.position((i + 1) % count);
    if (!is_placed(from) || !is_placed(to)) continue;
    const double first = std::tan(from[1] / kRadian / 2);
    const double second = std::tan(to[1] / kRadian / 2);
    winding += turn(from, to);
    area += 2 * std::atan2(std::tan(turn(from, to) / kRadian / 2) * (first + second),
                           1 + first * second);
  }
  const bool circles_axis = std::abs(winding) > 180;
  const bool leaves_out_a_band = !circles_axis && std::abs(area) > 2 * std::numbers::pi;
  if (leaves_out_a_band || (circles_axis && area * winding > -kRoundingDegrees)) add_pole(90);
  if (leaves_out_a_band || (circles_axis && area * winding < kRoundingDegrees)) add_pole(-90);
}

void BoundingBox::add(const Geometry& geometry, bool is_ring) {
  for (size_t i = 0; i < geometry.position_count(); ++i) {
    const Position position = geometry.position(i);
    if (is_on_globe_ && i > 0) add_edge(geometry.position(i - 1), position);
    for (size_t axis = 0; axis < position.size(); ++axis) {
      add_range(axis, position[axis], position[axis]);
    }
  }
  if (is_on_globe_ && is_ring) add_poles_inside(geometry);
  for (const Geometry& part : geometry.parts) add(part, geometry.kind == Geometry::Kind::kPolygon);
}

}  // namespace nunatak
