// What `describe` tells of a catalog, a namespace, a table or a view, for programs.
#pragma once

#include <optional>

#include "nunatak/catalog.h"
#include "nunatak/maintenance.h"

namespace nunatak {

// One record.
struct Description {
  std::string to_json() const;

  std::string columns;  // As Schema::parse reads them.
  Value::List values;
};

// From its settings alone, with secrets masked.
Description describe_catalog(const Catalog& catalog);
Description describe_namespace(const Catalog& catalog, std::string_view name);
Description describe_table(const Table& table);
// Empty if there is no such view.
std::optional<Description> describe_view(const Catalog& catalog, std::string_view name);

struct Fitness {
  TableHealth health;
  std::vector<std::string> advice;
};
// Empty, with a warning, if its manifests cannot be read.
std::optional<Fitness> fitness_of(const Table& table);

inline const std::string kColumnFacts =
    "id int, name string, type string, required boolean, doc string";
std::vector<Value::List> column_facts(const Schema& schema);
std::vector<std::string> identifier_names(const Schema& schema);

}  // namespace nunatak
