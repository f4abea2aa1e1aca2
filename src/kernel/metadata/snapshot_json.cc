// Snapshots and refs, as table metadata and the REST protocol both spell them.

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/json_parts.h"
#include "kernel/metadata/metadata_json.h"

namespace nunatak {

namespace {

constexpr std::string_view kSnapshotKeys[] = {
    "snapshot-id",  "parent-snapshot-id", "sequence-number", "timestamp-ms",
    "summary",      "schema-id",          "manifest-list",   "manifests",
    "first-row-id", "added-rows",         "key-id",
};

}  // namespace

std::optional<int64_t> parse_snapshot_id(std::string_view text) {
  if (const auto id = parse_number<uint64_t>(text)) return static_cast<int64_t>(*id);
  return parse_number<int64_t>(text);
}

int64_t read_snapshot_id(const Json& json) {
  const auto id = parse_snapshot_id(json.text());
  return id && json.kind() == Json::Kind::kNumber ? *id : json.int64();
}

std::optional<int64_t> read_optional_id(const Json* json) {
  return json != nullptr && read_snapshot_id(*json) != -1 ? std::optional(read_snapshot_id(*json))
                                                          : std::nullopt;
}

Snapshot read_snapshot(const Json& json) {
  Snapshot snapshot{
      .id = read_snapshot_id(json["snapshot-id"]),
      .parent_id = read_optional_id(json.find("parent-snapshot-id")),
      .sequence_number = json.optional_int64("sequence-number").value_or(0),
      .timestamp_ms = json["timestamp-ms"].int64(),
      .schema_id = json.optional_int32("schema-id"),
      .manifest_list = json.optional_string("manifest-list").value_or(""),
      .first_row_id = json.optional_int64("first-row-id"),
      .added_rows = json.optional_int64("added-rows"),
      .key_id = json.optional_string("key-id"),
  };
  if (const Json* summary = json.find("summary"); summary && !summary->members().empty()) {
    snapshot.summary = summary->properties();
    const auto operation = snapshot.summary.extract("operation");
    snapshot.operation = operation ? operation.mapped() : "overwrite";
  }
  if (snapshot.manifest_list.empty()) {
    if (json.find("manifests") == nullptr) {
      fail(kCorrupt, "snapshot {} has no manifest-list", snapshot.id);
    }
    for (const Json& path : json["manifests"].items()) snapshot.manifests.push_back(path.string());
  }
  for (const Json& member : json.members()) {
    if (std::ranges::find(kSnapshotKeys, member.key()) != std::end(kSnapshotKeys)) continue;
    snapshot.other_members[member.key()] = member.dump();
  }
  return snapshot;
}

void write_snapshot(JsonWriter& out, const Snapshot& snapshot, bool with_sequence_number) {
  out.begin_object();
  if (with_sequence_number) out.member("sequence-number", snapshot.sequence_number);
  out.member("snapshot-id", snapshot.id).member("parent-snapshot-id", snapshot.parent_id);
  out.member("timestamp-ms", snapshot.timestamp_ms);
  if (!snapshot.operation.empty()) {
    out.key("summary").begin_object().member("operation", snapshot.operation);
    for (const auto& [key, value] : snapshot.summary) out.member(key, value);
    out.end_object();
  }
  snapshot.manifest_list.empty() ? out.member("manifests", snapshot.manifests)
                                 : out.member("manifest-list", snapshot.manifest_list);
  out.member("schema-id", snapshot.schema_id).member("first-row-id", snapshot.first_row_id);
  out.member("added-rows", snapshot.added_rows).member("key-id", snapshot.key_id);
  for (const auto& [key, json] : snapshot.other_members) out.key(key).raw(json);
  out.end_object();
}

SnapshotRef read_ref(const Json& json) {
  return {read_snapshot_id(json["snapshot-id"]),
          equals_ignoring_case(json["type"].string(), "tag"),
          {json.optional_int64("max-ref-age-ms"), json.optional_int64("max-snapshot-age-ms"),
           json.optional_int64("min-snapshots-to-keep")}};
}

void write_ref_members(JsonWriter& out, const SnapshotRef& ref) {
  out.member("snapshot-id", ref.snapshot_id).member("type", ref.is_tag ? "tag" : "branch");
  out.member("min-snapshots-to-keep", ref.retention.min_snapshots_to_keep);
  out.member("max-snapshot-age-ms", ref.retention.max_snapshot_age_ms);
  out.member("max-ref-age-ms", ref.retention.max_ref_age_ms);
}

}  // namespace nunatak
