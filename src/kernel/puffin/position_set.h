#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct roaring64_bitmap_s;

namespace nunatak {

// Row positions in one file, as a Roaring bitmap.
class PositionSet {
 public:
  PositionSet();
  // Roaring's portable 64-bit format. Throws kCorrupt.
  static PositionSet deserialize(std::string_view bytes);
  std::string serialize();

  void add(int64_t position);
  void add_all(const PositionSet& other);
  void remove_all(const PositionSet& other);
  bool overlaps(const PositionSet& other) const;
  bool contains(int64_t position) const;
  int64_t size() const;
  // Visits the positions in [begin, end), in order.
  void for_each(int64_t begin, int64_t end, const std::function<void(int64_t)>& visit) const;
  // Clears keep[i] for each position first + i in the set.
  void clear_in(std::span<uint8_t> keep, int64_t first) const;

 private:
  std::unique_ptr<roaring64_bitmap_s, void (*)(roaring64_bitmap_s*)> bitmap_;
};

}  // namespace nunatak
