// A Relation's batches become DuckDB's chunks, on any of its threads.

#include <duckdb/execution/physical_operator.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>

#include "sql/duckdb/duckdb_scan.h"
#include "sql/duckdb/duckdb_scan_filters.h"

namespace nunatak {
namespace {

struct SharedScan : db::GlobalTableFunctionState {
  db::idx_t MaxThreads() const override { return threads; }

  std::unique_ptr<VectorTypes> types;
  std::vector<size_t> output;  // Places among the columns; past them for no content.
  std::vector<ColumnFilter> filters;
  db::idx_t threads = 1;

  std::mutex mutex;
  SplitSource splits;
  db::idx_t splits_given = 0;
};

struct ThreadScan : db::LocalTableFunctionState {
  ThreadScan(db::ClientContext& context, const SharedScan& scan) : vectors(context, *scan.types) {
    for (const ColumnFilter& filter : scan.filters) filters.emplace_back(context, filter);
  }

  BatchVectors vectors;
  std::vector<FilterRun> filters;
  BatchSource split;
  db::idx_t split_number = 0;
  std::shared_ptr<arrow::Int64Array> repeats;  // Set in a batch of stand-ins.
  db::idx_t repeats_left = 0;                  // Of its present row.
};

// Adds to `wanted` the fields of a struct that the query names, or else the whole of the column.
void select_named(Fields& wanted, FieldPath path, const db::ColumnIndex& named) {
  const Type& type = path.back()->type;
  if (!named.HasChildren() || type.id != TypeId::kStruct) return select(wanted, path);
  path.emplace_back();
  for (const db::ColumnIndex& child : named.GetChildIndexes()) {
    path.back() = &type.fields.at(child.GetPrimaryIndex());
    select_named(wanted, path, child);
  }
}

// By now the filters include the ranges of keys that joins have found.
db::unique_ptr<db::GlobalTableFunctionState> start(db::ClientContext& context,
                                                   db::TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  auto scan = db::make_uniq<SharedScan>();
  scan->threads = context.db->NumberOfThreads();
  Fields wanted;
  Fields whole;
  const auto place_of = [&](size_t position) -> size_t {
    const db::column_t id = input.column_ids[position];
    const Field* field = binding.field(id);
    if (field == nullptr) return SIZE_MAX;
    const bool may_be_part = binding.relation->reads_in_part && !db::IsVirtualColumn(id);
    select_named(wanted, {field}, may_be_part ? input.column_indexes[position] : db::ColumnIndex());
    if (whole.size() < wanted.size()) whole.push_back(*field);
    return std::ranges::find(wanted, field->id, &Field::id) - wanted.begin();
  };
  const bool outputs_all = input.projection_ids.empty();
  for (size_t i = 0; i < (outputs_all ? input.column_ids : input.projection_ids).size(); ++i) {
    scan->output.push_back(place_of(outputs_all ? i : input.projection_ids[i]));
  }
  QueryState::of(context).guarded([&] {
    Expression hint = binding.hint;
    QueryRead read = binding.read;
    read.readers = static_cast<int>(scan->threads);
    if (input.filters) {
      const FilterConverter converter = binding.converter(context, input.column_indexes);
      for (const auto& [position, filter] : input.filters->filters) {
        const size_t place = place_of(position);
        const auto test = filter->ToExpression(
            db::BoundReferenceExpression(to_duckdb(whole.at(place).type), position));
        scan->filters.emplace_back(place, *filter, *test, binding.shares_dictionaries);
        const auto exact = converter.exact(*test);
        if (!exact) read.goal = {};
        hint.operands.push_back(exact ? *exact : converter.hint(*test));
      }
    }
    scan->types = std::make_unique<VectorTypes>(context, wanted, std::move(whole));
    scan->types->shares_dictionaries = binding.shares_dictionaries;
    scan->splits = binding.relation->read_part(wanted, hint, read);
  });
  return scan;
}

db::unique_ptr<db::LocalTableFunctionState> start_thread(db::ExecutionContext& context,
                                                         db::TableFunctionInitInput&,
                                                         db::GlobalTableFunctionState* shared) {
  return db::make_uniq<ThreadScan>(context.client, shared->Cast<SharedScan>());
}

bool take_split(SharedScan& scan, ThreadScan& own) {
  own.split = nullptr;
  std::unique_lock lock(scan.mutex, std::try_to_lock);
  if (!lock) {
    const Waiting waiting;
    lock.lock();
  }
  if (scan.splits) own.split = scan.splits();
  if (!own.split) {
    scan.splits = nullptr;  // Frees its threads and memory while the query goes on.
    return false;
  }
  own.split_number = scan.splits_given++;
  return true;
}

bool take_batch(SharedScan& scan, ThreadScan& own) {
  Batch batch;
  while (!own.split || !(batch = own.split())) {
    if (!take_split(scan, own)) return false;
  }
  own.vectors.start(batch);
  const bool stands_in = batch->num_columns() > std::ssize(scan.types->read);
  own.repeats =
      stands_in ? std::static_pointer_cast<arrow::Int64Array>(batch->columns().back()) : nullptr;
  return true;
}

void fill(const SharedScan& scan, ThreadScan& own, db::idx_t rows, db::DataChunk& output) {
  for (size_t i = 0; i < scan.output.size(); ++i) {
    if (scan.output[i] >= scan.types->read.size()) {
      output.data[i].Reference(db::Value::BOOLEAN(true));
    } else if (own.repeats) {
      output.data[i].Reference(own.vectors.column(scan.output[i]).GetValue(0));
    } else {
      output.data[i].Reference(own.vectors.column(scan.output[i]));
    }
  }
  output.SetCardinality(rows);
}

void repeat_row(const SharedScan& scan, ThreadScan& own, db::DataChunk& output) {
  if (own.repeats_left == 0) {
    own.repeats_left =
        own.repeats->Value(own.repeats->length() - static_cast<int64_t>(own.vectors.rows_left()));
    own.vectors.advance(1);
  }
  fill(scan, own, std::min<db::idx_t>(STANDARD_VECTOR_SIZE, own.repeats_left), output);
  own.repeats_left -= output.size();
}

void read_chunk(const SharedScan& scan, ThreadScan& own, db::DataChunk& output) {
  const db::idx_t rows = own.vectors.advance(STANDARD_VECTOR_SIZE);
  PassingRows passing{.count = rows};
  for (FilterRun& filter : own.filters) {
    filter.narrow(own.vectors, rows, passing);
    if (passing.count == 0) return;
  }
  fill(scan, own, rows, output);
  if (passing.count < rows) output.Slice(passing.rows, passing.count);
}

void read(db::ClientContext& context, db::TableFunctionInput& input, db::DataChunk& output) {
  auto& scan = input.global_state->Cast<SharedScan>();
  auto& own = input.local_state->Cast<ThreadScan>();
  while (output.size() == 0) {
    if (own.vectors.rows_left() > 0 || own.repeats_left > 0) {
      (own.repeats ? repeat_row : read_chunk)(scan, own, output);
    } else if (!QueryState::of(context).guarded([&] { return take_batch(scan, own); })) {
      return;
    }
  }
}

}  // namespace

void set_reading_callbacks(db::TableFunction& function) {
  function.init_global = start;
  function.init_local = start_thread;
  function.function = read;
  // Lets threads share a scan and still keep its order.
  function.get_partition_data = [](db::ClientContext&, db::TableFunctionGetPartitionInput& input) {
    return db::OperatorPartitionData(input.local_state->Cast<ThreadScan>().split_number);
  };
}

}  // namespace nunatak
