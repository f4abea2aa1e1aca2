#include "kernel/retention/reachable.h"

#include <mutex>

#include "kernel/base/error.h"
#include "kernel/io/concurrency.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/read_ahead.h"
#include "kernel/metadata/locations.h"
#include "kernel/retention/load_record.h"

namespace nunatak {

void Reach::in_parallel(int threads, size_t count, const std::function<void(size_t)>& body) const {
  parallel_for(*context_.runtime, threads, count, [&](size_t i) {
    try {
      body(i);
    } catch (const Error& error) {
      if (allows_missing_ && error.code() == kNotFound) return;
      if (!is_lenient_ || error.code() == kCancelled) throw;
      context_.runtime->warn(str("{}; the files that it lists are left behind", error.what()));
    }
  });
}

std::vector<ManifestFile> Reach::lists(const TableMetadata& table,
                                       const std::vector<const Snapshot*>& snapshots,
                                       const Visit& visit) {
  std::vector<ManifestFile> unseen;
  std::mutex mutex;
  for (const Snapshot* snapshot : snapshots) {
    if (!snapshot->manifest_list.empty()) visit(snapshot->manifest_list, FileKind::kManifestList);
  }
  in_parallel(threads_for_lists(context_, snapshots), snapshots.size(), [&](size_t i) {
    std::vector<ManifestFile> manifests = read_manifest_list(context_, table, snapshots[i]);
    const std::lock_guard lock(mutex);
    for (ManifestFile& manifest : manifests) {
      if (!seen_manifests_.insert(manifest.path).second) continue;
      visit(manifest.path, FileKind::kManifest);
      unseen.push_back(std::move(manifest));
    }
  });
  return unseen;
}

void Reach::entries(const TableMetadata& table, const std::vector<ManifestFile>& manifests,
                    const Visit& visit) {
  std::mutex mutex;
  in_parallel(threads_for(context_, manifests), manifests.size(), [&](size_t i) {
    for (ManifestReader reader(context_, table, manifests[i]); reader.next();) {
      const DataFile& file = reader.entry().file;
      const std::lock_guard lock(mutex);
      if (reader.entry().is_live()) visit(file.path, static_cast<FileKind>(file.content));
    }
  });
}

void Reach::everything(const TableState& state, const Visit& visit) {
  const TableMetadata& table = *state.metadata;
  entries(table, lists(table, all_snapshots(table), visit), visit);
  for (const StatisticsFile& file : statistics_of(table)) visit(file.path, FileKind::kStatistics);
  for (const std::string& run : needed_runs(context_, state.metadata))
    visit(run, FileKind::kLoadRecord);
  for (const MetadataLogEntry& entry : table.metadata_log) visit(entry.file, FileKind::kMetadata);
  visit(state.location, FileKind::kMetadata);
  visit(metadata_folder(table) + "/version-hint.text", FileKind::kMetadata);
}

std::vector<const Snapshot*> all_snapshots(const TableMetadata& table) {
  std::vector<const Snapshot*> all;
  all.reserve(table.snapshots.size());
  for (const auto& snapshot : table.snapshots) all.push_back(snapshot.get());
  return all;
}

DeletionGate gate_of(const LoadedTable& table) {
  return {*table.context.io, *table.context.runtime, *table.backend, table.name, table.state};
}

}  // namespace nunatak
