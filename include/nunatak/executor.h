// Work on other processes and machines. A task is a string of bytes that holds all that a worker
// needs, storage credentials included. Workers write files and never commit; the driver commits
// once, with one answer for each task, so a task that ran twice adds no row twice.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/arrow_stream.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct Executor {
  explicit operator bool() const { return run != nullptr; }

  // Has run_task called with each task, anywhere, and gives the answers in the tasks' order.
  std::function<std::vector<std::string>(const std::vector<std::string>& tasks)> run;
  int workers = 1;  // How many tasks can run at once.
};

struct WorkerOptions {
  // The same as the driver's LoadOptions::reader, which cannot travel inside a task.
  std::function<ArrowStream(const std::string& path)> reader;
  std::function<bool()> interrupted;  // Once it answers true, the task fails with kCancelled.
};

// The worker's side. A failure is part of the answer, and the driver throws it. Both sides need
// the same version of Nunatak.
std::string run_task(std::string_view task, const WorkerOptions& options = {});

}  // namespace nunatak
#pragma GCC visibility pop
