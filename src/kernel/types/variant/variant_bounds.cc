#include "kernel/types/variant/variant_bounds.h"

#include "kernel/base/error.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant_builder.h"

namespace nunatak {
namespace {

using enum TypeId;

// Others would need escapes, or swell every manifest.
bool is_plain_key(std::string_view key) {
  constexpr size_t kMaxKeyBytes = 64;
  return key.size() <= kMaxKeyBytes && std::ranges::none_of(key, [](char c) {
           return static_cast<uint8_t>(c) < ' ' || c == '\'' || c == '\\';
         });
}

std::string below(const std::string& path, const std::string& key) {
  return str("{}['{}']", path, key);
}

// Java orders UUIDs in another way than the spec.
bool has_order(const VariantView::Primitive& primitive) {
  const auto& [type, value] = primitive;
  if (type.id != kDecimal) return type.id != kUuid && !is_nan(value);
  return value.unscaled() > -power_of_ten(38) && value.unscaled() < power_of_ten(38);
}

}  // namespace

void VariantBounds::add(std::string_view metadata, std::string_view value) {
  const VariantKeys keys(metadata);
  size_t items_left = value.size();  // Unless they overlap, each takes a byte.
  add(VariantView(keys, value), root_, items_left);
}

void VariantBounds::add(const VariantView& view, Node& node, size_t& items_left) {
  if (items_left-- == 0) fail(kCorrupt, "invalid variant: its items overlap");
  if (view.is_null()) return;
  node.is_mixed |= view.is_object() || view.is_array();
  for (uint32_t i = 0; view.is_object() && i < view.size(); ++i) {
    auto field = node.fields.find(view.key(i));
    if (field == node.fields.end()) {
      if (paths_left_ == 0 || !is_plain_key(view.key(i))) continue;
      --paths_left_;
      field = node.fields.emplace(view.key(i), Node()).first;
    }
    add(view.item(i), field->second, items_left);
  }
  if (node.is_mixed) return;
  VariantView::Primitive found = view.primitive();
  if (found.type.id == kInt) found.type.id = kLong;
  if (node.type.id == kUnknown) {
    node.type = found.type;
    node.lower = node.upper = found.value;
  }
  node.is_mixed =
      found.type.id != node.type.id || found.type.scale != node.type.scale || !has_order(found);
  if (node.is_mixed) return;
  if (bound_less(found.value, node.lower)) node.lower = found.value;
  if (bound_less(node.upper, found.value)) node.upper = found.value;
}

void VariantBounds::collect(const Node& node, const std::string& path, size_t length,
                            std::vector<Bound>& bounds) {
  for (const auto& [key, field] : node.fields) collect(field, below(path, key), length, bounds);
  if (node.is_mixed || node.type.id == kUnknown) return;
  const Value upper = truncate_upper_bound(node.type, node.upper, length);
  if (upper.is_null()) return;
  bounds.push_back({path, node.type, {truncate_lower_bound(node.type, node.lower, length), upper}});
}

std::optional<std::pair<std::string, std::string>> VariantBounds::encode(size_t length) const {
  std::vector<Bound> bounds;
  collect(root_, "$", length, bounds);
  if (bounds.empty()) return std::nullopt;
  const auto object_of = [&](size_t end) {
    VariantBuilder builder;
    builder.add_object(
        bounds.size(), [&](size_t i) { return bounds[i].path; },
        [&](size_t i) {
          // Both ends must have the same type, and the builder would give each the narrowest.
          bounds[i].type.id == kLong ? builder.add_integer(bounds[i].ends[end].integer(), 8)
                                     : builder.add(bounds[i].type, bounds[i].ends[end]);
        });
    const Value variant = builder.finish();
    return variant.list()[0].bytes() + variant.list()[1].bytes();
  };
  return std::pair(object_of(0), object_of(1));
}

std::optional<VariantView::Primitive> variant_bound_at(std::string_view bound,
                                                       const VariantPath& path) {
  std::optional<VariantView::Primitive> found;
  if (!std::ranges::all_of(path, is_plain_key)) return found;
  std::string name = "$";
  for (const std::string& key : path) name = below(name, key);
  tolerating({kCorrupt, kUnsupported}, [&] {
    const VariantKeys keys(bound);
    if (keys.size() == 0) return;
    const std::string_view last = keys[keys.size() - 1];
    const auto item = VariantView(keys, {last.end(), bound.end()}).find(name);
    if (item && !item->is_object() && !item->is_array() && !item->is_null())
      found = item->primitive();
  });
  return found;
}

}  // namespace nunatak
