// Iceberg for a program that brings its own engine: plans to read by, and commits of files that it
// has written.
//
// nunatak::kernel is a library of its own, with no Arrow, DuckDB or HTTP. Of a Table it has all but
// scan, changes, inspect and begin. The whole library has this API too, and there it also takes a
// Catalog's tables.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nunatak/data_file.h"
#include "nunatak/error.h"
#include "nunatak/file_io.h"
#include "nunatak/key_manager.h"
#include "nunatak/predicate.h"
#include "nunatak/table.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct FileTask;

namespace kernel {

// Where a catalog keeps the name of a table's current metadata file. Any thread may call it.
class TablePointer {
 public:
  virtual ~TablePointer() = default;
  virtual std::string get() = 0;
  // Must be atomic and durable. False, with no change, unless it is `expected`. If it throws, the
  // outcome counts as unknown, and no file is removed.
  virtual bool swap(const std::string& expected, const std::string& next) = 0;
  // Whether the table's own catalog reads this very pointer. Otherwise commits mark the table as
  // borrowed, so that its owner's cleanup spares their files.
  virtual bool is_the_owners() const { return false; }
};

struct Options {
  std::shared_ptr<FileIO> io;  // Local files if null.
  std::shared_ptr<KeyManager> key_manager;
  // As in ConnectOptions.
  int64_t memory_bytes = 0;
  int threads = 0;
  std::function<void(std::function<void()>)> run_task;
};

Table open(std::shared_ptr<TablePointer> pointer, const Options& options = {});
Table open(const std::string& metadata_location, const Options& options = {});  // To read only.

// All that is needed to read one data file.
class ScanTask {
 public:
  const DataFile& file() const;
  int64_t sequence_number() const;  // Of its data.
  // Each applies to this file. They are valid for as long as the task is.
  std::vector<const DataFile*> deletes() const;
  // What of the filter the metadata could not settle. Rows must still pass it.
  const Predicate& residual() const;
  // Ranges that can be read apart, such as row groups; or else the whole file as one.
  std::vector<ByteRange> splits() const;

  // Internal.
  ScanTask(std::shared_ptr<const FileTask> impl, std::optional<int64_t> snapshot_id)
      : impl_(std::move(impl)), snapshot_id_(snapshot_id) {}
  const std::shared_ptr<const FileTask>& impl() const { return impl_; }
  // The snapshot that was planned, unless only its appends were.
  std::optional<int64_t> snapshot_id() const { return snapshot_id_; }

 private:
  std::shared_ptr<const FileTask> impl_;
  std::optional<int64_t> snapshot_id_;
};

// Visits the tasks in order, on this thread, and gives the schema to read them with. The options'
// columns and limit are the engine's to apply.
Schema plan(const Table& table, const ScanOptions& options,
            const std::function<void(ScanTask)>& visit);

// The positions that a deletion vector deletes, ascending.
std::vector<int64_t> deleted_positions(const Table& table, const DataFile& vector);

struct Change {
  // Data files and delete files, complete and durable, that the table does not have yet. A commit
  // that fails leaves them alone.
  std::vector<DataFile> added;
  // The rest are for a change that read rows. Tasks come from a plan of the same Table and branch.
  std::vector<ScanTask> removed;
  // The files that added position deletes apply to. A new deletion vector takes the place of the
  // file's earlier ones, so it must hold their positions too.
  std::vector<ScanTask> deleted_from;
  // What that plan's filter was, even if it gave no task. Rows that others have added under it
  // since are a conflict. With tasks and no filter, any are.
  std::optional<Expression> filter;
  bool is_compaction = false;  // It changes no row, so rows that others add are no conflict.

  std::string branch = "main";
  Properties summary;
};

// Makes one snapshot, and tries again if it loses a race. Throws as Transaction::commit does.
Table commit(const Table& table, const Change& change);

// For describing files: a partition field's value, and a bound of ColumnMetrics.
Value partition_value(const Transform& transform, const Type& source, const Value& value);
std::string encode_bound(const Type& type, const Value& value);

}  // namespace kernel
}  // namespace nunatak
#pragma GCC visibility pop
