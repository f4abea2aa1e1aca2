// What every kind of task shares: its envelope, and the driver's care of the files that come back.
// For payloads and notes, see kernel/plan/wire.h.
#pragma once

#include "nunatak/executor.h"
#include "nunatak/transaction.h"
#include "rows/write/rolling_writer.h"

namespace nunatak {

enum class TaskKind { kScan, kWrite, kCompact, kLoad };

// A task as it travels.
struct TaskEnvelope {
  // Throws kInvalidArgument for the task of another version.
  static TaskEnvelope unpack(std::string_view task);

  TaskKind kind = TaskKind::kScan;
  Properties storage;
  int64_t memory_bytes = 0;
  std::string table;  // Its metadata, without the history.
  std::string payload;
};

// A task as a worker sees it.
struct RemoteTask {
  Context context;
  MetadataPtr table;
  std::string payload;
  WorkerOptions options;
};

struct RemoteAnswer {
  std::vector<DataFile> files;
  std::string note;  // Whatever else this kind of task reports.
};

std::vector<std::string> pack_tasks(TaskKind kind, const Context& context,
                                    const TableMetadata& table,
                                    const std::vector<std::string>& payloads);

// The worker's side. `work` writes through the NewFiles, which are removed if it throws.
std::string answer_with(const RemoteTask& task, const std::function<RemoteAnswer(NewFiles&)>& work);
std::string answer_with_failure(const Error& error);

// One task for each payload, on the table of `files`, which then answers for what was written.
// Throws the first task's failure.
std::vector<RemoteAnswer> run_remotely(const Executor& executor, TaskKind kind, NewFiles& files,
                                       const std::vector<std::string>& payloads);

// Adds rows that lie on the workers in `parts` parts, with one task for each. With `replacing`, it
// is an overwrite of the rows that match. A worker's reader gives its part for the empty path.
WriteResult write_parts(Transaction& transaction, const Executor& executor, size_t parts,
                        const std::optional<Expression>& replacing = {},
                        const WriteOptions& options = {});

}  // namespace nunatak
