#include "rows/workers/scan_parts.h"

#include "kernel/plan/wire.h"
#include "rows/arrow/arrow_types.h"
#include "rows/read/task_reader.h"
#include "rows/table/scan_impl.h"
#include "rows/workers/open_task.h"

namespace nunatak {
namespace {

struct OpenPart {
  OpenPart(std::string_view part, const WorkerOptions& options)
      : OpenPart(task_in(part, options)) {}
  explicit OpenPart(const RemoteTask& task) : read{task.context, task.table} {
    wire::unpack(task.payload, read.schema, read.columns, tasks);
  }

  static RemoteTask task_in(std::string_view part, const WorkerOptions& options) {
    const TaskEnvelope envelope = TaskEnvelope::unpack(part);
    if (envelope.kind != TaskKind::kScan) fail(kInvalidArgument, "this task is for run_task");
    return open_task(envelope, options);
  }

  ArrowStream rows() && {
    auto schema = to_arrow(read.columns);
    return export_stream(
        {std::move(schema), read_tasks(std::move(read), each_of(std::move(tasks)))});
  }

  TaskRead read;
  std::vector<TaskPtr> tasks;
};

}  // namespace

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

std::string part_of(const Scan& scan, const TaskPtr& task) {
  const Scan::Impl& source = scan.impl();
  return pack_tasks(
      TaskKind::kScan, source.context(), source.metadata(),
      {wire::pack(source.known_columns(), scan.schema().fields, std::vector{task})})[0];
}

ArrowStream read_part(std::string_view part, const std::vector<std::string>& columns,
                      const WorkerOptions& options) {
  OpenPart open(part, options);
  const Fields all = columns.empty() ? Fields() : std::exchange(open.read.columns, {});
  for (const std::string& name : columns) select(open.read.columns, resolve_name(all, name));
  return std::move(open).rows();
}

ArrowStream read_part_anew(std::string_view part, const std::vector<int>& column_ids,
                           const Expression& filter, const WorkerOptions& options) {
  OpenPart open(part, options);
  open.read.columns.clear();
  for (const int id : column_ids) {
    const FieldPath path = find_path(open.read.schema, id);
    if (path.empty()) fail(kNotFound, "the table has no column with the id {}", id);
    select(open.read.columns, path);
  }
  open.tasks = collect(with_residual(each_of(open.tasks), bind_filter(filter, open.read.schema)));
  return std::move(open).rows();
}

}  // namespace nunatak
