// The catalog, implemented once for every store that can swap a pointer to a metadata file.
#pragma once

#include <memory>

#include "base/runtime.h"
#include "catalog/catalog_backend.h"
#include "io/file_io.h"

namespace nunatak {

struct PointerSwap {
  TableName name;
  std::string expected;  // Empty to create the table.
  std::string next;
};

class PointerStore : public NameStore {
 public:
  virtual std::optional<std::string> pointer(const TableName& name) = 0;
  // Swaps all or none; false if a pointer is not as expected. Throwing kIo, kCommitUnknown or
  // anything but an Error leaves the outcome unknown. Any other code means that nothing changed.
  virtual bool swap(const std::vector<PointerSwap>& swaps) = 0;
};

std::shared_ptr<CatalogBackend> make_pointer_catalog(std::shared_ptr<PointerStore> store,
                                                     std::shared_ptr<FileIO> io,
                                                     std::shared_ptr<Runtime> runtime,
                                                     std::string warehouse);

}  // namespace nunatak
