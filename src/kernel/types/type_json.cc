#include "kernel/types/type_json.h"

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/types/fields.h"
#include "kernel/types/transforms.h"
#include "kernel/types/value_text.h"

namespace nunatak {
namespace {

using enum TypeId;

Type read_type(const Json& json, int depth);

Fields read_fields(const Json& json, int depth) {
  Fields fields;
  for (const Json& item : json["fields"].items()) {
    Field& field = fields.emplace_back();
    field.id = item["id"].int32();
    field.name = item["name"].string();
    field.required = item["required"].boolean();
    field.type = read_type(item["type"], depth + 1);
    field.doc = item.optional_string("doc").value_or("");
    if (const Json* value = item.find("initial-default")) {
      field.initial_default = read_spec_json(field.type, *value);
    }
    if (const Json* value = item.find("write-default")) {
      field.write_default = read_spec_json(field.type, *value);
    }
  }
  return fields;
}

Type read_primitive(const std::string& name) {
  try {
    Type type = Type::parse(name);
    if (!type.is_nested()) return type;
  } catch (const Error& error) {
    fail(kUnsupported, "{}", error.what());
  }
  fail(kCorrupt, "the nested type {} has no field ids", excerpt(name));
}

Type read_type(const Json& json, int depth) {
  if (depth > kMaxNesting) fail(kCorrupt, "a type nests past the limit of {} levels", kMaxNesting);
  if (json.kind() == Json::Kind::kString) return read_primitive(json.string());
  const auto child = [&](const std::string& name) {
    return Field{.id = json[name + "-id"].int32(),
                 .type = read_type(json[name], depth + 1),
                 .required = name == "key" || json[name + "-required"].boolean()};
  };
  const std::string& kind = json["type"].string();
  if (kind == "struct") return Type::struct_of(read_fields(json, depth));
  if (kind == "list") return Type::list_of(child("element"));
  if (kind == "map") return Type::map_of(child("key"), child("value"));
  fail(kUnsupported, "the type {} is not supported", excerpt(kind));
}

void write_type(JsonWriter& out, const Type& type);

void write_fields(JsonWriter& out, const Fields& fields) {
  out.key("fields").begin_array();
  for (const Field& field : fields) {
    out.begin_object().member("id", field.id).member("name", field.name);
    write_type(out.member("required", field.required).key("type"), field.type);
    if (!field.doc.empty()) out.member("doc", field.doc);
    if (!field.initial_default.is_null()) {
      write_spec_json(out.key("initial-default"), field.type, field.initial_default);
    }
    if (!field.write_default.is_null()) {
      write_spec_json(out.key("write-default"), field.type, field.write_default);
    }
    out.end_object();
  }
  out.end_array();
}

void write_type(JsonWriter& out, const Type& type) {
  if (!type.is_nested()) {
    out.value(type.to_string());
    return;
  }
  out.begin_object().member("type", type.id == kStruct ? "struct"
                                    : type.id == kList ? "list"
                                                       : "map");
  if (type.id == kStruct) {
    write_fields(out, type.fields);
  } else {
    for (const Field& child : type.fields) {
      write_type(out.member(child.name + "-id", child.id).key(child.name), child.type);
      if (child.name != "key") out.member(child.name + "-required", child.required);
    }
  }
  out.end_object();
}

template <typename LayoutField>
void read_source(const Json& json, LayoutField& field) {
  const auto& ids = json.optional_items("source-ids");
  field.source_id = ids.empty() ? json["source-id"].int32() : ids[0].int32();
  for (size_t i = 1; i < ids.size(); ++i) field.more_source_ids.push_back(ids[i].int32());
  const std::string& name = json["transform"].string();
  field.transform =
      ids.size() > 1 ? Transform{Transform::Kind::kUnknown, 0, name} : parse_transform(name);
}

template <typename LayoutField>
void write_source(JsonWriter& out, const LayoutField& field) {
  out.member("transform", field.transform.to_string());
  std::vector<int> ids = field.more_source_ids;
  ids.insert(ids.begin(), field.source_id);
  ids.size() > 1 ? out.member("source-ids", ids) : out.member("source-id", field.source_id);
}

}  // namespace

Schema read_schema(const Json& json) {
  Schema schema{.fields = read_fields(json, 0), .id = json.optional_int32("schema-id").value_or(0)};
  for (const Json& id : json.optional_items("identifier-field-ids")) {
    schema.identifier_field_ids.push_back(id.int32());
  }
  std::set<int> ids;
  walk(schema.fields, [&](const FieldPath& path) {
    const int id = path.back()->id;
    if (!ids.insert(id).second) fail(kCorrupt, "two fields of a schema have the id {}", id);
  });
  return schema;
}

PartitionSpec read_spec(const Json& json) {
  const bool bare = json.kind() == Json::Kind::kArray;
  PartitionSpec spec{.id = bare ? 0 : json.optional_int32("spec-id").value_or(0)};
  for (const Json& item : (bare ? json : json["fields"]).items()) {
    const int by_position = kFirstPartitionFieldId + static_cast<int>(spec.fields.size());
    PartitionField& field = spec.fields.emplace_back();
    field.field_id = item.optional_int32("field-id").value_or(by_position);
    field.name = item["name"].string();
    read_source(item, field);
  }
  return spec;
}

SortOrder read_sort_order(const Json& json) {
  SortOrder order{.id = json["order-id"].int32()};
  for (const Json& item : json["fields"].items()) {
    SortField& field = order.fields.emplace_back();
    read_source(item, field);
    field.descending = equals_ignoring_case(item["direction"].string(), "desc");
    field.nulls_first = equals_ignoring_case(item["null-order"].string(), "nulls-first");
  }
  return order;
}

void write_schema(JsonWriter& out, const Schema& schema) {
  out.begin_object().member("type", "struct").member("schema-id", schema.id);
  if (!schema.identifier_field_ids.empty()) {
    out.member("identifier-field-ids", schema.identifier_field_ids);
  }
  write_fields(out, schema.fields);
  out.end_object();
}

void write_spec_fields(JsonWriter& out, const PartitionSpec& spec) {
  out.begin_array();
  for (const PartitionField& field : spec.fields) {
    write_source(out.begin_object().member("name", field.name), field);
    out.member("field-id", field.field_id).end_object();
  }
  out.end_array();
}

void write_spec(JsonWriter& out, const PartitionSpec& spec) {
  write_spec_fields(out.begin_object().member("spec-id", spec.id).key("fields"), spec);
  out.end_object();
}

void write_sort_order(JsonWriter& out, const SortOrder& order) {
  out.begin_object().member("order-id", order.id).key("fields").begin_array();
  for (const SortField& field : order.fields) {
    write_source(out.begin_object(), field);
    out.member("direction", field.descending ? "desc" : "asc");
    out.member("null-order", field.nulls_first ? "nulls-first" : "nulls-last").end_object();
  }
  out.end_array().end_object();
}

}  // namespace nunatak
