// An encrypted table's metadata file is in clear, in storage that is not trusted. So, as Java's
// Hive catalog does, the metastore's parameters vouch for it.
#pragma once

#include "kernel/catalog/pointer_catalog.h"

namespace nunatak {

// `parameters` already show the table's properties.
void record_vouchers(Properties& parameters, const PointerSwap& swap);

// Throws kCorrupt unless this is the file that the parameters vouch for, if they do for any.
void check_vouchers(const Properties& parameters, const std::string& location,
                    std::string_view text, const TableMetadata& table);

}  // namespace nunatak
