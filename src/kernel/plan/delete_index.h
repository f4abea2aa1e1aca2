#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "kernel/plan/file_stats.h"

namespace nunatak {

// Says which delete files apply to a data file, by the spec's rules of scope.
class DeleteIndex {
 public:
  explicit DeleteIndex(MetadataPtr table) : table_(std::move(table)) {}

  // Takes a whole entry, and keeps of its metrics only what it needs.
  void add(ManifestEntry entry);
  bool empty() const { return by_path_.empty() && by_partition_.empty() && global_.empty(); }
  // A deletion vector stands in for all position delete files. Any thread may call this.
  std::vector<EntryPtr> deletes_for(const ManifestEntry& data, const MetricsLookup& metrics) const;

 private:
  struct KeyColumn {
    const Field* field;
    bool in_struct;
    ColumnStats stats;
  };
  // A delete file that is not tied to one data file.
  struct Shared {
    EntryPtr entry;
    std::vector<KeyColumn> keys;
    ColumnMetrics paths;
  };

  MetadataPtr table_;
  std::unordered_map<std::string, std::vector<EntryPtr>> by_path_;
  std::unordered_map<std::string, std::vector<Shared>> by_partition_;
  std::vector<Shared> global_;
};

}  // namespace nunatak
