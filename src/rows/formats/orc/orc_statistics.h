#pragma once

#include <orc/Reader.hh>

#include "kernel/expr/evaluator.h"

namespace nunatak {

// What a stripe's statistics prove about a column that is read as `type`. The column lies under no
// list or map. Figures that some writer is known to get wrong are left out.
ColumnStats stripe_column_stats(const orc::Reader& file, const orc::StripeInformation& stripe,
                                const orc::Statistics& statistics, const orc::Type& column,
                                const Type& type);

}  // namespace nunatak
