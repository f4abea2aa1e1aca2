// Our own GROUP BY, in the place of DuckDB's for plain keys and aggregates. Each thread gathers its
// rows in one table, however large, and the tables are merged a range of partitions at a time.

#include <duckdb/execution/operator/aggregate/physical_hash_aggregate.hpp>
#include <duckdb/execution/operator/aggregate/physical_ungrouped_aggregate.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>

#include "rows/spill/partial_groups.h"
#include "sql/duckdb/grouping/group_keys.h"
#include "sql/duckdb/grouping/group_memory.h"
#include "sql/duckdb/grouping/group_states.h"

namespace nunatak {
namespace {

using GroupList = std::array<uint64_t*, STANDARD_VECTOR_SIZE>;

struct Grouping {
  Grouping(std::span<const db::LogicalType> key_types, AggregateCalls aggregates)
      : keys(key_types),
        calls(std::move(aggregates)),
        layout{GroupStates::fresh_state(calls), keys.key_words()} {}

  KeyFormat keys;
  AggregateCalls calls;
  GroupLayout layout;
};

struct Gathered {
  Gathered(db::ClientContext& context, const Grouping& grouping)
      : memory(context), groups(grouping.layout) {}

  GroupMemory memory;
  PartialGroups groups;
};

struct SharedSink : db::GlobalSinkState {
  std::unique_ptr<Gathered> gathered;  // Until the last range has been merged.
  uint32_t ranges = 0;
};

struct ThreadSink : db::LocalSinkState {
  ThreadSink(db::ClientContext& context, const Grouping& grouping)
      : finder(grouping.keys), states(context, grouping.calls) {}

  GroupFinder finder;
  GroupStates states;
  std::unique_ptr<GroupTable> table;
  int64_t granted_bytes = 0;
};

struct SharedSource : db::GlobalSourceState {
  explicit SharedSource(SharedSink& given) : sink(given) {}
  db::idx_t MaxThreads() override { return sink.ranges; }

  SharedSink& sink;
  std::atomic<uint32_t> begun = 0;
  std::atomic<uint32_t> merged = 0;
};

struct ThreadSource : db::LocalSourceState {
  ThreadSource(db::ClientContext& context, const Grouping& grouping)
      : states(context, grouping.calls), table(grouping.layout, true) {}

  GroupStates states;
  GroupTable table;
  std::vector<const uint64_t*> groups;
  Groups waiting;
};

class GroupBy : public db::PhysicalOperator {
 public:
  // The keys are the first columns of `input`. DuckDB's operator lends its description.
  GroupBy(db::PhysicalPlan& plan, db::PhysicalOperator& input, size_t keys, AggregateCalls calls,
          const db::PhysicalOperator& replaced)
      : PhysicalOperator(plan, db::PhysicalOperatorType::HASH_GROUP_BY, {},
                         replaced.estimated_cardinality),
        grouping_(std::span(input.types).first(keys), std::move(calls)),
        replaced_(replaced) {
    children.push_back(input);
    for (size_t i = 0; i < keys; ++i) types.push_back(input.types[i]);
    for (const auto* call : grouping_.calls) types.push_back(call->return_type);
  }

  db::InsertionOrderPreservingMap<std::string> ParamsToString() const override {
    auto lines = replaced_.ParamsToString();
    lines["Hash table"] = "Nunatak";
    return lines;
  }
  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return true; }
  bool IsSource() const override { return true; }
  bool ParallelSource() const override { return true; }
  db::OrderPreservationType SourceOrder() const override {
    return db::OrderPreservationType::NO_ORDER;
  }

  db::unique_ptr<db::GlobalSinkState> GetGlobalSinkState(
      db::ClientContext& context) const override {
    auto sink = db::make_uniq<SharedSink>();
    sink->gathered = std::make_unique<Gathered>(context, grouping_);
    return sink;
  }
  db::unique_ptr<db::LocalSinkState> GetLocalSinkState(
      db::ExecutionContext& context) const override {
    return db::make_uniq<ThreadSink>(context.client, grouping_);
  }

  db::SinkResultType Sink(db::ExecutionContext& context, db::DataChunk& chunk,
                          db::OperatorSinkInput& input) const override {
    Gathered& all = *input.global_state.Cast<SharedSink>().gathered;
    auto& own = input.local_state.Cast<ThreadSink>();
    if (!own.table) own.table = std::make_unique<GroupTable>(grouping_.layout, false);
    GroupList groups;
    own.finder.find(chunk, *own.table, groups.data());
    own.states.update(chunk, std::span(groups).first(chunk.size()));
    const int64_t bytes = own.table->bytes();
    if (bytes > GroupTable::kMaxBytes || !all.memory.try_grow(own.granted_bytes, bytes))
      spill(context.client, own, all);
    return db::SinkResultType::NEED_MORE_INPUT;
  }

  db::SinkCombineResultType Combine(db::ExecutionContext& context,
                                    db::OperatorSinkCombineInput& input) const override {
    Gathered& all = *input.global_state.Cast<SharedSink>().gathered;
    auto& own = input.local_state.Cast<ThreadSink>();
    // Where memory was short, what follows in the plan needs it more.
    if (own.table && all.groups.has_spilled()) spill(context.client, own, all);
    if (own.table) all.groups.keep(std::move(own.table));
    return db::SinkCombineResultType::FINISHED;
  }

  db::SinkFinalizeType Finalize(db::Pipeline&, db::Event&, db::ClientContext&,
                                db::OperatorSinkFinalizeInput& input) const override {
    auto& sink = input.global_state.Cast<SharedSink>();
    sink.ranges = sink.gathered->groups.range_count();
    return db::SinkFinalizeType::READY;
  }

  db::unique_ptr<db::GlobalSourceState> GetGlobalSourceState(db::ClientContext&) const override {
    return db::make_uniq<SharedSource>(sink_state->Cast<SharedSink>());
  }
  db::unique_ptr<db::LocalSourceState> GetLocalSourceState(db::ExecutionContext& context,
                                                           db::GlobalSourceState&) const override {
    return db::make_uniq<ThreadSource>(context.client, grouping_);
  }

 protected:
  db::SourceResultType GetDataInternal(db::ExecutionContext& context, db::DataChunk& chunk,
                                       db::OperatorSourceInput& input) const override {
    auto& shared = input.global_state.Cast<SharedSource>();
    auto& own = input.local_state.Cast<ThreadSource>();
    while (own.waiting.empty()) {
      const uint32_t range = shared.begun++;
      if (range >= shared.sink.ranges) return db::SourceResultType::FINISHED;
      QueryState::of(context.client).guarded([&] { merge(shared.sink, range, own); });
      if (++shared.merged == shared.sink.ranges) shared.sink.gathered = nullptr;
    }
    const Groups groups =
        own.waiting.first(std::min<size_t>(own.waiting.size(), STANDARD_VECTOR_SIZE));
    own.waiting = own.waiting.subspan(groups.size());
    grouping_.keys.decode(grouping_.layout, groups, chunk);
    own.states.finalize(groups, std::span(chunk.data).subspan(grouping_.keys.columns()));
    chunk.SetCardinality(groups.size());
    return db::SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  static void spill(db::ClientContext& context, ThreadSink& own, Gathered& all) {
    QueryState::of(context).guarded([&] { all.groups.spill(*own.table); });
    own.table = nullptr;
    own.finder.forget_table();
    all.memory.release(own.granted_bytes);
  }

  void merge(const SharedSink& sink, uint32_t range, ThreadSource& own) const {
    own.table.clear();
    sink.gathered->groups.visit_range(range, sink.ranges, [&](Groups partial) {
      std::array<const uint64_t*, GroupTable::kMaxKeysAtOnce> keys;
      for (size_t i = 0; i < partial.size(); ++i) keys[i] = grouping_.layout.key_of(partial[i]);
      GroupList merged;
      own.table.find_or_add(std::span(keys).first(partial.size()), merged.data());
      own.states.combine(partial, std::span(merged).first(partial.size()));
    });
    own.groups.clear();
    own.table.visit_all(
        [&](Groups some) { own.groups.insert(own.groups.end(), some.begin(), some.end()); });
    own.waiting = own.groups;
  }

  Grouping grouping_;
  const db::PhysicalOperator& replaced_;
};

using Expressions = db::vector<db::unique_ptr<db::Expression>>;

// DuckDB has put a projection below, whose columns are the keys and then the arguments. So a lone
// DISTINCT aggregate is a plain one over the distinct rows of that. Null if it is left to DuckDB.
db::PhysicalOperator* own_operator_for(db::PhysicalPlan& plan, db::PhysicalOperator& step,
                                       size_t keys, const Expressions& aggregates) {
  db::PhysicalOperator* input = &step.children[0].get();
  AggregateCalls calls;
  for (const auto& aggregate : aggregates) {
    const auto& call = aggregate->Cast<db::BoundAggregateExpression>();
    if (!GroupStates::can_hold(call) || (call.IsDistinct() && aggregates.size() > 1))
      return nullptr;
    calls.push_back(&call);
  }
  const bool is_distinct = !calls.empty() && calls[0]->IsDistinct();
  const size_t hashed = is_distinct ? input->types.size() : keys;
  if (hashed == 0 ||
      !std::ranges::all_of(std::span(input->types).first(hashed), KeyFormat::can_hold))
    return nullptr;
  if (is_distinct) input = &plan.Make<GroupBy>(*input, hashed, AggregateCalls(), step);
  if (keys > 0) return &plan.Make<GroupBy>(*input, keys, std::move(calls), step);

  Expressions plain;
  plain.push_back(calls[0]->Copy());
  plain[0]->Cast<db::BoundAggregateExpression>().aggr_type = db::AggregateType::NON_DISTINCT;
  db::PhysicalOperator& total = plan.Make<db::PhysicalUngroupedAggregate>(
      step.types, std::move(plain), step.estimated_cardinality,
      db::TupleDataValidityType::CAN_HAVE_NULL_VALUES);
  total.children.push_back(*input);
  return &total;
}

db::PhysicalOperator* own_operator_for(db::PhysicalPlan& plan, db::PhysicalOperator& step) {
  if (step.type == db::PhysicalOperatorType::UNGROUPED_AGGREGATE)
    return own_operator_for(plan, step, 0, step.Cast<db::PhysicalUngroupedAggregate>().aggregates);
  if (typeid(step) != typeid(db::PhysicalHashAggregate)) return nullptr;
  const auto& theirs = step.Cast<db::PhysicalHashAggregate>();
  const db::GroupedAggregateData& data = theirs.grouped_aggregate_data;
  const size_t keys = data.groups.size();
  if (keys == 0 || theirs.grouping_sets.size() != 1 || theirs.grouping_sets[0].size() != keys ||
      !data.grouping_functions.empty()) {
    return nullptr;
  }
  for (size_t i = 0; i < keys; ++i) {
    if (data.groups[i]->Cast<db::BoundReferenceExpression>().index != i) return nullptr;
  }
  return own_operator_for(plan, step, keys, data.aggregates);
}

// Some operators have inputs that are not among their `children`. Those stay, but not their inputs.
void replace_below(db::PhysicalPlan& plan, db::PhysicalOperator& step) {
  for (const db::PhysicalOperator& input : step.GetChildren())
    replace_below(plan, const_cast<db::PhysicalOperator&>(input));
  for (auto& child : step.children) {
    if (db::PhysicalOperator* own = own_operator_for(plan, child.get())) child = *own;
  }
}

}  // namespace

void use_own_grouping(db::PhysicalPlan& plan) {
  replace_below(plan, plan.Root());
  if (db::PhysicalOperator* own = own_operator_for(plan, plan.Root())) plan.SetRoot(*own);
}

}  // namespace nunatak
