// The resolver's view of a table's real files.
#pragma once

#include "kernel/commit/resolver.h"
#include "rows/write/rolling_writer.h"

namespace nunatak {

// A vector takes in all the earlier deletes of its file. So does a position delete file, once its
// file has several, or each read would have more of them to open.
WrittenDeletes write_row_deletes(NewFiles& files, const RowPlaces& rows);

std::shared_ptr<Resolver> make_resolver(const Context& context, RowPlaces deleted = {},
                                        const std::vector<TaskPtr>& rewritten = {});

}  // namespace nunatak
