#include "kernel/commit/rebase.h"

#include <algorithm>
#include <array>

#include "kernel/io/path.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

const std::string kRebasedFrom = "rebased-from-manifest-list";
const std::string kGuarded = "nunatak.guarded";

// Nothing but the branch's head may differ from what the writer assumed, and the head must descend
// from the snapshot's parent: after a rollback, the writer should look again.
bool is_only_overtaken(const TableMetadata& table, const Commit& commit, const Snapshot& snapshot,
                       const update::SetRef& move) {
  std::vector<Requirement> others = commit.requirements;
  const Requirement head_was_parent{Requirement::Kind::kRef, move.name, snapshot.parent_id};
  if (std::erase(others, head_was_parent) == 0 || !unmet_requirement(table, others).empty()) {
    return false;
  }
  const auto found = table.refs.find(move.name);
  SnapshotRef moved = found != table.refs.end() ? found->second : SnapshotRef();
  moved.snapshot_id = snapshot.id;
  if (moved != move.ref || moved.is_tag) return false;
  if (!snapshot.parent_id) return found != table.refs.end() || move.name == kMainBranch;
  return std::ranges::count(table.ancestry(table.head(move.name)), *snapshot.parent_id,
                            &Snapshot::id) > 0;
}

// Of data files, and of delete files.
std::array<int64_t, 2> live_files(const std::vector<ManifestFile>& manifests) {
  std::array<int64_t, 2> counts{};
  for (const ManifestFile& manifest : manifests) {
    counts[manifest.has_deletes ? 1 : 0] += manifest.live_files();
  }
  return counts;
}

// Empty if the snapshot does anything else. The writer may have merged older manifests into its
// own.
std::optional<std::vector<DataFile>> appended_files(const Context& context,
                                                    const TableMetadata& table,
                                                    const Snapshot& snapshot) {
  const std::vector<ManifestFile> manifests = read_manifest_list(context, table, &snapshot);
  std::vector<DataFile> files;
  for (const ManifestFile& manifest : manifests) {
    if (manifest.added_snapshot_id != snapshot.id) continue;
    for (ManifestReader reader(context, table, manifest); reader.next();) {
      const ManifestEntry& entry = reader.entry();
      if (entry.status == EntryStatus::kExisting) continue;
      if (!entry.is_live() || entry.file.content != Content::kData ||
          entry.sequence_number != snapshot.sequence_number) {
        return std::nullopt;
      }
      files.push_back(reader.whole_entry().file);
      files.back().first_row_id.reset();
    }
  }
  const Snapshot* parent = snapshot.parent_id ? &table.snapshot(*snapshot.parent_id) : nullptr;
  auto expected = live_files(read_manifest_list(context, table, parent));
  expected[0] += std::ssize(files);
  return live_files(manifests) == expected ? std::optional(std::move(files)) : std::nullopt;
}

// Whether the writer checked something that it must check again on a newer table. A cherry-pick is
// labelled as an append, but has checked that it was not picked before.
bool needs_second_look(const TableMetadata& table, const Snapshot& snapshot) {
  return snapshot.summary.contains(kGuarded) || snapshot.summary.contains("source-snapshot-id") ||
         (snapshot.schema_id && snapshot.schema_id != table.current_schema_id);
}

}  // namespace

Updates refusing_rebase(Updates updates) {
  for (Update& each : updates) {
    auto* add = std::get_if<update::AddSnapshot>(&each);
    if (add == nullptr || add->snapshot->operation != "append") continue;
    auto marked = std::make_shared<Snapshot>(*add->snapshot);
    marked->summary[kGuarded] = "true";
    add->snapshot = std::move(marked);
  }
  return updates;
}

bool rebases_appends(const TableMetadata& table) {
  return flag_property(table.properties, "commit.rebase-appends.enabled", false);
}

bool may_be_rebased(const TableMetadata& table, const Snapshot& snapshot) {
  return rebases_appends(table) && snapshot.operation == "append" &&
         !needs_second_look(table, snapshot);
}

std::unique_ptr<RebasedAppend> RebasedAppend::of(const Context& context, const MetadataPtr& table,
                                                 const Commit& commit) {
  if (commit.updates.size() != 2 || is_encrypted(table->properties)) return nullptr;
  const auto* add = std::get_if<update::AddSnapshot>(&commit.updates.front());
  const auto* move = std::get_if<update::SetRef>(&commit.updates.back());
  if (add == nullptr || move == nullptr) return nullptr;
  const Snapshot& snapshot = *add->snapshot;
  if (snapshot.operation != "append" || needs_second_look(*table, snapshot) ||
      snapshot.manifest_list.empty() || table->find_snapshot(snapshot.id) != nullptr ||
      !is_only_overtaken(*table, commit, snapshot, *move)) {
    return nullptr;
  }
  auto files = appended_files(context, *table, snapshot);
  if (!files) return nullptr;
  FileChange change{.read = table,
                    .branch = move->name,
                    .added = std::move(*files),
                    .owns_added_files = false,
                    .summary = snapshot.summary};
  return std::make_unique<RebasedAppend>(context, std::move(change), add->snapshot);
}

RebasedAppend::RebasedAppend(const Context& context, FileChange change,
                             std::shared_ptr<const Snapshot> sent)
    : sent_(std::move(sent)), staged_(context, std::move(change), sent_->id) {}

Updates RebasedAppend::stage(const TableMetadata& table) {
  Updates updates = staged_.stage(table);
  auto& made = std::get<update::AddSnapshot>(updates.front()).snapshot;
  Snapshot snapshot = *made;
  snapshot.operation = sent_->operation;
  for (const char* key : {"engine-name", "engine-version"}) {
    snapshot.summary.erase(key);
    if (sent_->summary.contains(key)) snapshot.summary[key] = sent_->summary.at(key);
  }
  snapshot.summary[kRebasedFrom] = file_name_of(sent_->manifest_list);
  made = std::make_shared<Snapshot>(std::move(snapshot));
  return updates;
}

bool has_snapshots_of(const TableMetadata& table, const Updates& updates) {
  bool has_any = false;
  for (const Update& each : updates) {
    const auto* add = std::get_if<update::AddSnapshot>(&each);
    if (add == nullptr) continue;
    const Snapshot* found = table.find_snapshot(add->snapshot->id);
    const std::string& list = add->snapshot->manifest_list;
    if (found == nullptr || list.empty() ||
        (found->manifest_list != list &&
         text_property(found->summary, kRebasedFrom) != file_name_of(list))) {
      return false;
    }
    has_any = true;
  }
  return has_any;
}

}  // namespace nunatak
