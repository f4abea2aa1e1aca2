// Which files are worth rewriting, by Spark's options and rules.
#pragma once

#include "kernel/retention/inventory.h"

namespace nunatak {

struct CompactionPolicy {
  // Throws for an option that Spark does not have.
  CompactionPolicy(const TableMetadata& table, const Properties& options);

  int spec_id;
  int64_t target_bytes;
  int64_t min_bytes;
  int64_t max_bytes;
  int64_t max_group_bytes;
  int64_t min_files;
  int64_t max_files;
  int64_t max_delete_files;
  double max_deleted_share;
  bool rewrites_all;
  bool keeps_sequence_number;
  bool drops_dangling;
  bool has_partial_progress;
  int64_t max_commits;
  int64_t max_failed_commits;
  std::string job_order;
};

// Files of one partition, or of older specs, that are rewritten together.
struct FileGroup {
  std::vector<TaskPtr> tasks;
  int64_t bytes = 0;
  std::string reason;
};

struct CompactionPlan {
  std::vector<FileGroup> groups;
  int64_t files_put_off = 0;  // Worth rewriting too, but past `max_held_files`.
};

// Each call of `files` gives the same files. It is called again only if more of them may be worth
// rewriting than can be held.
CompactionPlan plan_compaction(const std::function<TaskSource()>& files,
                               const CompactionPolicy& policy, int64_t max_held_files = INT64_MAX);

// Position deletes to restate, and the data files that they apply to.
struct DeleteRewrite {
  std::vector<EntryPtr> deletes;
  std::vector<TaskPtr> tasks;
};
DeleteRewrite plan_delete_rewrite(const Inventory& inventory, const Expression& where,
                                  const CompactionPolicy& policy);

}  // namespace nunatak
