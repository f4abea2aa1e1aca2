// RESTORE TABLE t [[TO] VERSION AS OF id | TIMESTAMP AS OF time]

#include "kernel/commit/refs.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {

SqlResult run_restore(Statement& statement) {
  Parser& parser = statement.parser;
  Session& session = statement.session;
  parser.accept("table");
  const Name name = parser.take_dotted_name();
  const bool has_version = parser.accept("to") || parser.at("version") || parser.at("timestamp");
  const bool is_by_time = has_version && parser.accept_phrase("timestamp as of");
  if (has_version && !is_by_time && !parser.accept_phrase("version as of"))
    parser.fail_expected("VERSION AS OF or TIMESTAMP AS OF");
  const Tokens value = has_version ? parser.take_until({}, "a value") : Tokens();
  statement.end();

  if (!has_version) {
    statement.refuse_in_transaction("RESTORE of a dropped table");
    const FullName full = statement.binder.at(
        name.offset, [&] { return readings(session, session.scope, name.parts).at(0); });
    return said("Restored table " + full.catalog.restore_table(full.to_string()).name());
  }
  const Found found = statement.table_named(name);
  const ScanOptions version =
      statement.binder.version_of(found.table.value(), TimeTravel{is_by_time, value});
  RestoreOptions options{version.snapshot_id, version.as_of_ms};
  if (!version.ref.empty())
    options.snapshot_id = find_ref(found.table.value().impl().metadata(), version.ref).snapshot_id;
  Transaction& transaction = session.workspace.change(found.name);
  transaction.restore(options);
  const auto head = transaction.table().current_snapshot();
  return said(str("Restored table {} to {}", found.name.to_string(),
                  head ? str("snapshot {}", head->id) : "when it was empty"));
}

}  // namespace nunatak::sql
