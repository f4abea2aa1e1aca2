#include "metadata/view_metadata.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "metadata/properties.h"
#include "types/type_json.h"

namespace nunatak {
namespace {

ViewVersion read_version(const Json& json) {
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

void write_version(JsonWriter& out, const ViewVersion& version) {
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

void check_dialects_kept(const ViewMetadata& view, const ViewVersion& next) {
  if (view.versions.empty() ||
      flag_property(view.properties, "replace.drop-dialect.allowed", false)) {
    return;
  }
  for (const ViewText& old : view.version().texts) {
    const auto same = [&](const ViewText& text) {
      return equals_ignoring_case(text.dialect, old.dialect);
    };
    if (std::ranges::any_of(next.texts, same)) continue;
    fail(kInvalidArgument,
         "the view would lose its SQL in the dialect {}; set replace.drop-dialect.allowed to true "
         "to allow that",
         excerpt(old.dialect));
  }
}

// The id of an item that `is_same` accepts, after adding `item` if there is none.
template <typename T>
int find_or_add(std::vector<T>& all, T item, int first_id, const auto& is_same) {
  if (const auto same = std::ranges::find_if(all, is_same); same != all.end()) return same->id;
  item.id = all.empty() ? first_id : std::ranges::max(all, {}, &T::id).id + 1;
  return all.emplace_back(std::move(item)).id;
}

void forget_old_versions(ViewMetadata& view) {
  const size_t kept = size_property(view.properties, "version.history.num-entries", 10);
  std::ranges::sort(view.versions, {}, &ViewVersion::id);
  while (view.versions.size() > kept) {
    const auto oldest = view.versions.begin() + (view.versions[0].id == view.current_version_id);
    const auto entry = std::ranges::find(view.log.rbegin(), view.log.rend(), oldest->id,
                                         &ViewLogEntry::version_id);
    view.log.erase(view.log.begin(), entry.base());
    view.versions.erase(oldest);
  }
}

}  // namespace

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

ViewMetadata parse_view(std::string_view text) {
  const Json json = Json::parse(text);
  if (const int format = json["format-version"].int32(); format != 1) {
    fail(kUnsupported, "view format version {} is not supported; version 1 is", format);
  }
  ViewMetadata view{.uuid = json["view-uuid"].string(),
                    .location = json["location"].string(),
                    .current_version_id = json["current-version-id"].int32()};
  if (const Json* properties = json.find("properties")) view.properties = properties->properties();
  for (const Json& one : json["schemas"].items()) view.schemas.push_back(read_schema(one));
  for (const Json& one : json["versions"].items()) view.versions.push_back(read_version(one));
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
  for (const ViewVersion& version : view.versions) write_version(out, version);
  out.end_array().key("version-log").begin_array();
  for (const ViewLogEntry& entry : view.log) {
    out.begin_object().member("timestamp-ms", entry.timestamp_ms);
    out.member("version-id", entry.version_id).end_object();
  }
  return out.end_array().end_object().take();
}

ViewMetadata with_version(ViewMetadata view, ViewVersion version, Schema schema) {
  check_dialects_kept(view, version);
  version.schema_id = find_or_add(view.schemas, schema, 0,
                                  [&](const Schema& old) { return old.fields == schema.fields; });
  const int id = find_or_add(view.versions, version, 1, [&](const ViewVersion& old) {
    return old.schema_id == version.schema_id && old.texts == version.texts &&
           old.summary == version.summary && old.default_catalog == version.default_catalog &&
           old.default_namespace == version.default_namespace && old.other_representations.empty();
  });
  if (std::exchange(view.current_version_id, id) != id || view.log.empty()) {
    view.log.push_back({version.timestamp_ms, id});
  }
  forget_old_versions(view);
  return view;
}

}  // namespace nunatak
