#pragma once

#include "rows/table/remote_work.h"

namespace nunatak {

// Connects to the storage that the task names.
RemoteTask open_task(const TaskEnvelope& envelope, const WorkerOptions& options);

}  // namespace nunatak
