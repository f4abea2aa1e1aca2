#pragma once

#include "kernel/commit/refs.h"
#include "rows/table/transaction_impl.h"

namespace nunatak {

// Repeats on main the net change of rows between two snapshots. Throws kConflict if main has since
// deleted or updated one of those rows or, with identifier fields, touched one of those keys.
void replay_rows(Transaction::Impl& transaction, const RowReplay& replay);

}  // namespace nunatak
