// What a load and its preview both start from.
#pragma once

#include "kernel/catalog/catalog_backend.h"
#include "rows/load/read_sources.h"

namespace nunatak {

struct LoadPlan {
  // Checks the options, and reads the schema file.
  LoadPlan(const Catalog& catalog, std::string_view table_name, LoadOptions given);

  // Looks at the catalog again. The options must agree with a table that is there.
  void find_table();
  SourceList list(const std::vector<std::string>& paths);
  Reading reading(const Target* target = nullptr) { return {context, options, notes, target}; }

  // The columns to load into, from a look at so much of the sources as they need. Before the first
  // look, a table that may evolve is taken as it is.
  Target target(const SourceList& sources, std::optional<Extent> extent,
                std::function<void(int64_t)> on_read = {});
  // Creates the table with these columns, or evolves it to them.
  Transaction begin(const Fields& columns);
  // What begin() would give it. Some catalogs make a table, or its namespace, when one is begun.
  Schema schema_with(const Fields& columns);
  TableDefinition definition(const Fields& columns) const;

  const Catalog& catalog;
  const Context& context;
  std::string name;
  LoadOptions options;
  Notes notes;
  std::optional<Table> table;
  // What an earlier try left, in a catalog that cannot stage a table. Its columns may be wrong.
  TableState created_empty;
};

}  // namespace nunatak
