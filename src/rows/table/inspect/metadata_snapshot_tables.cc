// The metadata tables that need no manifest to be opened.
#include <ranges>

#include "kernel/crypto/file_key.h"
#include "kernel/manifest/entry_schema.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/types/transforms.h"
#include "kernel/types/values.h"
#include "rows/table/inspect/metadata_rows.h"

namespace nunatak {
namespace {

using enum TypeId;

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

void add_history(const Inspection& inspection, const AddRow& add) {
  const TableMetadata& table = inspection.table();
  std::unordered_map<int64_t, Value> parents;
  for (const auto& snapshot : table.snapshots) parents[snapshot->id] = or_null(snapshot->parent_id);
  std::unordered_set<int64_t> ancestors;
  for (const Snapshot* ancestor : table.ancestry(table.head())) ancestors.insert(ancestor->id);
  for (const HistoryEntry& entry : table.snapshot_log) {
    add({timestamp_of_ms(entry.timestamp_ms), entry.snapshot_id, parents[entry.snapshot_id],
         ancestors.contains(entry.snapshot_id)});
  }
}

void add_snapshots(const Inspection& inspection, const AddRow& add) {
  for (const auto& snapshot : inspection.table().snapshots) {
    Value::List summary;
    for (const auto& [key, value] : snapshot->summary) summary.insert(summary.end(), {key, value});
    const bool has_summary = !summary.empty() || !snapshot->operation.empty();
    add({timestamp_of_ms(snapshot->timestamp_ms), snapshot->id, or_null(snapshot->parent_id),
         text_or_null(snapshot->operation), text_or_null(snapshot->manifest_list),
         has_summary ? Value(std::move(summary)) : Value()});
  }
}

void add_refs(const Inspection& inspection, const AddRow& add) {
  for (const auto& [name, ref] : inspection.table().refs) {
    add({name, ref.is_tag ? "TAG" : "BRANCH", ref.snapshot_id,
         or_null(ref.retention.max_ref_age_ms), or_null(ref.retention.min_snapshots_to_keep),
         or_null(ref.retention.max_snapshot_age_ms)});
  }
}

void add_metadata_log(const Inspection& inspection, const AddRow& add) {
  const TableMetadata& table = inspection.table();
  const auto newest_first = std::views::reverse(table.snapshot_log);
  std::vector<MetadataLogEntry> log = table.metadata_log;
  log.push_back({table.last_updated_ms, inspection.state.location});
  for (const MetadataLogEntry& entry : log) {
    const auto latest = std::ranges::find_if(newest_first, [&](const HistoryEntry& moved) {
      return moved.timestamp_ms <= entry.timestamp_ms;
    });
    const bool found = latest != newest_first.end();
    const Snapshot* snapshot = found ? table.find_snapshot(latest->snapshot_id) : nullptr;
    add({timestamp_of_ms(entry.timestamp_ms), entry.file,
         found ? Value(latest->snapshot_id) : Value(),
         snapshot != nullptr ? or_null(snapshot->schema_id) : Value(),
         snapshot != nullptr ? Value(snapshot->sequence_number) : Value()});
  }
}

Value partition_summaries(const TableMetadata& table, const ManifestFile& manifest) {
  if (!manifest.partitions) return {};
  const PartitionSpec& spec = table.spec(manifest.spec_id);
  const Fields fields = table.partition_fields(spec);
  Value::List summaries;
  for (size_t i = 0; i < std::min(fields.size(), manifest.partitions->size()); ++i) {
    const FieldSummary& summary = (*manifest.partitions)[i];
    const auto text_of = [&](const std::optional<std::string>& bound) {
      const Type& type = fields[i].type;
      return format_partition_value(spec.fields[i].transform, type,
                                    bound ? decode_bound(type, *bound) : Value());
    };
    summaries.emplace_back(Value::List{summary.contains_null, or_null(summary.contains_nan),
                                       text_of(summary.lower), text_of(summary.upper)});
  }
  return Value(std::move(summaries));
}

void add_manifests(const Inspection& inspection, const Snapshot* snapshot, const AddRow& add) {
  const TableMetadata& table = inspection.table();
  for (const ManifestFile& manifest : read_manifest_list(inspection.context, table, snapshot)) {
    Value::List row{manifest.has_deletes ? 1 : 0, manifest.path, manifest.length, manifest.spec_id,
                    manifest.added_snapshot_id};
    for (const bool of_deletes : {false, true}) {
      for (const auto& counts : {manifest.added, manifest.existing, manifest.deleted}) {
        row.emplace_back(of_deletes == manifest.has_deletes ? counts.files : 0);
      }
    }
    row.push_back(partition_summaries(table, manifest));
    if (inspection.all_snapshots) {
      auto key_metadata = manifest.key_metadata;
      hide_key(key_metadata);
      row.insert(row.end(), {snapshot->id, or_null(key_metadata)});
    }
    add(std::move(row));
  }
}

}  // namespace

MetadataTable history_table(const Inspection& inspection) {
  return table_of_rows(inspection,
                       {required("made_current_at", kTimestampTz), required("snapshot_id", kLong),
                        optional("parent_id", kLong), required("is_current_ancestor", kBoolean)},
                       add_history);
}

MetadataTable snapshots_table(const Inspection& inspection) {
  const Type summary = Type::map_of(required("key", kString), required("value", kString));
  return table_of_rows(inspection,
                       {required("committed_at", kTimestampTz), required("snapshot_id", kLong),
                        optional("parent_id", kLong), optional("operation", kString),
                        optional("manifest_list", kString), optional("summary", summary)},
                       add_snapshots);
}

MetadataTable refs_table(const Inspection& inspection) {
  return table_of_rows(
      inspection,
      {required("name", kString), required("type", kString), required("snapshot_id", kLong),
       optional("max_reference_age_in_ms", kLong), optional("min_snapshots_to_keep", kInt),
       optional("max_snapshot_age_in_ms", kLong)},
      add_refs);
}

MetadataTable metadata_log_table(const Inspection& inspection) {
  return table_of_rows(inspection,
                       {required("timestamp", kTimestampTz), required("file", kString),
                        optional("latest_snapshot_id", kLong), optional("latest_schema_id", kInt),
                        optional("latest_sequence_number", kLong)},
                       add_metadata_log);
}

MetadataTable manifests_table(const Inspection& inspection) {
  Fields fields{required("content", kInt), required("path", kString), required("length", kLong),
                required("partition_spec_id", kInt), required("added_snapshot_id", kLong)};
  for (const std::string_view content : {"data", "delete"}) {
    for (const std::string_view status : {"added", "existing", "deleted"}) {
      fields.push_back(required(str("{}_{}_files_count", status, content), kInt));
    }
  }
  const Type summary =
      Type::struct_of({required("contains_null", kBoolean), optional("contains_nan", kBoolean),
                       optional("lower_bound", kString), optional("upper_bound", kString)});
  fields.push_back(optional("partition_summaries", Type::list_of(required("element", summary))));
  if (inspection.all_snapshots) {
    fields.push_back(required("reference_snapshot_id", kLong));
    fields.push_back(optional("key_metadata", kBinary));
  }
  return table_of_jobs(inspection, std::move(fields), [](const Inspection& kept) {
    std::vector<RowJob> jobs;
    for (const auto& snapshot : kept.table().snapshots) {
      if (!kept.all_snapshots && snapshot.get() != kept.snapshot) continue;
      jobs.emplace_back(std::bind_front(add_manifests, std::cref(kept), snapshot.get()));
    }
    return jobs;
  });
}

}  // namespace nunatak
