// COMMENT ON TABLE | VIEW | COLUMN | NAMESPACE name IS 'text' | NULL

#include "kernel/base/text.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

const std::string kCommentProperty = "comment";

void change_existing_view(Session& session, const Found& found,
                          const std::function<void(ViewMetadata&)>& change) {
  change_view(session, found.name, [&](ViewMetadata view) {
    if (view.versions.empty()) fail(kNotFound, "there is no view {}", found.name.to_string());
    change(view);
    return view;
  });
}

// The longest start of the name that is a table's or a view's leaves the column's path.
void comment_on_column(Session& session, const Parts& parts, const std::string& text) {
  if (parts.size() < 2) fail(kInvalidArgument, "name the column as in table.column");
  std::optional<Found> found;
  auto column = parts.end();
  while (--column != parts.begin() && (!found || !found->suffix.empty())) {
    refuse_temporary(session, {parts.begin(), column});
    found = find_object(session, session.scope, {parts.begin(), column});
  }
  if (!found) found = require_object(session, session.scope, {parts.begin(), parts.end() - 1});
  const Parts path(column + 1, parts.end());
  if (found->table) {
    const std::string name = dotted_name(resolve(found->table->schema().fields, path));
    return session.workspace.change(found->name).update_schema({SetColumnDoc{name, text}});
  }
  change_existing_view(session, *found, [&](ViewMetadata& view) {
    Schema schema = view.schema();
    const FieldPath resolved = resolve(schema.fields, path);
    if (resolved.size() > 1) fail(kUnsupported, "only a view's whole columns take comments");
    schema.fields[resolved[0] - schema.fields.data()].doc = text;
    ViewVersion version = view.version();
    version.timestamp_ms = session.runtime->now_ms();
    view = with_version(std::move(view), version, schema);
  });
}

void comment_on_object(Session& session, const Parts& parts, const std::string& text,
                       bool is_view) {
  refuse_temporary(session, parts);
  if (!is_view) {
    Transaction& transaction = session.workspace.change(require_table(session, parts).name);
    return text.empty() ? transaction.remove_properties({kCommentProperty})
                        : transaction.set_properties({{kCommentProperty, text}});
  }
  const Found found = require_object(session, session.scope, parts, "view");
  if (!found.view) fail(kInvalidArgument, "{} is not a view", found.name.to_string());
  change_existing_view(session, found, [&](ViewMetadata& view) {
    view.properties.erase(kCommentProperty);
    if (!text.empty()) view.properties[kCommentProperty] = text;
  });
}

}  // namespace

SqlResult run_comment(Statement& statement) {
  Parser& parser = statement.parser;
  const Token noun = parser.peek();
  if (!parser.accept_any({"table", "view", "column", "namespace", "schema", "database"}))
    parser.fail_expected("TABLE, VIEW, COLUMN or NAMESPACE");
  const Name name = parser.take_dotted_name();
  parser.expect("is");
  const std::string text = parser.accept("null") ? "" : parser.take_string();
  statement.end();
  statement.binder.at(name.offset, [&] {
    if (noun.is("column")) return comment_on_column(statement.session, name.parts, text);
    if (is_any(noun, {"table", "view"}))
      return comment_on_object(statement.session, name.parts, text, noun.is("view"));
    text.empty() ? change_namespace(statement, name, {}, {kCommentProperty})
                 : change_namespace(statement, name, {{kCommentProperty, text}}, {});
  });
  return said(
      str("{} the comment on {}", text.empty() ? "Removed" : "Set", format_name(name.parts)));
}

}  // namespace nunatak::sql
