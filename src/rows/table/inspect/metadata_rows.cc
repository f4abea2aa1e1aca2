#include "rows/table/inspect/metadata_rows.h"

#include "kernel/base/parallel.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/read_ahead.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak {
namespace {

using BatchStream = OrderedStream<arrow::RecordBatch>;

// Rows wait as Values, which are many times the size of their batch.
constexpr size_t kRowsPerBatch = 1024;

void run_job(const RowJob& job, const Runtime& runtime,
             const std::shared_ptr<arrow::Schema>& schema, const BatchStream::Emit& emit) {
  std::vector<Value::List> rows;
  const auto emit_rows = [&] {
    runtime.check_interrupt();
    const Batch batch = make_batch(schema, rows);
    rows.clear();
    emit(batch, bytes_of(batch));
  };
  job([&](Value::List row) {
    rows.push_back(std::move(row));
    if (rows.size() == kRowsPerBatch) emit_rows();
  });
  if (!rows.empty()) emit_rows();
}

}  // namespace

MetadataTable table_of_jobs(const Inspection& inspection, Fields fields,
                            std::function<std::vector<RowJob>(const Inspection&)> list_jobs) {
  int last_id = 0;
  assign_ids(fields, last_id);
  const auto open = [kept = std::make_shared<const Inspection>(inspection),
                     schema = to_arrow(fields), list_jobs = std::move(list_jobs)]() -> BatchSource {
    auto next_job = [kept, schema, jobs = list_jobs(*kept), index = size_t{0}]() mutable {
      if (index == jobs.size()) return BatchStream::Job();
      return BatchStream::Job([kept, schema, job = std::move(jobs[index++])](const auto& emit) {
        run_job(job, *kept->context.runtime, schema, emit);
      });
    };
    const auto stream = std::make_shared<BatchStream>(std::move(next_job), *kept->context.runtime);
    return [stream] { return stream->next(); };
  };
  return {std::move(fields), open};
}

MetadataTable table_of_rows(const Inspection& inspection, Fields fields,
                            std::function<void(const Inspection&, const AddRow&)> make_rows) {
  return table_of_jobs(inspection, std::move(fields),
                       [make_rows = std::move(make_rows)](const Inspection& kept) {
                         return std::vector<RowJob>{std::bind_front(make_rows, std::cref(kept))};
                       });
}

Value timestamp_of_ms(int64_t timestamp_ms) {
  return std::clamp(timestamp_ms, INT64_MIN / 1000, INT64_MAX / 1000) * 1000;
}

PartitionLayout::PartitionLayout(const TableMetadata& table, int spec_id) {
  const std::vector<PartitionField>& own = table.spec(spec_id).fields;
  for (const Field& field : table.all_partition_fields()) {
    places_.push_back(std::ranges::find(own, field.id, &PartitionField::field_id) - own.begin());
    shared_fields_ += places_.back() < own.size() ? 1 : 0;
  }
}

Value::List PartitionLayout::widen(const std::vector<Value>& partition) const {
  Value::List values;
  for (const size_t at : places_) values.push_back(at < partition.size() ? partition[at] : Value());
  return values;
}

void PartitionTotals::count(const DataFile& file, const Snapshot* added_by) {
  ManifestFile::Counts& counts = by_content.at(static_cast<size_t>(file.content));
  ++counts.files;
  counts.rows += file.record_count;
  if (file.is_deletion_vector()) ++vectors;
  if (file.content == Content::kData) data_bytes += file.size_bytes;
  if (added_by != nullptr && (newest == nullptr || added_by->timestamp_ms > newest->timestamp_ms)) {
    newest = added_by;
    spec_id = file.spec_id;
  }
}

std::unordered_map<int64_t, const Snapshot*> snapshots_by_id(const TableMetadata& table) {
  std::unordered_map<int64_t, const Snapshot*> by_id;
  for (const auto& snapshot : table.snapshots) by_id[snapshot->id] = snapshot.get();
  return by_id;
}

std::vector<ManifestFile> manifests_of(const Inspection& inspection, Listing listing) {
  std::vector<ManifestFile> manifests;
  std::unordered_set<std::string> paths;
  std::vector<const Snapshot*> snapshots;
  for (const auto& snapshot : inspection.table().snapshots) {
    if (inspection.all_snapshots || snapshot.get() == inspection.snapshot)
      snapshots.push_back(snapshot.get());
  }
  ListsAhead lists(inspection.context, inspection.table(), snapshots, false);
  for (size_t i = 0; i < snapshots.size(); ++i) {
    for (ManifestFile& manifest : lists.next()) {
      if (listing == (manifest.has_deletes ? Listing::kData : Listing::kDeletes)) continue;
      if (paths.insert(manifest.path).second) manifests.push_back(std::move(manifest));
    }
  }
  return manifests;
}

MetadataTable table_of_entries(const Inspection& inspection, Fields fields, Listing listing,
                               const AddRowsOfEntry& add_rows) {
  const auto shared = std::make_shared<const AddRowsOfEntry>(add_rows);
  return table_of_jobs(inspection, std::move(fields), [=](const Inspection& kept) {
    std::vector<RowJob> jobs;
    std::vector<ManifestFile> manifests = manifests_of(kept, listing);
    prefetch_manifests(kept.context, manifests);
    for (ManifestFile& manifest : manifests) {
      jobs.emplace_back([&kept, shared, manifest = std::move(manifest)](const AddRow& add) {
        const PartitionLayout layout(kept.table(), manifest.spec_id);
        ManifestReader reader(kept.context, kept.table(), manifest);
        while (reader.next()) (*shared)(kept, reader, layout, add);
      });
    }
    return jobs;
  });
}

}  // namespace nunatak
