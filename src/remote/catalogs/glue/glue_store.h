#pragma once

#include "kernel/catalog/pointer_catalog.h"

namespace nunatak {

// The tables of Java's GlueCatalog, which has no views.
std::shared_ptr<PointerStore> make_glue_store(const Properties& settings,
                                              const std::shared_ptr<Runtime>& runtime);

}  // namespace nunatak
