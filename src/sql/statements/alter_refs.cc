// ALTER TABLE for branches and tags.

#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

int64_t take_duration_ms(Parser& parser, int64_t count) {
  for (const auto& [unit, ms] : {std::pair<std::string, int64_t>("day", 86'400'000),
                                 {"hour", 3'600'000},
                                 {"minute", 60'000}}) {
    if (!parser.accept(unit) && !parser.accept(unit + "s")) continue;
    if (count < 1 || count > INT64_MAX / ms)
      fail(kInvalidArgument, "{} {}s is out of range", count, unit);
    return count * ms;
  }
  parser.fail_expected("DAYS, HOURS or MINUTES");
}

Retention take_retention(Parser& parser, bool is_tag) {
  Retention retention;
  if (parser.accept("retain"))
    retention.max_ref_age_ms = take_duration_ms(parser, parser.take_long());
  if (is_tag || !parser.accept_phrase("with snapshot retention")) return retention;
  int64_t count = parser.take_long();
  if (parser.accept("snapshots")) {
    // Refused here, since an open transaction would keep the snapshot that starts an empty branch.
    if (count < 1 || count > INT32_MAX)
      fail(kInvalidArgument, "{} snapshots is out of range", count);
    retention.min_snapshots_to_keep = count;
    if (parser.at_statement_end()) return retention;
    count = parser.take_long();
  }
  retention.max_snapshot_age_ms = take_duration_ms(parser, count);
  return retention;
}

}  // namespace

SqlResult run_alter_refs(Statement& statement, const Name& name) {
  Parser& parser = statement.parser;
  const Token verb = parser.take();
  RefOptions options{.replace = verb.is("replace") || parser.accept_phrase("or replace")};
  const bool is_tag = parser.accept("tag");
  if (!is_tag && !parser.accept("branch")) parser.fail_expected("BRANCH or TAG");
  const bool drops = verb.is("drop");
  const bool is_optional =
      !options.replace && parser.accept_phrase(drops ? "if exists" : "if not exists");
  const std::string ref = parser.take_name_or_string();
  Tokens version;
  if (!drops) {
    if (parser.accept_phrase("as of version"))
      version = parser.take_until({"retain", "with"}, "a snapshot's id");
    options.retention = take_retention(parser, is_tag);
  }
  statement.end();

  const Found found = statement.table_named(name);
  const Table& table = found.table.value();
  const std::string title =
      str("{} {} of {}", is_tag ? "tag" : "branch", excerpt(ref), table.name());
  const bool exists = table.refs().contains(ref);
  if (is_optional && exists != drops)
    return said(str("The {} {}", title, exists ? "exists already" : "does not exist"));
  if (verb.is("replace") && !exists) fail(kNotFound, "there is no {}", title);
  Transaction& transaction = statement.session.workspace.change(found.name);
  if (drops) {
    is_tag ? transaction.drop_tag(ref) : transaction.drop_branch(ref);
    return said("Dropped " + title);
  }
  if (!version.empty()) {
    const Value id =
        statement.binder.evaluate_as(version, {.name = "VERSION", .type = TypeId::kLong});
    if (id.is_null()) fail(kInvalidArgument, "a version cannot be NULL");
    options.snapshot_id = id.integer();
  } else if (!is_tag && !exists && !table.current_snapshot()) {
    // As in Spark, a branch of an empty table starts with an empty snapshot.
    transaction.append(export_stream({to_arrow(Fields()), each_batch_of({})}), {.branch = ref});
    const Table started = transaction.table();
    if (started.refs().contains(ref))
      options = {started.refs().at(ref).snapshot_id, options.retention, true};
  }
  is_tag ? transaction.create_tag(ref, options) : transaction.create_branch(ref, options);
  return said((exists ? "Replaced " : "Created ") + title);
}

}  // namespace nunatak::sql
