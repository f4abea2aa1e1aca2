#include "sql/duckdb/checks/duckdb_messages.h"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>

#include "kernel/base/text.h"

namespace nunatak {
namespace {

// Each begins a sentence that runs to the end of its line.
constexpr std::string_view kAdvice[] = {"Use \"SET ",
                                        "Use SET ",
                                        "* SET ",
                                        "* PRAGMA ",
                                        "Consider explicitly \"INSTALL ",
                                        "It is possible that the encoding exists",
                                        "Add it with PRAGMA ",
                                        "DuckDB may still be able to scan"};

std::string without_advice(std::string message) {
  for (const std::string_view start : kAdvice) {
    for (size_t at; (at = message.find(start)) != message.npos;)
      message.erase(at, message.find('\n', at) - at);
  }
  return std::string(trim(message));
}

// Empty unless the message is of the form: KIND with name NAME PROBLEM.
std::string name_before(std::string_view message, std::string_view problem) {
  constexpr std::string_view kLead = " with name ";
  const size_t lead = message.find(kLead);
  const size_t end = message.find(problem, lead);
  if (end == message.npos) return "";
  std::string name(message.substr(lead + kLead.size(), end - lead - kLead.size()));
  std::erase(name, '"');
  return name;
}

}  // namespace

std::vector<std::string> function_names(db::ClientContext& context, bool of_tables) {
  // These become other things before DuckDB sees them.
  std::vector<std::string> names =
      of_tables ? std::vector<std::string>{"iceberg_scan", "table_changes"}
                : std::vector<std::string>{"named_struct", "struct",   "array", "nvl",
                                           "ifnull",       "coalesce", "if",    "try_variant_get"};
  context.RunFunctionInTransaction([&] {
    db::Catalog::GetSystemCatalog(context)
        .GetSchema(context, DEFAULT_SCHEMA)
        .Scan(context,
              of_tables ? db::CatalogType::TABLE_FUNCTION_ENTRY
                        : db::CatalogType::SCALAR_FUNCTION_ENTRY,
              [&](db::CatalogEntry& entry) { names.push_back(to_lower(entry.name)); });
  });
  return names;
}

std::string in_own_terms(db::ClientContext& context, const db::ErrorData& error,
                         const Query& query) {
  const std::string& message = error.RawMessage();
  if (error.Type() == db::ExceptionType::CONVERSION)
    return std::string(trim(message));  // It quotes a value.
  if (error.Type() != db::ExceptionType::CATALOG &&
      error.Type() != db::ExceptionType::MISSING_EXTENSION &&
      error.Type() != db::ExceptionType::AUTOLOAD)
    return without_advice(message);
  const std::string kind = to_lower(message.substr(0, message.find(" with name ")));
  const std::string in_extension = name_before(message, " is not in the catalog");
  const std::string name =
      in_extension.empty() ? name_before(message, " does not exist") : in_extension;
  if (name.empty())
    return without_advice(message.substr(0, message.find("\n\nPlease try installing")));
  if (!kind.ends_with("function"))
    return in_extension.empty() ? without_advice(message)
                                : str("there is no {} {}", kind, excerpt(name));

  const bool of_tables = kind.starts_with("table");
  std::vector<std::string> known;
  // A connection of its own, since this one's transaction may have failed.
  for (std::string& one : function_names(*db::Connection(*context.db).context, of_tables)) {
    const bool is_inner = one == kScanFunction || one.find(':') != one.npos ||
                          one.starts_with("duckdb_") || one.starts_with("pragma_") ||
                          one.starts_with("__");
    if (!is_inner) known.push_back(std::move(one));
  }
  const bool may_mean_macro = query.is_stored_view && !query.macros.empty();
  return str("there is no {}function {}{}", of_tables ? "table " : "", excerpt(name),
             may_mean_macro ? "; a stored view cannot use macros" : suggestion(name, known));
}

}  // namespace nunatak
