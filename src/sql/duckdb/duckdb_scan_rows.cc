// A Relation's batches become DuckDB's chunks, on any of its threads.

#include <arrow/c/bridge.h>
#include <duckdb/execution/physical_operator.hpp>
#include <duckdb/function/table/arrow.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/table_filter_state.hpp>
#include <duckdb/storage/table/column_segment.hpp>

#include "kernel/base/bytes.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/variant/variant.h"
#include "rows/arrow/arrow_types.h"
#include "sql/duckdb/duckdb_scan.h"

namespace nunatak {
namespace {

struct SharedScan : db::GlobalTableFunctionState {
  db::idx_t MaxThreads() const override { return threads; }

  Fields wanted;
  std::shared_ptr<arrow::Schema> schema;  // As DuckDB is told it.
  db::ArrowTableSchema arrow_types;
  std::vector<size_t> output;  // Indexes into `wanted`; one past them for no content.
  std::vector<std::pair<size_t, const db::TableFilter*>> filters;
  db::idx_t threads = 1;

  std::mutex mutex;
  BatchSource batches;
  db::idx_t batches_given = 0;
};

struct ThreadScan : db::ArrowScanLocalState {
  explicit ThreadScan(db::ClientContext& client)
      : ArrowScanLocalState(db::make_uniq<db::ArrowArrayWrapper>(), client) {}

  db::idx_t rows_left = 0;
  std::vector<db::unique_ptr<db::TableFilterState>> filter_states;
};

// DuckDB keeps most decimals in 32 or 64 bits, and is slow to take them from 128.
std::shared_ptr<arrow::DataType> narrow_type(const std::shared_ptr<arrow::DataType>& type) {
  const auto* decimal = dynamic_cast<const arrow::Decimal128Type*>(type.get());
  if (decimal == nullptr || decimal->precision() > 18) return type;
  return arrow::smallest_decimal(decimal->precision(), decimal->scale());
}

ArrayPtr narrowed(const ArrayPtr& column) {
  const auto type = narrow_type(column->type());
  if (type == column->type()) return column;
  const auto data = column->data()->Copy();
  const int64_t count = data->offset + data->length;
  std::shared_ptr<arrow::Buffer> values = unwrap(arrow::AllocateBuffer(count * type->byte_width()));
  const auto keep_low_bits = [&, wide = data->buffers[1]->data()]<typename T>(T* narrow) {
    for (int64_t i = data->offset; i < count; ++i) narrow[i] = load_little_endian<T>(wide + 16 * i);
  };
  if (type->byte_width() == 4) keep_low_bits(values->mutable_data_as<int32_t>());
  if (type->byte_width() == 8) keep_low_bits(values->mutable_data_as<int64_t>());
  data->type = type;
  data->buffers[1] = std::move(values);
  return arrow::MakeArray(data);
}

void learn_arrow_types(db::ClientContext& context, SharedScan& scan) {
  const Type readable = map_primitives(Type::struct_of(scan.wanted), [](const Type& type) -> Type {
    if (type.id == TypeId::kVariant) return Type::struct_of(variant_parts());
    if (is_geospatial(type)) return TypeId::kBinary;
    return type.id == TypeId::kTimestampTzNs ? TypeId::kTimestampNs : type;
  });
  arrow::FieldVector fields = to_arrow(readable.fields)->fields();
  for (auto& field : fields) field = field->WithType(narrow_type(field->type()));
  scan.schema = arrow::schema(std::move(fields));
  db::ArrowSchemaWrapper schema;
  check(arrow::ExportSchema(*scan.schema, &schema.arrow_schema));
  db::ArrowTableFunction::PopulateArrowTableSchema(context, scan.arrow_types, schema.arrow_schema);
}

// By now the filters include the ranges of keys that joins have found.
db::unique_ptr<db::GlobalTableFunctionState> start(db::ClientContext& context,
                                                   db::TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  auto scan = db::make_uniq<SharedScan>();
  scan->threads = context.db->NumberOfThreads();
  const auto place_of = [&](size_t position) -> size_t {
    const Field* field = binding.field(input.column_ids[position]);
    if (field == nullptr) return SIZE_MAX;
    const size_t place =
        std::ranges::find(scan->wanted, field->id, &Field::id) - scan->wanted.begin();
    if (place == scan->wanted.size()) scan->wanted.push_back(*field);
    return place;
  };
  const bool outputs_all = input.projection_ids.empty();
  for (size_t i = 0; i < (outputs_all ? input.column_ids : input.projection_ids).size(); ++i) {
    scan->output.push_back(place_of(outputs_all ? i : input.projection_ids[i]));
  }
  QueryState::of(context).guarded([&] {
    Expression hint = binding.hint;
    if (input.filters) {
      const FilterConverter converter = binding.converter(context, input.column_indexes);
      for (const auto& [position, filter] : input.filters->filters) {
        const size_t place = place_of(position);
        scan->filters.emplace_back(place, filter.get());
        const db::BoundReferenceExpression column(to_duckdb(scan->wanted.at(place).type), position);
        hint.operands.push_back(converter.hint(*filter->ToExpression(column)));
      }
    }
    learn_arrow_types(context, *scan);
    scan->batches = binding.relation->read(scan->wanted, hint);
  });
  return scan;
}

db::unique_ptr<db::LocalTableFunctionState> start_thread(db::ExecutionContext& context,
                                                         db::TableFunctionInitInput&,
                                                         db::GlobalTableFunctionState* shared) {
  auto& scan = shared->Cast<SharedScan>();
  auto own = db::make_uniq<ThreadScan>(context.client);
  db::vector<db::LogicalType> types;
  for (const Field& field : scan.wanted) types.push_back(to_duckdb(field.type));
  if (!types.empty()) own->all_columns.Initialize(context.client, types);
  for (const auto& [place, filter] : scan.filters) {
    own->filter_states.push_back(db::TableFilterState::Initialize(context.client, *filter));
  }
  return own;
}

bool take_batch(SharedScan& scan, ThreadScan& own) {
  Batch batch;
  {
    std::unique_lock lock(scan.mutex, std::try_to_lock);
    if (!lock) {
      const Waiting waiting;
      lock.lock();
    }
    if (scan.batches) batch = scan.batches();
    if (!batch) {
      scan.batches = nullptr;  // Frees its threads and memory while the query goes on.
      return false;
    }
    own.batch_index = scan.batches_given++;
  }
  own.Reset();
  own.chunk = db::make_shared_ptr<db::ArrowArrayWrapper>();
  arrow::ArrayVector columns = batch->columns();
  std::ranges::transform(columns, columns.begin(), narrowed);
  check(arrow::ExportRecordBatch(*arrow::RecordBatch::Make(scan.schema, batch->num_rows(), columns),
                                 &own.chunk->arrow_array));
  own.rows_left = batch->num_rows();
  return true;
}

// DuckDB does not test again what it has pushed down, so its own code applies the filters here.
void read_chunk(SharedScan& scan, ThreadScan& own, db::DataChunk& output) {
  const db::idx_t rows = std::min<db::idx_t>(STANDARD_VECTOR_SIZE, own.rows_left);
  db::DataChunk& all = own.all_columns;
  if (!scan.wanted.empty()) {
    all.Reset();
    all.SetCardinality(rows);
    db::ArrowTableFunction::ArrowToDuckDB(own, scan.arrow_types.GetColumns(), all);
  }
  own.chunk_offset += rows;
  own.rows_left -= rows;

  db::SelectionVector passing;
  db::idx_t passed = rows;
  for (size_t i = 0; i < scan.filters.size() && passed > 0; ++i) {
    const auto& [place, filter] = scan.filters[i];
    db::UnifiedVectorFormat values;
    all.data[place].ToUnifiedFormat(rows, values);
    db::ColumnSegment::FilterSelection(passing, all.data[place], values, *filter,
                                       *own.filter_states[i], rows, passed);
  }
  if (passed == 0) return;
  for (size_t i = 0; i < scan.output.size(); ++i) {
    if (scan.output[i] < scan.wanted.size()) {
      output.data[i].Reference(all.data[scan.output[i]]);
    } else {
      output.data[i].Reference(db::Value::BOOLEAN(true));
    }
  }
  output.SetCardinality(rows);
  if (passed < rows) output.Slice(passing, passed);
}

void read(db::ClientContext& context, db::TableFunctionInput& input, db::DataChunk& output) {
  auto& scan = input.global_state->Cast<SharedScan>();
  auto& own = input.local_state->Cast<ThreadScan>();
  const auto next_batch = [&] { return take_batch(scan, own); };
  while (output.size() == 0 && (own.rows_left > 0 || QueryState::of(context).guarded(next_batch))) {
    if (own.rows_left > 0) read_chunk(scan, own, output);
  }
}

}  // namespace

void set_reading_callbacks(db::TableFunction& function) {
  function.init_global = start;
  function.init_local = start_thread;
  function.function = read;
  // Lets threads share a scan and still keep its order.
  function.get_partition_data = [](db::ClientContext&, db::TableFunctionGetPartitionInput& input) {
    return db::OperatorPartitionData(input.local_state->Cast<ThreadScan>().batch_index);
  };
}

}  // namespace nunatak
