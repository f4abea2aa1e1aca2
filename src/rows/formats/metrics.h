// Column metrics, taken from the rows as they are written, whatever the format.
#pragma once

#include <map>
#include <vector>

#include "kernel/manifest/entries.h"
#include "kernel/metadata/properties.h"
#include "kernel/metadata/table_metadata.h"
#include "kernel/types/geospatial/bounding_box.h"
#include "kernel/types/variant/variant_bounds.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Exact counts and bounds of one primitive column.
struct ColumnTally {
  void add(const arrow::Array& column);
  void add(const ColumnTally& more);
  void count(const arrow::Array& column);  // Takes no bounds.

  int64_t values = 0;
  int64_t nulls = 0;
  int64_t nans = 0;
  Value lower;  // Null until there is a value other than null and NaN.
  Value upper;
};

using MetricsModes = std::map<int, MetricsMode>;

// For each primitive among `fields`, by write.metadata.metrics.*.
MetricsModes metrics_modes(const TableMetadata& table, const Fields& fields);

class MetricsCollector {
 public:
  // Both must outlive the collector.
  MetricsCollector(const Fields& fields, const MetricsModes& modes);

  // With `only_encoded`, it leaves all but variants and geometries to the tallies that will come.
  void add(const Batch& batch, bool only_encoded = false);
  void add(const std::map<int, ColumnTally>& tallies);  // By field id.
  std::vector<ColumnMetrics> finish(const std::map<int, int64_t>& column_sizes) const;

 private:
  const Fields& fields_;
  const MetricsModes& modes_;
  std::map<int, ColumnTally> tallies_;
  std::map<int, BoundingBox> boxes_;
  std::map<int, VariantBounds> variants_;
  std::set<int> unordered_;  // Variants, geometries and geographies.
};

}  // namespace nunatak
