// What the threads of a GROUP BY have gathered, in memory or spilled. A key may have a group in
// each of their tables, always in the same partition, so ranges of partitions are merged apart.
#pragma once

#include <mutex>

#include "kernel/crypto/scratch_file.h"
#include "rows/spill/group_table.h"

namespace nunatak {

// Any thread may call any method, but all that add come before the first that reads.
class PartialGroups {
 public:
  explicit PartialGroups(const GroupLayout& layout) : layout_(layout) {}

  void keep(std::unique_ptr<GroupTable> table);
  void spill(const GroupTable& table);
  bool has_spilled() const;

  // Into how many ranges the partitions are best cut.
  uint32_t range_count() const;
  void visit_range(uint32_t range, uint32_t ranges, const VisitGroups& visit) const;

 private:
  struct Run {
    int64_t offset = 0;            // In the file.
    std::vector<uint32_t> starts;  // Of each partition and of the end, in words.
  };

  const GroupLayout& layout_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<GroupTable>> tables_;
  std::optional<ScratchFile> file_;
  int64_t file_bytes_ = 0;
  std::vector<Run> runs_;
};

}  // namespace nunatak
