// Every change to rows is the same thing: files and positions to delete, and rows to add. This
// turns those into one snapshot, by copy-on-write or merge-on-read.
#pragma once

#include <map>
#include <mutex>

#include "kernel/commit/resolver.h"
#include "rows/read/task_reader.h"
#include "rows/table/edits/row_places.h"
#include "rows/table/remote_work.h"
#include "rows/table/transaction_impl.h"
#include "rows/write/rolling_writer.h"

namespace nunatak {

// Whose write.<command>.* properties apply. An overwrite takes those of a delete, and changes
// those of a merge.
enum class Command { kDelete, kOverwrite, kUpdate, kMerge, kApplyChanges };

// Adds the field to those that an update sets. Throws if it overlaps one, or cannot be set.
void claim_for_update(const FieldPath& path, std::set<int>& claimed);
[[noreturn]] void fail_listed_twice(const DataFile& file);

// Dropped before finish(), it leaves the transaction and the storage as they were.
class RowChange {
 public:
  // `first` are updates that the change's files rely on.
  RowChange(Transaction::Impl& transaction, WriteOptions options, Updates first = {});

  const Context& context() const { return files_.context(); }
  const TableMetadata& table() const { return *change_.read; }
  const Fields& columns() const { return table().schema().fields; }
  // With the two columns of row lineage, in format v3.
  Fields columns_with_lineage() const;
  // A user's rows, checked and converted to `fields`.
  static BatchSource conform(Rows rows, const Fields& fields);

  // Takes the command's write mode and isolation level.
  void run_as(Command command);
  // The files that may hold matching rows. The filters of all calls together become the change's
  // guard against concurrent commits.
  TaskSource plan(const Predicate& filter);
  TaskSource plan(Command command, const Predicate& filter) {
    run_as(command);
    return plan(filter);
  }
  // Narrows the guard to these partitions of the default spec, and marks them as replaced.
  void replace_partitions(std::set<std::string> keys);
  TaskRead reading(Fields columns) const;

  void delete_files(const std::vector<TaskPtr>& tasks);
  // Any thread may call this.
  void delete_rows(const TaskPtr& task, const arrow::Array& positions);
  // Reads `columns`, and deletes the rows that `choose` leaves at 1; by default, all of them.
  using Choose = std::function<void(const Batch&, std::vector<uint8_t>& chosen)>;
  void delete_chosen(TaskSource tasks, Fields columns = {}, const Choose& choose = {},
                     bool filter_is_hint = false);

  // Writes files at once, and returns them.
  std::vector<DataFile> add_rows(const Fields& fields, BatchSource rows);
  // As run_remotely, adding the data files that the workers write. Gives each task's note.
  std::vector<std::string> add_remotely(const Executor& executor, TaskKind kind,
                                        const std::vector<std::string>& payloads);
  void add_equality_deletes(const PartitionSpec& spec, const Fields& fields,
                            const std::vector<int>& key, BatchSource rows);

  // Adds the snapshot to the transaction. `rows`, if any, are written together with the rows that
  // copy-on-write keeps. They may call delete_rows while they are read.
  WriteResult finish(const Fields& fields = {}, BatchSource rows = {});
  // The same for rows that are followed by their places, from a PlaceBuilder. An updated row
  // differs from the old one only in the top-level columns of `assigned`, and in its lineage.
  WriteResult finish_in_place(const Fields& fields, BatchSource rows, std::set<int> assigned);
  // Files are numbered in the order of these calls. Any thread may make one.
  FilePlace place_of(const TaskPtr& task);

 private:
  BatchSource counted(const Fields& fields, const Fields& written, BatchSource rows);
  BatchSource copy_survivors(Fields fields, BatchSource updated = {},
                             std::set<int> may_differ = {});
  WriteResult commit();
  void add_in_two_snapshots();
  void write_deletes();
  void remove(const TaskPtr& task);
  void add(std::vector<DataFile> files);
  void add_new_rows(std::vector<DataFile> files);

  Transaction::Impl& transaction_;
  WriteOptions options_;
  Updates first_;
  FileChange change_;
  NewFiles files_;
  bool copy_on_write_ = true;
  WriteResult result_;
  std::set<std::string> files_of_new_rows_;

  std::mutex hits_mutex_;
  RowPlaces hits_;
  std::map<std::string, int64_t> file_numbers_;  // For places, by path.
};

}  // namespace nunatak
