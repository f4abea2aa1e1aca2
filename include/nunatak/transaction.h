#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/arrow_stream.h"
#include "nunatak/expression.h"
#include "nunatak/schema_change.h"
#include "nunatak/snapshot.h"
#include "nunatak/table.h"

#pragma GCC visibility push(default)
namespace nunatak {

enum class Isolation {
  kSerializable,  // Also conflicts with new rows that the change would have met.
  kSnapshot,      // Conflicts only over the files that it changes.
};

struct WriteOptions {
  std::string branch = "main";  // A missing branch starts from main.
  // If set, the snapshot is staged under this id and no branch moves until it is published.
  std::string wap_id;
  // Unset, write.{delete,update,merge}.isolation-level decides, and its default is serializable.
  std::optional<Isolation> isolation;
  Properties summary;  // Recorded in the snapshot.
};

struct UpsertOptions {
  // Columns that the rows lack keep their values, and in a new row take their default or null.
  bool partial = false;
};

struct ApplyOptions {
  // Then nothing is read, and no conflict arises over rows; but several engines cannot read them.
  bool equality_deletes = false;
};

struct WriteResult {
  int64_t rows_added = 0;
  int64_t rows_deleted = 0;  // An updated row counts as one deleted and one added.
};

struct Assignment {
  std::string column;  // Dots reach into structs.
  Literal value;
};

struct RefOptions {
  std::optional<int64_t> snapshot_id;  // The head of main if unset.
  Retention retention;
  bool replace = false;  // Moves the ref if it exists, keeping any retention not given here.
};

// One of the two.
struct RestoreOptions {
  std::optional<int64_t> snapshot_id;
  std::optional<int64_t> as_of_ms;
};

// Changes to one table that commit all at once, or not at all. Each change sees those before it.
// One that throws leaves the transaction as it was. Dropping a transaction removes its files.
//
// Columns of incoming rows are matched by name. Absent ones take their write default or null; an
// unknown column, or a value that its column cannot hold, is an error.
class Transaction {
 public:
  WriteResult append(ArrowStream rows, const WriteOptions& options = {});
  // Deletes the rows that match and adds `rows`, in one snapshot. `{}` matches every row.
  WriteResult overwrite(const Expression& filter, ArrowStream rows,
                        const WriteOptions& options = {});
  // Replaces each partition that `rows` has a row for.
  WriteResult overwrite_partitions(ArrowStream rows, const WriteOptions& options = {});
  WriteResult delete_where(const Expression& filter, const WriteOptions& options = {});
  WriteResult truncate(const WriteOptions& options = {});
  WriteResult update(const Expression& filter, const std::vector<Assignment>& assignments,
                     const WriteOptions& options = {});
  // Each row replaces the table's row with its key, or is added. The default key is the
  // identifier fields. Null keys match each other. It is an error if `rows` or the table has one of
  // the keys twice, or if `rows` lacks a column.
  WriteResult upsert(ArrowStream rows, const std::vector<std::string>& key = {},
                     const WriteOptions& options = {}, const UpsertOptions& upsert = {});
  // For change streams. `rows` has a column _change_type, as Table::changes gives it; a key's last
  // change wins. Unless write.merge.mode is set, it writes position deletes or deletion vectors.
  WriteResult apply_changes(ArrowStream rows, const std::vector<std::string>& key = {},
                            const WriteOptions& options = {}, const ApplyOptions& apply = {});

  void update_schema(const std::vector<SchemaChange>& changes, bool allow_incompatible = false);
  // Such as "day(ts), bucket(16, id) AS shard". Existing files keep their old partitioning.
  void set_partitioning(std::string_view terms);
  // Such as "city, ts DESC NULLS LAST".
  void set_sort_order(std::string_view terms);
  // Setting "format-version" upgrades the table.
  void set_properties(const Properties& properties);
  void remove_properties(const std::vector<std::string>& keys);

  void create_branch(const std::string& name, const RefOptions& options = {});
  void create_tag(const std::string& name, const RefOptions& options = {});
  void drop_branch(const std::string& name);
  void drop_tag(const std::string& name);
  // Moves main back to one of its ancestors, and keeps the current columns.
  void rollback_to_snapshot(int64_t snapshot_id);
  void rollback_to_time(int64_t timestamp_ms);
  // Moves main to any snapshot that the table still has, and brings back the columns, partitioning
  // and sort order of then. So it also undoes a replace.
  void restore(const RestoreOptions& version);
  // Moves `branch` ahead to the ref `to`, which must descend from it.
  void fast_forward(const std::string& branch, const std::string& to);
  // Repeats a snapshot's change on main. Throws kConflict if main has changed the same rows.
  void cherry_pick(int64_t snapshot_id);
  // The same for all that the branch has changed since it left main, as one snapshot. The branch
  // then points where main does.
  void publish_branch(const std::string& branch);
  // Cherry-picks the snapshot that was staged under `wap_id`. An id is published only once.
  void publish(const std::string& wap_id);

  // The table with the changes so far.
  Table table() const;

  // Lost races are retried. Throws kConflict if a concurrent commit changed what this one read,
  // and kCommitUnknown if the catalog's answer was lost. Either way the transaction is over.
  Table commit();

  class [[gnu::visibility("hidden")]] Impl;
  explicit Transaction(std::unique_ptr<Impl> impl);
  Transaction(Transaction&&) noexcept;
  Transaction& operator=(Transaction&&) noexcept;
  ~Transaction();
  Impl& impl() const { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace nunatak
#pragma GCC visibility pop
