#include "kernel/metadata/views/view_metadata.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/json_parts.h"
#include "kernel/types/type_json.h"

namespace nunatak {

ViewVersion read_view_version(const Json& json) {
  ViewVersion version{.id = json["version-id"].int32(),
                      .schema_id = json["schema-id"].int32(),
                      .timestamp_ms = json["timestamp-ms"].int64(),
                      .summary = json["summary"].properties(),
                      .default_catalog = json.optional_string("default-catalog")};
  for (const Json& level : json["default-namespace"].items()) {
    version.default_namespace.push_back(level.string());
  }
  for (const Json& one : json["representations"].items()) {
    if (equals_ignoring_case(one["type"].string(), "sql")) {
      version.texts.push_back({one["dialect"].string(), one["sql"].string()});
    } else {
      version.other_representations.push_back(one);
    }
  }
  return version;
}

void write_view_version(JsonWriter& out, const ViewVersion& version) {
  out.begin_object().member("version-id", version.id).member("schema-id", version.schema_id);
  out.member("timestamp-ms", version.timestamp_ms).member("summary", version.summary);
  out.member("default-catalog", version.default_catalog);
  out.member("default-namespace", version.default_namespace);
  out.key("representations").begin_array();
  for (const ViewText& text : version.texts) {
    out.begin_object().member("type", "sql").member("sql", text.sql);
    out.member("dialect", text.dialect).end_object();
  }
  for (const Json& other : version.other_representations) out.value(other);
  out.end_array().end_object();
}

const ViewVersion& ViewMetadata::version() const {
  const auto found = std::ranges::find(versions, current_version_id, &ViewVersion::id);
  if (found == versions.end()) fail(kCorrupt, "the view has no version {}", current_version_id);
  return *found;
}

const Schema& ViewMetadata::schema() const {
  const auto found = std::ranges::find(schemas, version().schema_id, &Schema::id);
  if (found == schemas.end()) fail(kCorrupt, "the view has no schema {}", version().schema_id);
  return *found;
}

ViewMetadata parse_view(std::string_view text) { return read_view(Json::parse(text)); }

ViewMetadata read_view(const Json& json) {
  if (const int format = json["format-version"].int32(); format != 1) {
    fail(kUnsupported, "view format version {} is not supported; version 1 is", format);
  }
  ViewMetadata view{.uuid = json["view-uuid"].string(),
                    .location = json["location"].string(),
                    .current_version_id = json["current-version-id"].int32()};
  if (const Json* properties = json.find("properties")) view.properties = properties->properties();
  for (const Json& one : json["schemas"].items()) view.schemas.push_back(read_schema(one));
  for (const Json& one : json["versions"].items()) view.versions.push_back(read_view_version(one));
  for (const Json& one : json["version-log"].items()) {
    view.log.push_back({one["timestamp-ms"].int64(), one["version-id"].int32()});
  }
  view.schema();  // Throws unless the parts refer to each other.
  return view;
}

std::string to_json(const ViewMetadata& view) {
  JsonWriter out;
  out.begin_object().member("view-uuid", view.uuid).member("format-version", 1);
  out.member("location", view.location).member("properties", view.properties);
  out.member("current-version-id", view.current_version_id);
  out.key("schemas").begin_array();
  for (const Schema& schema : view.schemas) write_schema(out, schema);
  out.end_array().key("versions").begin_array();
  for (const ViewVersion& version : view.versions) write_view_version(out, version);
  out.end_array().key("version-log").begin_array();
  for (const ViewLogEntry& entry : view.log) {
    out.begin_object().member("timestamp-ms", entry.timestamp_ms);
    out.member("version-id", entry.version_id).end_object();
  }
  return out.end_array().end_object().take();
}

}  // namespace nunatak
