// USE, ATTACH, SET and RESET.

#include <filesystem>

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "sql/dialects/dialects.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

struct Setting {
  std::string_view key;
  std::string Settings::* value;
};
constexpr Setting kSettings[] = {
    {"dialect", &Settings::dialect},
    {"spark.sql.session.timeZone", &Settings::time_zone},
    {"spark.sql.sources.partitionOverwriteMode", &Settings::overwrite_mode},
    {"spark.wap.branch", &Settings::wap_branch},
    {"spark.wap.id", &Settings::wap_id},
};

// Spark's settings that change what a statement means, and the only value that we follow.
constexpr std::pair<std::string_view, std::string_view> kFixedSettings[] = {
    {"ansi.enabled", "true"},
    {"casesensitive", "false"},
    {"storeassignmentpolicy", "ansi"},
    {"timestamptype", "timestamp_ltz"},
    {"legacy.timeparserpolicy", "corrected"},
    {"mapkeydeduppolicy", "exception"},
    {"decimaloperations.allowprecisionloss", "true"},
    {"variable.substitute", "true"},
    {"parser.escapedstringliterals", "false"},
    {"crossjoin.enabled", "true"}};

// The starts of those under spark.sql that only tune Spark.
constexpr std::string_view kTuning[] = {"adaptive.",
                                        "autobroadcastjointhreshold",
                                        "broadcasttimeout",
                                        "cbo.",
                                        "codegen.",
                                        "debug.",
                                        "execution.",
                                        "files.max",
                                        "files.min",
                                        "files.opencost",
                                        "inmemorycolumnarstorage.",
                                        "join.",
                                        "optimizer.",
                                        "shuffle.",
                                        "statistics.",
                                        "ui.",
                                        "sources.v2.bucketing.",
                                        "iceberg.advisory-partition-size",
                                        "iceberg.aggregate-push-down.",
                                        "iceberg.distribution-mode",
                                        "iceberg.executor-cache.",
                                        "iceberg.locality.",
                                        "iceberg.planning.",
                                        "iceberg.vectorization.",
                                        "parquet.enablevectorizedreader",
                                        "parquet.filterpushdown"};

// Any other key of Spark's dialect is also a variable.
void check_spark_setting(const std::string& key, const std::string& value) {
  constexpr std::string_view kPrefix = "spark.sql.";
  const std::string lower = to_lower(key);
  if (!lower.starts_with(kPrefix) && !lower.starts_with("spark.wap.")) return;
  const std::string_view rest = std::string_view(lower).substr(kPrefix.size());
  if (std::ranges::any_of(kTuning, [&](std::string_view start) { return rest.starts_with(start); }))
    return;
  const auto* fixed = std::ranges::find(kFixedSettings, rest,
                                        &std::pair<std::string_view, std::string_view>::first);
  if (fixed == std::end(kFixedSettings))
    spark::refuse("the setting {}, which may change what statements mean,", excerpt(key));
  if (!equals_ignoring_case(value, fixed->second))
    spark::refuse("any value but {} for {}", fixed->second, key);
}

// Null for a key that is none of ours, which only Spark's dialect takes.
const Setting* take_setting(Parser& parser, std::string& key) {
  if (parser.accept_phrase("time zone") || parser.accept("timezone")) return &kSettings[1];
  const size_t offset = parser.peek().offset;
  key = parser.take_key();
  while (parser.quoting() == Quoting::kSpark && (parser.at(":") || parser.at("-"))) {
    key += parser.take().text;
    key += parser.take_key();
  }
  std::vector<std::string> known;
  for (const Setting& setting : kSettings) {
    if (equals_ignoring_case(setting.key, key)) return &setting;
    known.emplace_back(setting.key);
  }
  if (parser.quoting() == Quoting::kSpark) return nullptr;
  parser.fail_at(offset,
                 str("there is no setting {}; there are {}, and Spark's with `dialect` spark",
                     excerpt(key), join(known, ", ")));
}

// Its value is all that follows, with any quotes.
SqlResult set_variable(Statement& statement, std::string key, bool is_reset) {
  Parser& parser = statement.parser;
  Properties& variables = statement.session.variables;
  if (key.starts_with("hivevar:") || key.starts_with("hiveconf:")) key.erase(0, key.find(':') + 1);
  const bool has_value = !is_reset && parser.accept("=");
  const Tokens written =
      has_value && !parser.at_statement_end() ? parser.take_until({}, "a value") : Tokens();
  statement.end();
  if (is_reset) return variables.erase(key), said("Reset " + printable(key));
  if (!has_value)
    return rows_result("key string, value string",
                       {{key, variables.contains(key) ? variables[key] : "<undefined>"}});
  const std::string value = written.empty() ? "" : text_of(written.front(), written.back());
  check_spark_setting(key, value);
  variables[key] = value;
  return said("Set " + printable(key));  // The value may be a secret.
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
  if (!is_reset && parser.peek_second().is_name() && !parser.peek_second().is("to") &&
      parser.at("catalog"))
    return run_use(statement);
  std::string key;
  const Setting* setting = parser.at_statement_end() ? nullptr : take_setting(parser, key);
  if (setting == nullptr && !key.empty()) return set_variable(statement, key, is_reset);
  Settings next = setting == nullptr ? session.first_settings : session.settings;
  if (setting == nullptr) next.dialect = session.settings.dialect;  // The script goes on in it.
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
    next.*setting->value =
        is_reset ? session.first_settings.*setting->value : take_setting_value(parser);
  }
  statement.end();
  if (!next.dialect.empty())
    next.dialect = parse_dialect(next.dialect) == SqlDialect::kSpark ? kSparkDialect : kOwnDialect;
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
