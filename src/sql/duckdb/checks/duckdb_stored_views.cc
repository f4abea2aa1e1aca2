// What a stored view may use. It runs with its reader's rights, and anyone who can write to the
// catalog may have made it.

#include <duckdb/planner/binder.hpp>

#include "kernel/base/text.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {
namespace {

bool is_among(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool is_allowed(const db::CatalogEntry& entry) {
  using enum db::CatalogType;
  const std::string name = to_lower(entry.name);
  switch (entry.type) {
    case TABLE_FUNCTION_ENTRY:
      return is_among(name, {kScanFunction, "range", "generate_series", "unnest", "repeat",
                             "repeat_row", "json_each", "json_tree"});
    case TABLE_MACRO_ENTRY:
    case VIEW_ENTRY: return false;
    default:
      return !is_among(name, {"current_setting", "getenv", "getvariable", "current_query",
                              "json_serialize_plan", "write_log"});
  }
}

}  // namespace

void refuse_in_stored_view(std::string_view function) {
  fail(
      kDenied,
      "a stored view cannot use {}, which would read its reader's files or settings. Load the file "
      "into a table, or make the view TEMPORARY",
      excerpt(function));
}

// The binder looks a function up before it binds it, however the query comes to call it.
void confine_to_sources(db::Binder& binder, QueryState& state) {
  binder.SetCatalogLookupCallback([&state](db::CatalogEntry& entry) {
    if (!is_allowed(entry)) state.guarded([&] { refuse_in_stored_view(entry.name); });
  });
}

}  // namespace nunatak
