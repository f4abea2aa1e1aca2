// A script is checked by running it on scratch copies of the catalogs, with its queries only
// planned.

#include "kernel/base/text.h"
#include "sql/dialects/dialects.h"
#include "sql/session/scratch/scratch_catalog.h"
#include "sql/session/session.h"
#include "sql/syntax/parser.h"

namespace nunatak {
namespace {

// An error that names no place is put at the script's start.
SqlRefusal refusal_from(std::string_view message) {
  const size_t comma = message.find(", column ");
  const size_t colon = message.find(": ");
  if (!message.starts_with("line ") || comma > colon) return {1, 1, std::string(message)};
  const auto between = [&](size_t first, size_t end) {
    return parse_number<int>(message.substr(first, end - first)).value_or(1);
  };
  return {between(5, comma), between(comma + 9, colon), std::string(message.substr(colon + 2))};
}

void copy_state(const sql::Session& from, sql::Session& to) {
  to.is_checking = true;
  to.catalogs.clear();
  for (const auto& [name, catalog] : from.catalogs) to.attach(name, catalog);
  to.temporary = sql::make_scratch_copy(from.temporary);
  to.workspace.temporary = to.temporary.impl().backend.get();
  to.scope = from.scope;
  to.first_settings = from.first_settings;
  to.settings = from.settings;
  if (to.settings.time_zone != sql::Settings().time_zone)
    to.engine().set_time_zone(to.settings.time_zone);
  to.variables = from.variables;
  to.declared = from.declared;
  to.spark_functions = from.spark_functions;
  to.temporary_views = from.temporary_views;
  to.macros = from.macros;
  to.find_frame = from.find_frame;
  const auto move_over = [&](sql::Scope& scope) {
    const bool is_temporary = scope.catalog.impl().backend == from.temporary.impl().backend;
    scope.catalog = is_temporary ? to.temporary : to.catalogs.at(scope.catalog_name);
  };
  move_over(to.scope);
  for (auto& [name, view] : to.temporary_views) move_over(view.scope);
  for (auto& [name, macro] : to.macros) move_over(macro.scope);
}

}  // namespace

std::vector<SqlRefusal> SqlSession::check(std::string_view script) const {
  if (impl_->in_transaction)
    fail(kInvalidArgument, "a script cannot be checked inside a transaction");
  Impl session(impl_->scope.catalog);
  copy_state(*impl_, session);
  std::vector<SqlRefusal> all;
  const auto passes = [&](const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      if (error.code() == kCancelled) throw;
      const SqlRefusal refusal = refusal_from(error.what());
      if (std::ranges::count(all, refusal) == 0) all.push_back(refusal);
      return false;
    }
  };
  // Past text that cannot be lexed, nothing tells where the next statement begins.
  passes([&] {
    sql::Parser parser(script, {}, session.quoting());
    if (session.settings.dialect.empty()) passes([&] { sql::refuse_mixed_script(parser); });
    size_t begun_at = 0;
    while (!parser.at_end()) {
      if (parser.accept(";")) continue;
      const sql::Parser start = parser;
      if (!session.in_transaction) begun_at = start.peek().offset;
      if (passes([&] { sql::run_next_statement(session, parser); })) continue;
      for (parser = start; !parser.at_statement_end();) parser.take();
    }
    if (session.in_transaction) parser.fail_at(begun_at, "this transaction has no COMMIT");
  });
  std::ranges::stable_sort(all, {},
                           [](const SqlRefusal& one) { return std::pair(one.line, one.column); });
  return all;
}

}  // namespace nunatak
