#include "sql/statements/statement.h"

#include "kernel/base/text.h"
#include "kernel/commit/refs.h"
#include "kernel/metadata/properties.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/table/transaction_impl.h"

namespace nunatak::sql {
namespace {

constexpr std::string_view kBranchPrefix = "branch_";

Found writable(Statement& statement, const Name& name) {
  return statement.binder.at(name.offset, [&] {
    refuse_temporary(statement.session, name.parts);
    Found found = require_object(statement.session, statement.session.scope, name.parts);
    if (found.view || !(found.suffix.empty() || found.suffix.starts_with(kBranchPrefix))) {
      fail(kInvalidArgument, "{} cannot be changed: only a table or a branch can",
           excerpt(format_name(name.parts)));
    }
    return found;
  });
}

}  // namespace

void Statement::end() {
  if (!parser.at_statement_end()) parser.expect_end();
  if (is_alone) {
    while (parser.accept(";")) {
    }
    if (!parser.at_end()) parser.fail_at(parser.peek().offset, "expected only one statement");
  }
  if (const size_t wanted = parser.take_parameter_count();
      wanted != parameters_given && !parser.has_named_parameters()) {
    fail(kInvalidArgument, "the statement takes {} parameters, but was given {}", wanted,
         parameters_given);
  }
}

void Statement::refuse_in_transaction(std::string_view what) const {
  session.end_unused_transaction();
  if (session.in_transaction) {
    fail(kUnsupported, "{} cannot be rolled back, so it cannot be part of a transaction{}", what,
         session.autocommit ? "" : "; commit first");
  }
}

Target::Target(Statement& statement, const Name& name)
    : found(writable(statement, name)),
      transaction(statement.session.workspace.change(found.name)) {
  const Settings& settings = statement.session.settings;
  const TableMetadata& table = *found.table.value().impl().state.metadata;
  if (!(settings.wap_id + settings.wap_branch).empty() &&
      !is_temporary(statement.session, found.name)) {
    // Spark would write to main, and so publish what was meant to be audited first.
    if (!flag_property(table.properties, "write.wap.enabled", false)) {
      fail(kInvalidArgument, "spark.wap.* is set, but {} does not set write.wap.enabled to true",
           found.name.to_string());
    }
    if (!found.suffix.empty())
      fail(kInvalidArgument, "spark.wap.* is set, so no branch may be named");
    options.wap_id = settings.wap_id;
    if (!settings.wap_branch.empty()) options.branch = settings.wap_branch;
  } else if (!found.suffix.empty()) {
    options.branch = found.suffix.substr(kBranchPrefix.size());
    if (options.branch != kMainBranch) find_ref(table, options.branch);
  }
  if (statement.session.is_checking) add_empty_snapshot(transaction, options.branch);
}

void add_empty_snapshot(Transaction& transaction, const std::string& branch) {
  PendingCommit& pending = transaction.impl().pending;
  pending.add({}, FileChange{.read = pending.current(), .branch = branch});
}

SqlResult rows_result(std::string_view columns, const RowList& rows) {
  Schema schema = Schema::parse(columns);
  int last_id = 0;
  assign_ids(schema.fields, last_id);
  const auto arrow_schema = to_arrow(schema.fields);
  return {std::move(schema),
          export_stream({arrow_schema, each_batch_of({make_batch(arrow_schema, rows)})})};
}

SqlResult plan_result(const std::string& plan) {
  return rows_result("plan string not null", {{plan}});
}

SqlResult said(std::string message) { return {.message = std::move(message)}; }

SqlResult changed_rows(int64_t inserted, int64_t updated, int64_t deleted) {
  std::vector<std::string> parts;
  for (const auto& [count, verb] :
       {std::pair(inserted, "inserted"), {updated, "updated"}, {deleted, "deleted"}}) {
    if (count > 0) parts.push_back(counted(count, "row") + " " + verb);
  }
  return {.rows_inserted = inserted,
          .rows_updated = updated,
          .rows_deleted = deleted,
          .message = parts.empty() ? "No rows changed" : join(parts, ", ")};
}

}  // namespace nunatak::sql
