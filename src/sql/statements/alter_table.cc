// Changes to a table's columns, layout and properties.

#include "kernel/base/text.h"
#include "kernel/metadata/evolution.h"
#include "kernel/types/type_text.h"
#include "rows/table/edits/column_rewrite.h"
#include "rows/table/transaction_impl.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

// What is left to do once the statement has been read.
using Change = std::function<void(Transaction&, const TableMetadata&)>;
using ColumnChange = std::function<void(const Fields&, std::vector<SchemaChange>&)>;

std::string dotted(const Parts& path) { return join(path, "."); }

// Changes name columns by dotted text, in which the quoted name "s.a" would be the field a of s.
bool is_misread(const Fields& fields, const Parts& path) {
  const FieldPath found = find_path(fields, {dotted(path)});
  return !found.empty() && std::ranges::any_of(path, [&](const std::string& part) {
    const auto is_it = [&](const Field* step) { return equals_ignoring_case(step->name, part); };
    return part.find('.') != part.npos && std::ranges::none_of(found, is_it);
  });
}

void refuse_misread(const Fields& fields, const Parts& path) {
  if (is_misread(fields, path)) fail(kNotFound, "there is no column {}", excerpt(dotted(path)));
}

ColumnChange checking(Parts path) {
  return [path = std::move(path)](const Fields& fields, auto&) { refuse_misread(fields, path); };
}

Change changing_columns(std::vector<ColumnChange> all) {
  return [all = std::move(all)](Transaction& transaction, const TableMetadata& table) {
    std::vector<SchemaChange> changes;
    for (const ColumnChange& add : all) add(table.schema().fields, changes);
    // Checked first, since an open transaction would keep the change.
    Updates updates = evolve_schema(table, changes, false);
    refuse_names_alike(apply_updates(table, "", updates, 0).schema().fields);
    transaction.impl().pending.add(std::move(updates));
  };
}

ColumnChange just(SchemaChange change) {
  return [change = std::move(change)](const Fields&, auto& changes) { changes.push_back(change); };
}

void take_items(Parser& parser, const std::function<void()>& take_item) {
  return parser.at("(") ? parser.take_list_in_parentheses(take_item) : parser.take_list(take_item);
}

std::optional<MoveColumn> take_position(Parser& parser, Parts path) {
  const std::string column = dotted(path);
  if (parser.accept("first")) return MoveColumn{column};
  if (!parser.accept("after")) return std::nullopt;
  path.back() = parser.take_path().back();
  return MoveColumn{column, dotted(path)};
}

Change take_added_columns(Statement& statement) {
  Parser& parser = statement.parser;
  const bool if_absent = parser.accept_phrase("if not exists");
  std::vector<ColumnChange> all;
  take_items(parser, [&] {
    const Parts path = parser.take_path();
    const auto column = ColumnDefinition::take(parser, path.back());
    if (path.size() > 1) all.push_back(checking({path.begin(), path.end() - 1}));
    all.emplace_back(
        [=, &statement, move = take_position(parser, path)](const Fields& fields, auto& changes) {
          if (if_absent && !find_path(fields, path).empty()) return;
          const Field& field = column.field;
          changes.push_back(AddColumn{field.name,
                                      field.type,
                                      dotted({path.begin(), path.end() - 1}),
                                      field.required,
                                      field.doc,
                                      {field.type, column.evaluate_default(statement.binder)}});
          if (move) changes.push_back(*move);
        });
  });
  return changing_columns(std::move(all));
}

Change take_dropped_columns(Parser& parser) {
  const bool if_exists = parser.accept_phrase("if exists");
  std::vector<ColumnChange> all;
  take_items(parser, [&] {
    all.emplace_back([=, path = parser.take_path()](const Fields& fields, auto& changes) {
      if (if_exists && (is_misread(fields, path) || find_path(fields, path).empty())) return;
      refuse_misread(fields, path);
      changes.push_back(DropColumn{dotted(path)});
    });
  });
  return changing_columns(std::move(all));
}

std::optional<ColumnChange> take_alteration(Statement& statement, const Parts& path) {
  Parser& parser = statement.parser;
  const std::string column = dotted(path);
  if (parser.accept("type") || parser.accept_phrase("set data type")) {
    return just(WidenColumn{column, parse_type(parser)});
  }
  if (parser.accept("comment")) return just(SetColumnDoc{column, parser.take_string()});
  if (parser.accept_phrase("drop not null")) return just(SetColumnRequired{column, false});
  if (parser.accept_phrase("set not null")) return just(SetColumnRequired{column, true});
  if (parser.accept_phrase("drop default")) return just(SetColumnDefault{column});
  if (parser.accept_phrase("set default")) {
    return [=, &statement, value = parser.take_until({",", "comment"}, "a value")](
               const Fields& fields, auto& changes) {
      const ColumnDefinition given{*resolve(fields, path).back(), value};
      changes.push_back(
          SetColumnDefault{column, {given.field.type, given.evaluate_default(statement.binder)}});
    };
  }
  const auto move = take_position(parser, path);
  return move ? std::optional(just(*move)) : std::nullopt;
}

Change take_altered_columns(Statement& statement) {
  Parser& parser = statement.parser;
  std::vector<ColumnChange> all;
  parser.take_list([&] {
    const Parts path = parser.take_path();
    all.push_back(checking(path));
    const size_t before = all.size();
    while (auto change = take_alteration(statement, path)) all.push_back(std::move(*change));
    if (all.size() == before && parser.at_name() && parser.peek_second().is_name()) {
      parser.fail_at(parser.peek().offset,
                     "Hive's CHANGE COLUMN old new TYPE is not supported; use RENAME COLUMN and "
                     "ALTER COLUMN");
    }
    if (all.size() == before) parser.fail_expected("TYPE, COMMENT, FIRST, AFTER, SET or DROP");
  });
  return changing_columns(std::move(all));
}

// A field is known by its name, or by its transform and column.
size_t find_partition_field(const TableMetadata& table, const std::vector<PartitionField>& fields,
                            const std::string& term) {
  Lexer lexer(term, "partition field");
  const std::string name = dotted(lexer.take_path());
  auto found =
      lexer.at_end() ? std::ranges::find(fields, name, &PartitionField::name) : fields.end();
  if (found == fields.end() &&
      (!lexer.at_end() || !find_path(table.schema().fields, {name}).empty())) {
    const PartitionField wanted = parse_spec({}, table.schema(), term).fields.at(0);
    found = std::ranges::find_if(fields, [&](const PartitionField& field) {
      return field.source_id == wanted.source_id && field.transform == wanted.transform;
    });
  }
  if (found == fields.end()) fail(kNotFound, "the table has no partition field {}", excerpt(term));
  return found - fields.begin();
}

Change changing_partitions(const std::string& dropped, const std::string& added) {
  return [=](Transaction& transaction, const TableMetadata& table) {
    std::vector<PartitionField> fields = table.spec().fields;
    std::erase_if(fields,
                  [](const auto& field) { return field.transform.kind == Transform::Kind::kVoid; });
    if (!dropped.empty()) {
      fields.erase(fields.begin() +
                   static_cast<ptrdiff_t>(find_partition_field(table, fields, dropped)));
    }
    std::vector<std::string> terms;
    for (const PartitionField& field : fields) {
      terms.push_back(describe_spec(table.schema(), {0, {field}}) + " AS " +
                      quote_name(field.name));
    }
    if (!added.empty()) terms.push_back(added);
    transaction.set_partitioning(join(terms, ", "));
  };
}

// The order is ours to keep. The distribution is a property that other engines' writers heed.
Change take_write_order(Parser& parser) {
  std::optional<std::string> order;
  std::string mode;
  bool is_distributed = false;
  while (!parser.at_statement_end() || (!order && !is_distributed)) {
    if (!is_distributed && parser.accept_phrase("distributed by partition")) {
      is_distributed = true;
    } else if (!order && parser.accept("unordered")) {
      order = "";
      mode = "none";
    } else {
      mode = parser.accept("locally") ? "" : "range";
      if (order || !parser.accept_phrase("ordered by"))
        parser.fail_expected("ORDERED BY, UNORDERED or DISTRIBUTED BY PARTITION");
      order = parser.at("(") ? std::string(trim(render(parser.take_group()).text))
                             : parser.take_terms_until({"distributed"});
    }
  }
  if (is_distributed) mode = "hash";
  return [=](Transaction& transaction, const TableMetadata&) {
    transaction.set_sort_order(order.value_or(""));
    if (!mode.empty()) transaction.set_properties({{"write.distribution-mode", mode}});
  };
}

Change take_identifier_fields(Parser& parser, bool drops) {
  std::vector<Parts> paths;
  take_items(parser, [&] { paths.push_back(parser.take_path()); });
  return [=](Transaction& transaction, const TableMetadata& table) {
    const Schema& schema = table.schema();
    std::vector<std::string> given;
    for (const Parts& path : paths) {
      refuse_misread(schema.fields, path);
      given.push_back(dotted(path));
    }
    std::vector<int> ids = schema.identifier_field_ids;
    for (const std::string& name : drops ? given : Parts()) {
      if (std::erase(ids, resolve_name(schema.fields, name).back()->id) == 0) {
        fail(kInvalidArgument, "{} is not an identifier field", excerpt(name));
      }
    }
    std::vector<std::string> kept;
    kept.reserve(ids.size());
    for (const int id : ids) kept.push_back(dotted_name(find_path(schema.fields, id)));
    transaction.update_schema({SetIdentifierFields{drops ? kept : given}});
  };
}

Change take_change(Statement& statement) {
  Parser& parser = statement.parser;
  if (parser.accept_phrase("set tblproperties")) {
    return [given = parser.take_properties()](Transaction& transaction, const TableMetadata&) {
      transaction.set_properties(given);
    };
  }
  if (parser.accept_phrase("unset tblproperties")) {
    return [keys = take_unset_keys(parser)](Transaction& transaction, const TableMetadata&) {
      transaction.remove_properties(keys);
    };
  }
  if (parser.accept_phrase("set identifier fields")) return take_identifier_fields(parser, false);
  if (parser.accept_phrase("drop identifier fields")) return take_identifier_fields(parser, true);
  if (parser.accept_phrase("add partition field"))
    return changing_partitions("", parser.take_terms_until({","}));
  if (parser.accept_phrase("drop partition field"))
    return changing_partitions(parser.take_terms_until({","}), "");
  if (parser.accept_phrase("replace partition field")) {
    const std::string dropped = parser.take_terms_until({"with"});
    parser.expect("with");
    return changing_partitions(dropped, parser.take_terms_until({","}));
  }
  if (parser.accept("write")) return take_write_order(parser);
  if (parser.accept_phrase("rewrite column")) {
    const std::string name = dotted(parser.take_path());
    parser.expect("as");
    return [name, type = parse_type(parser), &statement](Transaction& transaction,
                                                         const TableMetadata&) {
      if (statement.session.is_checking) transaction.truncate();
      rewrite_column(transaction, name, type);
    };
  }
  if (!is_any(parser.peek(), {"add", "drop", "alter", "change", "rename"})) {
    parser.fail_expected(
        "ADD, DROP, ALTER, RENAME, REPLACE, REWRITE, CREATE, SET TBLPROPERTIES, UNSET or WRITE");
  }
  const Token verb = parser.take();
  parser.accept_any({"column", "columns"});
  if (verb.is("add")) return take_added_columns(statement);
  if (verb.is("drop")) return take_dropped_columns(parser);
  if (!verb.is("rename")) return take_altered_columns(statement);
  const Parts path = parser.take_path();
  parser.expect("to");
  return changing_columns({checking(path), just(RenameColumn{dotted(path), parser.take_name()})});
}

}  // namespace

std::vector<std::string> take_unset_keys(Parser& parser) {
  parser.accept_phrase("if exists");
  std::vector<std::string> keys;
  parser.take_list_in_parentheses([&] { keys.push_back(parser.take_key()); });
  return keys;
}

SqlResult run_alter_table(Statement& statement) {
  Parser& parser = statement.parser;
  const Name name = parser.take_dotted_name();
  if (parser.accept_phrase("rename to")) return run_rename(statement, name, false);
  if (parser.at("create") || (is_any(parser.peek(), {"replace", "drop"}) &&
                              is_any(parser.peek_second(), {"branch", "tag"}))) {
    return run_alter_refs(statement, name);
  }
  const Change change = take_change(statement);
  statement.end();
  const Found found = statement.table_named(name);
  Transaction& transaction = statement.session.workspace.change(found.name);
  change(transaction, *found.table.value().impl().state.metadata);
  return said("Altered table " + found.name.to_string());
}

}  // namespace nunatak::sql
