// A view becomes a subquery that has the view's columns.

#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "sql/dialects/dialects.h"
#include "sql/session/binder.h"
#include "sql/session/configured_catalogs.h"

namespace nunatak::sql {
namespace {

// Whether the query may take its columns from a table's, which can change under it.
bool has_star(const Tokens& query) {
  for (size_t at = 0; at < query.size(); ++at) {
    const Token& previous = token_at(query, at - 1);
    const bool is_star =
        query[at].is("*") &&
        (is_any(previous, {"select", "distinct", "all", ",", "."}) ||
         is_any(token_at(query, at + 1), {"from", ",", "exclude", "replace", "rename"}));
    if (is_star || is_any(query[at], {"columns", "table", "pivot", "unpivot"})) return true;
  }
  // A FROM that no SELECT goes with has every column.
  const auto count = [&](const char* word) {
    return std::ranges::count_if(query, [&](const Token& token) { return token.is(word); });
  };
  return query[0].is("from") || count("from") > count("select");
}

// By name if columns may have moved. Otherwise by position, since each engine, and each version of
// one, has its own names for expressions.
std::vector<size_t> positions_of(const std::vector<std::string>& names, const Fields& given,
                                 bool may_have_moved) {
  std::vector<size_t> positions;
  std::vector<std::string> unclaimed = recorded_names(given);
  for (const std::string& name : names) {
    const auto same = [&](const std::string& other) { return equals_ignoring_case(other, name); };
    const auto found = std::ranges::find_if(unclaimed, same);
    if (!may_have_moved && names.size() == given.size()) {
      positions.push_back(positions.size());
    } else if (found != unclaimed.end()) {
      positions.push_back(found - unclaimed.begin());
      found->clear();
    } else {
      fail(kInvalidArgument, "its query no longer gives the column {}", excerpt(name));
    }
  }
  return positions;
}

Tokens column_numbers(size_t count) {
  std::vector<Tokens> names;
  for (size_t i = 0; i < count; ++i) names.push_back(name_token(std::to_string(i)));
  return in_parentheses(joined(names));
}

}  // namespace

std::string Binder::expand(const ViewId& view, const std::string& title, const std::string& text,
                           Quoting quoting, const Scope& scope, const Wrap& wrap) {
  if (std::ranges::count(open_views_, view) > 0)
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
  const bool is_read_by_spark = is_spark();
  open_views_.push_back(view);
  try {
    Parser parser(text, {}, quoting);
    scope_ = &scope;
    text_ = &parser;
    attach_configured_catalogs(session_, parser);
    const Tokens query = parser.take_until({}, "a query");
    parser.accept(";");
    parser.expect_end();
    if (parser.has_seen_parameters()) fail(kInvalidArgument, "a view cannot have parameters");
    std::string expanded;
    if (is_spark()) {
      spark::Translated translated = translate_spark(wrap(query), !is_read_by_spark);
      std::vector<Tokens> names;
      for (const std::string& name : translated.names) names.push_back(name_token(name));
      expanded = str("SELECT * FROM ({}) AS v({})", translated.sql, render(joined(names)).text);
      spark_views_[expanded] = std::move(translated);
    } else {
      expanded = translate(wrap(query)).text;
    }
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
  if (named != session_.catalogs.end() && named->first != scope.catalog_name)
    scope = {named->first, named->second, scope.space};
  scope.is_stored = true;

  const Fields& columns = view.schema().fields;
  std::vector<std::string> names =
      split(text_property(view.properties, kQueryColumnsProperty), ',');
  if (names.size() != columns.size() || names[0].empty()) names = recorded_names(columns);
  const auto select_columns = [&](const Tokens& query) {
    const Fields given = describe(query, is_foreign(text));
    const std::vector<size_t> positions = positions_of(names, given, has_star(query));
    std::vector<Tokens> list;
    for (size_t i = 0; i < columns.size(); ++i) {
      const Tokens column = name_token(std::to_string(positions[i]));
      list.push_back(stored(column, columns[i], spark::Storing::kByCast) + "AS" +
                     name_token(columns[i].name));
    }
    return sql("SELECT") + joined(list) + "FROM" + in_parentheses(query) + "AS v" +
           column_numbers(given.size());
  };
  const bool is_ours = text.dialect == kOwnDialect;
  return expand({&found.name.backend(), found.name.to_string()},
                is_ours ? title : str("{}, in the dialect {}", title, excerpt(text.dialect)),
                text.sql, quoting_of(text), scope, select_columns);
}

std::string Binder::expand_temporary(const std::string& name, const TemporaryView& view) {
  const auto name_columns = [&](const Tokens& query) {
    describe(query);  // So that errors have their places in the view's text.
    std::vector<Tokens> names;
    for (const std::string& column : view.column_names) names.push_back(name_token(column));
    if (names.empty()) return query;
    return sql("SELECT * FROM") + in_parentheses(query) + "AS v" + in_parentheses(joined(names));
  };
  const std::string key = to_lower(name);
  if (!view.time_zone.empty() && view.time_zone != session_.settings.time_zone) {
    fail(kUnsupported,
         "Spark reads the temporary view {} in the time zone of its making, {}, which is not "
         "supported; make it after SET TIME ZONE",
         key, view.time_zone);
  }
  return expand({nullptr, key}, "temporary view " + key, view.sql, view.quoting, view.scope,
                name_columns);
}

}  // namespace nunatak::sql
