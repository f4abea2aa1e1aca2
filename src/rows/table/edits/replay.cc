#include "rows/table/edits/replay.h"

#include "kernel/base/text.h"
#include "kernel/metadata/publications.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/cells.h"
#include "rows/spill/key_counts.h"
#include "rows/spill/spool.h"
#include "rows/table/change_types.h"
#include "rows/table/edits/key_values.h"
#include "rows/table/edits/row_change.h"
#include "rows/table/net_changes.h"

namespace nunatak {
namespace {

// Rows have the table's columns, in v3 their id, and then their change type.
class Replay {
 public:
  Replay(Transaction::Impl& transaction, const RowReplay& replay)
      : replay_(replay),
        table_(transaction.pending.current()),
        change_(transaction, {.isolation = Isolation::kSerializable, .summary = replay.summary}),
        fields_(change_.columns()),
        key_(table_->schema().identifier_field_ids),
        deleted_(*change_.context().runtime),
        claimed_(*change_.context().runtime),
        inserted_(*change_.context().runtime) {
    if (replay.from != nullptr && replay.from->first_row_id) fields_.push_back(reserved::row_id());
  }

  void run() {
    check_definition();
    const Predicate filter = read_changes();
    const Snapshot* fork = fork_from_main(*table_, replay_.from);
    if (fork != nullptr) refuse_clashes(fork, filter);
    change_.delete_chosen(
        change_.plan(Command::kMerge, filter), fields_,
        [&](const Batch& batch, std::vector<uint8_t>& chosen) {
          deleted_.take(leading_keys(batch, fields_.size()), chosen);
        },
        true);
    if (deleted_.left() > 0) {
      fail(kConflict, "main no longer has {} that snapshot {} changes. Nothing was committed",
           counted(deleted_.left(), "row"), replay_.to->id);
    }
    change_.finish(fields_, inserted_.read());
  }

 private:
  void check_definition() const {
    if (!table_->is_of_another_definition(*replay_.to) &&
        !has_rewritten_column(table_->schema_of(*replay_.to).fields, change_.columns()))
      return;
    fail(kInvalidArgument, "snapshot {} has the columns of another definition of the table",
         replay_.to->id);
  }

  BatchSource changes(const Snapshot* from, const Snapshot* to, const Predicate& filter) const {
    NetChanges net{change_.context(), table_, change_.columns(), fields_, fields_.size()};
    net.columns.push_back(reserved::change_type());
    return net.read(ChangePlanner({change_.context(), table_, filter}).difference(from, to));
  }

  Batch rows_of_type(const Batch& batch, ChangeType type) const {
    const auto& types = static_cast<const arrow::StringArray&>(*batch->columns().back());
    std::vector<uint8_t> keep(batch->num_rows());
    for (int64_t row = 0; row < batch->num_rows(); ++row)
      keep[row] = types.GetView(row) == name_of(type);
    return keep_rows(unwrap(batch->RemoveColumn(batch->num_columns() - 1)), keep);
  }

  // What two lines of history must not both change: the keys of all changed rows or, in a table
  // with none, the deleted rows.
  Batch claimed_rows(const Batch& batch) const {
    return key_.empty() ? rows_of_type(batch, ChangeType::kDelete) : batch;
  }

  RowKeys claims_of(const Batch& rows) const {
    if (key_.empty()) return leading_keys(rows, fields_.size());
    return {key_columns(rows, fields_, key_), rows->num_rows()};
  }

  // Gives a filter that every claimed row passes.
  Predicate read_changes() {
    RowValues row_values(key_.empty() ? change_.columns() : Fields());
    std::vector<KeyValues> key_values(key_.size());
    for (const BatchSource next = changes(replay_.from, replay_.to, {});
         const Batch batch = next();) {
      if (batch->num_rows() == 0) continue;
      deleted_.add(leading_keys(rows_of_type(batch, ChangeType::kDelete), fields_.size()));
      inserted_.add(rows_of_type(batch, ChangeType::kInsert));
      const Batch claimed = claimed_rows(batch);
      claimed_.add(claims_of(claimed), [](int64_t) { return 0; });
      row_values.add(claimed);
      for (size_t i = 0; i < key_.size(); ++i)
        key_values[i].add(*column_by_id(claimed, fields_, key_[i]));
    }
    std::vector<Predicate> conditions{std::move(row_values).filter()};
    for (size_t i = 0; i < key_.size(); ++i)
      conditions.push_back(std::move(key_values[i]).filter(find_path(fields_, key_[i])));
    return Predicate::combine(false, std::move(conditions));
  }

  void refuse_clashes(const Snapshot* fork, const Predicate& filter) const {
    for (const BatchSource next = changes(fork, table_->head(), filter);
         const Batch batch = next();) {
      const Batch claimed = claimed_rows(batch);
      const std::vector<int64_t> found = claimed_.find(claims_of(claimed));
      const auto clash = std::ranges::find(found, 0);
      if (clash == found.end()) continue;
      const FieldPath column = find_path(fields_, key_.empty() ? fields_[0].id : key_[0]);
      const Value value =
          value_at(*column_by_id(claimed, fields_, column.back()->id), clash - found.begin());
      fail(kConflict,
           "main has changed a row that snapshot {} changes too, with {} = {}. Nothing was "
           "committed",
           replay_.to->id, printable(dotted_name(column)),
           value.is_null() ? "NULL" : excerpt(format_value(column.back()->type, value)));
    }
  }

  const RowReplay& replay_;
  MetadataPtr table_;  // It keeps the replay's snapshots alive.
  RowChange change_;
  Fields fields_;
  std::vector<int> key_;
  KeyCounts deleted_;
  KeyTable claimed_;
  Spool inserted_;
};

}  // namespace

void replay_rows(Transaction::Impl& transaction, const RowReplay& replay) {
  Replay(transaction, replay).run();
}

}  // namespace nunatak
