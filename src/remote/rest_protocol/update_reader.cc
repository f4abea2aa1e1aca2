#include "kernel/base/text.h"
#include "kernel/metadata/json_parts.h"
#include "remote/http/url.h"
#include "remote/rest_protocol/request.h"
#include "remote/rest_protocol/update_json.h"

namespace nunatak::rest {
namespace {

using namespace update;

std::set<int> read_ids(const Json& json) {
  std::set<int> ids;
  for (const Json& id : json.items()) ids.insert(id.int32());
  return ids;
}

AddSnapshot read_added_snapshot(const Json& json) {
  for (const char* key : {"sequence-number", "timestamp-ms", "first-row-id", "added-rows"}) {
    if (const Json* count = json.find(key)) read_count(*count);
  }
  read_string_map(json.find("summary"));
  read_location(json["manifest-list"]);
  auto snapshot = std::make_shared<Snapshot>(read_snapshot(json));
  if (snapshot->id == -1 || snapshot->parent_id == snapshot->id) {
    fail(kInvalidArgument, "a snapshot's id can be neither -1 nor its parent's");
  }
  if (snapshot->first_row_id && !snapshot->added_rows) {
    fail(kInvalidArgument, "a snapshot with a first-row-id needs added-rows");
  }
  const std::string& operation = snapshot->operation;
  if (!operation.empty() && operation != "append" && operation != "replace" &&
      operation != "overwrite" && operation != "delete") {
    fail(kInvalidArgument, "{} is not a snapshot's operation", excerpt(operation));
  }
  return {std::move(snapshot)};
}

SetRef read_set_ref(const Json& json) {
  const std::string type = to_lower(json["type"].string());
  if (type != "branch" && type != "tag") {
    fail(kInvalidArgument, "a ref is a branch or a tag, not {}", excerpt(type));
  }
  return {json["ref-name"].string(), read_ref(json)};
}

RemoveSnapshots read_removed_snapshots(const Json& json) {
  RemoveSnapshots removal;
  for (const Json& id : json["snapshot-ids"].items()) removal.ids.insert(read_snapshot_id(id));
  return removal;
}

SetStatistics read_statistics(const Json& json, bool of_partitions) {
  read_location(json["statistics-path"]);
  if (!of_partitions) {
    read_count(json["file-footer-size-in-bytes"]);
    for (const Json& blob : json["blob-metadata"].items()) read_string_map(blob.find("properties"));
  }
  return {StatisticsFile::parse(json, of_partitions)};
}

// It is stored as it is, so it must be what others can read.
AddEncryptionKey read_encryption_key(const Json& json) {
  json["key-id"].string();
  json.optional_string("encrypted-by-id");
  read_string_map(json.find("properties"));
  if (!from_base64(json["encrypted-key-metadata"].string())) {
    fail(kInvalidArgument, "'encrypted-key-metadata' must be base64");
  }
  return {json};
}

// The updates that tables and views share.
template <typename AnyUpdate>
AnyUpdate read_common(const std::string& action, const Json& json, std::string_view noun) {
  if (action == "assign-uuid") return AssignUuid{read_uuid(json["uuid"])};
  if (action == "upgrade-format-version")
    return UpgradeFormatVersion{json["format-version"].int32()};
  if (action == "set-location") return SetLocation{read_location(json["location"])};
  if (action == "set-properties") return SetProperties{read_string_map(&json["updates"])};
  if (action == "remove-properties")
    return RemoveProperties{read_strings(json["removals"].items())};
  if (action == "add-schema") {
    json.optional_int32("last-column-id");
    return AddSchema{read_given_schema(json["schema"])};
  }
  fail(kInvalidArgument, "{} is not an update of a {}", excerpt(action), noun);
}

}  // namespace

Update read_update(const Json& json) {
  const std::string& action = json["action"].string();
  if (action == "add-snapshot") return read_added_snapshot(json["snapshot"]);
  if (action == "set-snapshot-ref") return read_set_ref(json);
  if (action == "remove-snapshot-ref") return RemoveRef{json["ref-name"].string()};
  if (action == "remove-snapshots") return read_removed_snapshots(json);
  if (action == "set-current-schema") return SetCurrentSchema{json["schema-id"].int32()};
  if (action == "remove-schemas") return RemoveSchemas{read_ids(json["schema-ids"])};
  if (action == "add-spec") return AddSpec{read_given_spec(json["spec"])};
  if (action == "set-default-spec") return SetDefaultSpec{json["spec-id"].int32()};
  if (action == "remove-partition-specs") return RemoveSpecs{read_ids(json["spec-ids"])};
  if (action == "add-sort-order") return AddSortOrder{read_given_order(json["sort-order"])};
  if (action == "set-default-sort-order") return SetDefaultSortOrder{json["sort-order-id"].int32()};
  if (action == "set-statistics") return read_statistics(json["statistics"], false);
  if (action == "set-partition-statistics") {
    return read_statistics(json["partition-statistics"], true);
  }
  if (action == "remove-statistics" || action == "remove-partition-statistics") {
    return RemoveStatistics{read_snapshot_id(json["snapshot-id"]), action != "remove-statistics"};
  }
  if (action == "add-encryption-key") return read_encryption_key(json["encryption-key"]);
  if (action == "remove-encryption-key") return RemoveEncryptionKey{json["key-id"].string()};
  return read_common<Update>(action, json, "table");
}

ViewUpdate read_view_update(const Json& json) {
  const std::string& action = json["action"].string();
  if (action == "add-view-version") return AddViewVersion{read_given_version(json["view-version"])};
  if (action == "set-current-view-version") {
    return SetCurrentViewVersion{json["view-version-id"].int32()};
  }
  return read_common<ViewUpdate>(action, json, "view");
}

ViewVersion read_given_version(const Json& json) {
  read_string_map(&json["summary"]);
  read_count(json["timestamp-ms"]);
  ViewVersion version = read_view_version(json);
  if (!version.other_representations.empty()) {
    fail(kUnsupported, "a view's representations must be SQL");
  }
  if (version.texts.empty()) fail(kInvalidArgument, "a view needs a query");
  return version;
}

}  // namespace nunatak::rest
