#include "rows/table/edits/row_change.h"

#include "kernel/base/text.h"
#include "kernel/commit/conflicts.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/reserved_fields.h"
#include "rows/formats/page_marks.h"
#include "rows/table/edits/hit_files.h"
#include "rows/table/edits/stored_rows.h"
#include "rows/write/row_writer.h"

namespace nunatak {
namespace {

FileChange blank_change(const Transaction::Impl& transaction, const WriteOptions& options,
                        const Updates& first) {
  transaction.pending.check_open();
  FileChange change{.read = transaction.pending.current(),
                    .branch = options.branch,
                    .staged_only = !options.wap_id.empty(),
                    .summary = options.summary};
  if (!first.empty()) {
    change.read = std::make_shared<TableMetadata>(
        apply_updates(*change.read, "", first, change.read->last_updated_ms));
  }
  parent_for(*change.read, change.branch);
  if (change.staged_only) {
    if (change.branch != kMainBranch) {
      fail(kInvalidArgument, "a write goes to a branch or is staged under a WAP id, not both");
    }
    for (const auto& snapshot : change.read->snapshots) {
      if (text_property(snapshot->summary, "wap.id") != options.wap_id ||
          transaction.pending.base().find_snapshot(snapshot->id))
        continue;
      fail(kInvalidArgument, "a WAP id stages one write; to stage several, use a branch");
    }
    change.summary["wap.id"] = options.wap_id;
  }
  return change;
}

// For a handler. A file that is gone because its snapshot has expired is a conflict, not damage.
[[noreturn]] void rethrow_or_blame_expiry(const Error& error, const LoadedTable& start,
                                          const std::string& branch) {
  if (error.code() != kNotFound) throw;
  const Snapshot* read = parent_for(start.metadata(), branch);
  if (read == nullptr || start.newest().metadata().find_snapshot(read->id) != nullptr) throw;
  fail_conflict(
      str("snapshot {}, on which this change builds, has expired ({})", read->id, error.what()));
}

EntryPtr entry_of(const TaskPtr& task) { return {task, &task->entry}; }

}  // namespace

void claim_for_update(const FieldPath& path, std::set<int>& claimed) {
  const std::string name = excerpt(dotted_name(path));
  if (is_repeated(path)) {
    fail(kInvalidArgument, "{} lies inside a list or a map, so it cannot be set", name);
  }
  const auto overlaps = [&](int id) {
    return std::ranges::count(path, id, &Field::id) > 0 ||
           find_field(path.back()->type.fields, id) != nullptr;
  };
  if (std::ranges::any_of(claimed, overlaps))
    fail(kInvalidArgument, "the column {} is set twice", name);
  claimed.insert(path.back()->id);
}

void fail_listed_twice(const DataFile& file) {
  fail(kCorrupt, "the table lists {} twice, so its rows cannot be told apart", file.path);
}

RowChange::RowChange(Transaction::Impl& transaction, WriteOptions options, Updates first)
    : transaction_(transaction),
      options_(std::move(options)),
      first_(std::move(first)),
      change_(blank_change(transaction, options_, first_)),
      files_(transaction.table.context, change_.read) {
  require_key_access(context(), table());
}

Fields RowChange::columns_with_lineage() const {
  Fields fields = columns();
  if (table().format_version < 3) return fields;
  fields.insert(fields.end(), {reserved::row_id(), reserved::last_updated()});
  return fields;
}

BatchSource RowChange::conform(Rows rows, const Fields& fields) {
  return map_batches(in_usual_sizes(std::move(rows.next)),
                     [projection = Projection::by_name(*rows.schema, fields)](const Batch& batch) {
                       return projection.apply(batch);
                     });
}

void RowChange::run_as(Command command) {
  const std::string prefix = command >= Command::kMerge    ? "write.merge."
                             : command == Command::kUpdate ? "write.update."
                                                           : "write.delete.";
  const auto is_first = [&](const char* key, std::string_view usual, std::string_view other) {
    return choice_property(table().properties, prefix + key, {usual, other}) == usual;
  };
  // A stream's batches are small and many, so each must not rewrite the files that it touches.
  copy_on_write_ = command == Command::kApplyChanges && table().format_version > 1
                       ? !is_first("mode", "merge-on-read", "copy-on-write")
                       : is_first("mode", "copy-on-write", "merge-on-read");
  if (!copy_on_write_ && table().format_version == 1) {
    fail(kInvalidArgument, "{}mode is merge-on-read, which needs format-version 2", prefix);
  }
  const bool serializable = options_.isolation
                                ? options_.isolation == Isolation::kSerializable
                                : is_first("isolation-level", "serializable", "snapshot");
  change_.guard = {rules_for({.is_serializable = serializable,
                              .writes_what_it_read = command != Command::kDelete}),
                   Predicate::always(false)};
  // What a merge does with a row of its source hangs on rows that it may leave as they are.
  if (serializable && command == Command::kMerge)
    change_.guard.rules.insert(ConflictRule::kReadRowsGone);
  transaction_.is_serializable = transaction_.is_serializable.value_or(false) || serializable;
}

TaskSource RowChange::plan(const Predicate& filter) try {
  change_.guard.filter = Predicate::combine(true, {change_.guard.filter, filter});
  // Row ids and sequence numbers that this transaction handed out may change if it is retried, so
  // they are never copied into a file. Such rows get theirs when they land.
  return [tasks =
              plan_snapshot({context(), change_.read, filter}, parent_for(table(), change_.branch)),
          first_own_id = transaction_.pending.base().next_row_id, start = transaction_.table,
          branch = options_.branch]() -> TaskPtr {
    TaskPtr task;
    try {
      task = tasks();
    } catch (const Error& error) {
      rethrow_or_blame_expiry(error, start, branch);
    }
    if (!task || task->entry.file.first_row_id.value_or(-1) < first_own_id) return task;
    auto unnumbered = std::make_shared<FileTask>(*task);
    unnumbered->entry.file.first_row_id.reset();
    return unnumbered;
  };
} catch (const Error& error) {
  rethrow_or_blame_expiry(error, transaction_.table, options_.branch);
}

void RowChange::replace_partitions(std::set<std::string> keys) {
  change_.replaces_partitions = true;
  change_.guard.partitions = std::move(keys);
}

TaskRead RowChange::reading(Fields columns) const {
  return {context(), change_.read, this->columns(), std::move(columns)};
}

void RowChange::remove(const TaskPtr& task) { change_.removed.push_back(entry_of(task)); }

void RowChange::delete_files(const std::vector<TaskPtr>& tasks) try {
  result_.rows_deleted += count_task_rows(reading({}), each_of(tasks));
  for (const TaskPtr& task : tasks) remove(task);
  if (!change_.guard.filter.is_true() || change_.guard.partitions) return;
  // With all data gone, the delete files that several data files shared can go too.
  std::set<std::string> seen;
  for (const TaskPtr& task : tasks) {
    for (const EntryPtr& entry : task->deletes) {
      if (seen.insert(entry->file.identity()).second) change_.removed.push_back(entry);
    }
  }
} catch (const Error& error) {
  rethrow_or_blame_expiry(error, transaction_.table, options_.branch);
}

void RowChange::delete_rows(const TaskPtr& task, const arrow::Array& positions) {
  if (positions.length() == 0) return;
  const std::lock_guard lock(hits_mutex_);
  RowsOfFile& hit = hits_.try_emplace(task->entry.file.path, task).first->second;
  if (&hit.task->entry != &task->entry) fail_listed_twice(task->entry.file);
  const auto* values = positions.data()->GetValues<int64_t>(1);
  for (int64_t row = 0; row < positions.length(); ++row) hit.positions.add(values[row]);
  result_.rows_deleted += positions.length();
}

void RowChange::delete_chosen(TaskSource tasks, Fields columns, const Choose& choose,
                              bool filter_is_hint) try {
  const int position = static_cast<int>(columns.size());
  columns.push_back(reserved::position());
  TaskRead read = reading(std::move(columns));
  read.filter_is_hint = filter_is_hint;
  read.then = [&](const TaskPtr& task, const Batch& batch) {
    std::vector<uint8_t> chosen(batch->num_rows(), 1);
    if (choose) choose(batch, chosen);
    delete_rows(task, *keep_rows(unwrap(batch->SelectColumns({position})), chosen)->column(0));
    return Batch();
  };
  count_rows(read_tasks(std::move(read), std::move(tasks)));
} catch (const Error& error) {
  rethrow_or_blame_expiry(error, transaction_.table, options_.branch);
}

void RowChange::add(std::vector<DataFile> files) {
  std::ranges::move(files, std::back_inserter(change_.added));
}

void RowChange::add_new_rows(std::vector<DataFile> files) {
  for (const DataFile& file : files) {
    result_.rows_added += file.record_count;
    files_of_new_rows_.insert(file.path);
  }
  add(std::move(files));
}

std::vector<DataFile> RowChange::add_rows(const Fields& fields, BatchSource rows) {
  std::vector<DataFile> written = write_data(files_, fields, std::move(rows));
  add_new_rows(written);
  return written;
}

std::vector<std::string> RowChange::add_remotely(const Executor& executor, TaskKind kind,
                                                 const std::vector<std::string>& payloads) {
  std::vector<std::string> notes;
  for (RemoteAnswer& answer : run_remotely(executor, kind, files_, payloads)) {
    add_new_rows(std::move(answer.files));
    notes.push_back(std::move(answer.note));
  }
  return notes;
}

void RowChange::add_equality_deletes(const PartitionSpec& spec, const Fields& fields,
                                     const std::vector<int>& key, BatchSource rows) {
  add(write_equality_deletes(files_, spec, fields, key, std::move(rows)));
}

FilePlace RowChange::place_of(const TaskPtr& task) {
  const std::lock_guard lock(hits_mutex_);
  return {task->entry.sequence_number,
          file_numbers_.try_emplace(task->entry.file.path, file_numbers_.size()).first->second};
}

BatchSource RowChange::copy_survivors(Fields fields, BatchSource updated,
                                      std::set<int> may_differ) {
  HitFiles files{{}, std::move(fields), std::move(updated), std::move(may_differ)};
  for (const auto& [path, hit] : hits_) files.in_order[place_of(hit.task)] = &hit;
  for (const auto& [place, hit] : files.in_order) remove(hit->task);
  return rewrite_or_read(std::move(files), files_, change_.added);
}

void RowChange::write_deletes() {
  for (const auto& [path, hit] : hits_) change_.guard.touched.push_back(entry_of(hit.task));
  WrittenDeletes written = write_row_deletes(files_, hits_);
  std::ranges::move(written.replaced, std::back_inserter(change_.removed));
  add(std::move(written.files));
}

BatchSource RowChange::counted(const Fields& fields, const Fields& written, BatchSource rows) {
  if (!rows) return each_batch_of({});
  return map_batches(std::move(rows),
                     [this, widen = Projection::between(fields, written)](const Batch& batch) {
                       const std::lock_guard lock(hits_mutex_);
                       result_.rows_added += batch->num_rows();
                       return widen.apply(batch);
                     });
}

WriteResult RowChange::finish(const Fields& fields, BatchSource rows) try {
  if (transaction_.appends_apart && rows) add_rows(fields, std::exchange(rows, {}));
  const bool has_lineage = find_field(fields, reserved::kRowId) != nullptr;
  std::unique_lock hits_lock(hits_mutex_);
  const bool will_copy = copy_on_write_ && !hits_.empty();
  hits_lock.unlock();
  Fields written = has_lineage || will_copy ? columns_with_lineage() : columns();
  if (will_copy) written.push_back(page_marks());
  const bool may_write = rows || will_copy;
  BatchSource all = counted(fields, written, std::move(rows));
  if (copy_on_write_) all = followed_by(std::move(all), [&] { return copy_survivors(written); });
  if (may_write) add(write_data(files_, written, std::move(all)));
  return commit();
} catch (const Error& error) {
  rethrow_or_blame_expiry(error, transaction_.table, options_.branch);
}

WriteResult RowChange::finish_in_place(const Fields& fields, BatchSource rows,
                                       std::set<int> assigned) try {
  Fields written = columns_with_lineage();
  if (copy_on_write_) written.push_back(page_marks());
  BatchSource all = counted(with_places(fields), copy_on_write_ ? with_places(written) : written,
                            std::move(rows));
  if (copy_on_write_) {
    PlacedRows placed = sorted_by_place(std::exchange(all, {}), *context().runtime);
    assigned.insert({reserved::kRowId, reserved::kLastUpdated});
    all = followed_by(copy_survivors(written, std::move(placed.updated), std::move(assigned)),
                      [inserted = std::move(placed.inserted)] { return inserted; });
  }
  add(write_data(files_, written, std::move(all)));
  return commit();
} catch (const Error& error) {
  rethrow_or_blame_expiry(error, transaction_.table, options_.branch);
}

WriteResult RowChange::commit() {
  if (!copy_on_write_) write_deletes();
  if (!change_.guard.rules.empty())
    change_.resolver = make_resolver(context(), copy_on_write_ ? RowPlaces() : std::move(hits_));

  // An empty change is worth a snapshot only for what else that records.
  const bool opens_branch = change_.branch != kMainBranch && !table().head(change_.branch);
  if (change_.added.empty() && change_.removed.empty() && change_.summary.empty() &&
      !opens_branch) {
    transaction_.pending.add_guard(std::move(change_));
    return result_;
  }
  const bool deletes = !change_.removed.empty() || change_.added.size() > files_of_new_rows_.size();
  if (transaction_.appends_apart && deletes && !files_of_new_rows_.empty() &&
      !change_.staged_only) {
    add_in_two_snapshots();
  } else {
    transaction_.pending.add(std::move(first_), std::move(change_),
                             PendingCommit::IfExpired::kPutOff);
  }
  files_.keep();
  return result_;
}

void RowChange::add_in_two_snapshots() {
  FileChange append{.read = change_.read, .branch = change_.branch, .summary = change_.summary};
  for (DataFile& file : std::exchange(change_.added, {}))
    (files_of_new_rows_.contains(file.path) ? append : change_).added.push_back(std::move(file));
  PendingCommit& pending = transaction_.pending;
  const PendingCommit::Savepoint before = pending.savepoint();
  pending.add(std::move(first_), std::move(change_));
  try {
    pending.add({}, std::move(append));
  } catch (...) {
    pending.return_to(before);
    throw;
  }
}

}  // namespace nunatak
