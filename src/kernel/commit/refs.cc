#include "kernel/commit/refs.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/commit/conflicts.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/metadata/properties.h"
#include "kernel/metadata/publications.h"

namespace nunatak {
namespace {

std::string_view kind_name(bool is_tag) { return is_tag ? "tag" : "branch"; }

bool is_ancestor(const TableMetadata& table, int64_t id, const Snapshot* of) {
  return std::ranges::count(table.ancestry(of), id, &Snapshot::id) > 0;
}

void check_kind(const std::string& name, const SnapshotRef& ref, bool is_tag) {
  if (ref.is_tag == is_tag) return;
  fail(kInvalidArgument, "{} is a {}, not a {}", excerpt(name), kind_name(ref.is_tag),
       kind_name(is_tag));
}

Updates move_branch(const TableMetadata& table, const std::string& branch, int64_t snapshot_id) {
  return create_ref(table, branch, false, {.snapshot_id = snapshot_id, .replace = true});
}

// The table as it was when the snapshot's writer read it.
std::shared_ptr<TableMetadata> as_read_by(const TableMetadata& table, const Snapshot& snapshot) {
  auto read = std::make_shared<TableMetadata>(table);
  read->current_schema_id = table.schema_of(snapshot).id;
  read->refs.clear();
  if (snapshot.parent_id && table.find_snapshot(*snapshot.parent_id) != nullptr) {
    read->refs[kMainBranch] = {*snapshot.parent_id};
  }
  return read;
}

}  // namespace

const SnapshotRef& find_ref(const TableMetadata& table, const std::string& name) {
  if (const auto found = table.refs.find(name); found != table.refs.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& ref : table.refs) names.push_back(ref.first);
  fail(kNotFound, "the table has no branch or tag {}{}", excerpt(name), suggestion(name, names));
}

Updates create_ref(const TableMetadata& table, const std::string& name, bool is_tag,
                   const RefOptions& options) {
  const Snapshot* target =
      options.snapshot_id ? &table.snapshot(*options.snapshot_id) : table.head();
  if (target == nullptr) {
    fail(kInvalidArgument, "the table has no snapshot yet for the {} {}", kind_name(is_tag),
         excerpt(name));
  }
  if (name == kMainBranch && target != table.head() && table.is_of_another_definition(*target)) {
    fail(kInvalidArgument,
         "snapshot {} has other columns than the table now, so its rows would read as nulls. "
         "RESTORE TABLE, or `nunatak restore`, brings it back with its columns",
         target->id);
  }
  SnapshotRef ref{target->id, is_tag, options.retention};
  if (const auto old = table.refs.find(name); old != table.refs.end()) {
    if (!options.replace) fail(kAlreadyExists, "the table already has a ref {}", excerpt(name));
    check_kind(name, old->second, is_tag);
    for (const auto limit : {&Retention::max_ref_age_ms, &Retention::max_snapshot_age_ms,
                             &Retention::min_snapshots_to_keep}) {
      if (!(ref.retention.*limit)) ref.retention.*limit = old->second.retention.*limit;
    }
  }
  return {update::SetRef{name, ref}};
}

Updates drop_ref(const TableMetadata& table, const std::string& name, bool is_tag) {
  if (name == kMainBranch) fail(kInvalidArgument, "the main branch cannot be dropped");
  check_kind(name, find_ref(table, name), is_tag);
  return {update::RemoveRef{name}};
}

Updates roll_back(const TableMetadata& table, int64_t snapshot_id) {
  if (!is_ancestor(table, table.snapshot(snapshot_id).id, table.head())) {
    fail(kInvalidArgument, "cannot roll back to snapshot {}: it is not an ancestor of main",
         snapshot_id);
  }
  return move_branch(table, kMainBranch, snapshot_id);
}

const Snapshot& ancestor_at(const TableMetadata& table, int64_t timestamp_ms) {
  for (const Snapshot* snapshot : table.ancestry(table.head())) {
    if (snapshot->timestamp_ms <= timestamp_ms) return *snapshot;
  }
  fail(kNotFound, "main has no ancestor as old as {}", format_time_ms(timestamp_ms));
}

Updates fast_forward(const TableMetadata& table, const std::string& branch, const std::string& to) {
  const Snapshot& target = table.snapshot(find_ref(table, to).snapshot_id);
  const Snapshot* head = table.head(branch);
  if (head != nullptr && !is_ancestor(table, head->id, &target)) {
    fail(kInvalidArgument, "cannot fast-forward {} to {}, which does not descend from it",
         excerpt(branch), excerpt(to));
  }
  return move_branch(table, branch, target.id);
}

const Snapshot& staged_snapshot(const TableMetadata& table, const std::string& wap_id) {
  const Snapshot* found = nullptr;
  for (const auto& snapshot : table.snapshots) {
    if (wap_id.empty() || text_property(snapshot->summary, "wap.id") != wap_id) continue;
    if (found != nullptr) {
      fail(kInvalidArgument,
           "snapshots {} and {} were both staged as {}; cherry-pick one by its id", found->id,
           snapshot->id, excerpt(wap_id));
    }
    found = snapshot.get();
  }
  if (found == nullptr) fail(kNotFound, "no snapshot was staged as {}", excerpt(wap_id));
  return *found;
}

RowReplay unpublished_part(const TableMetadata& table, const std::string& branch) {
  const SnapshotRef& ref = find_ref(table, branch);
  check_kind(branch, ref, false);
  const Snapshot* head = &table.snapshot(ref.snapshot_id);
  const Snapshot* fork = fork_from_main(table, head);
  if (fork == nullptr && table.head() != nullptr) {
    fail(kNotFound,
         "the branch {} shares no snapshot with main, or the last that it did has expired",
         excerpt(branch));
  }
  // Only where the extent of an earlier publication is known can the rest follow it.
  std::set<int64_t> published;
  for (const Snapshot* snapshot : table.ancestry(table.head())) {
    const std::string last = text_property(snapshot->summary, kPublishedLastKey);
    if (last.empty() || table.find_snapshot(parse_number<int64_t>(last).value_or(-1)) != nullptr)
      published.merge(repeated_by(table, snapshot->summary));
  }
  std::set<int64_t> once_current;
  for (const HistoryEntry& entry : table.snapshot_log) once_current.insert(entry.snapshot_id);

  std::vector<const Snapshot*> own = table.ancestry(head);
  own.erase(std::ranges::find(own, fork), own.end());
  for (const Snapshot* snapshot : own) {
    if (!once_current.contains(snapshot->id)) continue;
    fail(kInvalidArgument,
         "the branch {} has snapshot {}, which main has had and gone back from. Cherry-pick the "
         "snapshots that are wanted",
         excerpt(branch), snapshot->id);
  }
  for (; !own.empty() && published.contains(own.back()->id); own.pop_back()) fork = own.back();
  if (own.empty()) return {head, head};
  return {fork,
          head,
          {{"nunatak.published-branch", branch},
           {kPublishedFirstKey, std::to_string(own.back()->id)},
           {kPublishedLastKey, std::to_string(head->id)}}};
}

std::variant<Updates, FileChange, RowReplay> cherry_pick(const Context& context,
                                                         const MetadataPtr& table,
                                                         const Snapshot& snapshot) {
  FileChange change{.read = table, .owns_added_files = false};
  change.replaces_partitions = text_property(snapshot.summary, "replace-partitions") == "true";
  change.summary["source-snapshot-id"] = std::to_string(snapshot.id);
  if (const std::string id = text_property(snapshot.summary, "wap.id"); !id.empty()) {
    change.summary["published-wap-id"] = id;
  }
  check_conflicts(context, change, table, {});  // Refuses what is published already.
  const Snapshot* head = table->head();
  if (snapshot.parent_id == (head != nullptr ? std::optional(head->id) : std::nullopt)) {
    return move_branch(*table, kMainBranch, snapshot.id);
  }
  if (snapshot.operation == "replace") {
    fail(kInvalidArgument,
         "cannot cherry-pick snapshot {}: main has moved on, and it changes no row", snapshot.id);
  }
  if (snapshot.operation != "append" && !change.replaces_partitions) {
    return RowReplay{snapshot.parent_id ? &table->snapshot(*snapshot.parent_id) : nullptr,
                     &snapshot, change.summary};
  }

  const auto read = as_read_by(*table, snapshot);
  change.read = read;
  std::set<std::string> partitions;
  for (const ManifestFile& manifest : read_manifest_list(context, *table, &snapshot)) {
    if (manifest.added_snapshot_id != snapshot.id) continue;
    for (ManifestReader reader(context, *table, manifest); reader.next();) {
      ManifestEntry entry = reader.whole_entry();
      if (entry.snapshot_id != snapshot.id || entry.status == EntryStatus::kExisting) continue;
      if (entry.is_live() && manifest.has_deletes) {
        // Nothing says which files they were meant for, so no conflict over those could be seen.
        fail(kInvalidArgument,
             "cannot cherry-pick snapshot {}: main has moved on, and it adds delete files",
             snapshot.id);
      }
      if (entry.is_live()) {
        partitions.insert(entry.file.partition_key());
        entry.file.first_row_id.reset();  // The spec has every added file take new ids.
        change.added.push_back(std::move(entry.file));
      } else {
        change.removed.push_back(std::make_shared<ManifestEntry>(std::move(entry)));
      }
    }
  }
  if (change.replaces_partitions) {
    if (!change.added.empty()) read->default_spec_id = change.added[0].spec_id;
    change.guard = {.rules = rules_for({.is_serializable = true, .writes_what_it_read = false}),
                    .partitions = std::move(partitions)};
  }
  return change;
}

}  // namespace nunatak
