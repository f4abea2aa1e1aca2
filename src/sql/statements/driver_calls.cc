#include "sql/statements/driver_calls.h"

#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/projection.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

// The results of several runs of one statement, as one.
class Total {
 public:
  void add(SqlResult one) {
    inserted_ += one.rows_inserted;
    updated_ += one.rows_updated;
    deleted_ += one.rows_deleted;
    if (!one.has_rows()) return;
    if (schema_.fields.empty()) schema_ = one.schema;
    const Rows rows = import_stream(std::move(one.rows));
    const auto like_the_first = Projection::by_name(*rows.schema, schema_.fields);
    while (const Batch batch = rows.next()) batches_.push_back(like_the_first.apply(batch));
  }

  SqlResult take() {
    if (schema_.fields.empty()) return changed_rows(inserted_, updated_, deleted_);
    return {schema_, export_stream({to_arrow(schema_.fields), each_batch_of(std::move(batches_))})};
  }

 private:
  int64_t inserted_ = 0, updated_ = 0, deleted_ = 0;
  Schema schema_;
  std::vector<Batch> batches_;
};

int64_t write_anew(Session& session, const FullName& name, bool exists, ArrowStream stream) {
  session.workspace.check_definable(name);
  Rows rows = import_stream(std::move(stream));
  const TableDefinition definition{{from_arrow(*rows.schema)}};
  refuse_names_alike(definition.schema.fields);
  Transaction transaction = exists
                                ? name.catalog.begin_create_or_replace(name.to_string(), definition)
                                : name.catalog.begin_create(name.to_string(), definition);
  const int64_t count = transaction.append(export_stream(std::move(rows))).rows_added;
  session.workspace.define(name, std::move(transaction));
  return count;
}

int64_t ingest_in_transaction(Session& session, const Ingest& target, ArrowStream rows) {
  using enum Ingest::Mode;
  Parts parts = target.table;
  if (!target.is_temporary && temporary_named(session, parts))
    fail(kAlreadyExists, "{} is a temporary table; name a namespace", excerpt(parts[0]));
  if (target.mode != kAppend || target.is_temporary) {
    const FullName name = target.is_temporary ? name_for_temporary(session, parts)
                                              : name_for_new(session, session.scope, parts);
    const bool exists = session.workspace.find(name).has_value();
    if (session.workspace.has(name.as_view()) || (exists && target.mode == kCreate))
      fail(kAlreadyExists, "{} already exists", name.to_string());
    if (!exists && target.mode == kAppend)
      fail(kNotFound, "there is no temporary table {}", excerpt(parts[0]));
    if (exists && target.mode == kReplace && !target.is_temporary &&
        !(session.settings.wap_id + session.settings.wap_branch).empty())
      fail(kInvalidArgument, "spark.wap.* is set, but replacing a table cannot be staged");
    if (!exists || target.mode == kReplace)
      return write_anew(session, name, exists, std::move(rows));
  }
  Parser parser("");
  Statement statement{session, parser, {session, parser, {}}};
  const Target table(statement, {std::move(parts)});
  return table.transaction.append(std::move(rows), table.options).rows_added;
}

}  // namespace

void as_one_statement(Session& session, const std::function<void()>& body) {
  const bool commits = session.autocommit && !session.in_transaction;
  session.in_transaction = true;
  if (!commits) return body();
  const auto end = [&] {
    session.in_transaction = false;
    session.workspace.clear();
  };
  try {
    body();
    session.workspace.commit();
  } catch (...) {
    end();
    throw;
  }
  end();
}

SqlResult execute_many(Session& session, std::string_view statement, ParameterRows parameters) {
  const auto& rows = parameters.rows;
  if (rows.size() == 1) return execute_row(session, statement, parameters, 0);
  for (const auto& row : rows) {
    if (row.size() == rows[0].size()) continue;
    fail(kInvalidArgument, "the first row has {}, but another has {}",
         counted(std::ssize(rows[0]), "parameter"), row.size());
  }
  Total total;
  as_one_statement(session, [&] {
    for (size_t row = 0; row < rows.size() && !parameters.are_used_up; ++row)
      total.add(execute_row(session, statement, parameters, row));
  });
  return total.take();
}

Fields describe_query(Session& session, std::string_view query, std::vector<Literal> parameters) {
  Parser parser(query, {}, session.quoting());
  if (!starts_query(parser.peek()) && !parser.at("("))
    fail(kUnsupported, "only a query can be described without being run");
  const Tokens tokens = parser.take_until({}, "a query");
  parameters.resize(std::max(parameters.size(), parser.take_parameter_count()));
  Fields fields;
  as_one_statement(session, [&] {
    session.kept->clear();
    fields = Binder(session, parser, std::move(parameters)).describe(tokens);
    session.kept->clear();
  });
  return fields;
}

int64_t ingest(Session& session, const Ingest& target, ArrowStream rows) {
  int64_t count = 0;
  as_one_statement(session,
                   [&] { count = ingest_in_transaction(session, target, std::move(rows)); });
  return count;
}

}  // namespace nunatak::sql
