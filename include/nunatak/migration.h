// Moving from one catalog to another.
#pragma once

#include <string>
#include <vector>

#include "nunatak/catalog.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct RegisterAllOptions {
  std::string namespace_name;  // Only this one and what is below it; all if empty.
  bool dry_run = false;
};

struct Registration {
  enum class Outcome {
    kAdded,    // Or would be, in a dry run.
    kPresent,  // The target has it already, at this version or a later one.
    kFailed,
  };

  std::string name;
  std::string type;  // "namespace", "table" or "view".
  Outcome outcome = Outcome::kAdded;
  std::string detail;  // The metadata file, or why it failed.
};

// Gives `target` each namespace, table and view of `source`, under the same name. No file is copied
// and `source` does not change. It stays the owner, so `target` deletes nothing until
// adopt_table(). A table that is changed through both catalogs forks.
//
// One failure does not stop the rest, and a second run adds only what is missing.
std::vector<Registration> register_all(const Catalog& source, const Catalog& target,
                                       const RegisterAllOptions& options = {});

struct AdoptOptions {
  // Adopts a table even if its owner has changed it since it was registered. Those changes are
  // lost.
  bool force = false;
};

// Makes the table's catalog its owner: that one's upkeep deletes its files from now on, and no
// other's. False if it was the owner already.
bool adopt_table(const Table& table, const AdoptOptions& options = {});

// Adopts each table at or below the namespace, or in the whole catalog. kAdded means adopted.
std::vector<Registration> adopt_all(const Catalog& catalog, std::string_view namespace_name = {},
                                    const AdoptOptions& options = {});

// Makes a warehouse that was copied or moved by hand stand alone, by rewriting the paths in its
// metadata. The original does not change. Gives nothing if the warehouse is in its place.
std::vector<Registration> relocate_warehouse(const Catalog& catalog);

}  // namespace nunatak
#pragma GCC visibility pop
