// Appends, and the changes that pick their rows by a filter or by partition.

#include "kernel/base/text.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/transform_column.h"
#include "rows/table/edits/row_change.h"

namespace nunatak {
namespace {

// Files whose statistics prove that every row matches are not read.
void delete_matching(RowChange& change, Command command, const Predicate& filter) {
  std::vector<TaskPtr> whole;
  std::vector<TaskPtr> partial;
  for (TaskPtr& task : collect(change.plan(command, filter))) {
    (task->residual.is_true() ? whole : partial).push_back(std::move(task));
  }
  change.delete_files(whole);
  change.delete_chosen(each_of(std::move(partial)));
}

// True of every row in these files' partitions, as far as their identity fields can say.
Predicate covering(const TableMetadata& table, const std::vector<DataFile>& files) {
  std::vector<Predicate> conditions;
  const auto& fields = table.spec().fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].transform.kind != Transform::Kind::kIdentity) continue;
    std::vector<Value> values;
    values.reserve(files.size());
    for (const DataFile& file : files) values.push_back(file.partition[i]);
    conditions.push_back(
        is_one_of(find_path(table.schema().fields, fields[i].source_id), std::move(values)));
  }
  return Predicate::combine(false, std::move(conditions));
}

// Files of an older spec may hold rows of these partitions among others.
void delete_rows_in(RowChange& change, const std::set<std::string>& partitions,
                    std::vector<TaskPtr> tasks) {
  const PartitionSpec& spec = change.table().spec();
  Fields sources;
  for (const PartitionField& field : spec.fields) {
    select(sources, find_path(change.columns(), field.source_id));
  }
  const auto choose = [&](const Batch& batch, std::vector<uint8_t>& chosen) {
    const std::vector<KeyColumn> columns = partition_columns(spec, batch, sources);
    DataFile file{.spec_id = spec.id, .partition = std::vector<Value>(columns.size())};
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      for (size_t i = 0; i < columns.size(); ++i)
        file.partition[i] = value_at(*columns[i].values, row);
      chosen[row] = partitions.contains(file.partition_key());
    }
  };
  change.delete_chosen(each_of(std::move(tasks)), sources, choose);
}

// Setting a field of a null struct makes the struct, with its other fields null.
arrow::ArrayVector assign(const std::map<int, Value>& values, const Fields& fields,
                          arrow::ArrayVector columns, int64_t rows) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type& type = fields[i].type;
    const auto is_inside = [&](const auto& value) { return find_field(type.fields, value.first); };
    if (const auto value = values.find(fields[i].id); value != values.end()) {
      columns[i] = constant_array(type, value->second, rows);
    } else if (std::ranges::any_of(values, is_inside)) {
      const auto inner = unwrap(static_cast<arrow::StructArray&>(*columns[i]).Flatten());
      columns[i] = std::make_shared<arrow::StructArray>(columns[i]->type(), rows,
                                                        assign(values, type.fields, inner, rows));
    }
  }
  return columns;
}

std::map<int, Value> bind_assignments(const std::vector<Assignment>& assignments,
                                      const Fields& fields) {
  if (assignments.empty()) fail(kInvalidArgument, "an update needs a column to set");
  std::map<int, Value> values;
  std::set<int> claimed;
  for (const auto& [name, literal] : assignments) {
    const FieldPath path = resolve_name(fields, name);
    claim_for_update(path, claimed);
    values[path.back()->id] = to_value(literal, *path.back());
  }
  return values;
}

}  // namespace

WriteResult Transaction::append(ArrowStream rows, const WriteOptions& options) {
  RowChange change(*impl_, options);
  return change.finish(change.columns(),
                       RowChange::conform(import_stream(std::move(rows)), change.columns()));
}

WriteResult Transaction::overwrite(const Expression& filter, ArrowStream rows,
                                   const WriteOptions& options) {
  RowChange change(*impl_, options);
  BatchSource added = RowChange::conform(import_stream(std::move(rows)), change.columns());
  delete_matching(change, Command::kOverwrite, bind_filter(filter, change.columns()));
  return change.finish(change.columns(), std::move(added));
}

WriteResult write_parts(Transaction& transaction, const Executor& executor, size_t parts,
                        const std::optional<Expression>& replacing, const WriteOptions& options) {
  RowChange change(transaction.impl(), options);
  if (replacing) {
    delete_matching(change, Command::kOverwrite, bind_filter(*replacing, change.columns()));
  }
  change.add_remotely(executor, TaskKind::kWrite, std::vector<std::string>(parts));
  return change.finish();
}

WriteResult Transaction::overwrite_partitions(ArrowStream rows, const WriteOptions& options) {
  RowChange change(*impl_, options);
  const std::vector<DataFile> added = change.add_rows(
      change.columns(), RowChange::conform(import_stream(std::move(rows)), change.columns()));
  if (added.empty()) return change.finish();
  std::set<std::string> partitions;
  for (const DataFile& file : added) partitions.insert(file.partition_key());

  std::vector<TaskPtr> whole;
  std::vector<TaskPtr> older;
  const PartitionSpec& spec = change.table().spec();
  const TaskSource tasks = change.plan(Command::kOverwrite, covering(change.table(), added));
  while (TaskPtr task = tasks()) {
    const DataFile& file = task->entry.file;
    if (spec.is_unpartitioned() || partitions.contains(file.partition_key())) {
      whole.push_back(std::move(task));
    } else if (file.spec_id != spec.id) {
      older.push_back(std::move(task));
    }
  }
  change.replace_partitions(partitions);
  change.delete_files(whole);
  delete_rows_in(change, partitions, std::move(older));
  return change.finish();
}

WriteResult Transaction::delete_where(const Expression& filter, const WriteOptions& options) {
  RowChange change(*impl_, options);
  delete_matching(change, Command::kDelete, bind_filter(filter, change.columns()));
  return change.finish();
}

WriteResult Transaction::truncate(const WriteOptions& options) { return delete_where({}, options); }

WriteResult Transaction::update(const Expression& filter,
                                const std::vector<Assignment>& assignments,
                                const WriteOptions& options) {
  RowChange change(*impl_, options);
  std::map<int, Value> values = bind_assignments(assignments, change.columns());
  // An updated row keeps its id, and takes the sequence number of this commit.
  values[reserved::kLastUpdated] = {};
  const Fields fields = change.columns_with_lineage();
  const Projection checked = Projection::by_name(*to_arrow(fields), fields);

  TaskRead read = change.reading(fields);
  read.columns.push_back(reserved::position());
  read.then = [&](const TaskPtr& task, const Batch& batch) {
    arrow::ArrayVector columns = batch->columns();
    const int64_t rows = batch->num_rows();
    change.delete_rows(task, *columns.back());
    PlaceBuilder places;
    const FilePlace file = change.place_of(task);
    for (const int64_t position : std::span(columns.back()->data()->GetValues<int64_t>(1), rows))
      places.add(file, position);
    columns.pop_back();
    return places.after(checked.apply(arrow::RecordBatch::Make(
        checked.schema(), rows, assign(values, fields, std::move(columns), rows))));
  };
  // Files are numbered as they are planned, which is the same on any number of threads.
  TaskSource tasks = [&, planned =
                             change.plan(Command::kUpdate, bind_filter(filter, change.columns()))] {
    TaskPtr task = planned();
    if (task) change.place_of(task);
    return task;
  };
  std::set<int> assigned;
  for (const auto& [id, value] : values) {
    if (const FieldPath path = find_path(fields, id); !path.empty()) assigned.insert(path[0]->id);
  }
  return change.finish_in_place(fields, read_tasks(std::move(read), std::move(tasks)),
                                std::move(assigned));
}

}  // namespace nunatak
