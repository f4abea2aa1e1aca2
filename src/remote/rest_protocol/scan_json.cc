#include "remote/rest_protocol/scan_json.h"

#include <algorithm>
#include <unordered_map>

#include "kernel/base/text.h"
#include "kernel/metadata/json_parts.h"
#include "kernel/types/value_text.h"
#include "remote/rest_protocol/request.h"

namespace nunatak::rest {
namespace {

constexpr const char* kContents[] = {"data", "position-deletes", "equality-deletes"};

template <typename T>
void write_metric(JsonWriter& out, std::string_view key, const DataFile& file,
                  std::optional<T> ColumnMetrics::* metric) {
  std::vector<int> ids;
  std::vector<T> values;
  for (const ColumnMetrics& column : file.metrics) {
    if (!(column.*metric)) continue;
    ids.push_back(column.field_id);
    T& value = values.emplace_back(*(column.*metric));
    if constexpr (std::is_same_v<T, std::string>) value = to_hex(value);
  }
  if (ids.empty()) return;
  out.key(key).begin_object().member("keys", ids).member("values", values).end_object();
}

void write_content_file(JsonWriter& out, const TableMetadata& table, const DataFile& file) {
  out.begin_object().member("spec-id", file.spec_id);
  out.member("content", kContents[static_cast<int>(file.content)]).member("file-path", file.path);
  out.member("file-format", to_lower(name_of(file.format))).key("partition").begin_array();
  const Fields fields = table.partition_fields(table.spec(file.spec_id));
  for (size_t i = 0; i < fields.size(); ++i) {
    const bool is_known = fields[i].type.id != TypeId::kUnknown;
    write_spec_json(out, fields[i].type, is_known ? file.partition.at(i) : Value());
  }
  out.end_array().member("file-size-in-bytes", file.size_bytes);
  out.member("record-count", file.record_count);
  write_metric(out, "column-sizes", file, &ColumnMetrics::size);
  write_metric(out, "value-counts", file, &ColumnMetrics::values);
  write_metric(out, "null-value-counts", file, &ColumnMetrics::nulls);
  write_metric(out, "nan-value-counts", file, &ColumnMetrics::nans);
  write_metric(out, "lower-bounds", file, &ColumnMetrics::lower);
  write_metric(out, "upper-bounds", file, &ColumnMetrics::upper);
  if (file.key_metadata) out.member("key-metadata", to_hex(*file.key_metadata));
  if (!file.split_offsets.empty()) out.member("split-offsets", file.split_offsets);
  if (!file.equality_ids.empty()) out.member("equality-ids", file.equality_ids);
  out.member("sort-order-id", file.sort_order_id).member("first-row-id", file.first_row_id);
  out.member("referenced-data-file", file.referenced_data_file);
  out.member("content-offset", file.content_offset);
  out.member("content-size-in-bytes", file.content_size).end_object();
}

}  // namespace

PlanScanRequest PlanScanRequest::read(const Json& json) {
  return as_request([&] {
    const auto id = [&](std::string_view key) {
      const Json* member = json.find(key);
      return member != nullptr ? std::optional(read_snapshot_id(*member)) : std::nullopt;
    };
    PlanScanRequest request{.snapshot_id = id("snapshot-id"),
                            .start_snapshot_id = id("start-snapshot-id"),
                            .end_snapshot_id = id("end-snapshot-id"),
                            .select = read_strings(json.optional_items("select")),
                            .stats_fields = read_strings(json.optional_items("stats-fields")),
                            .min_rows = json.optional_int64("min-rows-requested")};
    if (const Json* filter = json.find("filter")) request.filter = *filter;
    if (const Json* flag = json.find("case-sensitive")) request.is_case_sensitive = flag->boolean();
    if (const Json* flag = json.find("use-snapshot-schema")) {
      request.uses_snapshot_schema = flag->boolean();
    }
    if (request.start_snapshot_id.has_value() != request.end_snapshot_id.has_value() ||
        (request.snapshot_id && request.end_snapshot_id)) {
      fail(kInvalidArgument, "give snapshot-id, or both start-snapshot-id and end-snapshot-id");
    }
    return request;
  });
}

void write_scan_tasks(JsonWriter& out, const TableMetadata& table, std::span<const TaskPtr> tasks,
                      const std::optional<Json>& filter) {
  const std::string residual = filter ? filter->dump() : "true";
  std::vector<const DataFile*> deletes;
  std::unordered_map<std::string, int> positions;
  out.key("file-scan-tasks").begin_array();
  for (const TaskPtr& task : tasks) {
    write_content_file(out.begin_object().key("data-file"), table, task->entry.file);
    std::vector<int> references;
    for (const EntryPtr& entry : task->deletes) {
      const auto [position, is_new] = positions.try_emplace(entry->file.identity(), deletes.size());
      if (is_new) deletes.push_back(&entry->file);
      references.push_back(position->second);
    }
    if (!references.empty()) out.member("delete-file-references", references);
    out.key("residual-filter").raw(residual).end_object();
  }
  out.end_array();
  if (deletes.empty()) return;
  out.key("delete-files").begin_array();
  for (const DataFile* file : deletes) write_content_file(out, table, *file);
  out.end_array();
}

}  // namespace nunatak::rest
