#include "rows/workers/scan_parts.h"

#include "kernel/plan/wire.h"
#include "rows/arrow/arrow_types.h"
#include "rows/read/task_reader.h"
#include "rows/table/scan_impl.h"
#include "rows/workers/open_task.h"

namespace nunatak {

std::vector<std::string> split_scan(const Scan& scan, int64_t bytes_each) {
  const Scan::Impl& source = scan.impl();
  if (source.has_limit()) fail(kInvalidArgument, "a scan with a limit cannot be split");
  std::vector<std::string> payloads;
  std::vector<TaskPtr> part;
  int64_t bytes = 0;
  const auto end_part = [&] {
    payloads.push_back(wire::pack(source.known_columns(), scan.schema().fields, part));
    part.clear();
    bytes = 0;
  };
  for (const TaskSource tasks = source.tasks(); const TaskPtr task = tasks();) {
    if (!part.empty() && bytes + task->entry.file.size_bytes > bytes_each) end_part();
    bytes += task->entry.file.size_bytes;
    part.push_back(task);
  }
  end_part();
  return pack_tasks(TaskKind::kScan, source.context(), source.metadata(), payloads);
}

ArrowStream read_part(std::string_view part, const std::vector<std::string>& columns,
                      const WorkerOptions& options) {
  const TaskEnvelope envelope = TaskEnvelope::unpack(part);
  if (envelope.kind != TaskKind::kScan) fail(kInvalidArgument, "this task is for run_task");
  const RemoteTask task = open_task(envelope, options);
  TaskRead read{task.context, task.table};
  Fields all;
  std::vector<TaskPtr> tasks;
  wire::unpack(task.payload, read.schema, all, tasks);
  if (columns.empty()) read.columns = all;
  for (const std::string& name : columns) select(read.columns, resolve_name(all, name));
  auto schema = to_arrow(read.columns);
  return export_stream({std::move(schema), read_tasks(std::move(read), each_of(std::move(tasks)))});
}

}  // namespace nunatak
