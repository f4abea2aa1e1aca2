// The metadata tables that are made from the entries of manifests.
#include "kernel/crypto/file_key.h"
#include "kernel/manifest/entry_schema.h"
#include "kernel/manifest/read_ahead.h"
#include "kernel/types/values.h"
#include "rows/table/inspect/metadata_rows.h"

namespace nunatak {
namespace {

using enum TypeId;

Fields file_fields(const TableMetadata& table) {
  const Fields partition = table.all_partition_fields();
  Fields fields = data_file_fields(kNewestFormatVersion, partition);
  auto at = std::ranges::find(fields, entry_id::kPartition, &Field::id);
  if (partition.empty()) at = fields.erase(at);
  fields.insert(at, {entry_id::kSpecId, "spec_id", kInt});
  return fields;
}

// The primitive columns, under their dotted names and in the order of those.
Fields columns_with_metrics(const Schema& schema) {
  Fields columns;
  walk(schema.fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    const bool is_primitive = !field.type.is_nested() && field.type.id != kVariant;
    if (is_primitive) columns.push_back({field.id, dotted_name(path), field.type});
  });
  std::ranges::sort(columns, {}, &Field::name);
  return columns;
}

Field readable_metrics_field(Fields columns) {
  for (Field& column : columns) {
    column.type = Type::struct_of(
        {optional("column_size", kLong), optional("value_count", kLong),
         optional("null_value_count", kLong), optional("nan_value_count", kLong),
         optional("lower_bound", column.type), optional("upper_bound", column.type)});
  }
  return optional("readable_metrics", Type::struct_of(std::move(columns)));
}

Value readable_metrics(const Fields& columns, const DataFile& file) {
  Value::List readable;
  for (const Field& column : columns) {
    const ColumnMetrics metrics = file.metrics_of(column.id);
    const auto decoded = [&](const std::optional<std::string>& bound) {
      return bound ? decode_bound(column.type, *bound) : Value();
    };
    readable.emplace_back(Value::List{or_null(metrics.size), or_null(metrics.values),
                                      or_null(metrics.nulls), or_null(metrics.nans),
                                      decoded(metrics.lower), decoded(metrics.upper)});
  }
  return Value(std::move(readable));
}

// `fields` have the ids that entry_value knows.
MetadataTable table_with_metrics(const Inspection& inspection, const Fields& fields,
                                 Listing listing, bool only_live) {
  const Fields columns = columns_with_metrics(inspection.table().schema());
  Fields shown = fields;
  shown.push_back(readable_metrics_field(columns));
  return table_of_entries(inspection, std::move(shown), listing,
                          [=](const Inspection&, const ManifestReader& reader,
                              const PartitionLayout& layout, const AddRow& add) {
                            if (only_live && !reader.entry().is_live()) return;
                            ManifestEntry entry = reader.whole_entry();
                            entry.file.partition = layout.widen(entry.file.partition);
                            hide_key(entry.file.key_metadata);
                            Value::List row;
                            for (const Field& field : fields)
                              row.push_back(entry_value(entry, field));
                            row.push_back(readable_metrics(columns, entry.file));
                            add(std::move(row));
                          });
}

void add_partitions(const Inspection& inspection, const AddRow& add) {
  const TableMetadata& table = inspection.table();
  auto snapshots = snapshots_by_id(table);
  std::vector<PartitionTotals> partitions;
  std::unordered_map<std::string, size_t> places;
  const std::vector<ManifestFile> manifests = manifests_of(inspection, Listing::kBoth);
  prefetch_manifests(inspection.context, manifests);
  for (const ManifestFile& manifest : manifests) {
    inspection.context.runtime->check_interrupt();
    const PartitionLayout layout(table, manifest.spec_id);
    for (ManifestReader reader(inspection.context, table, manifest); reader.next();) {
      const ManifestEntry& entry = reader.entry();
      if (!entry.is_live()) continue;
      Value::List partition = layout.widen(entry.file.partition);
      // A null in a partition is told apart from a field that its spec lacks.
      std::string key;
      append_identity(key, layout.shared_fields());
      for (const Value& value : partition) append_identity(key, value);
      const auto [place, is_new] = places.try_emplace(std::move(key), partitions.size());
      if (is_new) partitions.push_back({std::move(partition), manifest.spec_id});
      partitions[place->second].count(entry.file, snapshots[entry.snapshot_id]);
    }
  }
  for (PartitionTotals& totals : partitions) {
    const auto& [data, positions, keys] = totals.by_content;
    Value::List row;
    if (!totals.partition.empty()) row = {Value(std::move(totals.partition)), totals.spec_id};
    row.insert(row.end(), {data.rows, data.files, totals.data_bytes, positions.rows,
                           positions.files, keys.rows, keys.files});
    const Snapshot* newest = totals.newest;
    row.push_back(newest != nullptr ? timestamp_of_ms(newest->timestamp_ms) : Value());
    row.push_back(newest != nullptr ? Value(newest->id) : Value());
    add(std::move(row));
  }
}

}  // namespace

MetadataTable entries_table(const Inspection& inspection) {
  const Fields fields = entry_fields(kNewestFormatVersion, file_fields(inspection.table()));
  return table_with_metrics(inspection, fields, Listing::kBoth, false);
}

MetadataTable files_table(const Inspection& inspection) {
  return table_with_metrics(inspection, file_fields(inspection.table()), Listing::kBoth, true);
}

MetadataTable data_files_table(const Inspection& inspection) {
  return table_with_metrics(inspection, file_fields(inspection.table()), Listing::kData, true);
}

MetadataTable delete_files_table(const Inspection& inspection) {
  return table_with_metrics(inspection, file_fields(inspection.table()), Listing::kDeletes, true);
}

MetadataTable partitions_table(const Inspection& inspection) {
  Fields fields{required("record_count", kLong),
                required("file_count", kInt),
                required("total_data_file_size_in_bytes", kLong),
                required("position_delete_record_count", kLong),
                required("position_delete_file_count", kInt),
                required("equality_delete_record_count", kLong),
                required("equality_delete_file_count", kInt),
                optional("last_updated_at", kTimestampTz),
                optional("last_updated_snapshot_id", kLong)};
  if (const Fields partition = inspection.table().all_partition_fields(); !partition.empty()) {
    fields.insert(fields.begin(),
                  {required("partition", Type::struct_of(partition)), required("spec_id", kInt)});
  }
  return table_of_rows(inspection, std::move(fields), add_partitions);
}

}  // namespace nunatak
