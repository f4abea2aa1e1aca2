// The commands that change something. Each says what it did on standard error.
#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "cli/requests.h"
#include "cli/terminal.h"
#include "ingest/namespaces.h"

namespace nunatak::cli {
namespace {

std::string columns_of(const Schema& schema) {
  constexpr size_t kShown = 30;
  std::vector<std::string> columns;
  for (const Field& field : schema.fields) {
    if (columns.size() == kShown) {
      return str("{} and {} more", join(columns, ", "), schema.fields.size() - kShown);
    }
    columns.push_back(quote_name(field.name) + " " + field.type.to_string());
  }
  return join(columns, ", ");
}

std::string outcome_of(const LoadResult& result, const WriteOptions& write) {
  std::string text =
      str("Loaded {} into {}", counted(result.rows.rows_added, "row"), result.table.name());
  if (result.rows.rows_deleted > 0)
    text += ", replacing " + counted(result.rows.rows_deleted, "row");
  if (!write.wap_id.empty()) return str("{}, staged as {}", text, excerpt(write.wap_id));
  if (write.branch != "main") text += " on branch " + excerpt(write.branch);
  const auto head = result.table.refs().find(write.branch);
  if (head != result.table.refs().end()) text += str(" (snapshot {})", head->second.snapshot_id);
  return text;
}

}  // namespace

void run_load(const Catalog& catalog, LoadRequest request) {
  ProgressBar bar;
  if (!request.quiet) {
    request.options.on_progress = [&](int64_t done, int64_t total) { bar.show(done, total); };
  }
  const LoadResult result = load(catalog, request.table, request.paths, request.options);
  if (request.quiet) return;
  if (result.created) {
    note(str("Created {} ({})", result.table.name(), columns_of(result.table.schema())));
  }
  note(outcome_of(result, request.options.write));
}

void run_rename(const Catalog& catalog, const std::string& from, const std::string& to) {
  if (catalog.has_table(from)) ensure_namespace_of(catalog, to);
  catalog.rename_table(from, to);
  note(str("Renamed {} to {}", from, to));
}

void run_drop(const Catalog& catalog, const std::string& table) {
  std::string metadata;
  try {
    metadata = catalog.table(table).metadata_location();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a damaged table can be dropped too.
  }
  catalog.drop_table(table);
  note(str("Dropped {}; its files stay", table));
  if (!metadata.empty()) note("To bring it back, register " + metadata);
}

void run_register(const Catalog& catalog, const std::string& table, const std::string& path) {
  const std::string metadata = catalog.open_path(path).metadata_location();
  ensure_namespace_of(catalog, table);
  note(str("Registered {} at {}", table,
           catalog.register_table(table, metadata).metadata_location()));
}

}  // namespace nunatak::cli
