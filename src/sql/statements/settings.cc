// USE, ATTACH, SET and RESET.

#include <filesystem>

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

struct Setting {
  std::string_view key;
  std::string Settings::* value;
};
constexpr Setting kSettings[] = {
    {"spark.sql.session.timeZone", &Settings::time_zone},
    {"spark.sql.sources.partitionOverwriteMode", &Settings::overwrite_mode},
    {"spark.wap.branch", &Settings::wap_branch},
    {"spark.wap.id", &Settings::wap_id},
};

const Setting& take_setting(Parser& parser) {
  if (parser.accept_phrase("time zone") || parser.accept("timezone")) return kSettings[0];
  const size_t offset = parser.peek().offset;
  const std::string key = parser.take_key();
  std::vector<std::string> known;
  for (const Setting& setting : kSettings) {
    if (equals_ignoring_case(setting.key, key)) return setting;
    known.emplace_back(setting.key);
  }
  parser.fail_at(offset,
                 str("there is no setting {}; there are {}", excerpt(key), join(known, ", ")));
}

// As in Spark, a value needs no quotes.
std::string take_setting_value(Parser& parser) {
  if (parser.at_statement_end()) return {};
  const Tokens value = parser.take_until({}, "a value");
  if (parser.has_seen_parameters()) fail(kInvalidArgument, "SET cannot have parameters");
  return value.size() == 1 ? value[0].text : std::string(trim(render(value).text));
}

// DuckDB attaches databases by these spellings. The text may hold a password, so it is not shown.
void refuse_database(const ConnectOptions& options) {
  const auto refuse = [](std::string_view kind) {
    fail(kUnsupported,
         "ATTACH takes an Iceberg warehouse, not {}. For a catalog in a database or on a server, "
         "write ATTACH 'WAREHOUSE' AS name (uri = '...')",
         kind);
  };
  for (const auto& [key, value] : options.properties) {
    const std::string type = to_lower(value);
    const bool is_catalog = type == "sql" || type == "rest" || type == "hive" || type == "glue";
    if (equals_ignoring_case(key, "type") && (key != "type" || !is_catalog))
      refuse("one of the type " + excerpt(value));
    if (key != to_lower(key) && key.find('.') == key.npos)
      fail(kUnsupported, "ATTACH has no option {}; settings are in lower case", excerpt(key));
  }
  if (options.properties.contains("uri")) return;
  const std::string place = to_lower(options.warehouse);
  for (const char* start : {"postgres:", "postgresql:", "mysql:", "sqlite:", "md:", "ducklake:",
                            "duckdb:", ":memory:", "dbname=", "host=", "user=", "database="}) {
    if (place.starts_with(start)) refuse("a database");
  }
  for (const char* ending : {".duckdb", ".ddb", ".db", ".sqlite", ".sqlite3", ".ducklake"}) {
    if (place.ends_with(ending) && is_local(place) &&
        !std::filesystem::is_directory(options.warehouse))
      refuse("a database's file");
  }
  if (place.find("password=") != place.npos) refuse("a database");
}

}  // namespace

SqlResult run_use(Statement& statement) {
  Parser& parser = statement.parser;
  const bool has_noun = parser.peek_second().is_name();
  const bool is_catalog = has_noun && parser.accept("catalog");
  if (has_noun && !is_catalog) parser.accept_any({"namespace", "schema", "database"});
  const Name name = parser.take_dotted_name();
  statement.end();
  Session& session = statement.session;
  statement.binder.at(name.offset, [&] {
    const auto named = session.catalogs.find(join(name.parts, "."));
    if (is_catalog && named == session.catalogs.end()) {
      fail(kNotFound, "there is no catalog {}", excerpt(format_name(name.parts)));
    }
    session.scope =
        is_catalog ? Scope{named->first, named->second} : require_scope(session, name.parts);
  });
  if (session.scope.space.empty()) session.scope.space = kDefaultNamespace;
  return said(str("Using {}.{}", session.scope.catalog_name, format_name(session.scope.space)));
}

SqlResult run_attach(Statement& statement) {
  Parser& parser = statement.parser;
  ConnectOptions options{.warehouse = parser.take_string()};
  parser.expect("as");
  const std::string name = parser.take_name();
  if (parser.at("(")) options.properties = parser.take_properties();
  statement.end();
  refuse_database(options);
  if (const auto stored_name = options.properties.extract("name"))
    options.name = stored_name.mapped();
  statement.session.connect_and_attach(name, options);
  return said("Attached catalog " + name);
}

SqlResult run_set(Statement& statement, bool is_reset) {
  Parser& parser = statement.parser;
  Session& session = statement.session;
  const Setting* setting = parser.at_statement_end() ? nullptr : &take_setting(parser);
  Settings next = setting == nullptr ? Settings() : session.settings;
  if (!is_reset && parser.at_statement_end()) {
    statement.end();
    RowList rows;
    for (const Setting& one : kSettings) {
      if (setting == nullptr || setting == &one)
        rows.push_back({std::string(one.key), session.settings.*one.value});
    }
    return rows_result("key string, value string", rows);
  }
  if (setting != nullptr) {
    if (!is_reset) parser.accept_any({"=", "to"});
    next.*setting->value = is_reset ? Settings().*setting->value : take_setting_value(parser);
  }
  statement.end();
  next.overwrite_mode = to_lower(next.overwrite_mode);
  if (next.overwrite_mode != "static" && next.overwrite_mode != "dynamic") {
    fail(kInvalidArgument, "the overwrite mode is static or dynamic");
  }
  if (next.time_zone != session.settings.time_zone) session.engine().set_time_zone(next.time_zone);
  session.settings = next;
  return said(setting == nullptr
                  ? "Reset every setting"
                  : str("Set {} to {}", setting->key, excerpt(next.*setting->value)));
}

}  // namespace nunatak::sql
