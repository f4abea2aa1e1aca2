// A view becomes a subquery that has the view's columns.

#include "base/limits.h"
#include "base/text.h"
#include "metadata/properties.h"
#include "sql/binder.h"
#include "sql/dialects.h"

namespace nunatak::sql {
namespace {

// Tables change under a `SELECT *`, so columns are found by name. Each engine has its own names for
// expressions, and those go by position.
size_t position_of(const std::string& name, size_t index, size_t count, const Fields& given) {
  const auto same = [&](const Field& field) { return equals_ignoring_case(field.name, name); };
  const auto matches = std::ranges::count_if(given, same);
  if (matches == 1) return std::ranges::find_if(given, same) - given.begin();
  if (count == given.size() && (matches > 1 || quote_name(name) != name)) return index;
  fail(kInvalidArgument, "its query no longer gives the column {}", excerpt(name));
}

Tokens column_numbers(size_t count) {
  std::vector<Tokens> names;
  for (size_t i = 0; i < count; ++i) names.push_back(name_token(std::to_string(i)));
  return in_parentheses(joined(names));
}

}  // namespace

std::string Binder::expand(const std::string& title, const std::string& text, const Scope& scope,
                           const Wrap& wrap) {
  if (std::ranges::count(open_views_, title) > 0)
    fail(kInvalidArgument, "the {} refers to itself", title);
  if (open_views_.size() == kMaxViewNesting) {
    fail(kInvalidArgument, "views nest past the limit of {} levels", kMaxViewNesting);
  }
  const auto restore = [this, outer_scope = scope_, outer_text = text_,
                        outer_names = std::exchange(written_names_, {})] {
    open_views_.pop_back();
    scope_ = outer_scope;
    text_ = outer_text;
    written_names_ = outer_names;
  };
  open_views_.push_back(title);
  try {
    Parser parser(text);
    scope_ = &scope;
    text_ = &parser;
    const Tokens query = parser.take_until({}, "a query");
    parser.accept(";");
    parser.expect_end();
    if (parser.has_seen_parameters()) fail(kInvalidArgument, "a view cannot have parameters");
    std::string expanded = translate(wrap(query)).text;
    restore();
    return expanded;
  } catch (const std::exception&) {
    restore();
    rethrow_at(title);
  }
}

std::string Binder::expand_view(const Found& found) {
  const ViewMetadata& view = found.view.value().metadata;
  const ViewVersion& version = view.version();
  const std::string title = "view " + found.name.to_string();
  const ViewText& text =
      at_place(title, [&]() -> const ViewText& { return runnable_text(version); });

  // Another engine has its own name for the catalog that holds the view.
  Scope scope{found.name.catalog.name(), found.name.catalog, version.default_namespace};
  const auto named = session_.catalogs.find(version.default_catalog.value_or(""));
  if (named != session_.catalogs.end()) scope = {named->first, named->second, scope.space};

  const Fields& columns = view.schema().fields;
  std::vector<std::string> names =
      split(text_property(view.properties, kQueryColumnsProperty), ',');
  if (names.size() != columns.size() || names[0].empty()) names = names_of(columns);
  const auto select_columns = [&](const Tokens& query) {
    const Fields given = describe(query);
    std::vector<Tokens> list;
    for (size_t i = 0; i < columns.size(); ++i) {
      const Tokens column =
          name_token(std::to_string(position_of(names[i], i, names.size(), given)));
      list.push_back(stored(column, columns[i]) + "AS" + name_token(columns[i].name));
    }
    return sql("SELECT") + joined(list) + "FROM" + in_parentheses(query) + "AS v" +
           column_numbers(given.size());
  };
  const bool is_ours = text.dialect == kOwnDialect;
  return expand(is_ours ? title : str("{}, in the dialect {}", title, excerpt(text.dialect)),
                text.sql, scope, select_columns);
}

std::string Binder::expand_temporary(const std::string& name, const TemporaryView& view) {
  return expand("temporary view " + to_lower(name), view.sql, view.scope, [&](const Tokens& query) {
    describe(query);  // So that errors have their places in the view's text.
    std::vector<Tokens> names;
    for (const std::string& column : view.column_names) names.push_back(name_token(column));
    if (names.empty()) return query;
    return sql("SELECT * FROM") + in_parentheses(query) + "AS v" + in_parentheses(joined(names));
  });
}

}  // namespace nunatak::sql
