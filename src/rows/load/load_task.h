// Loading on workers: some sources become data files, and a list of rejects.
#pragma once

#include "rows/load/read_sources.h"
#include "rows/table/edits/row_change.h"

namespace nunatak {

// The driver's side: adds the workers' files to the change. The target is the change's table.
void load_remotely(RowChange& change, const Reading& reading, const SourceList& sources,
                   const ReadEvents& events);

// The worker's side.
RemoteAnswer load_part(const RemoteTask& task, NewFiles& files);

}  // namespace nunatak
