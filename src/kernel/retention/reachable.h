// The files that snapshots need.
#pragma once

#include <unordered_set>

#include "kernel/catalog/deletion_gate.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/manifest/entries.h"

namespace nunatak {

// Visits a manifest once, however many snapshots and calls share it.
class Reach {
 public:
  // One thread at a time calls it. A file may come more than once.
  using Visit = std::function<void(const std::string& path, FileKind kind)>;

  // Throws at a list or manifest that cannot be read; or only warns, if `is_lenient`.
  Reach(Context context, bool is_lenient) : context_(std::move(context)), is_lenient_(is_lenient) {}

  // Gives the manifests that have not been seen yet.
  std::vector<ManifestFile> lists(const TableMetadata& table,
                                  const std::vector<const Snapshot*>& snapshots,
                                  const Visit& visit);
  void entries(const TableMetadata& table, const std::vector<ManifestFile>& manifests,
               const Visit& visit);
  // All snapshots, the statistics, the record of loads, and the metadata files that are remembered.
  void everything(const TableState& state, const Visit& visit);

  void set_lenient(bool is_lenient) { is_lenient_ = is_lenient; }
  // From now on it passes over missing files in silence.
  void allow_missing() { allows_missing_ = true; }

 private:
  void in_parallel(int threads, size_t count, const std::function<void(size_t)>& body) const;

  Context context_;
  bool is_lenient_;
  bool allows_missing_ = false;
  std::unordered_set<std::string> seen_manifests_;
};

std::vector<const Snapshot*> all_snapshots(const TableMetadata& table);
// The gate for the table's files. The table must outlive it.
DeletionGate gate_of(const LoadedTable& table);

}  // namespace nunatak
