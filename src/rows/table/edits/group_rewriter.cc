#include "rows/table/edits/group_rewriter.h"

#include "kernel/metadata/encryption.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/arrow_types.h"
#include "rows/formats/page_marks.h"
#include "rows/formats/parquet/write/parquet_copy.h"
#include "rows/write/row_writer.h"

namespace nunatak {
namespace {

Fields chosen_from(Fields fields, const std::function<bool(int id)>& is_chosen) {
  std::erase_if(fields, [&](const Field& field) { return !is_chosen(field.id); });
  return fields;
}

std::vector<int64_t> listed_in(const PositionSet& positions, RowRange range) {
  std::vector<int64_t> listed;
  positions.for_each(range.begin, range.end, [&](int64_t position) { listed.push_back(position); });
  return listed;
}

int64_t count_in(const PositionSet& positions, RowRange range) {
  int64_t count = 0;
  positions.for_each(range.begin, range.end, [&](int64_t) { ++count; });
  return count;
}

BatchSource read_group(TaskRead read, const TaskPtr& task, int group) {
  read.row_group = group;
  return read_tasks(std::move(read), with_residual(each_of({task}), {}));
}

// Gives a batch of `some` the columns of `all`, with nothing in those that it lacks.
Batch padded(const Batch& batch, const Fields& some, const Fields& all) {
  arrow::ArrayVector columns;
  for (int next = 0; const Field& field : all) {
    const bool has_it = next < std::ssize(some) && some[next].id == field.id;
    columns.push_back(has_it ? batch->column(next++)
                             : std::make_shared<arrow::NullArray>(batch->num_rows()));
  }
  return batch_with_types_of(std::move(columns), to_arrow(all), batch->num_rows());
}

}  // namespace

GroupRewriter::GroupRewriter(NewFiles& files, Fields fields)
    : files_(files), fields_(std::move(fields)), recipe_(files, Content::kData, fields_) {
  const TableMetadata& table = files.table();
  const Ordering order = Ordering::of(table.sort_order(), table.default_sort_order_id);
  recipe_.blank.sort_order_id = order.claimed_id;
  is_sorted_ = order.keys != nullptr;
  const auto note = [&](int id) {
    if (const FieldPath path = find_path(fields_, id); !path.empty())
      placing_columns_.insert(path[0]->id);
  };
  for (const PartitionField& field : table.spec().fields) note(field.source_id);
  for (const SortField& field : table.sort_order().fields) note(field.source_id);
}

bool GroupRewriter::may_copy_from(const FileTask& task) const {
  const DataFile& file = task.entry.file;
  return file.record_count >= kLargeFileRows && task.deletes.empty() &&
         file.format == FileFormat::kParquet && recipe_.blank.format == FileFormat::kParquet &&
         file.spec_id == files_.table().default_spec_id &&
         (!is_sorted_ || file.sort_order_id == recipe_.blank.sort_order_id) &&
         files_.packed_pages() && !file.key_metadata && !new_file_key(files_.table());
}

std::unique_ptr<StoredGroups> GroupRewriter::open(const FileTask& task) const {
  const DataFile& file = task.entry.file;
  return at_place(file.path, [&] {
    return std::make_unique<StoredGroups>(
        files_.context().io->open_expecting(file.path, file.size_bytes), file, recipe_.request,
        recipe_.metrics);
  });
}

TaskRead GroupRewriter::reading(Fields columns) const {
  TaskRead read{files_.context(), files_.shared_table(), files_.table().schema().fields,
                std::move(columns)};
  read.packed_pages = files_.packed_pages();
  return read;
}

bool GroupRewriter::is_worth_copying(const GroupCopy& copy, int64_t more_bytes, bool alone) const {
  // The other columns wait in memory as one row group, and a file cannot end inside it.
  const int64_t room =
      recipe_.request.memory_bytes / (alone ? 1 : recipe_.request.runtime->threads());
  return !copy.columns.empty() &&
         copy.file.bytes_without(copy.group, copy.columns) + more_bytes <= room &&
         copy.file.bytes_without(copy.group, {}) + more_bytes <= recipe_.target_bytes / 4;
}

std::set<int> GroupRewriter::differing(const FileEdit& edit, int group,
                                       std::vector<int64_t> positions, const std::set<int>& among,
                                       PlaceCursor& new_rows) const {
  const Fields columns =
      chosen_from(recipe_.request.fields, [&](int id) { return among.contains(id); });
  const Projection of_new = Projection::between(with_places(fields_), with_places(columns));
  TaskRead read = reading(columns);
  read.packed_pages = nullptr;
  read.columns.push_back(reserved::position());
  read.positions = std::move(positions);
  read.then = [&](const TaskPtr&, const Batch& batch) {
    return rows_by_position(batch, edit.replaced, true, edit.place);
  };
  const auto same = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  std::set<int> found;
  const BatchSource old_rows = read_group(std::move(read), edit.gone->task, group);
  for (Batch old; found.size() < columns.size() && (old = old_rows());) {
    for (int64_t row = 0; row < old->num_rows();) {
      const Batch given = of_new.apply(new_rows.take(old->num_rows() - row));
      const int64_t rows = given->num_rows();
      const auto is_same = [&](int i) {
        return given->column(i)->RangeEquals(*old->column(i), 0, rows, row, same);
      };
      check_invariant(is_same(old->num_columns() - 1), "new rows line up with the old",
                      edit.gone->task->entry.file.path);
      for (int i = 0; i < std::ssize(columns); ++i) {
        if (!is_same(i)) found.insert(columns[i].id);
      }
      row += rows;
    }
  }
  return found;
}

void GroupRewriter::write(RollingWriter& writer, const GroupCopy& copy, bool alone,
                          const std::function<BatchSource(const Fields&)>& rows_of) const {
  if (copy.columns.empty())
    return writer.write(in_larger_batches(rows_of(recipe_.batch_fields)), alone);
  const Fields& all = recipe_.request.fields;
  const Fields others = chosen_from(all, [&](int id) { return !copy.columns.contains(id); });
  writer.write_copy(
      copy,
      others.empty() ? each_batch_of({})
                     : map_batches(in_larger_batches(rows_of(others)),
                                   [&](const Batch& batch) { return padded(batch, others, all); }),
      alone);
}

std::optional<std::vector<DataFile>> GroupRewriter::rewrite(const FileEdit& edit,
                                                            const std::set<int>& may_differ,
                                                            bool alone) const {
  const TaskPtr& task = edit.gone->task;
  const auto stored = open(*task);
  std::vector<GroupCopy> copies;
  for (int group = 0; group < stored->size(); ++group) {
    const bool loses_rows = count_in(edit.gone->positions, stored->rows(group)) >
                            count_in(edit.replaced, stored->rows(group));
    copies.push_back({*stored, group, loses_rows ? std::set<int>() : stored->copyable(group)});
  }
  const auto copies_nothing = [](const GroupCopy& copy) { return copy.columns.empty(); };
  if (std::ranges::all_of(copies, copies_nothing)) return std::nullopt;

  PlaceCursor compared(edit.new_rows());
  PlaceCursor measured(edit.new_rows());
  for (GroupCopy& copy : copies) {
    std::set<int> among = may_differ;
    std::erase_if(among, [&](int id) {
      return !copy.columns.contains(id) && !placing_columns_.contains(id);
    });
    std::vector<int64_t> replaced;
    if (!among.empty()) replaced = listed_in(edit.replaced, stored->rows(copy.group));
    if (!replaced.empty()) {
      for (const int id : differing(edit, copy.group, std::move(replaced), among, compared)) {
        if (placing_columns_.contains(id)) return std::nullopt;
        copy.columns.erase(id);
      }
    }
    const int64_t end = stored->rows(copy.group).end;
    count_rows(compared.before(edit.place, end));
    const Projection written = Projection::between(
        with_places(fields_),
        chosen_from(fields_, [&](int id) { return !copy.columns.contains(id); }));
    int64_t new_bytes = 0;
    for (const BatchSource rows = measured.before(edit.place, end); const Batch batch = rows();)
      new_bytes += static_cast<int64_t>(bytes_of(written.apply(batch)));
    if (!is_worth_copying(copy, new_bytes, alone)) copy.columns.clear();
  }
  if (std::ranges::all_of(copies, copies_nothing)) return std::nullopt;

  RollingWriter writer(files_, recipe_, task->entry.file.spec_id, task->entry.file.partition);
  PlaceCursor new_rows(edit.new_rows());
  for (const GroupCopy& copy : copies) {
    const BatchSource of_group = new_rows.before(edit.place, stored->rows(copy.group).end);
    write(writer, copy, alone, [&](const Fields& columns) {
      TaskRead read = reading(columns);
      read.columns.push_back(reserved::position());
      read.then = [&](const TaskPtr&, const Batch& batch) {
        return rows_by_position(batch, edit.gone->positions, false, edit.place);
      };
      const auto chosen = [some = Projection::between(with_places(fields_), with_places(columns))](
                              const Batch& batch) { return some.apply(batch); };
      return merged_by_place(read_group(std::move(read), task, copy.group),
                             map_batches(of_group, chosen), *files_.context().runtime);
    });
    count_rows(of_group);
  }
  std::vector<DataFile> written = writer.finish();
  int64_t rows = edit.gone->positions.size() - edit.replaced.size();
  for (const DataFile& file : written) rows += file.record_count;
  check_invariant(rows == task->entry.file.record_count, "a rewrite keeps every other row",
                  task->entry.file.path);
  return written;
}

std::optional<std::vector<DataFile>> GroupRewriter::join_partition(
    const std::vector<TaskPtr>& tasks) const {
  RollingWriter writer(files_, recipe_, tasks[0]->entry.file.spec_id,
                       tasks[0]->entry.file.partition);
  std::vector<TaskPtr> waiting;
  const auto write_waiting = [&] {
    writer.write(in_larger_batches(read_tasks(reading(recipe_.batch_fields),
                                              each_of(std::exchange(waiting, {})))),
                 true);
  };
  for (const TaskPtr& task : tasks) {
    const auto stored = may_copy_from(*task) ? open(*task) : nullptr;
    std::vector<GroupCopy> copies;
    bool has_copy = false;
    for (int group = 0; stored && group < stored->size(); ++group) {
      GroupCopy& copy = copies.emplace_back(*stored, group, stored->copyable(group));
      if (!stored->is_large(group) || !is_worth_copying(copy, 0, true)) copy.columns.clear();
      has_copy |= !copy.columns.empty();
    }
    if (!has_copy) {
      waiting.push_back(task);
      continue;
    }
    write_waiting();
    for (const GroupCopy& copy : copies) {
      write(writer, copy, true,
            [&](const Fields& columns) { return read_group(reading(columns), task, copy.group); });
    }
  }
  if (waiting.size() == tasks.size()) return std::nullopt;
  write_waiting();
  return writer.finish();
}

std::vector<DataFile> GroupRewriter::join(std::vector<TaskPtr>& tasks) const {
  const auto key_of = [](const TaskPtr& task) { return task->entry.file.partition_key(); };
  std::map<std::string, std::vector<TaskPtr>> partitions;
  for (const TaskPtr& task : tasks) {
    if (may_copy_from(*task)) partitions[key_of(task)];
  }
  for (const TaskPtr& task : tasks) {
    if (const auto found = partitions.find(key_of(task)); found != partitions.end())
      found->second.push_back(task);
  }
  std::vector<DataFile> written;
  std::set<std::string> joined;
  for (const auto& [key, own] : partitions) {
    auto files = join_partition(own);
    if (!files) continue;
    std::ranges::move(*files, std::back_inserter(written));
    joined.insert(key);
  }
  std::erase_if(tasks, [&](const TaskPtr& task) { return joined.contains(key_of(task)); });
  return written;
}

}  // namespace nunatak
