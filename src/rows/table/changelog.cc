// A snapshot's changes are the rows that it brought in and took out, less those that are in both
// because a rewrite only copied them. Within a snapshot, a key's delete comes before its insert.

#include <numeric>

#include "kernel/expr/evaluator.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/projection.h"
#include "rows/read/task_reader.h"
#include "rows/spill/sort.h"
#include "rows/spill/spool.h"
#include "rows/table/change_types.h"
#include "rows/table/scan_impl.h"

namespace nunatak {
namespace {

using enum ChangeType;

Fields with_change_columns(Fields fields) {
  fields.insert(fields.end(), {reserved::change_type(), reserved::change_ordinal(),
                               reserved::commit_snapshot_id()});
  return fields;
}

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
        contents_(contents_of(batch_, columns)),
        pair_updates_(pair_updates) {}

  static RowKeys contents_of(const Batch& batch, int columns) {
    std::vector<KeyColumn> all;
    all.reserve(columns);
    for (int i = 0; i < columns; ++i) all.push_back({batch->column(i)});
    return {all, batch->num_rows()};
  }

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

class Changelog : public Scan::Impl {
 public:
  Changelog(const Table& table, const ChangesOptions& options, Version version)
      : Impl(table, options.scan, with_change_columns(version.schema->fields)),
        columns_(version.schema->fields),
        snapshots_(
            snapshots_between(metadata(), options.scan.since_snapshot_id, version.snapshot)) {
    std::erase_if(snapshots_, [](const Snapshot* one) { return one->operation == "replace"; });
    if (!options.pair_updates) return;
    if (options.key.empty()) key_ = version.schema->identifier_field_ids;
    for (const std::string& name : options.key) {
      const FieldPath path = resolve_name(columns_, name);
      if (is_repeated(path)) fail(kInvalidArgument, "a key cannot lie inside a list or a map");
      key_.push_back(path.back()->id);
    }
  }

 private:
  BatchSource rows() const override {
    const auto next_snapshot = [this, ordinal = 0]() mutable {
      return ordinal < std::ssize(snapshots_) ? changes_of(ordinal++) : BatchSource();
    };
    return in_usual_sizes(narrow(chain(next_snapshot), known_));
  }

  // Both halves of an update must be read, even if only one passes the filter.
  Predicate pruning_filter() const {
    return residual(without_metadata_columns(filter_), [&](const Condition& condition) {
      const bool usable = key_.empty() || std::ranges::count(key_, condition.field_id) > 0;
      return usable ? Match::kSome : Match::kAll;
    });
  }

  BatchSource labelled(std::vector<TaskPtr> tasks, ChangeType type, int ordinal) const {
    TaskRead read{context(), table_.impl().state.metadata, columns_, columns_};
    read.then = [labels = Projection(columns_of(columns_), known_,
                                     {{reserved::kChangeType, std::string(name_of(type))},
                                      {reserved::kChangeOrdinal, ordinal},
                                      {reserved::kCommitSnapshotId, snapshots_[ordinal]->id}})](
                    const TaskPtr&, const Batch& batch) { return labels.apply(batch); };
    return read_tasks(std::move(read), each_of(std::move(tasks)));
  }

  BatchSource changes_of(int ordinal) const {
    const ChangedRows changed = plan_changes({.context = context(),
                                              .table = table_.impl().state.metadata,
                                              .filter = pruning_filter(),
                                              .reads_only_matching_rows = true},
                                             *snapshots_[ordinal]);
    BatchSource both = followed_by(labelled(changed.deleted, kDelete, ordinal), [=, this] {
      return labelled(changed.inserted, kInsert, ordinal);
    });
    return changed.deleted.empty() || changed.inserted.empty() ? both : net(both);
  }

  BatchSource net(const BatchSource& rows) const {
    const int columns = static_cast<int>(columns_.size());
    const KeysOf keys_of = [=, this](const Batch& batch) {
      if (key_.empty()) return Netting::contents_of(batch, columns);
      return RowKeys(key_columns(batch, known_, key_), batch->num_rows());
    };
    BatchSource sorted = sort_rows(rows, keys_of, *context().runtime);
    const auto inserts = std::make_shared<Spool>(*context().runtime);
    const auto net_batch = [=, this](const Batch& batch) {
      auto [early, inserted] = Netting(batch, columns, !key_.empty()).net(keys_of(batch));
      inserts->add(std::move(inserted));
      return early;
    };
    return followed_by(map_batches(in_whole_keys(std::move(sorted), keys_of), net_batch),
                       [inserts]() -> BatchSource {
                         return [inserts, rest = inserts->read()] { return rest(); };
                       });
  }

  Fields columns_;
  std::vector<const Snapshot*> snapshots_;
  std::vector<int> key_;  // Empty if updates are not paired.
};

}  // namespace

Scan Table::changes(const ChangesOptions& options) const {
  const Version version = Version::of(*impl_->state.metadata, options.scan);
  return Scan(std::make_shared<Changelog>(*this, options, version));
}

}  // namespace nunatak
