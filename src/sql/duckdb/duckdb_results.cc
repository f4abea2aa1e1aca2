// DuckDB's chunks become batches with Iceberg's types, on the threads that make them. Its own
// streaming results would do that on one, and can wait for ever on a UNION ALL of large joins.

#include <arrow/c/bridge.h>
#include <duckdb/common/arrow/arrow_appender.hpp>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/execution/operator/helper/physical_result_collector.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/main/prepared_statement_data.hpp>

#include "rows/arrow/projection.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {
namespace {

struct Gathered : db::LocalSinkState {
  std::optional<db::ArrowAppender> appender;
  uint64_t number = 0;
  db::idx_t rows_wanted = 1;  // Until a batch has shown how wide the rows are.
  int64_t uneven_bytes = 0;
};

// Roughly, of its strings and lists, which may be far longer than in the rows before.
int64_t uneven_bytes_of(db::Vector& column, db::idx_t rows) {
  const db::PhysicalType type = column.GetType().InternalType();
  if (type == db::PhysicalType::STRUCT && column.GetVectorType() == db::VectorType::FLAT_VECTOR) {
    int64_t sum = 0;
    for (auto& member : db::StructVector::GetEntries(column)) sum += uneven_bytes_of(*member, rows);
    return sum;
  }
  if (type != db::PhysicalType::VARCHAR && type != db::PhysicalType::LIST) return 0;
  db::UnifiedVectorFormat cells;
  column.ToUnifiedFormat(rows, cells);
  uint64_t bytes = 0;
  for (db::idx_t row = 0; row < rows; ++row) {
    const db::idx_t at = cells.sel->get_index(row);
    if (!cells.validity.RowIsValid(at)) continue;
    bytes += type == db::PhysicalType::LIST ? 8 * cells.GetData<db::list_entry_t>()[at].length
                                            : cells.GetData<db::string_t>()[at].GetSize();
  }
  return static_cast<int64_t>(bytes);
}

class Collector : public db::PhysicalResultCollector {
 public:
  Collector(db::PhysicalPlan& whole, db::ClientContext& context, db::PreparedStatementData& data,
            std::shared_ptr<ResultQueue> queue)
      : PhysicalResultCollector(whole, data),
        context_(context),
        client_(context.GetClientProperties()),
        queue_(std::move(queue)),
        batch_bytes_(QueryState::of(context).runtime->memory->batch_bytes() / 4),
        fields_(fields_of(QueryState::of(context).query, names, types)),
        projection_(columns_of(fields_), fields_),
        keeps_order_(db::PhysicalPlanGenerator::PreserveInsertionOrder(context, plan)),
        is_numbered_(keeps_order_ && db::PhysicalPlanGenerator::UseBatchIndex(context, plan)) {
    // DuckDB would export a uuid as text.
    const auto as_exported = [&](const Type& primitive) {
      has_times_ |= primitive.id == TypeId::kTime;
      return primitive.id == TypeId::kUuid ? TypeId::kBinary : primitive;
    };
    for (const Field& field : fields_)
      exported_.push_back(to_duckdb(map_primitives(field.type, as_exported)));
    ArrowSchema schema;
    db::ArrowConverter::ToArrowSchema(&schema, exported_,
                                      db::vector<std::string>(exported_.size(), "c"), client_);
    schema_ = unwrap(arrow::ImportSchema(&schema));
  }

  bool ParallelSink() const override { return !keeps_order_ || is_numbered_; }
  bool SinkOrderDependent() const override { return keeps_order_ && !is_numbered_; }
  db::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return is_numbered_ ? db::OperatorPartitionInfo::BatchIndex()
                        : db::OperatorPartitionInfo::NoPartitionInfo();
  }
  db::unique_ptr<db::LocalSinkState> GetLocalSinkState(db::ExecutionContext&) const override {
    return db::make_uniq<Gathered>();
  }

  db::SinkResultType Sink(db::ExecutionContext&, db::DataChunk& chunk,
                          db::OperatorSinkInput& input) const override {
    Gathered& own = report(input.local_state);
    if (is_numbered_) own.number = own.partition_info.batch_index.GetIndex();
    db::DataChunk converted;
    for (size_t i = 0; i < exported_.size(); ++i) {
      if (chunk.data[i].GetType() == exported_[i]) {
        converted.data.emplace_back(chunk.data[i]);
        continue;
      }
      db::Vector& column = converted.data.emplace_back(exported_[i], chunk.size());
      db::VectorOperations::Cast(context_, chunk.data[i], column, chunk.size());
    }
    converted.SetCardinality(chunk);
    if (!own.appender) own.appender.emplace(exported_, own.rows_wanted, client_, ExtensionCasts());
    own.appender->Append(converted, 0, chunk.size(), chunk.size());
    for (db::Vector& column : converted.data)
      own.uneven_bytes += uneven_bytes_of(column, chunk.size());
    if (own.appender->RowCount() >= own.rows_wanted || own.uneven_bytes >= batch_bytes_) flush(own);
    return db::SinkResultType::NEED_MORE_INPUT;
  }

  db::SinkNextBatchType NextBatch(db::ExecutionContext&,
                                  db::OperatorSinkNextBatchInput& input) const override {
    flush(report(input.local_state));
    return db::SinkNextBatchType::READY;
  }

  db::SinkCombineResultType Combine(db::ExecutionContext&,
                                    db::OperatorSinkCombineInput& input) const override {
    flush(report(input.local_state));
    return db::SinkCombineResultType::FINISHED;
  }

  db::unique_ptr<db::QueryResult> GetResult(db::GlobalSinkState&) const override {
    return db::make_uniq<db::MaterializedQueryResult>(statement_type, properties, names,
                                                      CreateCollection(context_), client_);
  }

 private:
  using ExtensionCasts =
      std::unordered_map<db::idx_t, const db::shared_ptr<db::ArrowTypeExtensionData>>;

  Gathered& report(db::LocalSinkState& state) const {
    if (is_numbered_) queue_->reach(state.partition_info.min_batch_index.GetIndex());
    return state.Cast<Gathered>();
  }

  void flush(Gathered& own) const {
    if (!own.appender) return;
    ArrowArray array = own.appender->Finalize();
    own.appender.reset();
    own.uneven_bytes = 0;
    QueryState::of(context_).guarded([&] {
      const Batch batch = unwrap(arrow::ImportRecordBatch(&array, schema_));
      if (has_times_) check(batch->ValidateFull(), kInvalidArgument);  // DuckDB allows 24:00:00.
      own.rows_wanted = rows_within(batch, batch_bytes_);
      if (!queue_->push(own.number, projection_.apply(batch))) throw db::InterruptException();
    });
  }

  db::ClientContext& context_;
  db::ClientProperties client_;
  std::shared_ptr<ResultQueue> queue_;
  int64_t batch_bytes_;
  Fields fields_;
  Projection projection_;
  bool keeps_order_;
  bool is_numbered_;
  bool has_times_ = false;
  db::vector<db::LogicalType> exported_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

Fields fields_of(const Query& query, const db::vector<std::string>& names,
                 const db::vector<db::LogicalType>& types) {
  Fields fields;
  for (size_t i = 0; i < names.size(); ++i)
    fields.push_back({.name = query.names.empty() ? names[i] : query.names.at(i),
                      .type = from_duckdb(types[i])});
  int last_id = 0;
  assign_ids(fields, last_id);
  return fields;
}

void send_results_to(db::ClientContext& context, const std::shared_ptr<ResultQueue>& queue) {
  db::ClientConfig::GetConfig(context).get_result_collector =
      [queue](db::ClientContext& client, db::PreparedStatementData& data) -> db::PhysicalOperator& {
    use_own_grouping(*data.physical_plan);
    return data.physical_plan->Make<Collector>(client, data, queue);
  };
}

}  // namespace nunatak
