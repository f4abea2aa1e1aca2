#include "sql/duckdb/grouping/group_states.h"

#include <duckdb/planner/expression/bound_reference_expression.hpp>

namespace nunatak {
namespace {

size_t state_words(const db::BoundAggregateExpression& call) {
  return (call.function.GetStateSizeCallback()(call.function) + 7) / 8;
}

void point_at(Groups groups, size_t offset, db::Vector& states) {
  auto* const pointers = db::FlatVector::GetData<uintptr_t>(states);
  for (size_t i = 0; i < groups.size(); ++i)
    pointers[i] = reinterpret_cast<uintptr_t>(groups[i] + offset);
}

}  // namespace

bool GroupStates::can_hold(const db::BoundAggregateExpression& call) {
  static const std::set<std::string> plain{"count_star",      "count",   "count_if",   "sum",
                                           "sum_no_overflow", "avg",     "min",        "max",
                                           "bool_and",        "bool_or", "var_samp",   "var_pop",
                                           "stddev_samp",     "stddev",  "stddev_pop", "variance"};
  const auto is_plain = [&](const auto& argument) {
    return call.function.name == "count" ||
           db::TypeIsConstantSize(argument->return_type.InternalType());
  };
  return plain.contains(call.function.name) && !call.function.HasStateDestructorCallback() &&
         !call.filter && !call.order_bys && call.children.size() <= 1 &&
         std::ranges::all_of(call.children, is_plain);
}

std::vector<uint64_t> GroupStates::fresh_state(const AggregateCalls& calls) {
  std::vector<uint64_t> words;
  for (const db::BoundAggregateExpression* call : calls) {
    const size_t start = words.size();
    words.resize(start + state_words(*call));
    call->function.GetStateInitCallback()(call->function, db::data_ptr_cast(&words[start]));
  }
  return words;
}

GroupStates::GroupStates(db::ClientContext& context, const AggregateCalls& calls)
    : calls_(calls), arena_(db::Allocator::Get(context)) {}

template <typename Body>
void GroupStates::each_call(Groups groups, Body body) {
  size_t offset = 0;
  for (const db::BoundAggregateExpression* call : calls_) {
    point_at(groups, offset, states_);
    db::AggregateInputData input(call->bind_info.get(), arena_);
    body(*call, input, offset);
    offset += state_words(*call);
  }
}

void GroupStates::update(db::DataChunk& rows, Groups groups) {
  each_call(groups, [&](const db::BoundAggregateExpression& call, auto& input, size_t) {
    db::Vector* const argument =
        call.children.empty()
            ? nullptr
            : &rows.data[call.children[0]->Cast<db::BoundReferenceExpression>().index];
    call.function.GetStateUpdateCallback()(argument, input, call.children.size(), states_,
                                           groups.size());
  });
}

void GroupStates::combine(Groups from, Groups into) {
  each_call(into, [&](const db::BoundAggregateExpression& call, auto& input, size_t offset) {
    point_at(from, offset, other_states_);
    call.function.GetStateCombineCallback()(other_states_, states_, input, from.size());
  });
}

void GroupStates::finalize(Groups groups, std::span<db::Vector> results) {
  auto result = results.begin();
  each_call(groups, [&](const db::BoundAggregateExpression& call, auto& input, size_t) {
    call.function.GetStateFinalizeCallback()(states_, input, *result++, groups.size(), 0);
  });
}

}  // namespace nunatak
