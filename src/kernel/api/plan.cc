#include "kernel/api/version.h"
#include "kernel/base/error.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/metadata/read_rules.h"
#include "kernel/plan/changes.h"
#include "kernel/plan/planner.h"
#include "kernel/puffin/deletion_vector.h"
#include "nunatak/kernel.h"

namespace nunatak::kernel {

const DataFile& ScanTask::file() const { return impl_->entry.file; }
int64_t ScanTask::sequence_number() const { return impl_->entry.sequence_number; }
const Predicate& ScanTask::residual() const { return impl_->residual; }

std::vector<const DataFile*> ScanTask::deletes() const {
  std::vector<const DataFile*> files;
  for (const EntryPtr& entry : impl_->deletes) files.push_back(&entry->file);
  return files;
}

std::vector<ByteRange> ScanTask::splits() const {
  const std::vector<int64_t>& starts = file().split_offsets;
  std::vector<ByteRange> ranges;
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t end = i + 1 < starts.size() ? starts[i + 1] : file().size_bytes;
    // Writers have recorded offsets that are out of order or past the end.
    if (starts[i] < 0 || starts[i] >= end) return {{0, file().size_bytes}};
    ranges.push_back({starts[i], end - starts[i]});
  }
  return ranges.empty() ? std::vector<ByteRange>{{0, file().size_bytes}} : ranges;
}

Schema plan(const Table& given, const ScanOptions& options,
            const std::function<void(ScanTask)>& visit) {
  const LoadedTable& table = given.impl();
  if (const auto& rules = table.metadata().read_rules; rules && rules->plan)
    fail(kUnsupported, "{} must be planned by its catalog; use Table::scan", table.title());
  const Version version = Version::of(table.metadata(), options);
  const PlanRequest request{.context = table.context,
                            .table = table.state.metadata,
                            .filter = bind_filter(options.filter, version.schema->fields),
                            .wants_whole_entries = true};
  const TaskSource tasks =
      options.since_snapshot_id
          ? plan_appends(request, snapshots_between(table.metadata(), options.since_snapshot_id,
                                                    version.snapshot))
          : plan_snapshot(request, version.snapshot);
  std::optional<int64_t> snapshot_id;
  if (version.snapshot != nullptr && !options.since_snapshot_id) snapshot_id = version.snapshot->id;
  while (TaskPtr task = tasks()) visit(ScanTask(std::move(task), snapshot_id));
  return *version.schema;
}

std::vector<int64_t> deleted_positions(const Table& table, const DataFile& vector) {
  if (!vector.is_deletion_vector() || !vector.content_offset || !vector.content_size)
    fail(kInvalidArgument, "{} is not a deletion vector", vector.path);
  FileKey key = FileKey::parse(vector.key_metadata);
  if (!key.stored_size) key.stored_size = vector.size_bytes;
  std::vector<int64_t> positions;
  at_place(vector.path, [&] {
    const auto file =
        decrypting(table.impl().context.io->open_expecting(vector.path, vector.size_bytes), key);
    read_deletion_vector(*file, {*vector.content_offset, *vector.content_size})
        .for_each(0, INT64_MAX, [&](int64_t position) { positions.push_back(position); });
  });
  return positions;
}

}  // namespace nunatak::kernel
