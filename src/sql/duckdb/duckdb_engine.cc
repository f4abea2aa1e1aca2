// The database, and the life of one query in it.

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <duckdb/planner/planner.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "rows/arrow/cells.h"
#include "sql/duckdb/checks/duckdb_losses.h"
#include "sql/duckdb/checks/duckdb_messages.h"
#include "sql/duckdb/checks/duckdb_plan_checks.h"
#include "sql/duckdb/duckdb_files.h"
#include "sql/duckdb/types/duckdb_extension_types.h"

namespace nunatak {
namespace {

constexpr const char* kStateKey = "nunatak";
constexpr const char* kOpenPivotInView = "a view cannot hold a PIVOT that does not list its values";
// With less, DuckDB fails where it should spill.
constexpr int64_t kMinBytesForEachThread = 80 << 20;

thread_local std::optional<Working> task_core;
thread_local int task_depth = 0;  // One task may run others.

db::unique_ptr<db::TableRef> find_source(db::ClientContext& context,
                                         db::ReplacementScanInput& input,
                                         db::optional_ptr<db::ReplacementScanData>) {
  if (!input.schema_name.starts_with(kSourcePrefix)) return nullptr;
  const auto& sources = QueryState::of(context).query.sources;
  const auto index = parse_number<uint64_t>(input.schema_name.substr(kSourcePrefix.size()));
  if (!index || *index >= sources.size()) return nullptr;
  if (const auto* text = std::get_if<std::string>(&sources[*index])) {
    db::Parser parser(context.GetParserOptions());
    parser.ParseQuery(*text);
    if (parser.statements.size() != 1 ||
        parser.statements[0]->type != db::StatementType::SELECT_STATEMENT) {
      throw db::BinderException(kOpenPivotInView);
    }
    return db::make_uniq<db::SubqueryRef>(
        db::unique_ptr_cast<db::SQLStatement, db::SelectStatement>(
            std::move(parser.statements[0])));
  }
  db::vector<db::unique_ptr<db::ParsedExpression>> arguments;
  arguments.push_back(db::make_uniq<db::ConstantExpression>(db::Value::UBIGINT(*index)));
  auto call = db::make_uniq<db::TableFunctionRef>();
  call->function = db::make_uniq<db::FunctionExpression>(kScanFunction, std::move(arguments));
  return call;
}

// An offset of whole hours, such as +08:00, is the zone with the opposite sign in its name.
std::string zone_for(const std::string& name) {
  const auto hours = name.size() == 6 && name.ends_with(":00")
                         ? parse_number<int>(name.substr(0, 3))
                         : std::nullopt;
  return hours ? str("Etc/GMT{:+}", -*hours) : name;
}

ErrorCode code_of(db::ExceptionType type) {
  switch (type) {
    case db::ExceptionType::INTERRUPT: return kCancelled;
    case db::ExceptionType::IO: return kIo;
    case db::ExceptionType::NOT_IMPLEMENTED:
    case db::ExceptionType::MISSING_EXTENSION: return kUnsupported;
    default: return kInvalidArgument;
  }
}

}  // namespace

QueryState& QueryState::of(db::ClientContext& context) {
  return *context.registered_state->Get<QueryState>(kStateKey);
}

// DuckDB has threads of its own, which count among the pool's for as long as each runs a task.
void QueryState::OnTaskStart(db::ClientContext&) {
  if (task_depth++ == 0) task_core.emplace(*runtime->pool);
}

void QueryState::OnTaskStop(db::ClientContext&) {
  if (--task_depth == 0) task_core.reset();
  const std::lock_guard lock(mutex_);
  has_task_ended_ = true;
  task_ended_.notify_one();
}

void QueryState::await_task_end() {
  std::unique_lock lock(mutex_);
  task_ended_.wait_for(lock, std::chrono::milliseconds(1),
                       [&] { return std::exchange(has_task_ended_, false); });
}

struct SqlEngine::Database {
  // DuckDB keeps its own account, so it gets its whole share for as long as any query runs.
  std::shared_ptr<Reservation> reserve_memory() const {
    const std::lock_guard lock(mutex);
    if (auto held = memory.lock()) return held;
    const auto fresh = std::make_shared<Reservation>(runtime->memory, Share::kHalf);
    fresh->resize(std::max(fresh->limit(), threads * kMinBytesForEachThread));
    db::BufferManager::GetBufferManager(*instance->instance).SetMemoryLimit(fresh->bytes());
    memory = fresh;
    return fresh;
  }

  std::shared_ptr<Runtime> runtime;
  std::unique_ptr<db::DuckDB> instance;
  std::string time_zone = "UTC";
  int64_t threads = 1;
  mutable std::mutex mutex;
  mutable std::weak_ptr<Reservation> memory;
};

namespace {

class RunningQuery {
 public:
  RunningQuery(const SqlEngine::Database& database, Query query)
      : runtime_(database.runtime),
        memory_(database.reserve_memory()),
        connection_(*database.instance),
        state_(context().registered_state->GetOrCreate<QueryState>(kStateKey)) {
    state_->query = std::move(query);
    state_->runtime = runtime_;
    state_->is_in_utc = database.time_zone == "UTC";
  }

  RunningQuery(const RunningQuery&) = delete;
  RunningQuery& operator=(const RunningQuery&) = delete;
  ~RunningQuery() {
    queue_->leave();
    connection_.Interrupt();
  }

  db::ClientContext& context() const { return *connection_.context; }

  template <typename Body>
  auto checked(Body&& body) -> decltype(body()) {
    try {
      return body();
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      fail_with(db::ErrorData(error));
    }
  }

  Fields start() {
    if (state_->query.is_stored_view) plan([](db::Planner&) {});
    auto statement = parse();
    auto values = values_for(*statement);
    send_results_to(context(), queue_);
    pending_ = connection_.PendingQuery(std::move(statement), values,
                                        db::QueryResultOutputType::FORCE_MATERIALIZED);
    if (pending_->HasError()) fail_with(pending_->GetErrorObject());
    Fields fields = fields_of(state_->query, pending_->names, pending_->types);
    runner_.start([this] {
      try {
        const Waiting waiting;  // Each task takes a core for itself.
        checked([&] {
          run_tasks();
          const auto result = pending_->Execute();
          if (result->HasError()) fail_with(result->GetErrorObject());
        });
        queue_->finish(nullptr);
      } catch (...) {
        queue_->finish(std::current_exception());
      }
    });
    return fields;
  }

  Batch next() {
    Batch batch = queue_->pop([&] { runtime_->check_interrupt(); });
    if (!batch) memory_ = nullptr;
    return batch;
  }

  // Binds the query, and neither optimizes nor runs it.
  void plan(const std::function<void(db::Planner&)>& visit) {
    checked([&] {
      auto statement = parse();
      context().RunFunctionInTransaction([&] {
        db::Planner planner(context());
        planner.parameter_data = values_for(*statement);
        if (state_->query.is_stored_view) confine_to_sources(*planner.binder, *state_);
        planner.CreatePlan(std::move(statement));
        if (!planner.plan) fail(kInvalidArgument, "the types of the parameters cannot be told");
        if (state_->query.is_foreign_view) refuse_foreign_meanings(context(), *planner.plan);
        visit(planner);
      });
    });
  }

 private:
  // Execute() would spin while other threads have all the tasks, on a core that scans need.
  void run_tasks() {
    using enum db::PendingExecutionResult;
    for (;;) {
      const db::PendingExecutionResult step = pending_->ExecuteTask();
      if (step == EXECUTION_ERROR) fail_with(pending_->GetErrorObject());
      if (db::PendingQueryResult::IsResultReady(step)) return;
      if (step != RESULT_NOT_READY) state_->await_task_end();
    }
  }

  void define_macros() {
    for (const auto& [name, definition] : state_->query.macros) {
      try {
        checked([&] {
          db::Parser parser(context().GetParserOptions());
          parser.ParseQuery(str("CREATE TEMPORARY MACRO {} {}", in_quotes(name, '"'), definition));
          const auto result = connection_.Query(std::move(parser.statements.at(0)));
          if (result->HasError()) fail_with(result->GetErrorObject());
        });
      } catch (const Error& error) {
        fail(error.code(), "macro {}: {}", name, error.what());  // Its place is not in the query.
      }
    }
  }

  // The text is one statement. It may be a stranger's view, so nothing but a query may run, and the
  // connection's own parsing, which carries out pragmas, is not used.
  db::unique_ptr<db::SQLStatement> parse() {
    using enum db::StatementType;
    if (!state_->query.is_stored_view) define_macros();
    db::Parser parser(context().GetParserOptions());
    parser.ParseQuery(state_->query.text);
    if (parser.statements.size() != 1) fail(kInvalidArgument, "expected a query");
    db::unique_ptr<db::SQLStatement> query = std::move(parser.statements[0]);
    db::vector<db::unique_ptr<db::SQLStatement>> before;
    if (query->type == MULTI_STATEMENT) {  // A PIVOT, after statements that find its columns.
      if (state_->query.is_stored_view) fail(kInvalidArgument, "{}", kOpenPivotInView);
      before = std::move(query->Cast<db::MultiStatement>().statements);
      query = std::move(before.back());
      before.pop_back();
    }
    if (query->type != SELECT_STATEMENT && query->type != EXPLAIN_STATEMENT) {
      fail(kInvalidArgument, "expected a query");
    }
    for (auto& statement : before) {
      const auto result = connection_.Query(std::move(statement));
      if (result->HasError()) fail_with(result->GetErrorObject());
    }
    return query;
  }

  db::case_insensitive_map_t<db::BoundParameterData> values_for(const db::SQLStatement& statement) {
    db::case_insensitive_map_t<db::BoundParameterData> values;
    for (const auto& [name, ignored] : statement.named_param_map) {
      const size_t index = parse_number<size_t>(name).value_or(0) - 1;
      if (index >= state_->query.parameters.size()) {
        fail(kInvalidArgument, "no value was given for the parameter ${}", name);
      }
      values.emplace(name, db::BoundParameterData(to_duckdb(state_->query.parameters[index])));
    }
    return values;
  }

  [[noreturn]] void fail_with(db::ErrorData data) {
    runtime_->check_interrupt();
    state_->rethrow_failure();
    if (data.RawMessage().starts_with('{')) data = db::ErrorData(data.RawMessage());
    if (data.Type() == db::ExceptionType::OUT_OF_MEMORY) {
      // The rest of DuckDB's message advises settings that we do not offer.
      fail(kIo, "the statement needs more memory or room to spill; raise `memory_bytes` ({})",
           split(data.RawMessage(), '\n')[0]);
    }
    const Error error(code_of(data.Type()), in_own_terms(context(), data, state_->query));
    const auto position = data.ExtraInfo().find("position");
    const auto offset =
        position == data.ExtraInfo().end() || data.Type() == db::ExceptionType::CONVERSION
            ? std::nullopt
            : parse_number<size_t>(position->second);
    if (offset) throw QueryError(error, *offset);
    throw Error(error);
  }

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Reservation> memory_;
  db::Connection connection_;
  db::shared_ptr<QueryState> state_;
  std::shared_ptr<ResultQueue> queue_ = std::make_shared<ResultQueue>(*runtime_);
  db::unique_ptr<db::PendingQueryResult> pending_;
  TaskGroup runner_{runtime_->pool};
};

}  // namespace

SqlEngine::SqlEngine(std::shared_ptr<Runtime> runtime, std::shared_ptr<FileIO> io,
                     std::shared_ptr<FileObserver> files)
    : database_(std::make_shared<Database>()) {
  db::DBConfig config;
  database_->threads = std::clamp<int64_t>(runtime->memory->budget() / 2 / kMinBytesForEachThread,
                                           1, runtime->threads());
  config.options.maximum_threads = database_->threads;
  config.options.maximum_memory = database_->threads * kMinBytesForEachThread;
  config.options.temporary_directory = kSpillFolder;
  for (const char* option : {"autoinstall_known_extensions", "autoload_known_extensions"}) {
    config.SetOptionByName(option, db::Value::BOOLEAN(false));
  }
  // Positions then come beside the message, and not as a quote of text that we have rewritten.
  config.SetOptionByName("errors_as_json", db::Value::BOOLEAN(true));
  // It would not notice that an object has been replaced.
  config.SetOptionByName("enable_external_file_cache", db::Value::BOOLEAN(false));
  config.replacement_scans.emplace_back(find_source);
  database_->runtime = std::move(runtime);
  database_->instance = std::make_unique<db::DuckDB>(nullptr, &config);
  database_->instance->GetFileSystem().RegisterSubSystem(
      make_object_files(std::move(io), std::move(files)));
  database_->instance->GetFileSystem().RegisterSubSystem(make_spill_files());
  encrypt_spill_files(*database_->instance->instance);
  db::ExtensionLoader loader(*database_->instance->instance, kStateKey);
  loader.RegisterFunction(scan_function());
  loader.RegisterFunction(store_function());
  loader.RegisterFunction(row_function());
  loader.RegisterFunction(lossless_function());
  make_division_exact(loader);
  register_variant(loader);
  register_geospatial(loader);
  register_timestamptz_ns(loader);
  register_transforms(loader);
  check_every_plan_of(*database_->instance->instance);
  tell_scans_their_goals(*database_->instance->instance);
  set_time_zone("UTC");
}

void SqlEngine::set_time_zone(const std::string& name) {
  const auto result =
      db::Connection(*database_->instance)
          .Query("SET GLOBAL TimeZone = " + db::Value(zone_for(name)).ToSQLString());
  if (result->HasError()) fail(kInvalidArgument, "there is no time zone {}", excerpt(name));
  database_->time_zone = name;
}

QueryRows SqlEngine::run(const Query& query) const {
  const auto running = std::make_shared<RunningQuery>(*database_, query);
  return {running->checked([&] { return running->start(); }),
          [running] { return running->next(); }};
}

Fields SqlEngine::describe(const Query& query) const {
  Fields fields;
  RunningQuery(*database_, query).plan([&](db::Planner& planner) {
    fields = fields_of(query, planner.names, planner.types);
  });
  return fields;
}

std::string SqlEngine::explain(const Query& query, bool analyze) const {
  const std::string prefix = analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ";
  describe(query);  // So that errors have their places in the text as it was given.
  Query explained = query;
  explained.text = prefix + query.text;
  explained.names.clear();
  const std::string plan = value_at(*run(explained).next()->column(1), 0).bytes();
  // The first boxes of a profile quote the rewritten text.
  const size_t timing = analyze ? plan.find("Total Time") : plan.npos;
  return timing == plan.npos ? plan : plan.substr(plan.rfind("┌", timing));
}

bool SqlEngine::is_constant(const Query& query) const {
  bool answer = false;
  RunningQuery(*database_, query).plan([&](db::Planner& planner) {
    const db::Expression& value = *planner.plan->expressions.at(0);
    answer = value.IsFoldable() && value.IsConsistent();
  });
  return answer;
}

bool SqlEngine::has_function(const std::string& name) const {
  const db::Connection connection(*database_->instance);
  return std::ranges::count(function_names(*connection.context, false), name) > 0 ||
         std::ranges::count(function_names(*connection.context, true), name) > 0;
}

std::optional<Expression> SqlEngine::exact_filter(const Query& query) const {
  std::optional<Expression> filter;
  RunningQuery(*database_, query).plan([&](db::Planner& planner) {
    check_plan(planner.context, *planner.plan);
    filter = filter_of_plan(planner.context, *planner.plan);
  });
  return filter;
}

}  // namespace nunatak
