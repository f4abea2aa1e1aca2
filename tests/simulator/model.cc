#include "simulator/model.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/plan/changes.h"

namespace nunatak::test {
namespace {

void insert(Records& rows, const Record& record) {
  if (rows.emplace(record.origin, record).second) return;
  throw Violation(str("a row with key {} is there twice", record.key));
}

Records apply(const Meaning& meaning, const Records& before) {
  Records after;
  size_t deleted = 0;
  std::set<int64_t> versions_now;
  for (const auto& [origin, record] : before) {
    if (meaning.reads && meaning.reads(record)) versions_now.insert(record.version);
  }
  if (versions_now != meaning.versions_seen) throw Violation("the rows that it read have changed");
  for (const auto& [origin, record] : before) {
    const bool goes = meaning.versions_read ? meaning.versions_read->contains(record.version)
                                            : meaning.deletes(record);
    deleted += goes;
    if (!goes || meaning.updates) insert(after, goes ? meaning.updates(record) : record);
  }
  if (meaning.needs_all_it_read && meaning.versions_read &&
      deleted < meaning.versions_read->size()) {
    throw Violation("it replaced a row that another writer had changed");
  }
  for (const Record& record : meaning.inserts) insert(after, record);
  return after;
}

void compare_rows(const Records& expected, const Records& found) {
  for (const auto& [origin, record] : expected) {
    const auto match = found.find(origin);
    if (match == found.end() || match->second.row() != record.row()) {
      throw Violation(str("a row with key {} is lost", record.key));
    }
    if (record.row_id && match->second.row_id != record.row_id) {
      throw Violation(str("a row with key {} lost its row id {}", record.key, *record.row_id));
    }
  }
  for (const auto& [origin, record] : found) {
    if (!expected.contains(origin)) {
      throw Violation(str("a row with key {} should not be there", record.key));
    }
  }
}

void check_row_ids(const Records& rows, const Snapshot& snapshot) {
  std::set<int64_t> ids;
  for (const auto& [origin, record] : rows) {
    if (!record.row_id || *record.row_id >= *snapshot.first_row_id + *snapshot.added_rows ||
        !ids.insert(*record.row_id).second) {
      throw Violation(str("a row with key {} has no row id of its own", record.key));
    }
  }
}

}  // namespace

void Model::land(const std::string& location, const std::vector<Intent>& steps) {
  const MetadataPtr table = read_metadata(*context_.io, location);
  versions_.insert(location);
  for (const Intent& step : steps) {
    using enum Intent::Kind;
    if (step.kind == kSnapshot) add_snapshot(table, step);
    if (step.kind == kFastForward && head(step.ref)) {
      const auto line = table->ancestry(&table->snapshot(step.snapshot_id));
      if (std::ranges::count(line, *head(step.ref), &Snapshot::id) == 0) {
        throw Violation("a fast-forward dropped snapshots");
      }
    }
    if (step.kind == kExpire) {
      expire(*table, step.expiry);
    } else if (step.kind == kDropRef) {
      refs_.erase(step.ref);
    } else if (step.kind != kNothing && !step.staged_only) {
      refs_[step.ref] = step.snapshot_id;
    }
  }
  std::map<std::string, int64_t> refs;
  for (const auto& [name, ref] : table->refs) refs[name] = ref.snapshot_id;
  if (refs != refs_) throw Violation("a ref is not where the commits so far should have left it");
  if (table->snapshots.size() != kept_.size()) throw Violation("a snapshot is lost or unasked for");
  newest_ = table;
}

void Model::expire(const TableMetadata& table, const ExpireOptions& options) {
  std::set<int64_t> retained;
  for (const auto& [name, ref] : newest_->refs) {
    auto line = newest_->ancestry(newest_->head(name));
    line.resize(std::min(std::ssize(line), ref.is_tag ? 1 : *options.retain_last));
    for (const Snapshot* snapshot : line) retained.insert(snapshot->id);
  }
  for (const auto& snapshot : newest_->snapshots) {
    if (table.find_snapshot(snapshot->id) != nullptr) continue;
    const bool is_due =
        snapshot->timestamp_ms < *options.older_than_ms && !retained.contains(snapshot->id);
    if (!is_due && std::ranges::count(options.snapshot_ids, snapshot->id) == 0)
      throw Violation(str("snapshot {} expired before its time", snapshot->id));
    kept_.erase(snapshot->id);
  }
}

std::set<std::string> Model::files() const {
  std::set<std::string> all = versions_;
  for (const auto& [id, paths] : kept_) all.insert(paths.begin(), paths.end());
  return all;
}

bool Model::needs(const std::string& path) const {
  return versions_.contains(path) ||
         std::ranges::any_of(kept_, [&](const auto& kept) { return kept.second.contains(path); });
}

void Model::check_kept_snapshots() {
  context_ = Context(context_.io, context_.runtime);
  for (const auto& snapshot : newest_->snapshots) {
    const Records found = scan(newest_, *snapshot);
    compare_rows(rows_.at(snapshot->id), found);
    newest_->schema_of(*snapshot);
  }
}

void Model::add_snapshot(const MetadataPtr& table, const Intent& step) {
  const Snapshot& snapshot = table->snapshot(step.snapshot_id);
  try {
    if (rows_.contains(snapshot.id)) throw Violation("it landed twice");
    if (snapshot.parent_id != head(refs_.contains(step.ref) ? step.ref : kMainBranch)) {
      throw Violation("its parent is not the head of its branch");
    }
    Records expected = apply(step.meaning, rows_of(snapshot.parent_id));
    Records found = scan(table, snapshot);
    // A writer that read rows before they had ids cannot have kept them.
    if (step.copies_rows_without_ids) {
      for (auto& [origin, record] : expected) record.row_id.reset();
    }
    compare_rows(expected, found);
    if (snapshot.first_row_id) check_row_ids(found, snapshot);
    rows_[snapshot.id] = std::move(found);
    check_changelog(table, snapshot);
  } catch (const std::exception& error) {
    throw Violation(str("snapshot {} ({}): {}", snapshot.id, step.description, error.what()));
  }
}

Records Model::scan(const MetadataPtr& table, const Snapshot& snapshot) {
  std::set<std::string>& files = kept_[snapshot.id] = {snapshot.manifest_list};
  for (const ManifestFile& manifest : read_manifest_list(context_, *table, &snapshot)) {
    files.insert(manifest.path);
    for (ManifestReader reader(context_, *table, manifest); reader.next();) {
      const ManifestEntry& entry = reader.entry();
      if (entry.is_live()) files.insert(entry.file.path);
      if (entry.is_live() && entry.sequence_number < manifest.min_sequence_number) {
        throw Violation("a manifest's min_sequence_number is too high");
      }
    }
  }
  for (const std::string& path : files) context_.io->open(path);
  Records rows;
  for (const TaskPtr& task : collect(plan_snapshot({context_, table}, &snapshot))) {
    for (const auto& [position, record] : contents_.read(*task)) insert(rows, record);
  }
  return rows;
}

// The parent's rows, less those deleted and with those inserted, must be the snapshot's.
void Model::check_changelog(const MetadataPtr& table, const Snapshot& snapshot) const {
  std::map<int64_t, int> balance;
  for (const auto& [origin, record] : rows_of(snapshot.parent_id)) ++balance[record.version];
  for (const auto& [origin, record] : rows_of(snapshot.id)) --balance[record.version];
  const auto count = [&](const std::vector<TaskPtr>& tasks, int sign) {
    for (const TaskPtr& task : tasks) {
      for (const auto& [position, record] : contents_.read(*task)) balance[record.version] += sign;
    }
  };
  const ChangedRows changes = ChangePlanner({context_, table}).changes_of(snapshot);
  count(changes.inserted, 1);
  count(changes.deleted, -1);
  for (const auto& [version, left] : balance) {
    if (left != 0) throw Violation("its changelog does not lead from its parent's rows to its own");
  }
}

Meaning Model::meaning_of(const Snapshot& snapshot) const {
  const Records& before = rows_of(snapshot.parent_id);
  const Records& after = rows_of(snapshot.id);
  Meaning meaning{.versions_read = std::set<int64_t>(), .needs_all_it_read = true};
  for (const auto& [origin, record] : before) {
    if (!after.contains(origin)) meaning.versions_read->insert(record.version);
  }
  for (const auto& [origin, record] : after) {
    if (!before.contains(origin)) meaning.inserts.emplace_back(record).row_id.reset();
  }
  return meaning;
}

const Records& Model::rows_of(std::optional<int64_t> snapshot_id) const {
  static const Records kNone;
  return snapshot_id ? rows_.at(*snapshot_id) : kNone;
}

std::optional<int64_t> Model::head(const std::string& ref) const {
  const auto found = refs_.find(ref);
  return found != refs_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace nunatak::test
