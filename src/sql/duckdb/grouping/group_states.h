// DuckDB's own aggregates, with their states at the front of a GroupTable's groups.
#pragma once

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>

#include "rows/spill/group_table.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

using AggregateCalls = std::vector<const db::BoundAggregateExpression*>;

// For one thread. Whether a call is DISTINCT is not its concern.
class GroupStates {
 public:
  // Whether its state is plain bytes, and its rows need no order or filter.
  static bool can_hold(const db::BoundAggregateExpression& call);
  static std::vector<uint64_t> fresh_state(const AggregateCalls& calls);

  GroupStates(db::ClientContext& context, const AggregateCalls& calls);

  void update(db::DataChunk& rows, Groups groups);
  void combine(Groups from, Groups into);
  void finalize(Groups groups, std::span<db::Vector> results);

 private:
  template <typename Body>
  void each_call(Groups groups, Body body);

  const AggregateCalls& calls_;
  db::ArenaAllocator arena_;  // Which none of these uses.
  db::Vector states_{db::LogicalType::POINTER};
  db::Vector other_states_{db::LogicalType::POINTER};
};

}  // namespace nunatak
