// What the files that speak to DuckDB share.
#pragma once

#include <duckdb.hpp>
#include <duckdb/main/client_context_state.hpp>

#include <condition_variable>
#include <mutex>

#include "sql/duckdb/result_queue.h"
#include "sql/duckdb/sql_engine.h"

namespace nunatak {

namespace db = duckdb;

inline constexpr const char* kScanFunction = "iceberg";

// Each query has a connection of its own, where callbacks find this.
class QueryState : public db::ClientContextState {
 public:
  static QueryState& of(db::ClientContext& context);

  // DuckDB keeps only the text of an exception, so the first one is kept here too.
  template <typename Body>
  auto guarded(Body&& body) -> decltype(body()) {
    try {
      return body();
    } catch (const Error&) {
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      throw;
    }
  }
  void rethrow_failure() {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }

  void OnTaskStart(db::ClientContext& context) override;
  void OnTaskStop(db::ClientContext& context) override;
  void await_task_end();  // Or a moment, since tasks also arise in other ways.

  std::shared_ptr<Runtime> runtime;
  Query query;
  bool is_in_utc = true;

 private:
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::condition_variable task_ended_;
  bool has_task_ended_ = false;
};

// DuckDB has no zoned timestamp of nanoseconds, so that type loses its zone rather than its digits.
db::LogicalType to_duckdb(const Type& type);
db::Value to_duckdb(const Type& type, const Value& value);
db::Value to_duckdb(const Literal& literal);
Type from_duckdb(const db::LogicalType& type);
// Empty for a nested value, or one that Iceberg lacks, such as an infinite date.
std::optional<Literal> from_duckdb(const db::Value& value);
// As VectorOperations::TryCast, but that leaves strings from JSON in memory that it has freed.
bool try_cast(db::ClientContext& context, db::Vector& source, db::Vector& result, db::idx_t rows,
              std::string& problem);
// With `change` applied to each type that is not nested.
Type map_primitives(Type type, const std::function<Type(const Type&)>& change);

// Turns DuckDB's bound conditions into ours.
struct FilterConverter {
  // Passes every row that the condition does, and perhaps more.
  Expression hint(const db::Expression& condition) const;
  std::optional<Expression> exact(const db::Expression& condition) const;

  db::ClientContext& context;
  const Fields& columns;
  // For each position that a condition may refer to, an index into `columns`, or one past them.
  std::vector<size_t> positions;
};

void confine_to_sources(db::Binder& binder, QueryState& state);

void encrypt_spill_files(db::DatabaseInstance& database);
db::TableFunction scan_function();
// Once a plan is optimized, each scan learns what becomes of its rows.
void tell_scans_their_goals(db::DatabaseInstance& database);
// Empty unless the plan is a filter on one of our scans.
std::optional<Expression> filter_of_plan(db::ClientContext& context, db::LogicalOperator& plan);
db::ScalarFunction store_function();
db::ScalarFunction row_function();
void register_transforms(db::ExtensionLoader& loader);
inline constexpr std::array<std::string_view, 5> kDivisions{"/", "//", "%", "divide", "mod"};
void make_division_exact(db::ExtensionLoader& loader);
Fields fields_of(const Query& query, const db::vector<std::string>& names,
                 const db::vector<db::LogicalType>& types);
// Puts our GROUP BY wherever it can do the work of DuckDB's.
void use_own_grouping(db::PhysicalPlan& plan);
// For the connection's later queries, whose own results are then empty.
void send_results_to(db::ClientContext& context, const std::shared_ptr<ResultQueue>& queue);

}  // namespace nunatak
