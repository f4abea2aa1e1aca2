#pragma once

#include <cmath>
#include <span>

#include "kernel/types/geospatial/geometry.h"

namespace nunatak {

// The box around some geometries or geographies. NaN coordinates are passed over.
//
// A geography's edges take the shortest way over the globe, so its box may reach past the latitudes
// of its positions, and crosses the antimeridian if lower[0] is above upper[0]. A ring encloses
// the smaller of its two sides.
class BoundingBox {
 public:
  explicit BoundingBox(const Type& type);
  static BoundingBox of(const Type& type, std::string_view wkb);
  // From west, south, east and north. Throws kInvalidArgument unless they make a box.
  static BoundingBox of(const Type& type, std::span<const Value> sides);
  // From the points that are a file's bounds. Empty unless they make a box.
  static BoundingBox between(const Type& type, const Value& lower, const Value& upper);

  void add(const BoundingBox& other);

  bool is_empty() const { return std::isnan(lower[0]) || std::isnan(lower[1]); }
  // Whether it is in order, and for a geography, on the globe.
  bool is_sound() const;
  // In X and Y. An empty box meets none.
  bool meets(const BoundingBox& other) const;

  Position lower{NAN, NAN, NAN, NAN};
  Position upper{NAN, NAN, NAN, NAN};

 private:
  void add(const Geometry& geometry, bool is_ring);
  void add_range(size_t axis, double least, double most);
  void add_longitudes(double west, double east);
  void add_edge(const Position& from, const Position& to);
  void add_poles_inside(const Geometry& ring);
  void add_pole(double latitude);
  bool has_longitude(double longitude) const;

  bool is_on_globe_;
  bool is_on_sphere_;
};

}  // namespace nunatak
