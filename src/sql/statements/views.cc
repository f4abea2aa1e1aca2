// CREATE VIEW and ALTER VIEW.

#include "kernel/base/text.h"
#include "kernel/commit/retry.h"
#include "kernel/io/path.h"
#include "sql/dialects/dialects.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

struct ViewDefinition {
  Name name;
  Fields columns;  // Only names and comments.
  Properties properties;
  Tokens query;
};

Fields columns_for(Statement& statement, ViewDefinition& given) {
  Fields fields = statement.binder.describe(given.query);
  given.properties[kQueryColumnsProperty] = join(recorded_names(fields), ",");
  if (!given.columns.empty() && given.columns.size() != fields.size()) {
    fail(kInvalidArgument, "the view names {} columns, but its query gives {}",
         given.columns.size(), fields.size());
  }
  for (size_t i = 0; i < given.columns.size(); ++i) {
    fields[i].name = given.columns[i].name;
    fields[i].doc = given.columns[i].doc;
  }
  validate_schema({fields}, kNewestFormatVersion);
  return fields;
}

// Whoever reads the view has other names for catalogs than this session has.
void refuse_unclear_catalogs(const Session& session, const FullName& view, const Tokens& query) {
  const auto is_own = [&](const Catalog& catalog) {
    return catalog.impl().backend.get() == &view.backend();
  };
  if (!is_own(session.scope.catalog)) {
    fail(kInvalidArgument, "a view can only be made in the current catalog; USE its catalog first");
  }
  const auto namesake = session.catalogs.find(view.catalog.name());
  if (namesake == session.catalogs.end() || is_own(namesake->second)) return;
  for (size_t at = 0; at < query.size(); ++at) {
    if (query[at].text != namesake->first || !token_at(query, at + 3).is(".")) continue;
    fail(kInvalidArgument, "in this view {} would mean the view's own catalog",
         excerpt(namesake->first));
  }
}

SqlResult store_view(Statement& statement, ViewDefinition given, Existing existing,
                     bool if_absent) {
  Session& session = statement.session;
  const FullName name = statement.binder.at(given.name.offset, [&] {
    return name_for_new(session, session.scope, given.name.parts).as_view();
  });
  const bool exists = session.workspace.has(name);
  if (exists && if_absent) return said(name.to_string() + " exists already");
  refuse_unclear_catalogs(session, name, given.query);
  statement.binder.begin_stored_view(name);
  const Fields columns = columns_for(statement, given);
  const auto location = given.properties.extract("location");

  const ViewVersion version{
      .timestamp_ms = session.runtime->now_ms(),
      .summary = {{"engine-name", "nunatak"}, {"engine-version", NUNATAK_VERSION}},
      .texts = {{statement.binder.is_spark() ? kSparkDialect : kOwnDialect,
                 text_of(given.query.front(), given.query.back())}},
      .default_namespace = session.scope.space};
  change_view(session, name, [&](ViewMetadata view) {
    const bool is_new = view.versions.empty();
    if (existing == (is_new ? Existing::kMustExist : Existing::kFail)) {
      fail(is_new ? kNotFound : kAlreadyExists, "the view {} {}", name.to_string(),
           is_new ? "does not exist" : "already exists");
    }
    if (is_new) {
      view.uuid = session.runtime->random_uuid();
      view.location = name.backend().default_location(name.name);
    }
    if (location) view.location = absolute_location(location.mapped());
    for (const auto& [key, value] : given.properties) view.properties[key] = value;
    return with_version(std::move(view), version, {columns});
  });
  return said(str("{} view {}", exists ? "Replaced" : "Created", name.to_string()));
}

TemporaryView temporary_view_of(Statement& statement, ViewDefinition given) {
  const Fields columns = columns_for(statement, given);
  std::string text = text_of(given.query.front(), given.query.back());
  // In Spark a * stands for the columns of now.
  if (statement.binder.is_spark() && given.columns.empty()) {
    std::vector<std::string> names;
    for (const Field& column : columns) names.push_back(in_quotes(column.name, '`'));
    text = str("SELECT {} FROM (\n{}\n)", join(names, ", "), text);
  }
  return {std::move(text), statement.session.scope, names_of(given.columns),
          statement.parser.quoting(),
          statement.binder.is_spark() ? statement.session.settings.time_zone : ""};
}

Tokens take_view_query(Statement& statement) {
  Tokens query = statement.parser.take_until({}, "a query");
  if (statement.parser.has_seen_parameters())
    fail(kInvalidArgument, "a view cannot have parameters");
  statement.end();
  return query;
}

}  // namespace

void change_view(Session& session, const FullName& name,
                 const std::function<ViewMetadata(ViewMetadata)>& change) {
  if (NameCommitter::of(name.backend()) == nullptr) session.end_unused_transaction();
  const auto attempt = [&] {
    const ViewState base = session.workspace.find_view(name).value_or(ViewState());
    if (base.metadata.versions.empty() &&
        session.workspace.has({name.catalog, {name.name.space, name.name.name}}))
      fail(kAlreadyExists, "the table {} already exists", name.to_string());
    ViewMetadata next = change(base.metadata);
    if (session.in_transaction)
      return session.workspace.put_view(name, {std::move(next), base.location}), true;
    if (name.backend().commit_view(name.name, base.location, next)) return true;
    if (base.location.empty() && !session.workspace.has(name))
      fail(kAlreadyExists, "the table {} already exists", name.to_string());
    return false;
  };
  if (!retry_commit(*session.runtime, {}, attempt))
    fail(kConflict, "gave up on the view {}: other commits kept coming first", name.to_string());
}

SqlResult run_create_view(Statement& statement, Existing existing, bool is_temporary) {
  Parser& parser = statement.parser;
  const bool if_absent = existing == Existing::kFail && parser.accept_phrase("if not exists");
  ViewDefinition given{parser.take_dotted_name()};
  Parser ahead = parser;
  const Tokens typed_columns = ahead.at("(") ? ahead.take_group() : Tokens();
  const bool is_of_files = is_temporary && ahead.accept("using");
  if (is_of_files) parser = ahead;
  if (parser.at("(")) {
    parser.take_list_in_parentheses([&] {
      given.columns.push_back({.name = parser.take_name()});
      if (parser.accept("comment")) given.columns.back().doc = parser.take_string();
    });
  }
  while (!is_of_files && !parser.accept("as")) {
    if (parser.accept("comment")) {
      given.properties["comment"] = parser.take_string();
    } else {
      if (!parser.accept_any({"tblproperties", "options"})) parser.fail_expected("AS and a query");
      given.properties.merge(parser.take_properties());
    }
  }
  const auto files =
      is_of_files ? std::optional(take_view_of_files(statement, typed_columns)) : std::nullopt;
  if (!files) given.query = take_view_query(statement);
  if (!is_temporary) return store_view(statement, std::move(given), existing, if_absent);

  if (given.name.parts.size() > 1)
    parser.fail_at(given.name.offset, "a temporary view has no namespace");
  const std::string key = to_lower(given.name.parts[0]);
  auto& views = statement.session.temporary_views;
  if (temporary_named(statement.session, {key}))
    fail(kAlreadyExists, "the temporary table {} already exists", excerpt(key));
  if (views.contains(key) && existing == Existing::kFail) {
    if (if_absent) return said(key + " exists already");
    fail(kAlreadyExists, "the temporary view {} already exists", excerpt(key));
  }
  views.insert_or_assign(key, files ? *files : temporary_view_of(statement, std::move(given)));
  return said("Created temporary view " + key);
}

SqlResult run_alter_view(Statement& statement) {
  Parser& parser = statement.parser;
  const Name name = parser.take_dotted_name();
  if (parser.accept_phrase("rename to")) return run_rename(statement, name, true);
  if (parser.accept("as")) {
    return store_view(statement, {.name = name, .query = take_view_query(statement)},
                      Existing::kMustExist, false);
  }
  const bool sets = parser.accept("set");
  if (!sets && !parser.accept("unset")) parser.fail_expected("AS, RENAME TO, SET or UNSET");
  parser.expect("tblproperties");
  const Properties set = sets ? parser.take_properties() : Properties();
  const std::vector<std::string> unset = sets ? Parts() : take_unset_keys(parser);
  statement.end();
  const Found found = statement.binder.at(name.offset, [&] {
    return require_object(statement.session, statement.session.scope, name.parts, "view");
  });
  if (!found.view) fail(kNotFound, "{} is not a view", found.name.to_string());
  change_view(statement.session, found.name, [&](ViewMetadata view) {
    if (view.versions.empty()) fail(kNotFound, "{} is not a view", found.name.to_string());
    for (const auto& [key, value] : set) view.properties[key] = value;
    for (const std::string& key : unset) view.properties.erase(key);
    return view;
  });
  return said("Altered view " + found.name.to_string());
}

}  // namespace nunatak::sql
