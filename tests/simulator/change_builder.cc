#include "simulator/change_builder.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/retention/compaction_plan.h"

namespace nunatak::test {
namespace {

EntryPtr entry_of(const FileTask& task) { return std::make_shared<ManifestEntry>(task.entry); }

std::vector<Row> rows_of(const std::vector<Record>& records) {
  std::vector<Row> rows;
  for (const Record& record : records) rows.push_back(record.row());
  return rows;
}

}  // namespace

std::string partition_key_of(const TableMetadata& table, const Record& record) {
  const PartitionSpec& spec = table.spec();
  return DataFile{.spec_id = spec.id, .partition = partition_of(table, spec, record.row())}
      .partition_key();
}

ChangeBuilder::ChangeBuilder(Contents& contents, Dice& dice, Context context, MetadataPtr table,
                             std::string branch)
    : change{.read = std::move(table), .branch = std::move(branch)},
      contents_(contents),
      dice_(dice),
      context_(std::move(context)) {}

std::vector<TaskPtr> ChangeBuilder::plan() const {
  return collect(plan_snapshot({context_, change.read, change.guard.filter},
                               parent_for(*change.read, change.branch)));
}

Inventory ChangeBuilder::inventory() const {
  return {context_, change.read, parent_for(*change.read, change.branch)};
}

std::string ChangeBuilder::create_file() {
  std::string path = str("{}/data/{}", change.read->location, dice_.unique());
  context_.io->write_file(path, "");
  return path;
}

void ChangeBuilder::copy(const Record& record, std::vector<Record>& to) {
  copies_rows_without_ids |= !record.row_id;
  to.push_back(record);
}

std::set<int64_t> ChangeBuilder::change_rows(const Meaning& meaning, bool merge_on_read) {
  std::set<int64_t> versions;
  std::vector<Record> written = meaning.inserts;
  Positions positions;
  for (const TaskPtr& task : plan()) {
    const std::map<int64_t, Record> live = contents_.read(*task);
    const bool matches_whole =
        task->residual.is_true() && !change.guard.partitions && !meaning.reads;
    std::set<int64_t> hits;
    for (const auto& [position, record] : live) {
      if (meaning.reads && meaning.reads(record)) versions_seen.insert(record.version);
      if (!matches_whole && !meaning.deletes(record)) continue;
      hits.insert(position);
      versions.insert(record.version);
      if (meaning.updates) copy(meaning.updates(record), written);
    }
    if (hits.empty()) continue;
    if (merge_on_read && !matches_whole) {
      positions.emplace_back(task, std::move(hits));
      continue;
    }
    change.removed.push_back(entry_of(*task));
    for (const auto& [position, record] : live) {
      if (!hits.contains(position)) copy(record, written);
    }
  }
  insert(written);
  delete_by_position(positions, dice_.one_in(4));
  for (const auto& [task, hits] : positions) {
    RowsOfFile& rows = deleted_rows.try_emplace(task->entry.file.path, task).first->second;
    for (const int64_t position : hits) rows.positions.add(position);
  }
  return versions;
}

void ChangeBuilder::insert(const std::vector<Record>& records) {
  std::map<std::string, std::vector<Record>> partitions;
  for (const Record& record : records) {
    partitions[partition_key_of(*change.read, record)].push_back(record);
  }
  for (auto& [key, group] : partitions) {
    const DataFile& file =
        change.added.emplace_back(data_file(*change.read, create_file(), rows_of(group)));
    contents_.rows[file.path] = std::move(group);
  }
}

void ChangeBuilder::remove_tied_deletes(const FileTask& task) {
  for (const EntryPtr& entry : task.deletes) {
    if (entry->file.target()) change.removed.push_back(entry);
  }
}

void ChangeBuilder::delete_by_position(const Positions& positions, bool restates) {
  if (positions.empty()) return;
  const bool as_vectors = change.read->format_version > 2;
  const bool by_partition = !as_vectors && dice_.one_in(2);
  const std::string puffin = as_vectors ? create_file() : "";
  std::map<std::string, std::vector<DataFile>> groups;
  std::map<std::string, std::set<int64_t>> deleted;
  for (const auto& [task, hits] : positions) {
    const DataFile& target = task->entry.file;
    change.guard.touched.push_back(entry_of(*task));
    groups[by_partition ? target.partition_key() : target.path].push_back(target);
    deleted[target.path] = hits;
    if (!as_vectors && !restates) continue;
    deleted[target.path].merge(contents_.deleted_positions(*task));
    remove_tied_deletes(*task);
  }
  for (const auto& [key, targets] : groups) {
    const DataFile& file = change.added.emplace_back(
        as_vectors ? deletion_vector(puffin, 4 + 40 * std::ssize(change.added), targets[0])
                   : position_deletes(create_file(), targets));
    for (const DataFile& target : targets) {
      contents_.positions[file.identity()][target.path] = deleted[target.path];
    }
  }
}

void ChangeBuilder::delete_by_equality(const std::vector<Record>& records) {
  PartitionSpec spec = change.read->spec();
  const auto follows_key = [](const PartitionField& field) { return field.source_id == kKeyId; };
  if (change.read->specs.size() > 1 || !std::ranges::all_of(spec.fields, follows_key)) {
    updates = {update::AddSpec{}};
    change.read = std::make_shared<TableMetadata>(apply_updates(*change.read, "", updates, 0));
    spec = *std::ranges::find_if(change.read->specs, &PartitionSpec::is_unpartitioned);
  }
  std::map<std::string, std::vector<Record>> partitions;
  for (const Record& record : records) {
    partitions[spec.is_unpartitioned() ? "" : partition_key_of(*change.read, record)].push_back(
        record);
  }
  for (const auto& [key, group] : partitions) {
    const DataFile& file = change.added.emplace_back(
        equality_deletes(*change.read, spec, create_file(), {kKeyId}, rows_of(group)));
    for (const Record& record : group) contents_.keys[file.path].insert(record.key);
  }
}

void ChangeBuilder::rewrite(const std::vector<TaskPtr>& tasks) {
  rewritten = tasks;
  std::vector<Record> written;
  for (const TaskPtr& task : tasks) {
    change.removed.push_back(entry_of(*task));
    for (const auto& [position, record] : contents_.read(*task)) copy(record, written);
  }
  insert(written);
  if (change.removed.empty() || dice_.one_in(4)) return;
  change.data_sequence_number = parent_for(*change.read, change.branch)->sequence_number;
}

void ChangeBuilder::compact_data() {
  std::vector<TaskPtr> tasks = plan();
  std::erase_if(tasks, [&](const TaskPtr&) { return dice_.one_in(4); });
  rewrite(tasks);
}

void ChangeBuilder::compact_deletes() {
  Positions positions;
  for (const TaskPtr& task : plan()) {
    if (!contents_.deleted_positions(*task).empty())
      positions.emplace_back(task, std::set<int64_t>());
  }
  delete_by_position(positions, true);
}

void ChangeBuilder::rewrite_data_files() {
  const Inventory files = inventory();
  const CompactionPolicy policy(*change.read,
                                {{"target-file-size-bytes", dice_.pick({"200", "10000"})},
                                 {"min-input-files", "2"},
                                 {"max-files-to-rewrite", dice_.pick({"1", "3", "100"})},
                                 {"rewrite-all", dice_.pick({"true", "false"})}});
  std::vector<TaskPtr> tasks;
  std::unordered_set<std::string> paths;
  const auto plan = plan_compaction([&] { return files.data(); }, policy, dice_.pick({3, 1000}));
  for (const FileGroup& group : plan.groups) {
    for (const TaskPtr& task : group.tasks) paths.insert(tasks.emplace_back(task)->entry.file.path);
  }
  rewrite(tasks);
  std::ranges::copy(files.dangling_without(paths), std::back_inserter(change.removed));
}

void ChangeBuilder::rewrite_position_deletes() {
  const DeleteRewrite planned = plan_delete_rewrite(
      inventory(), {},
      {*change.read, {{"min-input-files", "2"}, {"rewrite-all", dice_.pick({"true", "false"})}}});
  Positions positions;
  for (const TaskPtr& task : planned.tasks) {
    if (!contents_.deleted_positions(*task).empty())
      positions.emplace_back(task, std::set<int64_t>());
  }
  delete_by_position(positions, true);
  change.removed = planned.deletes;
}

void ChangeBuilder::convert_equality_deletes() {
  const Inventory files = inventory();
  Positions positions;
  for (const TaskPtr& task : files.with_deletes) {
    const std::map<int64_t, Record> live = contents_.read(*task);
    const std::set<int64_t> by_position = contents_.deleted_positions(*task);
    std::set<int64_t> hits;
    for (int64_t position = 0; position < task->entry.file.record_count; ++position) {
      if (!live.contains(position) && !by_position.contains(position)) hits.insert(position);
    }
    if (!hits.empty()) positions.emplace_back(task, std::move(hits));
  }
  delete_by_position(positions, true);
  std::ranges::copy_if(
      files.deletes, std::back_inserter(change.removed),
      [](const EntryPtr& entry) { return entry->file.content == Content::kEqualityDeletes; });
}

}  // namespace nunatak::test
