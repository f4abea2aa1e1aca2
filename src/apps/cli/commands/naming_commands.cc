// The commands that change names. Each says what it did on standard error.
#include "apps/cli/requests.h"
#include "apps/cli/terminal.h"
#include "kernel/base/error.h"
#include "kernel/retention/reachable.h"
#include "rows/load/namespaces.h"
#include "rows/table/impl.h"

namespace nunatak::cli {

void run_rename(const Catalog& catalog, const std::string& from, const std::string& to) {
  if (catalog.has_table(from)) ensure_namespace_of(catalog, to);
  catalog.rename_table(from, to);
  note(str("Renamed {} to {}", from, to));
}

void run_drop(const Catalog& catalog, const std::string& table) {
  const std::string rest = drop_and_explain(catalog, table, "nunatak restore " + table);
  note(str("Dropped {}. {}", table, rest));
}

void run_register(const Catalog& catalog, const std::string& table, const std::string& path) {
  const std::string metadata = catalog.open_path(path).metadata_location();
  ensure_namespace_of(catalog, table);
  const Table entered = catalog.register_table(table, metadata);
  note(str("Registered {} at {}", table, entered.metadata_location()));
  const std::string ban = gate_of(entered.impl()).ban();
  if (!ban.empty()) note("None of its files will be deleted: " + ban);
}

}  // namespace nunatak::cli
