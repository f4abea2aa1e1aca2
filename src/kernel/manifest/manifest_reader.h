#pragma once

#include <array>

#include "kernel/manifest/context.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

// Steps through a manifest. Column metrics are most of its bytes, and a plan needs few of them,
// so they are only located, and decoded on request.
class ManifestReader {
 public:
  // Throws kCorrupt if the manifest has fewer entries than its list says.
  ManifestReader(const Context& context, const TableMetadata& table, const ManifestFile& listed);

  bool next();
  // Without metrics or split offsets. Valid until next().
  const ManifestEntry& entry() const { return entry_; }
  ColumnMetrics metrics_of(int field_id) const;  // All but its size.
  // The ids of the columns that have a value other than null, or may.
  void find_counted_columns(std::vector<int>& ids) const;
  ManifestEntry whole_entry() const;

 private:
  // The writer's schema, flattened: one step for each field, in the order of the bytes.
  struct Step {
    int id;  // -1 for a field to skip.
    const avro::Node* node;
    int partition_index = -1;
    bool is_essential = false;
    int64_t ticks_per_second = 0;  // Of a partition value that has to be scaled.
  };
  static constexpr size_t kMetricCount = 6;

  void compile(const avro::Node& record, const Fields& known);
  void compile_partition(const avro::Node& record);
  void run(const Step& step);
  void read_partition_value(const Step& step, const avro::Node& node);
  void inherit();
  bool fits_prefixed_fixed() const;

  std::shared_ptr<const AvroRecords> records_;
  ManifestFile listed_;
  Fields partition_fields_;
  std::vector<Step> steps_;
  bool fixed_is_prefixed_ = false;

  avro::Decoder decoder_;
  int64_t entries_left_;
  std::optional<int64_t> next_row_id_;
  ManifestEntry entry_;
  bool has_snapshot_id_ = false;
  std::array<avro::Decoder, kMetricCount> metric_maps_;  // Empty where the entry has none.
  avro::Decoder split_offsets_;
};

}  // namespace nunatak
