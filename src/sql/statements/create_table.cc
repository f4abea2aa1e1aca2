// Making, dropping and renaming.

#include "kernel/base/text.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/types/type_text.h"
#include "nunatak/maintenance.h"
#include "rows/arrow/batch.h"
#include "rows/table/impl.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

std::string title_of(const Session& session, const FullName& name) {
  return is_temporary(session, name) ? "temporary table " + name.name.name
                                     : "table " + name.to_string();
}

// How the table is written and kept, but not where, nor anything about its own files or owner.
bool is_inherited(std::string_view key) {
  return std::ranges::count(kFolderProperties, key) == 0 &&
         std::ranges::any_of(std::array{"write.", "read.", "commit.", "history.", "encryption."},
                             [&](const char* start) { return key.starts_with(start); });
}

// What the statement has said itself stays.
void inherit(TableDefinition& definition, const Table& table) {
  const Schema& schema = table.schema();
  definition.schema.fields = schema.fields;
  std::vector<std::string> terms;
  for (const PartitionField& field : table.spec().fields) {
    const std::string term = describe_spec(schema, {0, {field}});
    if (!term.empty())
      terms.push_back(field.transform == Transform() ? term
                                                     : term + " AS " + quote_name(field.name));
  }
  if (definition.partition_by.empty()) definition.partition_by = join(terms, ", ");
  if (definition.sort_by.empty())
    definition.sort_by = describe_sort_order(schema, table.sort_order());
  for (const int id :
       definition.identifier_fields.empty() ? schema.identifier_field_ids : std::vector<int>())
    definition.identifier_fields.push_back(dotted_name(find_path(schema.fields, id)));
  definition.properties.emplace("format-version", std::to_string(table.format_version()));
  for (const auto& [key, value] : table.properties()) {
    if (is_inherited(key)) definition.properties.emplace(key, value);
  }
}

class CreateTable {
 public:
  CreateTable(Statement& statement, Existing existing, bool is_temporary)
      : statement_(statement),
        parser_(statement.parser),
        existing_(existing),
        is_temporary_(is_temporary) {
    if_absent_ = existing == Existing::kFail && parser_.accept_phrase("if not exists");
    name_ = parser_.take_dotted_name();
    const bool is_like_inside = parser_.accept_phrase("( like");
    if (is_like_inside || parser_.accept("like")) {
      like_ = parser_.take_dotted_name();
      if (is_like_inside) parser_.expect(")");
    } else if (parser_.at("(")) {
      parser_.take_list_in_parentheses([&] { take_column(parser_.take_name()); });
    }
    while (take_clause()) {
    }
    if (parser_.accept("as") || starts_query(parser_.peek()))
      query_ = parser_.take_until({}, "a query");
    if (columns_.empty() && query_.empty() && !like_)
      parser_.fail_expected("columns, or AS and a query");
    statement.end();
  }

  SqlResult run() {
    Session& session = statement_.session;
    Binder& binder = statement_.binder;
    const FullName name = binder.at(name_.offset, [&] { return new_name(); });
    const bool is_view = session.workspace.has(name.as_view());
    const bool exists = is_view || session.workspace.find(name).has_value();
    if (exists && if_absent_) return said(name.to_string() + " exists already");
    if (is_view || (exists && existing_ == Existing::kFail)) {
      fail(kAlreadyExists, "the {} {} already exists", is_view ? "view" : "table",
           name.to_string());
    }
    if (!exists && existing_ == Existing::kMustExist) statement_.table_named(name_);
    if (exists && !is_temporary_ &&
        !(session.settings.wap_id + session.settings.wap_branch).empty()) {
      fail(kInvalidArgument, "spark.wap.* is set, but replacing a table cannot be staged");
    }
    session.workspace.check_definable(name);

    Fields& fields = definition_.schema.fields;
    if (like_) copy_definition(*like_);
    if (columns_.empty() && !like_) fields = binder.describe_for_table(query_);
    for (const ColumnDefinition& column : columns_) {
      Field& field = fields.emplace_back(column.field);
      field.initial_default = field.write_default = column.evaluate_default(binder);
    }
    Transaction transaction =
        exists ? name.catalog.begin_create_or_replace(name.to_string(), definition_)
               : name.catalog.begin_create(name.to_string(), definition_);
    refuse_names_alike(transaction.table().schema().fields);
    SqlResult result = said(str("{} {}", exists ? "Replaced" : "Created", title_of(session, name)));
    if (!query_.empty()) {
      const Table table = transaction.table();
      result.rows_inserted =
          transaction.append(rows_for_columns(statement_, query_, table.schema().fields))
              .rows_added;
      if (session.is_checking) add_empty_snapshot(transaction);
      result.message += ": " + changed_rows(result.rows_inserted, 0, 0).message;
    }
    session.workspace.define(name, std::move(transaction));
    return result;
  }

 private:
  FullName new_name() const {
    const Session& session = statement_.session;
    if (!is_temporary_) {
      // Whoever replaces it means the table that the name stands for in every other statement.
      if (existing_ != Existing::kFail && temporary_named(session, name_.parts))
        fail(
            kInvalidArgument,
            "{} is a temporary table; write CREATE OR REPLACE TEMPORARY TABLE, or name a namespace",
            excerpt(name_.parts[0]));
      return name_for_new(session, session.scope, name_.parts);
    }
    refuse_temporary(session, name_.parts);
    if (!definition_.location.empty()) fail(kInvalidArgument, "a temporary table has no LOCATION");
    return name_for_temporary(session, name_.parts);
  }

  void copy_definition(const Name& other) {
    Session& session = statement_.session;
    const bool is_temporary_view =
        other.parts.size() == 1 && session.temporary_views.contains(to_lower(other.parts[0]));
    const auto found = is_temporary_view ? std::nullopt : statement_.binder.at(other.offset, [&] {
      return find_object(session, session.scope, other.parts);
    });
    if (found && found->table && found->suffix.empty()) return inherit(definition_, *found->table);
    definition_.schema.fields = found && found->view
                                    ? found->view->metadata.schema().fields
                                    : statement_.binder.describe(select_all(other));
  }

  void take_column(std::string name) {
    if (!parser_.at("key") || !equals_ignoring_case(name, "primary")) {
      columns_.push_back(ColumnDefinition::take(parser_, std::move(name)));
    }
    if (parser_.at("key") || parser_.at("primary")) {
      parser_.fail_at(
          parser_.peek().offset,
          "Iceberg enforces no PRIMARY KEY; name the columns in IDENTIFIER FIELDS (...)");
    }
  }

  // As in Hive, a name with a type is also a new column.
  std::string take_partition_term() {
    if (!parser_.at_name() || !parser_.peek_second().is_name() || parser_.peek_second().is("as")) {
      return parser_.take_terms_until({","});
    }
    take_column(parser_.take_name());
    return quote_name(columns_.back().field.name);
  }

  void take_format() {
    const size_t offset = parser_.peek().offset;
    const std::string format = to_lower(parser_.take_name());
    if (format == "parquet" || format == "orc" || format == "avro") {
      definition_.properties["write.format.default"] = format;
    } else if (format != "iceberg") {
      parser_.fail_at(offset, "expected iceberg, parquet, orc or avro");
    }
  }

  bool take_clause() {
    if (parser_.accept("using") || parser_.accept_phrase("stored as")) {
      take_format();
    } else if (parser_.accept_phrase("partitioned by")) {
      std::vector<std::string> terms;
      parser_.take_list_in_parentheses([&] { terms.push_back(take_partition_term()); });
      definition_.partition_by = join(terms, ", ");
    } else if (parser_.accept_phrase("ordered by")) {
      definition_.sort_by = trim(render(parser_.take_group()).text);
    } else if (parser_.accept_phrase("identifier fields")) {
      parser_.take_list_in_parentheses(
          [&] { definition_.identifier_fields.push_back(join(parser_.take_path(), ".")); });
    } else if (parser_.accept("location")) {
      definition_.location = parser_.take_string();
    } else if (parser_.accept("comment")) {
      definition_.properties["comment"] = parser_.take_string();
    } else if (parser_.accept_any({"tblproperties", "options"})) {
      for (auto& [key, value] : parser_.take_properties()) definition_.properties[key] = value;
    } else {
      return false;
    }
    return true;
  }

  Statement& statement_;
  Parser& parser_;
  Existing existing_;
  bool is_temporary_;
  bool if_absent_ = false;
  std::optional<Name> like_;
  Name name_;
  std::vector<ColumnDefinition> columns_;
  TableDefinition definition_;
  Tokens query_;
};

// The catalog's own entry, which a damaged table still has.
std::optional<FullName> entry_named(Statement& statement, const Name& name, bool is_view,
                                    bool may_be_absent) {
  return statement.binder.at(name.offset, [&]() -> std::optional<FullName> {
    refuse_temporary(statement.session, name.parts);
    if (auto temporary = is_view ? std::nullopt : temporary_named(statement.session, name.parts))
      return temporary;
    for (FullName reading : readings(statement.session, statement.session.scope, name.parts)) {
      reading.name.is_view = is_view;
      if (statement.session.workspace.has(reading)) return reading;
    }
    const char* noun = is_view ? "view" : "table";
    if (may_be_absent && !find_object(statement.session, statement.session.scope, name.parts)) {
      return std::nullopt;
    }
    require_object(statement.session, statement.session.scope, name.parts, noun);
    fail(kInvalidArgument, "{} is not a {}", excerpt(format_name(name.parts)), noun);
  });
}

}  // namespace

ColumnDefinition ColumnDefinition::take(Parser& parser, std::string name) {
  ColumnDefinition column{{.name = std::move(name), .type = parse_type(parser)}};
  for (;;) {
    if (parser.accept_phrase("not null")) {
      column.field.required = true;
    } else if (parser.accept("comment")) {
      column.field.doc = parser.take_string();
    } else if (parser.accept("default")) {
      column.default_value =
          parser.take_until({",", "not", "comment", "first", "after"}, "a value");
    } else if (!parser.accept("null")) {
      return column;
    }
  }
}

Value ColumnDefinition::evaluate_default(Binder& binder) const {
  if (default_value.empty()) return {};
  if (!binder.is_constant(default_value)) {
    binder.at(default_value[0].offset, [] { fail(kUnsupported, "a default must be a constant"); });
  }
  return binder.evaluate_as(default_value, field);
}

SqlResult run_create_table(Statement& statement, Existing existing, bool is_temporary) {
  return CreateTable(statement, existing, is_temporary).run();
}

SqlResult run_drop(Statement& statement, bool is_view) {
  Parser& parser = statement.parser;
  const bool if_exists = parser.accept_phrase("if exists");
  const Name name = parser.take_dotted_name();
  const bool purges = !is_view && parser.accept("purge");
  statement.end();
  if (is_view && name.parts.size() == 1 &&
      statement.session.temporary_views.erase(to_lower(name.parts[0])) > 0) {
    return said("Dropped temporary view " + name.parts[0]);
  }
  statement.refuse_in_transaction("DROP");
  const auto entry = entry_named(statement, name, is_view, if_exists);
  if (!entry) return said(format_name(name.parts) + " does not exist");
  const std::string title = entry->to_string();
  if (is_temporary(statement.session, *entry)) {
    FileIO& io = *entry->catalog.impl().context.io;
    const std::string folder = statement.session.workspace.find(*entry).value().location();
    entry->backend().names().drop_table(entry->name);
    io.walk(folder, [&](const ListedFile& file) { io.remove(file.path); });
    return said("Dropped " + title_of(statement.session, *entry));
  }
  if (purges && !statement.session.is_checking) {
    const PurgeResult done = purge_table(statement.session.workspace.find(*entry).value());
    if (done.is_left_to_catalog)
      return said(str("Dropped table {}, and asked the catalog to delete its files", title));
    return said(str("Dropped table {}, and deleted its files{}", title,
                    done.spared_files == 0 ? ""
                                           : str(", but for {} that it does not own",
                                                 counted(done.spared_files, "file"))));
  }
  if (is_view || purges) {
    entry->backend().names().drop_table(entry->name);
    return said("Dropped view " + title);
  }
  return said(str("Dropped table {}. {}", title,
                  drop_and_explain(entry->catalog, title, "RESTORE TABLE " + title)));
}

SqlResult run_rename(Statement& statement, const Name& name, bool is_view) {
  const Name given = statement.parser.take_dotted_name();
  statement.end();
  const FullName from = entry_named(statement, name, is_view, false).value();
  // A bare name stays in its namespace, and one without a catalog in its catalog.
  FullName to = statement.binder.at(given.offset, [&] {
    if (is_temporary(statement.session, from)) {
      refuse_temporary(statement.session, given.parts);
      return name_for_temporary(statement.session, given.parts);
    }
    return name_for_new(statement.session, {"", from.catalog, from.name.space}, given.parts);
  });
  if (&to.backend() != &from.backend())
    fail(kInvalidArgument, "RENAME cannot move to another catalog");
  to.name.is_view = is_view;
  if (NameCommitter::of(from.backend()) == nullptr) statement.session.end_unused_transaction();
  statement.session.in_transaction ? statement.session.workspace.rename(from, to)
                                   : from.backend().names().rename_table(from.name, to.name);
  return said(str("Renamed {} to {}", from.to_string(), to.to_string()));
}

}  // namespace nunatak::sql
