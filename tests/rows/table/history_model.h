// What a table's snapshots should hold, kept as plain rows, and the checks of a table against it.
#pragma once

#include "lake/random_values.h"

namespace nunatak::test {

struct ModelRow {
  // A field that is newer than the row has its initial default.
  Row as(const Fields& fields) const;

  std::map<int, Value> values;  // By field id.
  int identity = 0;             // Stays through updates, as a _row_id does.
  size_t written_in = 0;        // The place of a snapshot in the history.
};

// By the first column, `id`, which no two rows share.
using ModelRows = std::map<int64_t, ModelRow>;
Records records_of(const ModelRows& rows, const Fields& fields);

class HistoryModel {
 public:
  size_t size() const { return snapshots_.size(); }
  void add(int64_t snapshot_id, Fields fields, ModelRows rows);
  void end_transaction();
  // Rows, a filter, lineage, and the changes and appends since earlier snapshots.
  void check(const Table& table, size_t place, RandomValues& random);
  // Needs no other snapshot.
  void check_rows(const Table& table, size_t place) const;

 private:
  struct ModelSnapshot {
    int64_t id;
    Fields fields;
    ModelRows rows;
    std::optional<size_t> last_of_transaction;  // A place in the history.
  };

  const ModelRows& rows_before(size_t place) const;
  void check_lineage(const Table& table, size_t place);
  void check_changes(const Table& table, size_t first, size_t last, bool paired) const;
  void check_appends(const Table& table, size_t first, size_t last) const;

  std::vector<ModelSnapshot> snapshots_;
  std::map<int, int64_t> row_ids_;  // By identity, as first seen.
  std::map<int64_t, int> identities_;
};

}  // namespace nunatak::test
