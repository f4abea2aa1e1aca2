#include "rows/table/net_changes.h"

#include <numeric>

#include "kernel/types/reserved_fields.h"
#include "rows/arrow/projection.h"
#include "rows/read/task_reader.h"
#include "rows/spill/sort.h"
#include "rows/spill/spool.h"
#include "rows/table/change_types.h"

namespace nunatak {
namespace {

using enum ChangeType;

// Regroups sorted batches so that no key spans two of them.
BatchSource in_whole_keys(BatchSource sorted, KeysOf keys_of) {
  return [sorted = std::move(sorted), keys_of = std::move(keys_of),
          held = std::vector<Batch>()]() mutable -> Batch {
    while (const Batch batch = sorted()) {
      const RowKeys keys = keys_of(batch);
      int64_t last_key = keys.size() - 1;
      while (last_key > 0 && keys[last_key - 1] == keys[last_key]) --last_key;
      held.push_back(last_key > 0 ? batch->Slice(0, last_key) : batch);
      if (last_key > 0) return concatenate(std::exchange(held, {batch->Slice(last_key)}));
    }
    return held.empty() ? nullptr : concatenate(std::exchange(held, {}));
  };
}

// Turns the deleted and inserted rows of whole keys into net changes.
class Netting {
 public:
  // Rows have `columns` columns of the table's, and then their change type.
  Netting(Batch batch, int columns, bool pair_updates)
      : batch_(std::move(batch)),
        type_column_(columns),
        types_(std::static_pointer_cast<arrow::StringArray>(batch_->column(columns))),
        contents_(leading_keys(batch_, columns)),
        pair_updates_(pair_updates) {}

  // The deletes and updates, and apart from them the inserts.
  std::pair<Batch, Batch> net(const RowKeys& keys) {
    for (int32_t first = 0, end = 0; first < keys.size(); first = end) {
      while (end < keys.size() && keys[end] == keys[first]) ++end;
      net_one_key(first, end);
    }
    const auto field = batch_->schema()->field(type_column_);
    const Batch early = take_rows(batch_, early_rows_);
    return {unwrap(early->SetColumn(type_column_, field, unwrap(early_types_.Finish()))),
            take_rows(batch_, inserted_rows_)};
  }

 private:
  void net_one_key(int32_t first, int32_t end) {
    rows_.resize(end - first);
    std::iota(rows_.begin(), rows_.end(), first);
    const auto content = [&](int32_t row) { return contents_[row]; };
    std::ranges::sort(rows_, {}, content);
    gone_.clear();
    come_.clear();
    for (const int32_t row : rows_) {
      const bool is_delete = types_->GetView(row) == name_of(kDelete);
      std::vector<int32_t>& opposite = is_delete ? come_ : gone_;
      if (!opposite.empty() && content(opposite.back()) == content(row)) {
        opposite.pop_back();
      } else {
        (is_delete ? gone_ : come_).push_back(row);
      }
    }
    if (pair_updates_ && gone_.size() == 1 && come_.size() == 1) {
      add_early(gone_[0], kUpdateBefore);
      return add_early(come_[0], kUpdateAfter);
    }
    for (const int32_t row : gone_) add_early(row, kDelete);
    inserted_rows_.insert(inserted_rows_.end(), come_.begin(), come_.end());
  }

  void add_early(int32_t row, ChangeType type) {
    early_rows_.push_back(row);
    check(early_types_.Append(name_of(type)));
  }

  Batch batch_;
  int type_column_;
  std::shared_ptr<arrow::StringArray> types_;
  RowKeys contents_;
  bool pair_updates_;
  std::vector<int32_t> rows_, gone_, come_;  // Of the key at hand.
  std::vector<int32_t> early_rows_, inserted_rows_;
  arrow::StringBuilder early_types_;
};

BatchSource labelled(const NetChanges& changes, std::vector<TaskPtr> tasks, ChangeType type,
                     std::map<int, Value> constants) {
  constants[reserved::kChangeType] = std::string(name_of(type));
  Fields stored = changes.columns;
  std::erase_if(stored, [&](const Field& field) { return constants.contains(field.id); });
  TaskRead read{changes.context, changes.table, changes.schema, stored};
  read.then = [labels = Projection(columns_of(stored), changes.columns, constants)](
                  const TaskPtr&, const Batch& batch) { return labels.apply(batch); };
  return read_tasks(std::move(read), each_of(std::move(tasks)));
}

}  // namespace

BatchSource NetChanges::read(const ChangedRows& changed,
                             const std::map<int, Value>& constants) const {
  BatchSource both = followed_by(labelled(*this, changed.deleted, kDelete, constants),
                                 [self = *this, inserted = changed.inserted, constants] {
                                   return labelled(self, inserted, kInsert, constants);
                                 });
  if (changed.deleted.empty() || changed.inserted.empty()) return both;

  const KeysOf keys_of = [self = *this](const Batch& batch) {
    if (self.key.empty()) return leading_keys(batch, self.compared);
    return RowKeys(key_columns(batch, self.columns, self.key), batch->num_rows());
  };
  BatchSource sorted = sort_rows(both, keys_of, *context.runtime);
  const auto inserts = std::make_shared<Spool>(*context.runtime);
  const auto net_batch = [=, count = static_cast<int>(compared),
                          pairs = !key.empty()](const Batch& batch) {
    auto [early, inserted] = Netting(batch, count, pairs).net(keys_of(batch));
    inserts->add(std::move(inserted));
    return early;
  };
  return followed_by(
      map_batches(in_whole_keys(std::move(sorted), keys_of), net_batch),
      [inserts]() -> BatchSource { return [inserts, rest = inserts->read()] { return rest(); }; });
}

}  // namespace nunatak
