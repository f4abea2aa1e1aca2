// What one catalog holds, as tables. Names are listed when the query is bound, but metadata is read
// only for those that pass its filter.

#include "sql/session/naming/information_schema.h"

#include "kernel/base/text.h"
#include "kernel/expr/predicate.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/projection.h"
#include "sql/dialects/dialects.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

// The first columns of some rows, and a way to get the rest of each.
struct Group {
  Value::List first;
  std::function<RowList()> rest = [] { return RowList(1); };
};

class Listing : public Relation {
 public:
  Listing(std::string title, std::string_view schema, std::vector<Group> groups)
      : groups_(std::move(groups)) {
    name = std::move(title);
    columns = Schema::parse(schema).fields;
    int last_id = 0;
    assign_ids(columns, last_id);
  }

  int64_t estimate_rows() const override { return std::ssize(groups_); }
  std::vector<std::string> explain(const Expression&) const override { return {}; }

  BatchSource read(const Fields& wanted, const Expression& hint) const override {
    std::vector<Group> kept;
    std::ranges::copy_if(groups_, std::back_inserter(kept),
                         [&](const Group& group) { return may_pass(group, hint); });
    return [kept = std::move(kept), next = size_t{0}, schema = to_arrow(columns),
            chosen = Projection::between(columns, wanted)]() mutable -> Batch {
      RowList rows;
      for (; next < kept.size() && rows.size() < 1000; ++next) {
        for (const Value::List& rest : kept[next].rest()) {
          rows.push_back(kept[next].first);
          rows.back().insert(rows.back().end(), rest.begin(), rest.end());
        }
      }
      return rows.empty() ? nullptr : chosen.apply(make_batch(schema, rows));
    };
  }

 private:
  bool may_pass(const Group& group, const Expression& hint) const {
    const auto passes = [&](const Expression& operand) { return may_pass(group, operand); };
    if (hint.op == Expression::Op::kAnd) return std::ranges::all_of(hint.operands, passes);
    if (hint.op == Expression::Op::kOr) return std::ranges::any_of(hint.operands, passes);
    if (hint.op != Expression::Op::kIn) return true;
    const size_t at = std::ranges::find(columns, hint.column.at(0), &Field::name) - columns.begin();
    return at >= group.first.size() ||
           std::ranges::any_of(hint.literals, [&](const Literal& literal) {
             return to_value(literal, columns[at]) == group.first[at];
           });
  }

  std::vector<Group> groups_;
};

Value unless_empty(const std::string& text) { return text.empty() ? Value() : text; }

RowList column_rows(const Fields& fields, Quoting quoting) {
  RowList rows;
  for (const Field& field : fields) {
    const bool is_decimal = field.type.id == TypeId::kDecimal;
    rows.push_back(
        {field.name, std::ssize(rows) + 1,
         field.write_default.is_null() ? Value() : format_value(field.type, field.write_default),
         field.required ? "NO" : "YES", spell_type(field.type, quoting),
         is_decimal ? Value(int64_t{field.type.precision}) : Value(),
         is_decimal ? Value(int64_t{field.type.scale}) : Value(), unless_empty(field.doc)});
  }
  return rows;
}

Group group_for(const Session& session, const std::string& table, const FullName& name,
                Value::List first) {
  if (table == "tables") {
    first.emplace_back(name.name.is_view ? "VIEW" : "BASE TABLE");
    return {std::move(first)};
  }
  if (table == "columns") {
    return {std::move(first),
            [fields = session.workspace.columns_later(name), quoting = session.quoting()] {
              return column_rows(fields(), quoting);
            }};
  }
  const auto view = session.workspace.find_view(name);
  const std::vector<ViewText> texts =
      view ? view->metadata.version().texts : std::vector<ViewText>();
  const auto own =
      std::ranges::find(texts, session.quoting() == Quoting::kSpark ? kSparkDialect : kOwnDialect,
                        &ViewText::dialect);
  const ViewText text = own != texts.end() ? *own : texts.empty() ? ViewText() : texts[0];
  first.insert(first.end(), {unless_empty(text.sql), unless_empty(text.dialect)});
  return {std::move(first)};
}

}  // namespace

std::set<Namespace> namespaces_of(const Catalog& catalog) {
  std::set<Namespace> all;
  for (Namespace& space : catalog.impl().backend->names().namespaces()) {
    for (; !space.empty(); space.pop_back()) all.insert(space);
  }
  return all;
}

std::shared_ptr<const Relation> information_schema(Session& session, const Scope& scope,
                                                   const Parts& parts) {
  if (parts.size() < 2 || parts.size() > 3 ||
      !equals_ignoring_case(parts[parts.size() - 2], "information_schema") ||
      find_object(session, scope, parts))
    return nullptr;
  const std::string& catalog_name = parts.size() == 3 ? parts[0] : scope.catalog_name;
  if (catalog_name != scope.catalog_name && !session.catalogs.contains(catalog_name))
    fail(kNotFound, "there is no catalog {}", excerpt(catalog_name));
  const Catalog& catalog =
      catalog_name == scope.catalog_name ? scope.catalog : session.catalogs.at(catalog_name);

  const std::string names = "table_catalog string, table_schema string, table_name string, ";
  const Properties schemas{
      {"schemata", "catalog_name string, schema_name string"},
      {"tables", names + "table_type string"},
      {"views", names + "view_definition string, dialect string"},
      {"columns",
       names +
           "column_name string, ordinal_position int, column_default string, is_nullable string, "
           "data_type string, numeric_precision int, numeric_scale int, column_comment string"}};
  const std::string table = to_lower(parts.back());
  if (!schemas.contains(table))
    fail(kNotFound, "information_schema has no {}, only schemata, tables, columns and views",
         excerpt(parts.back()));

  std::vector<Group> groups;
  for (const Namespace& space : namespaces_of(catalog)) {
    if (table == "schemata") groups.push_back({{catalog_name, format_name(space)}});
    for (const bool views : {false, true}) {
      if (table == "schemata" || (table == "views" && !views)) continue;
      for (const std::string& name : session.workspace.names_in(catalog, space, views))
        groups.push_back(group_for(session, table, {catalog, {space, name, views}},
                                   {catalog_name, format_name(space), name}));
    }
  }
  return std::make_shared<Listing>("information_schema." + table, schemas.at(table),
                                   std::move(groups));
}

}  // namespace nunatak::sql
