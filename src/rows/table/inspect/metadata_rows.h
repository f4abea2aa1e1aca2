// What the metadata tables are made from.
#pragma once

#include <array>
#include <unordered_map>

#include "kernel/manifest/manifest_reader.h"
#include "rows/table/inspect/metadata_tables.h"

namespace nunatak {

struct Inspection {
  const TableMetadata& table() const { return *state.metadata; }

  Context context;
  TableState state;
  const Snapshot* snapshot = nullptr;
  bool all_snapshots = false;  // For the all_ tables, which pay no heed to `snapshot`.
};

using AddRow = std::function<void(Value::List row)>;
// Makes some of a table's rows, such as those of one manifest. Jobs run on all threads.
using RowJob = std::function<void(const AddRow&)>;

// The fields are given new ids. `list_jobs` is called each time that the table is opened, and its
// argument outlives the jobs.
MetadataTable table_of_jobs(const Inspection& inspection, Fields fields,
                            std::function<std::vector<RowJob>(const Inspection&)> list_jobs);
MetadataTable table_of_rows(const Inspection& inspection, Fields fields,
                            std::function<void(const Inspection&, const AddRow&)> make_rows);

// Lays out the partitions of one spec as the fields of all specs together.
class PartitionLayout {
 public:
  PartitionLayout(const TableMetadata& table, int spec_id);

  bool is_empty() const { return places_.empty(); }
  int shared_fields() const { return shared_fields_; }
  Value::List widen(const std::vector<Value>& partition) const;

 private:
  std::vector<size_t> places_;
  int shared_fields_ = 0;
};

// What the live files of one partition add up to.
struct PartitionTotals {
  // `added_by` is null once it has expired.
  void count(const DataFile& file, const Snapshot* added_by);

  Value::List partition;
  int spec_id = 0;  // Of the newest file.
  std::array<ManifestFile::Counts, 3> by_content{};
  int64_t vectors = 0;  // They are among the position delete files too.
  int64_t data_bytes = 0;
  const Snapshot* newest = nullptr;
};

std::unordered_map<int64_t, const Snapshot*> snapshots_by_id(const TableMetadata& table);

enum class Listing { kData, kDeletes, kBoth };
// Each once, however many snapshots share it.
std::vector<ManifestFile> manifests_of(const Inspection& inspection, Listing listing);

using AddRowsOfEntry = std::function<void(const Inspection&, const ManifestReader&,
                                          const PartitionLayout&, const AddRow&)>;
MetadataTable table_of_entries(const Inspection& inspection, Fields fields, Listing listing,
                               const AddRowsOfEntry& add_rows);

inline Field required(std::string name, Type type) {
  return {0, std::move(name), std::move(type), true};
}
inline Field optional(std::string name, Type type) { return {0, std::move(name), std::move(type)}; }
Value timestamp_of_ms(int64_t timestamp_ms);

MetadataTable history_table(const Inspection& inspection);
MetadataTable snapshots_table(const Inspection& inspection);
MetadataTable refs_table(const Inspection& inspection);
MetadataTable metadata_log_table(const Inspection& inspection);
MetadataTable manifests_table(const Inspection& inspection);

MetadataTable entries_table(const Inspection& inspection);
MetadataTable files_table(const Inspection& inspection);
MetadataTable data_files_table(const Inspection& inspection);
MetadataTable delete_files_table(const Inspection& inspection);
MetadataTable partitions_table(const Inspection& inspection);
MetadataTable position_deletes_table(const Inspection& inspection);

}  // namespace nunatak
