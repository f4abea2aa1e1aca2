#include "data/metrics.h"

#include "engine/cells.h"
#include "engine/visit_column.h"
#include "types/reserved_fields.h"
#include "types/values.h"

namespace nunatak {
namespace {

template <typename T>
bool below(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    // The first byte settles most comparisons without a call.
    if (a.empty() || b.empty() || a[0] == b[0]) return a < b;
    return static_cast<uint8_t>(a[0]) < static_cast<uint8_t>(b[0]);
  } else {
    return a < b;
  }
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
  if (tally.lower.is_null() || below(least, from_value<T>(tally.lower)))
    tally.lower = to_value(least);
  if (tally.upper.is_null() || below(from_value<T>(tally.upper), most))
    tally.upper = to_value(most);
}

std::optional<std::string> encoded(const Type& type, const Value& bound) {
  return bound.is_null() ? std::nullopt : std::optional(encode_bound(type, bound));
}

}  // namespace

void ColumnTally::add(const arrow::Array& column) {
  values += column.length();
  nulls += column.null_count();
  if (column.null_count() == column.length()) return;
  visit_column(column, [&](auto get) { tally_values(*this, column, get); });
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
    if (mode.counts && !is_repeated(find_path(fields, id))) tallies_[id] = {};
  }
}

void MetricsCollector::add(const Batch& batch) {
  for (auto& [id, tally] : tallies_) tally.add(*column_by_id(batch, fields_, id));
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
    if (mode.bound_length == 0 || tally.lower.is_null()) continue;
    // Java orders UUIDs as signed numbers and the spec as bytes, so no range suits every reader.
    if (type.id == TypeId::kUuid && tally.lower != tally.upper) continue;
    metrics.lower = encoded(type, truncate_lower_bound(type, tally.lower, mode.bound_length));
    metrics.upper = encoded(type, truncate_upper_bound(type, tally.upper, mode.bound_length));
  }
  return all;
}

}  // namespace nunatak
