#pragma once

#include "kernel/catalog/pointer_catalog.h"
#include "remote/catalogs/glue/glue_client.h"

namespace nunatak {

// The tables of Java's GlueCatalog, which has no views.
std::shared_ptr<PointerStore> make_glue_store(GlueClient client, const Properties& settings);

}  // namespace nunatak
