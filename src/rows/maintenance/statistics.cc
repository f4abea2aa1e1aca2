// Statistics of columns, and of partitions.

#include "kernel/base/text.h"
#include "kernel/commit/regroup.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/metadata/locations.h"
#include "kernel/puffin/puffin_writer.h"
#include "kernel/puffin/theta_sketch.h"
#include "kernel/retention/commits.h"
#include "kernel/retention/inventory.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/visit_column.h"
#include "rows/read/task_reader.h"
#include "rows/table/inspect/metadata_rows.h"
#include "rows/write/rolling_writer.h"

namespace nunatak {
namespace {

// Each value counts by its single-value serialization, as the Puffin spec asks.
std::vector<uint64_t> hashes_of(const arrow::Array& column) {
  std::vector<uint64_t> hashes;
  hashes.reserve(column.length());
  visit_column(column, [&](auto get) {
    using T = decltype(get(0));
    for (int64_t row = 0; row < column.length(); ++row) {
      if (column.IsNull(row)) continue;
      const T cell = get(row);
      if constexpr (std::is_same_v<T, std::string_view>) {
        if (!cell.empty()) hashes.push_back(ThetaSketch::hash(cell));  // DataSketches skips it too.
      } else if constexpr (std::is_same_v<T, Int128>) {
        hashes.push_back(ThetaSketch::hash(to_big_endian(cell)));
      } else {
        hashes.push_back(ThetaSketch::hash({reinterpret_cast<const char*>(&cell), sizeof cell}));
      }
    }
  });
  return hashes;
}

Fields columns_to_sketch(const Fields& fields, const std::vector<std::string>& names) {
  const auto is_plain = [](const Field& field) { return is_scalar(field.type); };
  Fields chosen;
  if (names.empty()) std::ranges::copy_if(fields, std::back_inserter(chosen), is_plain);
  for (const std::string& name : names) {
    const FieldPath path = resolve_name(fields, name);
    if (path.size() > 1 || !is_plain(*path[0]))
      fail(kInvalidArgument, "{} is not a top-level column of single values", excerpt(name));
    select(chosen, path);
  }
  return chosen;
}

std::vector<ThetaSketch> sketch_columns(const LoadedTable& table, const Snapshot& snapshot,
                                        const Fields& schema, const Fields& fields) {
  std::vector<ThetaSketch> sketches(fields.size());
  std::vector<std::mutex> mutexes(fields.size());
  TaskRead read{table.context, table.state.metadata, schema, fields};
  read.then = [&](const TaskPtr&, const Batch& batch) {
    for (size_t i = 0; i < fields.size(); ++i) {
      const std::vector<uint64_t> hashes = hashes_of(*batch->column(static_cast<int>(i)));
      const std::lock_guard lock(mutexes[i]);
      for (const uint64_t hash : hashes) sketches[i].add(hash);
    }
    return Batch();
  };
  count_rows(
      read_tasks(std::move(read), plan_snapshot({table.context, table.state.metadata}, &snapshot)));
  return sketches;
}

// Removes the file unless the commit has landed, or may have.
std::string record(const LoadedTable& table, StatisticsFile file, const FileKey& key = {}) {
  try {
    Updates updates;
    // Table metadata is in clear, so it only names the key.
    if (const auto key_metadata = key.metadata(file.size_bytes))
      file.key_metadata = store_key(table.context, table.metadata(), *key_metadata, updates);
    updates.emplace_back(update::SetStatistics{file});
    commit_updates(table, std::move(updates));
  } catch (const Error& error) {
    if (error.code() != kCommitUnknown) table.context.io->remove_quietly(file.path);
    throw;
  }
  return file.path;
}

Fields partition_statistics_fields(const TableMetadata& table) {
  using enum TypeId;
  const bool is_v3 = table.format_version > 2;
  Fields fields{{1, "partition", Type::struct_of(table.all_partition_fields()), true},
                {2, "spec_id", kInt, true},
                {3, "data_record_count", kLong, true},
                {4, "data_file_count", kInt, true},
                {5, "total_data_file_size_in_bytes", kLong, true},
                {6, "position_delete_record_count", kLong, is_v3},
                {7, "position_delete_file_count", kInt, is_v3},
                {8, "equality_delete_record_count", kLong, is_v3},
                {9, "equality_delete_file_count", kInt, is_v3},
                {10, "total_record_count", kLong},
                {11, "last_updated_at", kLong},
                {12, "last_updated_snapshot_id", kLong}};
  if (is_v3) fields.push_back({13, "dv_count", kInt, true});
  return fields;
}

std::vector<Value::List> partition_statistics_rows(const Inventory& inventory, size_t columns) {
  const TableMetadata& table = *inventory.table;
  auto snapshots = snapshots_by_id(table);
  std::map<int, PartitionLayout> layouts;
  std::map<Value::List, std::map<int, PartitionTotals>, decltype(&partition_less)> tallies(
      partition_less);
  const auto add = [&](const ManifestEntry& entry) {
    const int spec_id = entry.file.spec_id;
    const PartitionLayout& layout = layouts.try_emplace(spec_id, table, spec_id).first->second;
    tallies[layout.widen(entry.file.partition)][spec_id].count(entry.file,
                                                               snapshots[entry.snapshot_id]);
  };
  for (const TaskSource tasks = inventory.data(); const TaskPtr task = tasks();) add(task->entry);
  for (const EntryPtr& entry : inventory.deletes) add(*entry);
  // Equality deletes may reach any partition, and position delete files may overlap.
  const bool is_exact =
      std::ranges::all_of(inventory.deletes,
                          [](const EntryPtr& entry) { return entry->file.is_deletion_vector(); }) &&
      inventory.dangling_without({}).empty();
  std::vector<Value::List> rows;
  for (const auto& [partition, by_spec] : tallies) {
    for (const auto& [spec_id, sum] : by_spec) {
      const auto& [data, positions, keys] = sum.by_content;
      rows.push_back({Value(partition), spec_id, data.rows, data.files, sum.data_bytes,
                      positions.rows, positions.files - sum.vectors, keys.rows, keys.files,
                      is_exact ? Value(data.rows - positions.rows) : Value(),
                      sum.newest ? Value(sum.newest->timestamp_ms) : Value(),
                      sum.newest ? Value(sum.newest->id) : Value(), sum.vectors});
      rows.back().resize(columns);
    }
  }
  return rows;
}

}  // namespace

std::string compute_table_stats(const Table& given, std::optional<int64_t> snapshot_id,
                                const std::vector<std::string>& columns) {
  const LoadedTable table = given.impl().newest();
  const TableMetadata& metadata = table.metadata();
  const Snapshot* snapshot = snapshot_id ? &metadata.snapshot(*snapshot_id) : metadata.head();
  if (snapshot == nullptr) return {};
  const Fields& schema = (snapshot_id ? metadata.schema_of(*snapshot) : metadata.schema()).fields;
  const Fields fields = columns_to_sketch(schema, columns);
  StatisticsFile file{.snapshot_id = snapshot->id,
                      .path = str("{}/{}-{}.stats", metadata_folder(metadata), snapshot->id,
                                  table.context.runtime->random_uuid())};
  const FileKey key = new_file_key(metadata);
  PuffinWriter writer(encrypting(table.context.io->create(file.path), key));
  const int64_t columns_at_once =
      1 + table.context.runtime->memory->budget() / 4 / ThetaSketch::kMaxBytes;
  for (int64_t first = 0; first < std::ssize(fields); first += columns_at_once) {
    const Fields some(fields.begin() + first,
                      fields.begin() + std::min(first + columns_at_once, std::ssize(fields)));
    std::vector<ThetaSketch> sketches = sketch_columns(table, *snapshot, schema, some);
    for (size_t i = 0; i < some.size(); ++i) {
      file.blobs.push_back({ThetaSketch::kBlobType,
                            {some[i].id},
                            snapshot->id,
                            snapshot->sequence_number,
                            {{"ndv", std::to_string(sketches[i].estimate())}}});
      writer.add_blob(file.blobs.back(), sketches[i].serialize());
    }
  }
  file.size_bytes = size_as_stored(key, writer.close());
  file.footer_bytes = writer.footer_bytes();
  return record(table, file, key);
}

std::string compute_partition_stats(const Table& given, std::optional<int64_t> snapshot_id) {
  const LoadedTable table = given.impl().newest();
  const TableMetadata& metadata = table.metadata();
  const Snapshot* snapshot = snapshot_id ? &metadata.snapshot(*snapshot_id) : metadata.head();
  if (snapshot == nullptr || metadata.all_partition_fields().empty()) return {};
  refuse_if_encrypted(metadata, "compute_partition_stats", "the spec gives that file no key");
  const Fields fields = partition_statistics_fields(metadata);
  const auto rows =
      partition_statistics_rows({table.context, table.state.metadata, snapshot}, fields.size());

  // Java reads these in Parquet and Avro, but not in ORC.
  const bool is_avro =
      equals_ignoring_case(text_property(metadata.properties, "write.format.default"), "avro");
  StatisticsFile file{
      .of_partitions = true,
      .snapshot_id = snapshot->id,
      .path = str("{}/partition-stats-{}-{}.{}", metadata_folder(metadata), snapshot->id,
                  table.context.runtime->random_uuid(), is_avro ? "avro" : "parquet")};
  const auto writer =
      create_file(is_avro ? FileFormat::kAvro : FileFormat::kParquet,
                  table.context.io->create(file.path), {fields, {}, table.context.runtime});
  if (!rows.empty()) writer->write(make_batch(to_arrow(fields), rows));
  file.size_bytes = writer->close().size_bytes;
  return record(table, file);
}

}  // namespace nunatak
