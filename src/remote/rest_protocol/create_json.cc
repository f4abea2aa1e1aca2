#include "remote/rest_protocol/create_json.h"

#include <algorithm>

#include "kernel/io/path.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/json_parts.h"
#include "kernel/types/transforms.h"
#include "kernel/types/type_json.h"
#include "remote/rest_protocol/names.h"
#include "remote/rest_protocol/request.h"
#include "remote/rest_protocol/update_json.h"

namespace nunatak::rest {
namespace {

template <typename Request>
Request read_common(const Json& json) {
  const Json* location = json.find("location");
  return {.name = read_name(json["name"]),
          .location = location != nullptr ? read_location(*location) : "",
          .schema = read_given_schema(json["schema"]),
          .properties = read_string_map(json.find("properties"))};
}

JsonWriter write_common(const auto& request) {
  JsonWriter out;
  out.begin_object().member("name", request.name).member("properties", request.properties);
  if (!request.location.empty()) out.member("location", request.location);
  write_schema(out.key("schema"), request.schema);
  return out;
}

std::vector<int> ids_of(const Schema& schema) {
  std::vector<int> ids;
  walk(schema.fields, [&](const FieldPath& path) { ids.push_back(path.back()->id); });
  return ids;
}

// The schemas differ only in their ids.
template <typename Layout>
Layout renumbered(Layout layout, const Schema& given, const Schema& fresh) {
  const std::vector<int> from = ids_of(given);
  const std::vector<int> to = ids_of(fresh);
  const auto renumber = [&](int& id) {
    const auto found = std::ranges::find(from, id);
    if (found == from.end()) fail(kInvalidArgument, "the schema has no column {}", id);
    id = to[found - from.begin()];
  };
  for (auto& field : layout.fields) {
    renumber(field.source_id);
    std::ranges::for_each(field.more_source_ids, renumber);
  }
  return layout;
}

}  // namespace

CreateTableRequest CreateTableRequest::read(const Json& json) {
  return as_request([&] {
    auto request = read_common<CreateTableRequest>(json);
    if (const Json* spec = json.find("partition-spec")) request.spec = read_given_spec(*spec);
    if (const Json* order = json.find("write-order")) request.order = read_given_order(*order);
    if (const Json* staged = json.find("stage-create")) request.is_staged = staged->boolean();
    return request;
  });
}

std::string CreateTableRequest::to_json() const {
  JsonWriter out = write_common(*this);
  write_spec(out.key("partition-spec"), spec);
  write_sort_order(out.key("write-order"), order);
  return out.member("stage-create", is_staged).end_object().take();
}

Updates CreateTableRequest::updates(const std::string& uuid) const {
  return as_request([&] {
    validate_schema(schema, kNewestFormatVersion);
    TableDefinition definition{.schema = schema, .properties = properties};
    definition.location = location;
    Updates all = define_table({}, definition, uuid);
    const Schema* fresh = &schema;
    for (Update& each : all) {
      if (const auto* added = std::get_if<update::AddSchema>(&each)) fresh = &added->schema;
      if (auto* added = std::get_if<update::AddSortOrder>(&each)) {
        added->order = renumbered(order, schema, *fresh);
      }
      if (auto* added = std::get_if<update::AddSpec>(&each)) {
        added->spec = renumbered(spec, schema, *fresh);
        int id = kFirstPartitionFieldId;
        for (PartitionField& field : added->spec.fields) field.field_id = id++;
      }
    }
    return all;
  });
}

Updates updates_to_create(const TableMetadata& staged) {
  return {
      update::AssignUuid{staged.uuid},
      update::UpgradeFormatVersion{staged.format_version},
      update::AddSchema{staged.schema()},
      update::SetCurrentSchema{},
      update::AddSpec{staged.spec()},
      update::SetDefaultSpec{},
      update::AddSortOrder{staged.sort_order()},
      update::SetDefaultSortOrder{},
      update::SetLocation{staged.location},
      update::SetProperties{staged.properties},
  };
}

CreateViewRequest CreateViewRequest::read(const Json& json) {
  return as_request([&] {
    auto request = read_common<CreateViewRequest>(json);
    request.version = read_given_version(json["view-version"]);
    return request;
  });
}

std::string CreateViewRequest::to_json() const {
  JsonWriter out = write_common(*this);
  write_view_version(out.key("view-version"), version);
  return out.end_object().take();
}

ViewMetadata CreateViewRequest::metadata(const std::string& uuid) const {
  validate_schema(schema, kNewestFormatVersion);
  return with_version({uuid, std::string(without_trailing_slash(location)), properties}, version,
                      schema);
}

}  // namespace nunatak::rest
