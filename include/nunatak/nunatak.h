// The whole API. Later versions add members to its structs, so set options by name.
//
// Not part of it, and free to change: each Impl, with the members that take or give one, and
// whatever a comment calls internal.
#pragma once

#include "nunatak/catalog.h"
#include "nunatak/error.h"
#include "nunatak/executor.h"
#include "nunatak/expression.h"
#include "nunatak/kernel.h"
#include "nunatak/key_manager.h"
#include "nunatak/load.h"
#include "nunatak/maintenance.h"
#include "nunatak/migration.h"
#include "nunatak/scan.h"
#include "nunatak/sql.h"
#include "nunatak/table.h"
#include "nunatak/transaction.h"
