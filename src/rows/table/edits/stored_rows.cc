#include "rows/table/edits/stored_rows.h"

#include "kernel/io/concurrency.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/reserved_fields.h"
#include "rows/deletes/delete_cache.h"
#include "rows/deletes/delete_files.h"
#include "rows/read/task_reader.h"
#include "rows/spill/key_counts.h"
#include "rows/table/edits/key_values.h"

namespace nunatak {
namespace {

bool is_tied(const EntryPtr& entry) { return entry->file.target().has_value(); }

std::vector<PositionSet> positions_of(const Context& context, const MetadataPtr& table,
                                      const std::vector<TaskPtr>& tasks) {
  std::vector<PositionSet> positions(tasks.size());
  DeleteCache cache(context, table, table->schema().fields);
  for_each_file(*context.io, *context.runtime, table->location, tasks.size(), [&](size_t i) {
    positions[i] = cache.positions(tasks[i]->entry.file, tasks[i]->deletes);
  });
  return positions;
}

TaskSource tasks_of(const RowPlaces& places) {
  std::vector<TaskPtr> tasks;
  for (const auto& [path, rows] : places) tasks.push_back(rows.task);
  return each_of(std::move(tasks));
}

// The batch's last column.
std::span<const int64_t> positions_in(const Batch& batch) {
  return {batch->column_data(batch->num_columns() - 1)->GetValues<int64_t>(1),
          static_cast<size_t>(batch->num_rows())};
}

std::vector<uint8_t> rows_at(const RowPlaces& places, const TaskPtr& task, const Batch& batch,
                             bool are_among_them) {
  const PositionSet& listed = places.at(task->entry.file.path).positions;
  std::vector<uint8_t> chosen(batch->num_rows());
  std::ranges::transform(positions_in(batch), chosen.begin(), [&](int64_t position) {
    return listed.contains(position) == are_among_them;
  });
  return chosen;
}

class StoredRows final : public RowAccess {
 public:
  explicit StoredRows(Context context) : context_(std::move(context)) {}

  std::vector<PositionSet> deleted_positions(const MetadataPtr& table,
                                             const std::vector<TaskPtr>& tasks) override {
    return positions_of(context_, table, tasks);
  }

  bool differ(const MetadataPtr& table, const ChangedRows& sides) override {
    const Fields& columns = table->schema().fields;
    const auto read = [&](const std::vector<TaskPtr>& tasks) {
      return read_tasks({context_, table, columns, columns}, each_of(tasks));
    };
    KeyCounts gone(*context_.runtime);
    for (const BatchSource rows = read(sides.deleted); const Batch batch = rows();)
      gone.add(leading_keys(batch, columns.size()));
    for (const BatchSource rows = read(sides.inserted); const Batch batch = rows();) {
      std::vector<uint8_t> was_there(batch->num_rows(), 1);
      gone.take(leading_keys(batch, columns.size()), was_there);
      if (std::ranges::count(was_there, 0) > 0) return true;
    }
    return gone.left() > 0;
  }

  // A row is known by its id, or without lineage by all its values.
  Copies find_copies(const MetadataPtr& table, const RowPlaces& rows,
                     const RowPlaces& files) override {
    const bool have_ids = std::ranges::all_of(
        rows, [](const auto& one) { return one.second.task->entry.file.first_row_id.has_value(); });
    const Fields& columns = table->schema().fields;
    const Fields key = have_ids ? Fields{reserved::row_id()} : columns;
    TaskRead read{context_, table, columns, key};
    read.columns.push_back(reserved::position());

    KeyCounts sought(*context_.runtime);
    RowValues values(have_ids ? Fields() : columns);
    read.then = [&](const TaskPtr& task, const Batch& batch) {
      return keep_rows(batch, rows_at(rows, task, batch, true));
    };
    for (const BatchSource next = read_tasks(read, tasks_of(rows)); const Batch batch = next();) {
      sought.add(leading_keys(batch, key.size()));
      values.add(batch);
    }

    Copies copies;
    std::mutex mutex;
    read.filter_is_hint = true;
    read.then = [&](const TaskPtr& task, const Batch& batch) {
      std::vector<uint8_t> chosen = rows_at(files, task, batch, false);
      sought.take(leading_keys(batch, key.size()), chosen);
      const std::string& path = task->entry.file.path;
      const std::lock_guard lock(mutex);
      for (size_t row = 0; const int64_t position : positions_in(batch)) {
        if (chosen[row++] == 0) continue;
        copies.places.try_emplace(path, files.at(path).task).first->second.positions.add(position);
      }
      return Batch();
    };
    if (sought.left() > 0)
      count_rows(read_tasks(read, with_residual(tasks_of(files), std::move(values).filter())));
    copies.missing = sought.left();
    copies.spare = sought.spare();
    return copies;
  }

  WrittenDeletes write_deletes(const MetadataPtr& table, const RowPlaces& rows) override {
    NewFiles files(context_, table);
    WrittenDeletes written = write_row_deletes(files, rows);
    files.keep();
    return written;
  }

 private:
  Context context_;
};

}  // namespace

WrittenDeletes write_row_deletes(NewFiles& files, const RowPlaces& rows) {
  constexpr int64_t kMaxTiedFiles = 4;
  const TableMetadata& table = files.table();
  const bool is_by_file =
      text_property(table.properties, "write.delete.granularity") != "partition";
  WrittenDeletes written;
  std::vector<TaskPtr> earlier;
  for (const auto& [path, one] : rows) {
    auto merged = std::make_shared<FileTask>(one.task->entry);
    if (table.format_version > 2) {
      merged->deletes = one.task->deletes;
    } else if (is_by_file && std::ranges::count_if(one.task->deletes, is_tied) >= kMaxTiedFiles) {
      std::ranges::copy_if(one.task->deletes, std::back_inserter(merged->deletes), is_tied);
    }
    std::ranges::copy_if(merged->deletes, std::back_inserter(written.replaced), is_tied);
    earlier.push_back(std::move(merged));
  }
  std::vector<PositionSet> positions = positions_of(files.context(), files.shared_table(), earlier);
  std::vector<DeletedRows> deleted;
  for (const auto& [path, one] : rows) {
    PositionSet& all = positions[deleted.size()];
    all.add_all(one.positions);
    deleted.push_back({&one.task->entry.file, &all});
  }
  written.files = write_position_deletes(files, std::move(deleted));
  return written;
}

std::shared_ptr<Resolver> make_resolver(const Context& context, RowPlaces deleted,
                                        const std::vector<TaskPtr>& rewritten) {
  return std::make_shared<Resolver>(context, std::make_shared<StoredRows>(context),
                                    std::move(deleted), rewritten);
}

}  // namespace nunatak
