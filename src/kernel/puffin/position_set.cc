#include "kernel/puffin/position_set.h"

#include <roaring/roaring64.h>

#include "kernel/base/error.h"

namespace nunatak {

PositionSet::PositionSet() : bitmap_(roaring64_bitmap_create(), roaring64_bitmap_free) {}

PositionSet PositionSet::deserialize(std::string_view bytes) {
  PositionSet set;
  set.bitmap_.reset(roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  const char* problem = nullptr;
  if (!set.bitmap_ || !roaring64_bitmap_internal_validate(set.bitmap_.get(), &problem)) {
    fail(kCorrupt, "the bitmap is damaged: {}", problem != nullptr ? problem : "it is cut short");
  }
  return set;
}

std::string PositionSet::serialize() {
  roaring64_bitmap_run_optimize(bitmap_.get());
  std::string bytes(roaring64_bitmap_portable_size_in_bytes(bitmap_.get()), '\0');
  roaring64_bitmap_portable_serialize(bitmap_.get(), bytes.data());
  return bytes;
}

void PositionSet::add(int64_t position) { roaring64_bitmap_add(bitmap_.get(), position); }

void PositionSet::add_all(const PositionSet& other) {
  roaring64_bitmap_or_inplace(bitmap_.get(), other.bitmap_.get());
}

void PositionSet::remove_all(const PositionSet& other) {
  roaring64_bitmap_andnot_inplace(bitmap_.get(), other.bitmap_.get());
}

bool PositionSet::overlaps(const PositionSet& other) const {
  return roaring64_bitmap_intersect(bitmap_.get(), other.bitmap_.get());
}

bool PositionSet::contains(int64_t position) const {
  return roaring64_bitmap_contains(bitmap_.get(), position);
}

int64_t PositionSet::size() const {
  return static_cast<int64_t>(roaring64_bitmap_get_cardinality(bitmap_.get()));
}

void PositionSet::for_each(int64_t begin, int64_t end,
                           const std::function<void(int64_t)>& visit) const {
  const std::unique_ptr<roaring64_iterator_t, decltype(&roaring64_iterator_free)> at(
      roaring64_iterator_create(bitmap_.get()), roaring64_iterator_free);
  for (bool more = roaring64_iterator_move_equalorlarger(at.get(), begin); more;
       more = roaring64_iterator_advance(at.get())) {
    const uint64_t position = roaring64_iterator_value(at.get());
    if (position >= static_cast<uint64_t>(end)) return;
    visit(static_cast<int64_t>(position));
  }
}

void PositionSet::clear_in(std::span<uint8_t> keep, int64_t first) const {
  for_each(first, first + std::ssize(keep), [&](int64_t position) { keep[position - first] = 0; });
}

}  // namespace nunatak
