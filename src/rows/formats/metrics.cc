#include "rows/formats/metrics.h"

#include "kernel/types/reserved_fields.h"
#include "kernel/types/values.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/encoded_columns.h"
#include "rows/arrow/visit_column.h"

namespace nunatak {
namespace {

template <typename T>
bool below(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  } else {
    return a < b;
  }
}

template <typename T>
void widen(ColumnTally& tally, T least, T most) {
  if (tally.lower.is_null() || below(least, from_value<T>(tally.lower))) {
    tally.lower = to_value(least);
  }
  if (tally.upper.is_null() || below(from_value<T>(tally.upper), most)) {
    tally.upper = to_value(most);
  }
}

// The first seven bytes and then the length, up to 8. Keys are ordered as their strings are, and
// only strings of eight bytes or more can share one. Bytes up to `end` may be read.
uint64_t order_key(std::string_view text, const char* end) {
  uint64_t bytes = 0;
  if (end - text.data() >= 8) [[likely]] {
    bytes = load_little_endian<uint64_t>(text.data());
  } else {
    for (size_t i = 0; i < text.size(); ++i)
      bytes |= uint64_t{static_cast<uint8_t>(text[i])} << 8 * i;
  }
  const uint64_t kept = (uint64_t{1} << 8 * std::min<size_t>(text.size(), 7)) - 1;
  return __builtin_bswap64(bytes & kept) | std::min<size_t>(text.size(), 8);
}

// Comparing keys takes no call and no branch, and leaves few strings to compare in full.
void tally_strings(ColumnTally& tally, const arrow::BinaryArray& column) {
  const int64_t rows = column.length();
  const bool has_nulls = column.null_count() > 0;
  const std::string_view last = column.GetView(rows - 1);
  constexpr uint64_t kNull = 0xFF;  // No key has this length.
  std::vector<uint64_t> keys(rows, kNull);
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (int64_t row = 0; row < rows; ++row) {
    if (has_nulls && column.IsNull(row)) continue;
    const uint64_t key = keys[row] = order_key(column.GetView(row), last.data() + last.size());
    least = std::min(least, key);
    most = std::max(most, key);
  }
  const auto best_with = [&](uint64_t key, auto is_better) {
    int64_t row = std::ranges::find(keys, key) - keys.begin();
    std::string_view best = column.GetView(row);
    while (best.size() >= 8 && ++row < rows) {
      if (keys[row] == key && is_better(column.GetView(row), best)) best = column.GetView(row);
    }
    return best;
  };
  widen(tally, best_with(least, std::less()), best_with(most, std::greater()));
}

template <typename Get>
void tally_values(ColumnTally& tally, const arrow::Array& column, Get get) {
  using T = decltype(get(0));
  const int64_t rows = column.length();
  const bool has_nulls = column.null_count() > 0;
  const auto is_plain = [&](int64_t row) {
    if (has_nulls && column.IsNull(row)) return false;
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(get(row))) return ++tally.nans, false;
    }
    return true;
  };
  int64_t row = 0;
  while (row < rows && !is_plain(row)) ++row;
  if (row == rows) return;
  T least = get(row);
  T most = least;
  while (++row < rows) {
    if (!is_plain(row)) continue;
    const T cell = get(row);
    least = below(cell, least) ? cell : least;
    most = below(most, cell) ? cell : most;
  }
  widen(tally, least, most);
}

std::optional<std::string> encoded(const Type& type, const Value& bound) {
  return bound.is_null() ? std::nullopt : std::optional(encode_bound(type, bound));
}

// False if some value cannot be read, as one that another writer stored may not be.
bool widen_box(BoundingBox& box, const Type& type, const arrow::Array& column) {
  const auto& shapes = static_cast<const arrow::BinaryArray&>(column);
  try {
    for (int64_t row = 0; row < shapes.length(); ++row) {
      if (shapes.IsValid(row)) box.add(BoundingBox::of(type, shapes.GetView(row)));
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool widen_paths(VariantBounds& bounds, const arrow::Array& column) {
  const auto& variants = static_cast<const arrow::StructArray&>(column);
  const auto& metadata = static_cast<const arrow::BinaryArray&>(*variants.field(0));
  const auto& values = static_cast<const arrow::BinaryArray&>(*variants.field(1));
  return tolerating({kCorrupt, kUnsupported}, [&] {
    for (int64_t row = 0; row < variants.length(); ++row) {
      if (variants.IsValid(row)) bounds.add(metadata.GetView(row), values.GetView(row));
    }
  });
}

}  // namespace

void ColumnTally::count(const arrow::Array& column) {
  values += column.length();
  nulls += column.null_count();
}

void ColumnTally::add(const arrow::Array& column) {
  count(column);
  if (column.null_count() == column.length()) return;
  if (arrow::is_binary_like(column.type_id())) {
    return tally_strings(*this, static_cast<const arrow::BinaryArray&>(column));
  }
  visit_column(column, [&](auto get) { tally_values(*this, column, get); });
}

void ColumnTally::add(const ColumnTally& more) {
  values += more.values;
  nulls += more.nulls;
  nans += more.nans;
  if (more.lower.is_null()) return;
  if (lower.is_null() || bound_less(more.lower, lower)) lower = more.lower;
  if (upper.is_null() || bound_less(upper, more.upper)) upper = more.upper;
}

MetricsModes metrics_modes(const TableMetadata& table, const Fields& fields) {
  const std::string prefix = "write.metadata.metrics.";
  const auto given = [&](const std::string& name) -> std::optional<MetricsMode> {
    const auto found = table.properties.find(prefix + name);
    if (found == table.properties.end()) return std::nullopt;
    return MetricsMode::parse(found->first, found->second);
  };
  const auto is_sorted_by = [&](int id) {
    return std::ranges::any_of(table.sort_order().fields, [&](const SortField& field) {
      return field.source_id == id && field.transform.kind != Transform::Kind::kBucket;
    });
  };
  // In a wide table, top-level columns have the first claim.
  std::vector<FieldPath> leaves;
  walk(table.schema().fields, [&](const FieldPath& path) {
    if (!path.back()->type.is_nested()) leaves.push_back(path);
  });
  std::ranges::stable_sort(leaves, {}, &FieldPath::size);
  int64_t defaults_left =
      number_property(table.properties, prefix + "max-inferred-column-defaults").value_or(100);

  MetricsModes known;
  const auto for_all = given("default");
  for (const FieldPath& path : leaves) {
    MetricsMode mode =
        for_all.value_or(defaults_left-- > 0 ? MetricsMode() : MetricsMode{false, 0});
    if (mode.bound_length == 0 && is_sorted_by(path.back()->id)) mode = {};
    known[path.back()->id] = given("column." + dotted_name(path)).value_or(mode);
  }
  MetricsModes modes;
  walk(fields, [&](const FieldPath& path) {
    const int id = path.back()->id;
    if (path.back()->type.is_nested()) return;
    // Readers tie a position delete file to one data file by its whole bounds.
    modes[id] = id >= reserved::kLowestId ? MetricsMode{true, std::string::npos} : known.at(id);
  });
  return modes;
}

MetricsCollector::MetricsCollector(const Fields& fields, const MetricsModes& modes)
    : fields_(fields), modes_(modes) {
  for (const auto& [id, mode] : modes) {
    const FieldPath path = find_path(fields, id);
    if (!mode.counts || is_repeated(path)) continue;
    tallies_[id] = {};
    const Type& type = path.back()->type;
    if (is_encoded(type)) unordered_.insert(id);
    if (is_geospatial(type) && mode.bound_length > 0) boxes_.emplace(id, type);
    if (type.id == TypeId::kVariant && mode.bound_length > 0) variants_[id] = {};
  }
}

void MetricsCollector::add(const Batch& batch, bool only_encoded) {
  for (auto& [id, tally] : tallies_) {
    if (only_encoded && !unordered_.contains(id)) continue;
    const ArrayPtr column = column_by_id(batch, fields_, id);
    unordered_.contains(id) ? tally.count(*column) : tally.add(*column);
    const auto box = boxes_.find(id);
    if (box != boxes_.end() && !widen_box(box->second, find_field(fields_, id)->type, *column)) {
      boxes_.erase(box);
    }
    if (variants_.contains(id) && !widen_paths(variants_[id], *column)) variants_.erase(id);
  }
}

void MetricsCollector::add(const std::map<int, ColumnTally>& tallies) {
  for (const auto& [id, more] : tallies) {
    if (tallies_.contains(id)) tallies_.at(id).add(more);
  }
}

std::vector<ColumnMetrics> MetricsCollector::finish(
    const std::map<int, int64_t>& column_sizes) const {
  std::vector<ColumnMetrics> all;
  for (const auto& [id, mode] : modes_) {
    if (!mode.counts) continue;
    ColumnMetrics& metrics = all.emplace_back(id);
    if (column_sizes.contains(id)) metrics.size = column_sizes.at(id);
    if (!tallies_.contains(id)) continue;
    const ColumnTally& tally = tallies_.at(id);
    const Type& type = find_field(fields_, id)->type;
    metrics.values = tally.values;
    metrics.nulls = tally.nulls;
    if (is_floating(type)) metrics.nans = tally.nans;
    if (const auto box = boxes_.find(id); box != boxes_.end() && !box->second.is_empty()) {
      metrics.lower = encoded(type, point_wkb(box->second.lower));
      metrics.upper = encoded(type, point_wkb(box->second.upper));
    }
    if (variants_.contains(id)) {
      if (const auto ends = variants_.at(id).encode(mode.bound_length))
        std::tie(metrics.lower, metrics.upper) = *ends;
    }
    if (mode.bound_length == 0 || tally.lower.is_null()) continue;
    // Java orders UUIDs as signed numbers and the spec as bytes, so no range suits every reader.
    if (type.id == TypeId::kUuid && tally.lower != tally.upper) continue;
    metrics.lower = encoded(type, truncate_lower_bound(type, tally.lower, mode.bound_length));
    metrics.upper = encoded(type, truncate_upper_bound(type, tally.upper, mode.bound_length));
  }
  return all;
}

}  // namespace nunatak
