#include "kernel/metadata/metadata_json.h"

#include <algorithm>
#include <span>

#include "kernel/base/compression.h"
#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/metadata/json_parts.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/type_json.h"

namespace nunatak {
namespace {

constexpr std::string_view kInterpretedKeys[] = {
    "format-version",
    "table-uuid",
    "location",
    "last-sequence-number",
    "last-updated-ms",
    "last-column-id",
    "schema",
    "current-schema-id",
    "schemas",
    "partition-spec",
    "partition-specs",
    "default-spec-id",
    "sort-orders",
    "properties",
    "last-partition-id",
    "default-sort-order-id",
    "next-row-id",
    "refs",
    "snapshots",
    "current-snapshot-id",
    "snapshot-log",
    "metadata-log",
};

void read_layout(const Json& json, TableMetadata& table) {
  if (const Json* schemas = json.find("schemas")) {
    schemas->each_item([&](const Json& schema) {
      table.schemas.push_back(std::make_shared<Schema>(read_schema(schema)));
    });
    table.current_schema_id = json["current-schema-id"].int32();
  } else {
    table.schemas.push_back(std::make_shared<Schema>(read_schema(json["schema"])));
    table.current_schema_id = table.schemas[0]->id;
  }
  table.last_column_id = json["last-column-id"].int32();
  for (const auto& schema : table.schemas) {
    table.last_column_id = std::max(table.last_column_id, highest_id(schema->fields));
  }

  if (const Json* specs = json.find("partition-specs")) {
    for (const Json& spec : specs->items()) {
      table.specs.emplace_back(read_spec(spec)).id = spec["spec-id"].int32();
    }
    table.default_spec_id = json["default-spec-id"].int32();
  } else {
    table.default_spec_id = table.specs.emplace_back(read_spec(json["partition-spec"])).id;
  }
  table.last_partition_id = json.optional_int32("last-partition-id").value_or(999);
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) {
      table.last_partition_id = std::max(table.last_partition_id, field.field_id);
    }
  }

  for (const Json& order : json.optional_items("sort-orders")) {
    table.sort_orders.push_back(read_sort_order(order));
  }
  if (table.sort_orders.empty()) table.sort_orders.emplace_back();
  table.default_sort_order_id = json.optional_int32("default-sort-order-id").value_or(0);
}

// With `known`, the first item stands for those snapshots.
void read_history(const Json& json, const SnapshotsJson* known, TableMetadata& table) {
  if (known != nullptr) table.snapshots = known->snapshots;
  for (const Json& snapshot : std::span(json.optional_items("snapshots")).subspan(known ? 1 : 0)) {
    table.snapshots.push_back(std::make_shared<Snapshot>(read_snapshot(snapshot)));
  }
  if (const Json* refs = json.find("refs")) {
    for (const Json& ref : refs->members()) table.refs[ref.key()] = read_ref(ref);
  }
  if (const auto current = read_optional_id(json.find("current-snapshot-id"))) {
    const SnapshotRef& main = table.refs.try_emplace(kMainBranch, *current).first->second;
    if (main.snapshot_id != current) {
      fail(kCorrupt, "current-snapshot-id is {}, but main is at {}", *current, main.snapshot_id);
    }
  }
  for (const Json& entry : json.optional_items("snapshot-log")) {
    table.snapshot_log.push_back(
        {entry["timestamp-ms"].int64(), read_snapshot_id(entry["snapshot-id"])});
  }
  for (const Json& entry : json.optional_items("metadata-log")) {
    table.metadata_log.push_back({entry["timestamp-ms"].int64(), entry["metadata-file"].string()});
  }
}

void check_references(const TableMetadata& table) {
  try {
    table.schema();
    table.spec();
    table.sort_order();
    for (const auto& [name, ref] : table.refs) table.snapshot(ref.snapshot_id);
  } catch (const Error& error) {
    fail(kCorrupt, "it refers to what it lacks: {}", error.what());
  }
  for (const auto& snapshot : table.snapshots) {
    if (table.format_version > 1 && snapshot->sequence_number > table.last_sequence_number) {
      fail(kCorrupt, "snapshot {} has a sequence number above last-sequence-number", snapshot->id);
    }
  }
}

// The next commit counts on from these.
void check_counters(const TableMetadata& table) {
  const auto check = [](std::string_view name, int64_t value, int64_t limit) {
    if (value >= limit) fail(kCorrupt, "{} is {}, past the limit of {}", name, value, limit - 1);
  };
  check("last-column-id", table.last_column_id, reserved::kLowestId);
  check("last-partition-id", table.last_partition_id, reserved::kLowestId);
  for (const auto& schema : table.schemas) check("a schema-id", schema->id, INT32_MAX);
  for (const PartitionSpec& spec : table.specs) check("a spec-id", spec.id, INT32_MAX);
  for (const SortOrder& order : table.sort_orders) check("an order-id", order.id, INT32_MAX);
  check("last-sequence-number", table.last_sequence_number, INT64_MAX / 2);
  check("next-row-id", table.next_row_id, INT64_MAX / 2);
}

void write_layout(JsonWriter& out, const TableMetadata& table) {
  out.member("last-column-id", table.last_column_id);
  if (table.format_version == 1) write_schema(out.key("schema"), table.schema());
  out.member("current-schema-id", table.current_schema_id).key("schemas").begin_array();
  for (const auto& schema : table.schemas) write_schema(out, *schema);
  out.end_array();

  if (table.format_version == 1) write_spec_fields(out.key("partition-spec"), table.spec());
  out.member("default-spec-id", table.default_spec_id).key("partition-specs").begin_array();
  for (const PartitionSpec& spec : table.specs) write_spec(out, spec);
  out.end_array().member("last-partition-id", table.last_partition_id);

  out.member("default-sort-order-id", table.default_sort_order_id).key("sort-orders").begin_array();
  for (const SortOrder& order : table.sort_orders) write_sort_order(out, order);
  out.end_array();
}

void write_history(JsonWriter& out, const TableMetadata& table, const SnapshotsJson& snapshots) {
  out.key("current-snapshot-id");
  const Snapshot* current = table.head();
  current != nullptr ? out.value(current->id) : out.raw(table.format_version < 3 ? "-1" : "null");
  out.key("refs").begin_object();
  for (const auto& [name, ref] : table.refs) {
    write_ref_members(out.key(name).begin_object(), ref);
    out.end_object();
  }
  out.end_object().key("snapshots").begin_array().raw(snapshots.items);
  out.end_array().key("snapshot-log").begin_array();
  for (const HistoryEntry& entry : table.snapshot_log) {
    out.begin_object().member("timestamp-ms", entry.timestamp_ms);
    out.member("snapshot-id", entry.snapshot_id).end_object();
  }
  out.end_array().key("metadata-log").begin_array();
  for (const MetadataLogEntry& entry : table.metadata_log) {
    out.begin_object().member("timestamp-ms", entry.timestamp_ms);
    out.member("metadata-file", entry.file).end_object();
  }
  out.end_array();
}

TableMetadata read_table(const Json& json, const SnapshotsJson* known) {
  TableMetadata table;
  table.format_version = json["format-version"].int32();
  check_format_version(table.format_version);
  table.uuid = json.optional_string("table-uuid").value_or("");
  table.location = json["location"].string();
  if (table.format_version > 1) table.last_sequence_number = json["last-sequence-number"].int64();
  table.last_updated_ms = json["last-updated-ms"].int64();
  table.next_row_id = json.optional_int64("next-row-id").value_or(0);
  if (const Json* properties = json.find("properties")) table.properties = properties->properties();
  read_layout(json, table);
  read_history(json, known, table);
  for (const Json& member : json.members()) {
    const bool known = std::ranges::count(kInterpretedKeys, member.key()) > 0;
    if (!known && !member.is_null()) table.other_members.push_back(member);
  }
  check_references(table);
  check_counters(table);
  return table;
}

}  // namespace

SnapshotsJson::SnapshotsJson(const TableMetadata& table, const SnapshotsJson* earlier)
    : snapshots(table.snapshots), has_sequence_numbers(table.format_version > 1) {
  JsonWriter out;
  size_t written = 0;
  if (earlier != nullptr && earlier->has_sequence_numbers == has_sequence_numbers &&
      std::ranges::mismatch(earlier->snapshots, snapshots).in1 == earlier->snapshots.end()) {
    written = earlier->snapshots.size();
    if (written > 0) out.raw(earlier->items);
  }
  for (const auto& snapshot : std::span(snapshots).subspan(written))
    write_snapshot(out, *snapshot, has_sequence_numbers);
  items = out.take();
}

TableMetadata read_table(const Json& json) { return read_table(json, nullptr); }

TableMetadata parse_metadata(std::string_view text) {
  return read_table(Json::parse(text, {"schemas"}));
}

std::optional<TableMetadata> parse_metadata_after(std::string_view text,
                                                  const SnapshotsJson& known) {
  constexpr std::string_view kOpening = R"("snapshots":[)";
  const size_t opening = text.find(kOpening);
  if (opening == text.npos || known.snapshots.empty()) return std::nullopt;
  const size_t start = opening + kOpening.size();
  if (!text.substr(start).starts_with(known.items)) return std::nullopt;
  // A null in their place shows that these were the table's snapshots, and not a nested array.
  const Json json = Json::parse(
      str("{}null{}", text.substr(0, start), text.substr(start + known.items.size())), {"schemas"});
  const std::vector<Json>& items = json.optional_items("snapshots");
  if (items.empty() || !items[0].is_null()) return std::nullopt;
  return read_table(json, &known);
}

std::string to_json(const TableMetadata& table) { return to_json(table, {table, nullptr}); }

std::string to_json(const TableMetadata& table, const SnapshotsJson& its_snapshots) {
  JsonWriter out;
  out.begin_object().member("format-version", table.format_version);
  if (!table.uuid.empty()) out.member("table-uuid", table.uuid);
  out.member("location", table.location);
  if (table.format_version > 1) out.member("last-sequence-number", table.last_sequence_number);
  if (table.format_version > 2) out.member("next-row-id", table.next_row_id);
  out.member("last-updated-ms", table.last_updated_ms).member("properties", table.properties);
  write_layout(out, table);
  write_history(out, table, its_snapshots);
  for (const Json& member : table.other_members) out.member(member.key(), member);
  return out.end_object().take();
}

std::string read_metadata_text(FileIO& io, const std::string& path) {
  std::string text = io.read_file(path, kMaxMetadataBytes);
  if (is_gzip(text)) decompress(Codec::kGzip, std::exchange(text, {}), kMaxMetadataBytes, text);
  return text;
}

MetadataPtr read_metadata(FileIO& io, const std::string& path) {
  return at_place(path, [&] {
    return std::make_shared<TableMetadata>(parse_metadata(read_metadata_text(io, path)));
  });
}

bool is_written_by_nunatak(const Json& metadata) {
  const std::vector<Json>& members = metadata.members();
  const auto are_they = [](const Json& first, const Json& second) {
    return first.key() == "last-updated-ms" && second.key() == "properties";
  };
  return std::ranges::adjacent_find(members, are_they) != members.end();
}

}  // namespace nunatak
