// What lies behind the public handles.
#pragma once

#include "kernel/catalog/loaded_table.h"
#include "nunatak/catalog.h"

namespace nunatak {

struct Catalog::Impl {
  std::string name;
  Context context;
  std::shared_ptr<CatalogBackend> backend;
  Properties settings;  // With secrets.
  Properties shown_settings;
};

// As connect(), with this runtime's threads, budget and callbacks in place of the options'.
Catalog connect_within(const std::shared_ptr<Runtime>& runtime, const ConnectOptions& options);

// Replaces `base`, or creates the table if that is empty. Where the catalog cannot stage one, it is
// created at once, and the transaction builds on it.
Transaction begin_defining(const Catalog& catalog, const TableName& name, const TableState& base,
                           TableDefinition definition);
// As Catalog::begin_create, but the namespace need not exist until the commit.
Transaction begin_create_ahead_of_namespace(const Catalog& catalog, const TableName& name,
                                            const TableDefinition& definition);

// Whether Table::inspect knows the name, in any letter case.
bool is_metadata_table(std::string_view name);

// The tables at or below a namespace, sorted; all of them if its name is empty.
std::vector<std::string> tables_below(const Catalog& catalog, std::string_view namespace_name);

// Drops the table, and says what becomes of its files and how to undo it. `undo` is the command.
std::string drop_and_explain(const Catalog& catalog, const std::string& name,
                             std::string_view undo);

}  // namespace nunatak
