// Going back to an earlier version: its rows, with the columns and the layout that it had.
#pragma once

#include "kernel/manifest/context.h"
#include "kernel/metadata/updates.h"
#include "nunatak/transaction.h"

namespace nunatak {

Updates restore_version(const Context& context, const TableMetadata& table,
                        const RestoreOptions& version);

}  // namespace nunatak
