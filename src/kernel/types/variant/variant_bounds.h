// The bounds of a variant column in a manifest: two objects, whose keys are paths such as
// $['a']['b'].
#pragma once

#include <map>

#include "kernel/types/variant/variant.h"

namespace nunatak {

using VariantPath = std::vector<std::string>;  // Keys of objects, from the root.

// Of the first paths that it meets, and not inside arrays. A path whose values differ in type gets
// none, as the spec asks.
class VariantBounds {
 public:
  // Throws for a variant that cannot be read, and the bounds are then of no use.
  void add(std::string_view metadata, std::string_view value);
  // The lower and the upper, with strings cut to `length`. Empty if no path has any.
  std::optional<std::pair<std::string, std::string>> encode(size_t length) const;

 private:
  struct Node {
    Type type;  // Unknown until it has a value other than null.
    Value lower;
    Value upper;
    bool is_mixed = false;
    std::map<std::string, Node, std::less<>> fields;
  };
  struct Bound {
    std::string path;
    Type type;
    std::array<Value, 2> ends;
  };

  void add(const VariantView& view, Node& node, size_t& items_left);
  static void collect(const Node& node, const std::string& path, size_t length,
                      std::vector<Bound>& bounds);

  Node root_;
  int paths_left_ = 100;
};

// Empty if the stored bound says nothing of the path, or cannot be read.
std::optional<VariantView::Primitive> variant_bound_at(std::string_view bound,
                                                       const VariantPath& path);

}  // namespace nunatak
