#include "kernel/commit/conflicts.h"

#include <algorithm>
#include <unordered_set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/metadata/properties.h"
#include "kernel/metadata/publications.h"
#include "kernel/plan/delete_index.h"

namespace nunatak {
namespace {

using enum ConflictRule;

// Rows may lose a dropped column, but have no place in a table that was replaced.
bool has_lost_its_columns(const FileChange& change, const TableMetadata& table) {
  const Fields& written = change.read->schema().fields;
  const auto gone = std::ranges::count_if(written, [&](const Field& field) {
    return find_field(table.schema().fields, field.id) == nullptr;
  });
  if (gone == 0) return false;
  if (has_rewritten_column(written, table.schema().fields)) return true;
  const Snapshot* head = parent_for(table, change.branch);
  if (head == nullptr)
    return parent_for(*change.read, change.branch) != nullptr || gone == std::ssize(written);
  // A replace starts a new line of snapshots. Expiry only shortens one.
  const Snapshot& first = *table.ancestry(head).back();
  return !first.parent_id && change.read->find_snapshot(first.id) == nullptr &&
         first.schema_id != change.read->current_schema_id;
}

// A date is the one type whose bounds change their unit when it is promoted.
void check_filter_fits(const FileChange& change, const TableMetadata& table) {
  for (const int id : change.guard.filter.field_ids()) {
    const Field* read = find_field(change.read->schema().fields, id);
    if (read == nullptr || read->type.id != TypeId::kDate) continue;
    const FieldPath now = table.find_in_any_schema(id);
    if (now.empty() || now.back()->type == read->type) continue;
    fail_conflict(
        str("column {} now has type {}", excerpt(dotted_name(now)), now.back()->type.to_string()));
  }
}

void check_definition(const FileChange& change, const TableMetadata& table) {
  const TableMetadata& read = *change.read;
  if (change.branch != kMainBranch && read.refs.contains(change.branch) &&
      !table.refs.contains(change.branch)) {
    fail_conflict(str("the branch {} was removed", excerpt(change.branch)));
  }
  if (table.format_version != read.format_version && change.operation() != "append") {
    fail_conflict(str("the table was upgraded to format version {}", table.format_version));
  }
  if (!change.added.empty() && table.current_schema_id != read.current_schema_id) {
    const std::string problem = incompatibility(read.schema().fields, table.schema().fields);
    if (!problem.empty()) fail_conflict(problem);
    if (has_lost_its_columns(change, table)) {
      fail_conflict("the table no longer has the columns that were written");
    }
  }
  if (change.guard.rules.contains(kNewRows)) check_filter_fits(change, table);
  for (const DataFile& file : change.added) {
    const PartitionSpec& spec = read.spec(file.spec_id);
    // Equality deletes scoped to a partition would miss the files of a newer spec.
    const bool needs_only_spec =
        file.content == Content::kEqualityDeletes && !spec.is_unpartitioned();
    if (std::ranges::count(table.specs, spec) == 0 ||
        (needs_only_spec && table.specs.size() != read.specs.size())) {
      fail_conflict("the partitioning changed");
    }
    for (const int id : file.equality_ids) {
      if (find_field(table.schema().fields, id) == nullptr)
        fail_conflict("a key column was dropped");
    }
  }
}

class RuleChecker {
 public:
  RuleChecker(const Context& context, const FileChange& change, MetadataPtr table)
      : context_(context), change_(change), guard_(change.guard), table_(std::move(table)) {
    for (const EntryPtr& entry : change.removed) needed_.insert(entry->file.identity());
    for (const EntryPtr& entry : guard_.touched) needed_.insert(entry->file.identity());
    adds_vectors_ = std::ranges::any_of(change.added, &DataFile::is_deletion_vector);
  }

  void check(const Snapshot& snapshot) {
    const bool changes_rows = snapshot.operation != "replace";
    DeleteIndex new_deletes(table_);
    for (const ManifestFile& manifest : read_manifest_list(context_, *table_, &snapshot)) {
      if (manifest.added_snapshot_id != snapshot.id ||
          match_manifest(guard_.filter, *table_, manifest) == Match::kNone) {
        continue;
      }
      for (ManifestReader reader(context_, *table_, manifest); reader.next();) {
        const ManifestEntry& entry = reader.entry();
        if (entry.snapshot_id != snapshot.id || entry.status == EntryStatus::kExisting) continue;
        const bool takes_rows = manifest.has_deletes || entry.status == EntryStatus::kDeleted;
        if (has(kReadRowsGone) && changes_rows && takes_rows && would_meet(reader)) {
          doubt_reads(snapshot, str("changed rows that this change may have read, as {} shows",
                                    entry.file.path));
        }
        if (entry.status == EntryStatus::kDeleted) {
          if (has(kFileRemoved) && needed_.contains(entry.file.identity()))
            doubt_files(snapshot, str("removed {}, which this change relies on", entry.file.path));
          continue;
        }
        if (manifest.has_deletes) {
          if (would_newly_reach(entry.file)) {
            refuse(snapshot,
                   str("added {}, which would reach rows that this change moves", entry.file.path));
          }
          new_deletes.add(reader.whole_entry());
        } else if (has(kFileRemoved) && needed_.contains(entry.file.path)) {
          refuse(snapshot, str("added {} again, which this change relies on", entry.file.path));
        } else if (has(kNewRows) && changes_rows && would_meet(reader)) {
          doubt_reads(snapshot,
                      str("added {}, which may hold rows that this change should have met",
                          entry.file.path));
        }
      }
    }
    if (!new_deletes.empty()) check_deletes(snapshot, new_deletes);
  }

  // A writer need not record the files that it removes. Staging misses those that the change
  // removes too; this is for those that it only deletes rows from.
  void check_touched_files_are_live(const Snapshot& head) {
    if (!has(kFileRemoved) || clashes.are_over_files || guard_.touched.empty()) return;
    std::unordered_set<std::string> missing;
    for (const EntryPtr& entry : guard_.touched) missing.insert(entry->file.path);
    for (const ManifestFile& manifest : read_manifest_list(context_, *table_, &head)) {
      if (manifest.has_deletes ||
          match_manifest(guard_.filter, *table_, manifest) == Match::kNone) {
        continue;
      }
      for (ManifestReader reader(context_, *table_, manifest); reader.next();) {
        if (reader.entry().is_live()) missing.erase(reader.entry().file.path);
      }
    }
    if (!missing.empty()) fail_conflict(str("{} is no longer in the table", *missing.begin()));
  }

  Clashes clashes;

 private:
  bool has(ConflictRule rule) const { return guard_.rules.contains(rule); }

  [[noreturn]] static void refuse(const Snapshot& snapshot, std::string_view deed) {
    fail_conflict(str("snapshot {} {}", snapshot.id, deed));
  }

  void doubt(const Snapshot& snapshot, std::string_view deed) {
    if (!change_.resolver) refuse(snapshot, deed);
    if (clashes.first.empty()) clashes.first = str("snapshot {} {}", snapshot.id, deed);
  }

  void doubt_files(const Snapshot& snapshot, std::string_view deed) {
    doubt(snapshot, deed);
    clashes.are_over_files = true;
  }

  void doubt_reads(const Snapshot& snapshot, std::string_view deed) {
    doubt(snapshot, deed);
    if (clashes.over_reads.empty() || clashes.over_reads.back() != &snapshot)
      clashes.over_reads.push_back(&snapshot);
  }

  bool would_meet(const ManifestReader& reader) const {
    const DataFile& file = reader.entry().file;
    if (guard_.partitions && file.spec_id == change_.read->default_spec_id) {
      return guard_.partitions->contains(file.partition_key());
    }
    return may_match(guard_.filter, *table_, reader.whole_entry().file);
  }

  void check_deletes(const Snapshot& snapshot, const DeleteIndex& deletes) {
    const auto refuse_any = [&](const std::vector<EntryPtr>& data_files, const auto& matters) {
      for (const EntryPtr& data : data_files) {
        if (data->file.content != Content::kData) continue;
        const MetricsLookup metrics = [&](int id) { return data->file.metrics_of(id); };
        for (const EntryPtr& found : deletes.deletes_for(*data, metrics)) {
          if (!matters(found->file)) continue;
          const std::string deed =
              str("added {}, which deletes rows of {}", found->file.path, data->file.path);
          if (found->file.content == Content::kEqualityDeletes) refuse(snapshot, deed);
          doubt_files(snapshot, deed);
        }
      }
    };
    // A compaction only restates deletes that the change has seen.
    if (snapshot.operation != "replace") {
      if (has(kDeleteLost)) {
        refuse_any(change_.removed, [&](const DataFile& file) { return !reaches_new_files(file); });
      }
      if (has(kRowChanged)) refuse_any(guard_.touched, [](const DataFile&) { return true; });
    }
    if (has(kSecondVector) && adds_vectors_) {
      refuse_any(guard_.touched,
                 [](const DataFile& file) { return file.content == Content::kPositionDeletes; });
    }
  }

  // Rows that move to another spec, and keep their sequence number, come under its deletes.
  bool would_newly_reach(const DataFile& deletes) const {
    const auto is_moved = [&](const EntryPtr& entry) {
      return entry->file.content == Content::kData && entry->file.spec_id != deletes.spec_id;
    };
    return deletes.content == Content::kEqualityDeletes && change_.data_sequence_number &&
           !table_->spec(deletes.spec_id).is_unpartitioned() &&
           std::ranges::any_of(change_.removed, is_moved) &&
           std::ranges::count(change_.added, deletes.partition_key(), &DataFile::partition_key) > 0;
  }

  // Equality deletes follow rows into files that keep their sequence number, but not to a new spec.
  bool reaches_new_files(const DataFile& deletes) const {
    if (deletes.content != Content::kEqualityDeletes || !change_.data_sequence_number) return false;
    return table_->spec(deletes.spec_id).is_unpartitioned() ||
           std::ranges::count(change_.added, deletes.spec_id, &DataFile::spec_id) ==
               std::ssize(change_.added);
  }

  const Context& context_;
  const FileChange& change_;
  const Guard& guard_;
  MetadataPtr table_;
  std::unordered_set<std::string> needed_;
  bool adds_vectors_;
};

std::optional<std::string> find_live_file(const Context& context, const TableMetadata& table,
                                          const Snapshot* snapshot,
                                          const std::vector<std::string>& paths) {
  if (paths.empty()) return std::nullopt;
  // A file may be reached through a link.
  std::unordered_map<std::string, std::string> real_folders;
  const auto real = [&](const std::string& path) {
    const auto [known, is_new] = real_folders.try_emplace(std::string(parent_of(path)));
    if (is_new) {
      const NormalPath folder = real_path(known->first);  // An HDFS cluster has many names.
      known->second = (folder.scheme == "hdfs" ? folder.scheme : folder.authority) + folder.path;
    }
    return str("{}/{}", known->second, file_name_of(path));
  };
  std::unordered_set<std::string> sought;
  for (const std::string& path : paths) sought.insert(real(path));
  for (const ManifestFile& manifest : read_manifest_list(context, table, snapshot)) {
    for (ManifestReader reader(context, table, manifest); reader.next();) {
      const std::string& path = reader.entry().file.path;
      if (reader.entry().is_live() && sought.contains(real(path))) return path;
    }
  }
  return std::nullopt;
}

std::vector<std::string> added_paths(const FileChange& change) {
  std::vector<std::string> paths;
  for (const DataFile& file : change.added) paths.push_back(file.path);
  return paths;
}

// For when the snapshot that published them may have expired.
void check_files_are_new(const Context& context, const FileChange& change,
                         const TableMetadata& table, std::string_view source) {
  if (const auto path =
          find_live_file(context, table, table.head(change.branch), added_paths(change)))
    fail(kConflict, "snapshot {} is already published: the table has {}", source, *path);
}

// Nothing may be repeated on main twice, even if another writer has done so only meanwhile.
void check_not_published(const Context& context, const FileChange& change,
                         const TableMetadata& table) {
  const std::set<int64_t> sources = repeated_by(table, change.summary);
  if (sources.empty()) return;
  const std::string source = text_property(change.summary, "source-snapshot-id");
  const std::string wap_id = text_property(change.summary, "published-wap-id");
  // Expiry may have removed the files that the change brings back.
  if (table.find_snapshot(parse_number<int64_t>(source).value_or(-1)) == nullptr &&
      !change.owns_added_files) {
    fail_conflict(str("snapshot {} has expired", source));
  }
  for (const Snapshot* snapshot : table.ancestry(table.head(change.branch))) {
    const auto refuse = [&](const auto& id) {
      fail(kConflict, "snapshot {} is already published, as snapshot {}", id, snapshot->id);
    };
    const auto says = [&](std::string_view key) {
      return !wap_id.empty() && text_property(snapshot->summary, key) == wap_id;
    };
    if (says("published-wap-id") || says("wap.id")) refuse(source);
    std::set<int64_t> carried = repeated_by(table, snapshot->summary);
    carried.insert(snapshot->id);
    for (const int64_t id : carried) {
      if (sources.contains(id)) refuse(source.empty() ? std::to_string(id) : source);
    }
    if (!source.empty() && snapshot->parent_id &&
        table.find_snapshot(*snapshot->parent_id) == nullptr)
      check_files_are_new(context, change, table, source);
  }
}

}  // namespace

void fail_conflict(std::string_view what) {
  fail(kConflict, "conflict with a concurrent commit: {}. Nothing was committed", what);
}

void refuse_duplicates(const Context& context, const TableMetadata& table, const Snapshot* snapshot,
                       const std::vector<std::string>& paths) {
  if (const auto path = find_live_file(context, table, snapshot, paths))
    fail(kAlreadyExists, "{} is in the table already, so nothing was added", *path);
}

// A retry puts other writers' snapshots below its transaction's own, and a cherry-picked change has
// not seen even those.
std::vector<const Snapshot*> unseen_snapshots(const FileChange& change, const TableMetadata& table,
                                              const std::set<int64_t>& own_snapshots) {
  const auto head_of = [&](const TableMetadata& version) {
    const Snapshot* head = parent_for(version, change.branch);
    return head != nullptr ? std::optional(head->id) : std::nullopt;
  };
  std::set<int64_t> own_seen;
  auto read = head_of(*change.read);
  for (; read && own_snapshots.contains(*read); read = change.read->snapshot(*read).parent_id) {
    own_seen.insert(*read);
  }
  std::vector<const Snapshot*> unseen;
  for (auto id = head_of(table); id != read || !own_seen.empty();) {
    const Snapshot* snapshot = id ? table.find_snapshot(*id) : nullptr;
    if (snapshot == nullptr || unseen.size() > table.snapshots.size()) {
      fail_conflict(str("the history of {} no longer leads back to what was read ({})",
                        excerpt(change.branch), read ? str("snapshot {}", *read) : "no snapshot"));
    }
    if (own_seen.erase(*id) == 0) unseen.push_back(snapshot);
    id = snapshot->parent_id;
  }
  return unseen;
}

Clashes check_conflicts(const Context& context, const FileChange& change, const MetadataPtr& table,
                        const std::set<int64_t>& own_snapshots, std::set<int64_t>* cleared) {
  check_not_published(context, change, *table);
  const Snapshot* head = change.branch != kMainBranch ? table->head(change.branch) : nullptr;
  if (head != nullptr && table->is_of_another_definition(*head)) {
    fail(kInvalidArgument,
         "the branch {} has the columns of another definition of the table, so it can only be read",
         excerpt(change.branch));
  }
  if (table == change.read) return {};
  check_definition(change, *table);
  if (const Snapshot* parent = parent_for(*table, change.branch);
      change.adds_each_file_once && parent != parent_for(*change.read, change.branch))
    refuse_duplicates(context, *table, parent, added_paths(change));
  if (change.guard.rules.empty()) return {};
  auto unseen = unseen_snapshots(change, *table, own_snapshots);
  std::erase_if(
      unseen, [&](const Snapshot* snapshot) { return cleared && cleared->contains(snapshot->id); });
  if (unseen.empty()) return {};
  RuleChecker checker(context, change, table);
  for (const Snapshot* snapshot : unseen) checker.check(*snapshot);
  if (std::ranges::count(unseen, "append", &Snapshot::operation) < std::ssize(unseen)) {
    checker.check_touched_files_are_live(*parent_for(*table, change.branch));
  }
  if (!checker.clashes.first.empty()) return std::move(checker.clashes);
  for (const Snapshot* snapshot : unseen) {
    if (cleared != nullptr && !own_snapshots.contains(snapshot->id)) cleared->insert(snapshot->id);
  }
  return {};
}

}  // namespace nunatak
