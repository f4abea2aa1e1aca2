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

std::vector<Value> read_partition(const Json& json, const Fields& fields) {
  std::vector<Value> values;
  for (const Field& field : fields) {
    // Java before 1.11 sends an object, by field id.
    const bool is_list = json.kind() == Json::Kind::kArray;
    if (is_list && json.items().size() != fields.size())
      fail(kCorrupt, "a partition does not have the fields of its spec");
    const Json* value =
        is_list ? &json.items()[values.size()] : json.find(std::to_string(field.id));
    const bool is_null = value == nullptr || value->is_null() || field.type.id == TypeId::kUnknown;
    values.push_back(is_null ? Value() : read_spec_json(field.type, *value));
  }
  return values;
}

DataFile read_content_file(const Json& json, const TableMetadata& table) {
  std::string content = to_lower(json["content"].string());
  std::ranges::replace(content, '_', '-');
  const auto* kind = std::ranges::find(kContents, content);
  if (kind == std::end(kContents)) fail(kCorrupt, "{} is not a kind of file", excerpt(content));
  DataFile file{.content = static_cast<Content>(kind - kContents),
                .path = json["file-path"].string(),
                .format = parse_file_format(json["file-format"].string()),
                .spec_id = json["spec-id"].int32(),
                .record_count = json["record-count"].int64(),
                .size_bytes = json["file-size-in-bytes"].int64(),
                .first_row_id = json.optional_int64("first-row-id"),
                .referenced_data_file = json.optional_string("referenced-data-file"),
                .content_offset = json.optional_int64("content-offset"),
                .content_size = json.optional_int64("content-size-in-bytes")};
  if (const Fields fields = table.partition_fields(table.spec(file.spec_id)); !fields.empty())
    file.partition = read_partition(json["partition"], fields);
  if (const auto key = json.optional_string("key-metadata")) file.key_metadata = from_hex(*key);
  for (const Json& id : json.optional_items("equality-ids"))
    file.equality_ids.push_back(id.int32());
  if (file.content == Content::kEqualityDeletes && file.equality_ids.empty())
    fail(kCorrupt, "{} comes without the columns that it deletes by", file.path);
  return file;
}

}  // namespace

std::string plan_request_json(const CatalogPlanRequest& request, const TableMetadata& table) {
  JsonWriter out;
  out.begin_object().member("start-snapshot-id", request.since_snapshot_id);
  out.member(request.since_snapshot_id ? "end-snapshot-id" : "snapshot-id", request.snapshot_id);
  out.member("use-snapshot-schema", request.schema->id != table.current_schema_id);
  write_filter(out.member("case-sensitive", true).key("filter"), request.filter,
               request.schema->fields);
  return out.end_object().take();
}

std::vector<TaskPtr> read_scan_tasks(const Json& json, const TableMetadata& table,
                                     const Fields& fields) {
  // The server has matched deletes to files, so any numbers do that put the deletes later.
  std::vector<EntryPtr> deletes;
  for (const Json& one : json.optional_items("delete-files")) {
    deletes.push_back(std::make_shared<ManifestEntry>(
        ManifestEntry{.sequence_number = 1, .file = read_content_file(one, table)}));
  }
  std::map<std::string, Predicate> residuals;
  std::vector<TaskPtr> tasks;
  for (const Json& one : json.optional_items("file-scan-tasks")) {
    FileTask task{{.sequence_number = 0, .file = read_content_file(one["data-file"], table)}};
    for (const Json& index : one.optional_items("delete-file-references")) {
      if (index.int64() < 0 || index.int64() >= std::ssize(deletes))
        fail(kCorrupt, "{} needs a delete file that the answer lacks", task.entry.file.path);
      task.deletes.push_back(deletes[index.int32()]);
    }
    if (const Json* filter = one.find("residual-filter")) {
      const auto [known, is_new] = residuals.try_emplace(filter->dump());
      if (is_new) known->second = read_exact_filter(*filter, fields);
      task.residual = known->second;
    }
    tasks.push_back(std::make_shared<FileTask>(std::move(task)));
  }
  return tasks;
}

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
