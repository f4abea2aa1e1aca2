#include "kernel/commit/stage.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "kernel/base/error.h"
#include "kernel/commit/regroup.h"
#include "kernel/io/concurrency.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/manifest_writer.h"
#include "kernel/manifest/read_ahead.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/properties.h"
#include "kernel/plan/file_stats.h"

namespace nunatak {
namespace {

void check_format_allows(const DataFile& file, int format_version) {
  if (file.content == Content::kData) return;
  const bool by_position = file.content == Content::kPositionDeletes;
  if (format_version == 1 || (by_position && file.is_deletion_vector() != (format_version > 2))) {
    fail(kInvalidArgument, "a table of format version {} cannot take the delete file {}",
         format_version, file.path);
  }
}

void append(std::vector<ManifestFile>& to, std::vector<ManifestFile> more) {
  std::ranges::move(more, std::back_inserter(to));
}

// A v3 snapshot gives ids to the rows of each data manifest that has none yet.
void assign_row_ids(Snapshot& snapshot, int64_t next_row_id, std::vector<ManifestFile>& manifests) {
  snapshot.first_row_id = next_row_id;
  for (ManifestFile& manifest : manifests) {
    if (manifest.has_deletes || manifest.first_row_id) continue;
    manifest.first_row_id = next_row_id;
    next_row_id += manifest.live_rows();
  }
  snapshot.added_rows = next_row_id - *snapshot.first_row_id;
}

// Splits manifests, newest first, into runs of about the target size. Filling from the oldest
// leaves the slack in the newest run, so full ones are not rewritten again.
std::vector<std::vector<ManifestFile>> pack(std::vector<ManifestFile> manifests, int64_t target) {
  std::vector<std::vector<ManifestFile>> bins;
  int64_t size = 0;
  for (auto manifest = manifests.rbegin(); manifest != manifests.rend(); ++manifest) {
    if (bins.empty() || size + manifest->length > target) {
      bins.emplace_back();
      size = 0;
    }
    size += manifest->length;
    bins.back().push_back(std::move(*manifest));
  }
  std::ranges::reverse(bins);
  return bins;
}

}  // namespace

StagedChange::StagedChange(Context context, FileChange change, std::optional<int64_t> snapshot_id)
    : context_(std::move(context)),
      change_(std::move(change)),
      snapshot_id_(snapshot_id.value_or(
          std::max<int64_t>(1, static_cast<int64_t>(context_.runtime->random() >> 1)))),
      commit_uuid_(context_.runtime->random_uuid()) {}

void StagedChange::replace(FileChange resolved) {
  const FileChange old = std::exchange(change_, std::move(resolved));
  std::set<std::string> unused;
  for (const DataFile& file : old.added) unused.insert(file.path);
  for (const DataFile& file : change_.added) unused.erase(file.path);
  if (old.owns_added_files)
    remove_all_quietly(*context_.io, std::vector(unused.begin(), unused.end()));
  if (!unused.empty() || old.added.size() != change_.added.size()) new_manifests_version_ = 0;
  if (old.removed != change_.removed) filtered_.clear();
}

Updates StagedChange::stage(const TableMetadata& base, Properties more_summary) {
  remove_all(attempt_paths_);
  const Snapshot* parent = parent_for(base, change_.branch);
  auto snapshot = std::make_shared<Snapshot>(Snapshot{
      .id = snapshot_id_,
      .parent_id = parent != nullptr ? std::optional(parent->id) : std::nullopt,
      .sequence_number = base.format_version > 1 ? base.last_sequence_number + 1 : 0,
      .timestamp_ms = std::max(context_.runtime->now_ms(), base.last_updated_ms),
      .operation = change_.operation(),
      .schema_id = base.current_schema_id,
      .manifest_list = str("{}/snap-{}-{}-{}.avro", metadata_folder(base), snapshot_id_,
                           ++attempts_, commit_uuid_),
  });

  SummaryBuilder summary;
  for (const DataFile& file : change_.added) summary.add(file);
  std::vector<ManifestFile> manifests = read_manifest_list(context_, base, parent);
  std::erase_if(manifests, [](const ManifestFile& old) { return old.live_files() == 0; });
  if (!change_.removed.empty()) remove_files(base, manifests, summary);
  if (new_manifests_version_ != base.format_version) write_new_manifests(base);
  manifests.insert(manifests.begin(), new_manifests_.begin(), new_manifests_.end());
  Properties given = std::move(more_summary);
  given.insert(change_.summary.begin(), change_.summary.end());
  if (change_.regrouped_spec) {
    regroup_manifests(base, manifests, given);
  } else if (flag_property(base.properties, "commit.manifest-merge.enabled", true)) {
    merge_manifests(base, manifests);
  }

  paths_in_use_ = {snapshot->manifest_list};
  for (ManifestFile& manifest : manifests) {
    if (manifest.added_snapshot_id != snapshot_id_) continue;
    paths_in_use_.insert(manifest.path);
    manifest.sequence_number = snapshot->sequence_number;
    if (manifest.min_sequence_number == kUnassigned) {
      manifest.min_sequence_number = snapshot->sequence_number;
    }
  }
  if (base.format_version > 2) assign_row_ids(*snapshot, base.next_row_id, manifests);
  snapshot->summary = summary.build(given, parent, manifests);
  if (change_.replaces_partitions) snapshot->summary["replace-partitions"] = "true";
  attempt_paths_.push_back(snapshot->manifest_list);
  const auto key_metadata =
      write_manifest_list(context_, base.format_version, *snapshot, manifests, new_file_key(base));

  Updates updates;
  if (key_metadata) snapshot->key_id = store_key(context_, base, *key_metadata, updates);
  updates.emplace_back(update::AddSnapshot{snapshot});
  if (change_.staged_only) return updates;
  const auto existing = base.refs.find(change_.branch);
  SnapshotRef ref = existing != base.refs.end() ? existing->second : SnapshotRef();
  ref.snapshot_id = snapshot_id_;
  updates.emplace_back(update::SetRef{change_.branch, ref});
  return updates;
}

std::string StagedChange::next_path(const TableMetadata& base, std::vector<std::string>& record) {
  const std::lock_guard lock(paths_mutex_);
  return record.emplace_back(
      str("{}/{}-m{}.avro", metadata_folder(base), commit_uuid_, manifest_count_++));
}

void StagedChange::write_new_manifests(const TableMetadata& base) {
  remove_all(lasting_paths_);
  new_manifests_.clear();
  std::map<std::pair<bool, int>, ManifestWriter> writers;
  for (const DataFile& file : change_.added) {
    check_format_allows(file, base.format_version);
    if (!file.key_metadata)
      refuse_if_encrypted(base, "adding " + file.path, "the file is in clear");
    if (change_.is_compaction && file.content == Content::kEqualityDeletes) {
      // With a new sequence number it would reach rows that came after it.
      fail(kUnsupported, "rewriting equality deletes, as in {}, is not supported", file.path);
    }
    const bool is_delete = file.content != Content::kData;
    ManifestWriter& writer =
        writers
            .try_emplace({is_delete, file.spec_id}, context_, base, file.spec_id, is_delete,
                         snapshot_id_, [&] { return next_path(base, lasting_paths_); })
            .first->second;
    const auto sequence_number = is_delete ? std::nullopt : change_.data_sequence_number;
    writer.add(
        {EntryStatus::kAdded, snapshot_id_, sequence_number.value_or(kUnassigned), {}, file});
  }
  for (auto& [kind, writer] : writers) append(new_manifests_, writer.finish());
  new_manifests_version_ = base.format_version;
}

void StagedChange::remove_files(const TableMetadata& base, std::vector<ManifestFile>& manifests,
                                SummaryBuilder& summary) {
  std::unordered_set<std::string> to_remove;
  std::set<int> specs;
  for (const EntryPtr& entry : change_.removed) {
    to_remove.insert(entry->file.identity());
    specs.insert(entry->file.spec_id);
  }
  const auto removes = [&](const DataFile& file) {
    const auto target = file.target();
    return to_remove.contains(file.identity()) || (target && to_remove.contains(*target));
  };

  std::vector<Rewritten> outcomes(manifests.size());
  parallel_for(*context_.runtime, threads_for(context_, manifests), manifests.size(),
               [&](size_t i) {
                 const ManifestFile& manifest = manifests[i];
                 Rewritten& outcome = outcomes[i];
                 const auto earlier = filtered_.find(manifest.path);
                 if (earlier != filtered_.end() && earlier->second.sources[0] == manifest) {
                   outcome = earlier->second;
                   return;
                 }
                 outcome.sources = outcome.results = {manifest};
                 if (!specs.contains(manifest.spec_id) ||
                     match_manifest(change_.guard.filter, base, manifest) == Match::kNone) {
                   return;
                 }
                 for (ManifestReader reader(context_, base, manifest); reader.next();) {
                   const ManifestEntry& entry = reader.entry();
                   if (entry.is_live() &&
                       removes(manifest.has_deletes ? reader.whole_entry().file : entry.file)) {
                     outcome.removed.push_back(entry.file);
                   }
                 }
                 if (!outcome.removed.empty())
                   outcome.results = rewrite(base, {manifest}, removes, rewritten_paths_);
               });

  manifests.clear();
  filtered_.clear();
  for (Rewritten& outcome : outcomes) {
    append(manifests, outcome.results);
    for (const DataFile& file : outcome.removed) {
      summary.remove(file);
      to_remove.erase(file.identity());
    }
    const std::string path = outcome.sources[0].path;
    filtered_[path] = std::move(outcome);
  }
  if (!to_remove.empty()) {
    fail(kConflict, "{} is no longer in the table. Nothing was committed",
         to_remove.begin()->c_str());
  }
}

void StagedChange::regroup_manifests(const TableMetadata& base,
                                     std::vector<ManifestFile>& manifests, Properties& summary) {
  const auto is_listed = [&](const ManifestFile& one) {
    return std::ranges::count(manifests, one) > 0;
  };
  if (regrouped_.sources.empty() || !std::ranges::all_of(regrouped_.sources, is_listed)) {
    regrouped_ = {};
    for (const bool has_deletes : {false, true}) {
      const auto sources =
          manifests_to_regroup(base, manifests, *change_.regrouped_spec, has_deletes);
      if (sources.empty()) continue;  // Even the spec may be gone by now.
      ManifestWriter writer(context_, base, *change_.regrouped_spec, has_deletes, snapshot_id_,
                            [&] { return next_path(base, rewritten_paths_); });
      write_in_partition_order(context_, base, sources, change_.regrouped_by, writer);
      append(regrouped_.results, writer.finish());
      append(regrouped_.sources, sources);
    }
  }
  std::unordered_set<std::string> replaced;
  for (const ManifestFile& source : regrouped_.sources) replaced.insert(source.path);
  std::erase_if(manifests, [&](const ManifestFile& one) { return replaced.contains(one.path); });
  summary["manifests-kept"] = std::to_string(manifests.size());
  summary["manifests-replaced"] = std::to_string(regrouped_.sources.size());
  summary["manifests-created"] = std::to_string(regrouped_.results.size());
  append(manifests, regrouped_.results);
}

void StagedChange::merge_manifests(const TableMetadata& base,
                                   std::vector<ManifestFile>& manifests) {
  const int64_t min_count =
      number_property(base.properties, "commit.manifest.min-count-to-merge").value_or(100);
  std::map<std::pair<bool, int>, std::vector<ManifestFile>> groups;
  for (ManifestFile& manifest : manifests) {
    groups[{manifest.has_deletes, manifest.spec_id}].push_back(std::move(manifest));
  }
  manifests.clear();
  for (auto& [kind, group] : groups) {
    const Fields partition = base.partition_fields(base.spec(kind.second));
    const bool writable = std::ranges::none_of(
        partition, [](const Field& field) { return field.type.id == TypeId::kUnknown; });
    bool is_newest = true;
    for (auto& bin : pack(std::move(group), target_manifest_bytes(base))) {
      if (writable && std::ssize(bin) >= std::max<int64_t>(2, is_newest ? min_count : 2)) {
        append(manifests,
               rewrite(base, bin, [](const DataFile&) { return false; }, attempt_paths_));
      } else {
        std::move(bin.rbegin(), bin.rend(), std::back_inserter(manifests));
      }
      is_newest = false;
    }
  }
}

std::vector<ManifestFile> StagedChange::rewrite(const TableMetadata& base,
                                                const std::vector<ManifestFile>& sources,
                                                const std::function<bool(const DataFile&)>& removes,
                                                std::vector<std::string>& record) {
  ManifestWriter writer(context_, base, sources[0].spec_id, sources[0].has_deletes, snapshot_id_,
                        [&] { return next_path(base, record); });
  prefetch_manifests(context_, sources);
  for (const ManifestFile& source : sources) {
    const bool is_ours = source.added_snapshot_id == snapshot_id_;
    for (ManifestReader reader(context_, base, source); reader.next();) {
      ManifestEntry entry = reader.whole_entry();
      if (is_ours) {
        if (entry.file_sequence_number == kUnassigned) entry.file_sequence_number.reset();
      } else if (!entry.is_live()) {
        continue;
      } else if (removes(entry.file)) {
        entry.status = EntryStatus::kDeleted;
        entry.snapshot_id = snapshot_id_;
      } else {
        entry.status = EntryStatus::kExisting;
      }
      writer.add(entry);
    }
  }
  return writer.finish();
}

void StagedChange::remove_all(std::vector<std::string>& paths) noexcept {
  remove_all_quietly(*context_.io, std::exchange(paths, {}));
}

void StagedChange::finish() noexcept {
  for (std::vector<std::string>* paths : {&attempt_paths_, &lasting_paths_, &rewritten_paths_}) {
    std::erase_if(*paths, [&](const std::string& path) { return paths_in_use_.contains(path); });
    remove_all(*paths);
  }
}

void StagedChange::abandon() noexcept {
  remove_all(attempt_paths_);
  remove_all(lasting_paths_);
  remove_all(rewritten_paths_);
  if (!change_.owns_added_files) return;
  std::vector<std::string> paths;
  for (const DataFile& file : change_.added) paths.push_back(file.path);
  remove_all_quietly(*context_.io, paths);
}

}  // namespace nunatak
