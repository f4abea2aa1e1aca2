// Which files are worth rewriting, by Spark's options and rules.
#pragma once

#include "kernel/retention/inventory.h"

namespace nunatak {

struct CompactionPolicy {
  // Throws for an option that Spark does not have.
  CompactionPolicy(const TableMetadata& table, const Properties& options);

  int spec_id;
  int64_t target_bytes;
  int64_t least_bytes;
  int64_t most_bytes;
  int64_t most_group_bytes;
  int64_t least_files;
  int64_t most_files;
  int64_t most_delete_files;
  double most_deleted_share;
  bool rewrites_all;
  bool keeps_sequence_number;
  bool drops_dangling;
  bool has_partial_progress;
  int64_t most_commits;
  int64_t most_failed_commits;
  std::string job_order;
};

// Files of one partition, or of older specs, that are rewritten together.
struct FileGroup {
  std::vector<TaskPtr> tasks;
  int64_t bytes = 0;
  std::string reason;
};

std::vector<FileGroup> plan_compaction(const std::vector<TaskPtr>& candidates,
                                       const CompactionPolicy& policy);

// Position deletes to restate, and the data files that they apply to.
struct DeleteRewrite {
  std::vector<EntryPtr> deletes;
  std::vector<TaskPtr> tasks;
};
DeleteRewrite plan_delete_rewrite(const Inventory& inventory, const Expression& where,
                                  const CompactionPolicy& policy);

}  // namespace nunatak
