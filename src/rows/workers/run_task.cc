// The worker's side of every task.

#include "kernel/metadata/metadata_json.h"
#include "remote/stores/storage.h"
#include "rows/load/load_task.h"
#include "rows/maintenance/compaction.h"
#include "rows/table/edits/row_change.h"
#include "rows/workers/open_task.h"
#include "rows/write/row_writer.h"

namespace nunatak {
namespace {

RemoteAnswer write_part(const RemoteTask& task, NewFiles& files) {
  if (!task.options.reader) fail(kInvalidArgument, "the worker was given no rows to write");
  const Fields& columns = task.table->schema().fields;
  return {write_data(files, columns,
                     RowChange::conform(import_stream(task.options.reader("")), columns))};
}

}  // namespace

RemoteTask open_task(const TaskEnvelope& envelope, const WorkerOptions& options) {
  auto runtime = std::make_shared<Runtime>();
  runtime->memory = std::make_shared<MemoryLedger>(envelope.memory_bytes);
  runtime->interrupted = options.interrupted;
  return {Context(make_storage(envelope.storage, runtime), runtime),
          std::make_shared<TableMetadata>(parse_metadata(envelope.table)), envelope.payload,
          options};
}

std::string run_task(std::string_view packed, const WorkerOptions& options) {
  try {
    const TaskEnvelope envelope = TaskEnvelope::unpack(packed);
    const RemoteTask task = open_task(envelope, options);
    return answer_with(task, [&](NewFiles& files) -> RemoteAnswer {
      switch (envelope.kind) {
        case TaskKind::kWrite: return write_part(task, files);
        case TaskKind::kCompact: return {compact_part(task.payload, files)};
        case TaskKind::kLoad: return load_part(task, files);
        default: fail(kInvalidArgument, "a part of a scan is for read_part");
      }
    });
  } catch (const Error& error) {
    return answer_with_failure(error);
  }
}

}  // namespace nunatak
