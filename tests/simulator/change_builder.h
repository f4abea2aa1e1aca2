// Turns changes of rows into changes of files, as a query engine does.
#pragma once

#include "kernel/commit/resolver.h"
#include "kernel/metadata/updates.h"
#include "kernel/retention/inventory.h"
#include "simulator/model.h"

namespace nunatak::test {

class ChangeBuilder {
 public:
  using Positions = std::vector<std::pair<TaskPtr, std::set<int64_t>>>;

  ChangeBuilder(Contents& contents, Dice& dice, Context context, MetadataPtr table,
                std::string branch);

  // Applies `meaning` to the rows under the guard's filter, and gives the versions it deleted.
  std::set<int64_t> change_rows(const Meaning& meaning, bool merge_on_read);
  void insert(const std::vector<Record>& records);
  void delete_by_equality(const std::vector<Record>& records);
  void delete_by_position(const Positions& positions, bool restates);
  void compact_data();
  void compact_deletes();
  // As maintenance plans them.
  void rewrite_data_files();
  void rewrite_position_deletes();
  void convert_equality_deletes();

  Updates updates;
  FileChange change;
  bool copies_rows_without_ids = false;
  // For a resolver.
  RowPlaces deleted_rows;
  std::vector<TaskPtr> rewritten;
  std::set<int64_t> versions_seen;  // Of the rows that `meaning.reads`.

 private:
  std::vector<TaskPtr> plan() const;
  Inventory inventory() const;
  void rewrite(const std::vector<TaskPtr>& tasks);
  std::string create_file();
  void copy(const Record& record, std::vector<Record>& to);
  void remove_tied_deletes(const FileTask& task);

  Contents& contents_;
  Dice& dice_;
  Context context_;
};

std::string partition_key_of(const TableMetadata& table, const Record& record);

}  // namespace nunatak::test
