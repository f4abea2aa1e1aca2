#pragma once

#include <mutex>

#include "kernel/commit/file_change.h"
#include "kernel/commit/summary.h"
#include "kernel/manifest/context.h"
#include "kernel/metadata/updates.h"

namespace nunatak {

// Writes the manifests of one change, once for each attempt to commit it. The snapshot's id, the
// new files and their manifests survive retries, as do the rewritten forms of manifests that stay.
class StagedChange {
 public:
  StagedChange(Context context, FileChange change, std::optional<int64_t> snapshot_id = {});

  const FileChange& change() const { return change_; }
  int64_t snapshot_id() const { return snapshot_id_; }

  // Takes a resolved form of the change, and removes the files that this no longer adds.
  void replace(FileChange resolved);
  // Any earlier attempt must have been refused for certain, since its files are removed.
  Updates stage(const TableMetadata& base, Properties more_summary = {});
  // Once the last attempt has landed: removes the manifests that it left unused.
  void finish() noexcept;
  // Once it is certain that no attempt has landed: removes all that was written.
  void abandon() noexcept;

 private:
  std::string next_path(const TableMetadata& base, std::vector<std::string>& record);
  void write_new_manifests(const TableMetadata& base);
  void remove_files(const TableMetadata& base, std::vector<ManifestFile>& manifests,
                    SummaryBuilder& summary);
  void regroup_manifests(const TableMetadata& base, std::vector<ManifestFile>& manifests,
                         Properties& summary);
  void merge_manifests(const TableMetadata& base, std::vector<ManifestFile>& manifests);
  // Copies entries into new manifests; those that `removes` picks become DELETED.
  std::vector<ManifestFile> rewrite(const TableMetadata& base,
                                    const std::vector<ManifestFile>& sources,
                                    const std::function<bool(const DataFile&)>& removes,
                                    std::vector<std::string>& record);
  void remove_all(std::vector<std::string>& paths) noexcept;

  Context context_;
  FileChange change_;
  int64_t snapshot_id_;
  std::string commit_uuid_;
  int attempts_ = 0;

  std::mutex paths_mutex_;
  int manifest_count_ = 0;
  std::vector<std::string> lasting_paths_;
  std::vector<std::string> attempt_paths_;
  std::vector<std::string> rewritten_paths_;
  std::set<std::string> paths_in_use_;

  int new_manifests_version_ = 0;
  std::vector<ManifestFile> new_manifests_;

  // What earlier attempts made of the base's manifests, so that a retry redoes only what changed.
  struct Rewritten {
    std::vector<ManifestFile> sources;
    std::vector<ManifestFile> results;
    std::vector<DataFile> removed;
  };
  std::map<std::string, Rewritten> filtered_;  // By the path of their one source.
  Rewritten regrouped_;
};

}  // namespace nunatak
