#include "rows/table/history_model.h"

#include "rows/table/impl.h"

namespace nunatak::test {

Row ModelRow::as(const Fields& fields) const {
  Row row;
  for (const Field& field : fields) {
    row.push_back(values.contains(field.id) ? values.at(field.id) : field.initial_default);
  }
  return row;
}

Records records_of(const ModelRows& rows, const Fields& fields) {
  Records records;
  for (const auto& [id, row] : rows) records.push_back(row.as(fields));
  return records;
}

void HistoryModel::add(int64_t snapshot_id, Fields fields, ModelRows rows) {
  snapshots_.push_back({snapshot_id, std::move(fields), std::move(rows)});
}

void HistoryModel::end_transaction() {
  for (ModelSnapshot& snapshot : snapshots_) {
    if (!snapshot.last_of_transaction) snapshot.last_of_transaction = size() - 1;
  }
}

const ModelRows& HistoryModel::rows_before(size_t place) const {
  static const ModelRows none;
  return place == 0 ? none : snapshots_[place - 1].rows;
}

void HistoryModel::check_rows(const Table& table, size_t place) const {
  const ModelSnapshot& snapshot = snapshots_[place];
  ASSERT_TRUE(same_rows(read(table.scan({.snapshot_id = snapshot.id})),
                        records_of(snapshot.rows, snapshot.fields)));
}

void HistoryModel::check(const Table& table, size_t place, RandomValues& random) {
  SCOPED_TRACE(str("snapshot {} of {}", place, size()));
  const ModelSnapshot& snapshot = snapshots_[place];
  const Records rows = records_of(snapshot.rows, snapshot.fields);
  ASSERT_NO_FATAL_FAILURE(check_rows(table, place));
  const RandomFilter filter = random.filter(snapshot.fields, rows);
  ASSERT_TRUE(same_rows(read(table.scan({.filter = filter.expression, .snapshot_id = snapshot.id})),
                        filter.passing(rows)))
      << filter.text;
  check_lineage(table, place);
  const size_t first = place - random.below(std::min<int64_t>(place, 3) + 1);
  check_changes(table, first, place, random.one_in(2));
  check_appends(table, first, place);
}

void HistoryModel::check_lineage(const Table& table, size_t place) {
  const TableMetadata& metadata = *table.impl().state.metadata;
  const ModelSnapshot& snapshot = snapshots_[place];
  if (!metadata.snapshot(snapshot.id).first_row_id) return;
  for (const Row& found :
       read(table.scan({.columns = {"id", "_row_id", "_last_updated_sequence_number"},
                        .snapshot_id = snapshot.id}))) {
    SCOPED_TRACE(str("the row with id {}", found[0].integer()));
    const ModelRow& row = snapshot.rows.at(found[0].integer());
    ASSERT_FALSE(found[1].is_null());
    const int64_t row_id = found[1].integer();
    // A retry would renumber the rows that a transaction adds, so they settle only at its end.
    if (place == snapshot.last_of_transaction) {
      ASSERT_EQ(row_ids_.try_emplace(row.identity, row_id).first->second, row_id) << "it changed";
    }
    ASSERT_EQ(identities_.try_emplace(row_id, row.identity).first->second, row.identity)
        << "another row had its _row_id";
    const Snapshot& written = metadata.snapshot(snapshots_[row.written_in].id);
    if (!written.first_row_id) continue;
    const size_t settled = snapshots_[row.written_in].last_of_transaction.value();
    ASSERT_GE(found[2].integer(), written.sequence_number);
    ASSERT_LE(found[2].integer(), metadata.snapshot(snapshots_[settled].id).sequence_number);
  }
}

void HistoryModel::check_changes(const Table& table, size_t first, size_t last, bool paired) const {
  const Fields& fields = snapshots_[last].fields;
  Records expected;
  for (size_t place = first; place <= last; ++place) {
    const auto add_missing = [&](const ModelRows& from, const ModelRows& other, const char* alone,
                                 const char* half_of_update) {
      for (const auto& [id, model_row] : from) {
        Row row = model_row.as(fields);
        if (other.contains(id) && other.at(id).as(fields) == row) continue;
        row.insert(row.end(),
                   {paired && other.contains(id) ? half_of_update : alone, snapshots_[place].id});
        expected.push_back(std::move(row));
      }
    };
    add_missing(rows_before(place), snapshots_[place].rows, "DELETE", "UPDATE_BEFORE");
    add_missing(snapshots_[place].rows, rows_before(place), "INSERT", "UPDATE_AFTER");
  }
  ChangesOptions options{{.snapshot_id = snapshots_[last].id}, paired, {"id"}};
  if (first > 0) options.scan.since_snapshot_id = snapshots_[first - 1].id;
  Records changes = read(table.changes(options));
  for (Row& change : changes) change.erase(change.end() - 2);  // _change_ordinal
  EXPECT_TRUE(same_rows(changes, expected)) << "in the changes from snapshot " << first;
}

void HistoryModel::check_appends(const Table& table, size_t first, size_t last) const {
  if (first == 0) return;
  Records expected;
  for (size_t place = first; place <= last; ++place) {
    if (table.impl().state.metadata->snapshot(snapshots_[place].id).operation != "append") continue;
    for (const auto& [id, row] : snapshots_[place].rows) {
      if (row.written_in == place) expected.push_back(row.as(snapshots_[last].fields));
    }
  }
  const Scan appended = table.scan(
      {.snapshot_id = snapshots_[last].id, .since_snapshot_id = snapshots_[first - 1].id});
  EXPECT_TRUE(same_rows(read(appended), expected)) << "in the appends from snapshot " << first;
}

}  // namespace nunatak::test
