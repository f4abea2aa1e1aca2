#include "apps/adbc/statement.h"

#include "apps/adbc/errors.h"
#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/projection.h"

namespace nunatak::adbc {
namespace {

constexpr std::string_view kBindByName = "adbc.statement.bind_by_name";

sql::Ingest::Mode parse_mode(std::string_view name) {
  using enum sql::Ingest::Mode;
  if (name == ADBC_INGEST_OPTION_MODE_CREATE) return kCreate;
  if (name == ADBC_INGEST_OPTION_MODE_APPEND) return kAppend;
  if (name == ADBC_INGEST_OPTION_MODE_REPLACE) return kReplace;
  if (name == ADBC_INGEST_OPTION_MODE_CREATE_APPEND) return kCreateOrAppend;
  fail(kInvalidArgument, "there is no ingest mode {}", excerpt(name));
}

// Text and integers take their types from where they stand, as they do when written in SQL.
Literal literal_of(const Type& type, Value value) {
  if (value.is_null()) return {};
  if (type.id == TypeId::kString) return value.bytes();
  if (type.id == TypeId::kInt || type.id == TypeId::kLong) return value.integer();
  return {type, std::move(value)};
}

}  // namespace

sql::Parts table_parts(const sql::Session& session, const std::optional<std::string>& catalog,
                       const std::optional<std::string>& space, const std::string& table) {
  const bool has_catalog = catalog && !catalog->empty();
  const bool has_space = space && !space->empty();
  if (!has_catalog && !has_space) return {table};
  if (has_catalog && !session.catalogs.contains(*catalog))
    fail(kNotFound, "there is no catalog {}", excerpt(*catalog));
  sql::Parts parts = has_space ? parse_name(*space) : session.scope.space;
  if (parts.empty()) parts = sql::kDefaultNamespace;
  parts.insert(parts.begin(), has_catalog ? *catalog : session.scope.catalog_name);
  parts.push_back(table);
  return parts;
}

void Statement::set_query(std::string text) {
  query_ = std::move(text);
  table_.reset();
}

void Statement::set_option(const std::string& key, const char* value) {
  const auto given = value != nullptr ? std::optional<std::string>(value) : std::nullopt;
  if (key == ADBC_INGEST_OPTION_TARGET_TABLE) {
    table_ = given;
    query_.reset();
  } else if (key == ADBC_INGEST_OPTION_TARGET_DB_SCHEMA) {
    space_ = given;
  } else if (key == ADBC_INGEST_OPTION_TARGET_CATALOG) {
    catalog_ = given;
  } else if (key == ADBC_INGEST_OPTION_MODE) {
    ingest_.mode = parse_mode(given.value_or(""));
  } else if (key == ADBC_INGEST_OPTION_TEMPORARY) {
    ingest_.is_temporary = parse_flag(key, given.value_or(""));
  } else if (key == kBindByName) {
    binds_by_name_ = parse_flag(key, given.value_or(""));
  } else {
    fail(kUnsupported, "Nunatak lacks the statement option {}", excerpt(key));
  }
}

void Statement::prepare() const {
  if (!query_ && !table_) throw InvalidState("the statement has no query and no target table");
}

sql::ParameterRows Statement::take_parameters() {
  if (!bound_) return {.rows = {{}}};
  const Rows given = *std::exchange(bound_, std::nullopt);
  // Positions stand in for the names, which may be empty or repeated.
  arrow::FieldVector numbered;
  for (const auto& field : given.schema->fields())
    numbered.push_back(field->WithName(std::to_string(numbered.size() + 1)));
  const arrow::Schema schema(numbered);
  Fields fields = from_arrow(schema);
  int last_id = 0;
  assign_ids(fields, last_id);
  const auto typed = Projection::by_name(schema, fields);

  sql::ParameterRows all;
  if (binds_by_name_) all.names = given.schema->field_names();
  while (const Batch untyped = given.next()) {
    const Batch batch = typed.apply(untyped);
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      auto& literals = all.rows.emplace_back();
      literals.reserve(fields.size());
      for (const ArrayPtr& column : batch->columns())
        literals.push_back(literal_of(fields[literals.size()].type, value_at(*column, row)));
    }
  }
  return all;
}

SqlResult Statement::run(SqlSession& session) {
  sql::Session& own = session.impl();
  if (query_) {
    return bound_ ? sql::execute_many(own, *query_, take_parameters())
                  : sql::last_result_of(own, *query_);
  }
  if (!bound_) throw InvalidState("bind the rows to ingest first");
  ArrowStream rows = export_stream(*std::exchange(bound_, std::nullopt));
  ingest_.table = table_parts(own, catalog_, space_, table_.value());
  return {.rows_inserted = sql::ingest(own, ingest_, std::move(rows))};
}

int64_t Statement::execute(ArrowArrayStream* out) {
  prepare();
  SqlResult result = connection_->with_session([&](SqlSession& session) { return run(session); });
  if (!result.has_rows()) {
    if (out != nullptr) give_stream({arrow::schema({}), each_batch_of({})}, out);
    return result.rows_inserted + result.rows_updated + result.rows_deleted;
  }
  Rows rows = import_stream(std::move(result.rows));
  if (out == nullptr) return count_rows(rows.next);
  give_stream(std::move(rows), out);
  return -1;
}

Fields Statement::describe() {
  if (!query_) throw InvalidState("the statement has no query");
  if (binds_by_name_) fail(kUnsupported, "a query with named parameters cannot be described");
  const std::string& query = *query_;
  const sql::ParameterRows all = take_parameters();
  return connection_->with_session([&](SqlSession& session) {
    return sql::describe_query(session.impl(), query,
                               all.rows.empty() ? std::vector<Literal>() : all.rows[0]);
  });
}

}  // namespace nunatak::adbc
