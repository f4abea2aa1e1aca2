// A change whose rows a query picks. Its scans give each row's place in the table, and the query
// answers with what becomes of the rows.
#pragma once

#include "rows/table/edits/row_change.h"

namespace nunatak {

enum class Edit { kNone, kInsert, kUpdate, kDelete };

struct EditCounts {
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
};

class RowEdits {
 public:
  RowEdits(Transaction::Impl& transaction, Command command, WriteOptions options);

  const Fields& columns() const { return change_.columns(); }
  // A number for the row's file, its position there, and its row id.
  static Fields place_columns();

  // `wanted` are any of both kinds of column. Rows that fail the filter may come too. Any thread
  // may call this, also while apply() runs.
  SplitSource scan(const Fields& wanted, const Predicate& filter, int readers);

  // The columns of `edits` are an Edit, the place columns (null for a new row) and, unless every
  // edit is a delete, the table's columns. A place that comes twice is an error, unless
  // `may_repeat`. Updates change only the top-level columns of `assigned`.
  EditCounts apply(const Rows& edits, bool may_repeat, std::set<int> assigned);

 private:
  struct File {
    TaskPtr task;
    FilePlace place;
    PositionSet seen;
  };

  void enlist(const TaskPtr& task);
  // Deletes the rows that the batch replaces, and marks and places those of its own that are to be
  // written.
  std::vector<uint8_t> take_places(const Batch& edits, bool may_repeat, PlaceBuilder& places);

  RowChange change_;
  EditCounts counts_;
  std::mutex mutex_;
  std::map<std::string, int> numbers_;  // By path.
  std::vector<File> files_;
};

}  // namespace nunatak
