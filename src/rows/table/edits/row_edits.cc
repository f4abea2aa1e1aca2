#include "rows/table/edits/row_edits.h"

#include <unordered_set>

#include "kernel/types/reserved_fields.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak {
namespace {

constexpr int kFileNumber = reserved::kLowestId;  // Never stored.
enum EditColumn { kEditColumn, kFileColumn, kPositionColumn, kRowIdColumn, kFirstValueColumn };

}  // namespace

RowEdits::RowEdits(Transaction::Impl& transaction, Command command, WriteOptions options)
    : change_(transaction, std::move(options)) {
  change_.run_as(command);
}

Fields RowEdits::place_columns() {
  return {{kFileNumber, "place:file", TypeId::kInt, true},
          {reserved::kPosition, "place:position", TypeId::kLong, true},
          {reserved::kRowId, "place:row_id", TypeId::kLong}};
}

void RowEdits::enlist(const TaskPtr& task) {
  const std::lock_guard lock(mutex_);
  if (numbers_.try_emplace(task->entry.file.path, files_.size()).second)
    files_.push_back({task, change_.place_of(task)});
}

SplitSource RowEdits::scan(const Fields& wanted, const Predicate& filter, int readers) {
  TaskRead read = change_.reading(wanted);
  read.filter_is_hint = read.keeps_compact = true;
  const auto number = std::ranges::find(wanted, kFileNumber, &Field::id);
  if (number != wanted.end()) {
    const auto index = static_cast<int>(number - wanted.begin());
    read.columns.erase(read.columns.begin() + index);
    read.then = [this, index, field = to_arrow(*number)](const TaskPtr& task, const Batch& batch) {
      std::unique_lock lock(mutex_);
      const int file = numbers_.at(task->entry.file.path);
      lock.unlock();
      return unwrap(
          batch->AddColumn(index, field, constant_array(TypeId::kInt, file, batch->num_rows())));
    };
  }
  const std::lock_guard lock(mutex_);
  return read_splits(
      std::move(read),
      [this, tasks = change_.plan(filter), paths = std::unordered_set<std::string>()]() mutable {
        TaskPtr task = tasks();
        if (!task) return task;
        if (!paths.insert(task->entry.file.path).second) fail_listed_twice(task->entry.file);
        enlist(task);
        return task;
      },
      readers);
}

std::vector<uint8_t> RowEdits::take_places(const Batch& edits, bool may_repeat,
                                           PlaceBuilder& places) {
  const auto* kinds = edits->column_data(kEditColumn)->GetValues<int32_t>(1);
  const auto* files = edits->column_data(kFileColumn)->GetValues<int32_t>(1);
  const auto* positions = edits->column_data(kPositionColumn)->GetValues<int64_t>(1);
  std::vector<uint8_t> written(edits->num_rows());
  std::map<int, std::vector<int64_t>> deleted;
  const std::lock_guard lock(mutex_);
  for (size_t row = 0; row < written.size(); ++row) {
    const auto edit = static_cast<Edit>(kinds[row]);
    if (edits->column_data(kFileColumn)->IsValid(static_cast<int64_t>(row))) {
      File& file = files_.at(files[row]);
      if (file.seen.contains(positions[row])) {
        if (may_repeat) continue;
        fail(kInvalidArgument,
             "a row of the target matches more than one row of the source, so its change is "
             "ambiguous (it is row {} of {})",
             positions[row], file.task->entry.file.path);
      }
      file.seen.add(positions[row]);
      if (edit != Edit::kNone) deleted[files[row]].push_back(positions[row]);
    }
    written[row] = edit == Edit::kInsert || edit == Edit::kUpdate;
    if (edit == Edit::kInsert) places.add_new_row();
    if (edit == Edit::kUpdate) places.add(files_[files[row]].place, positions[row]);
    counts_.inserted += edit == Edit::kInsert;
    counts_.updated += edit == Edit::kUpdate;
    counts_.deleted += edit == Edit::kDelete;
  }
  for (const auto& [file, rows] : deleted) {
    change_.delete_rows(files_[file].task,
                        arrow::Int64Array(std::ssize(rows), arrow::Buffer::Wrap(rows)));
  }
  return written;
}

EditCounts RowEdits::apply(const Rows& edits, bool may_repeat, std::set<int> assigned) {
  if (edits.schema->num_fields() == kFirstValueColumn) {
    PlaceBuilder none;
    while (const Batch batch = edits.next()) take_places(batch, may_repeat, none);
    change_.finish();
    return counts_;
  }
  // An updated row keeps its id, and takes the sequence number of this commit.
  const Fields fields = change_.columns_with_lineage();
  std::vector<int> values(columns().size());
  std::iota(values.begin(), values.end(), int{kFirstValueColumn});
  if (fields.size() > columns().size()) values.push_back(kRowIdColumn);
  arrow::FieldVector named;
  for (const int column : values) {
    named.push_back(edits.schema->field(column)->WithName(fields[named.size()].name));
  }
  for (const Field& place : with_places({})) named.push_back(to_arrow(place));
  const auto rows_to_write = [&](const Batch& batch) {
    PlaceBuilder places;
    return places.after(
        keep_rows(unwrap(batch->SelectColumns(values)), take_places(batch, may_repeat, places)));
  };
  change_.finish_in_place(
      fields,
      RowChange::conform({arrow::schema(named), map_batches(edits.next, rows_to_write)},
                         with_places(fields)),
      std::move(assigned));
  return counts_;
}

}  // namespace nunatak
