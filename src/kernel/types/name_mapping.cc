#include "kernel/types/name_mapping.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/json.h"

namespace nunatak {
namespace {

NameMapping read_mapping(const std::vector<Json>& items) {
  NameMapping mapping;
  for (const Json& item : items) {
    MappedField& field = mapping.emplace_back();
    field.id = item.optional_int32("field-id");
    for (const Json& name : item.optional_items("names")) field.names.push_back(name.string());
    field.fields = read_mapping(item.optional_items("fields"));
  }
  return mapping;
}

void write_mapping(JsonWriter& out, const NameMapping& mapping) {
  out.begin_array();
  for (const MappedField& field : mapping) {
    out.begin_object().member("field-id", field.id).member("names", field.names);
    if (!field.fields.empty()) write_mapping(out.key("fields"), field.fields);
    out.end_object();
  }
  out.end_array();
}

}  // namespace

NameMapping parse_name_mapping(std::string_view json) {
  return at_place(kNameMappingProperty, [&] { return read_mapping(Json::parse(json).items()); });
}

std::string to_json(const NameMapping& mapping) {
  JsonWriter out;
  write_mapping(out, mapping);
  return out.take();
}

const MappedField* find_mapped(const NameMapping& mapping, std::string_view name) {
  for (const MappedField& field : mapping) {
    if (std::ranges::find(field.names, name) != field.names.end()) return &field;
  }
  return nullptr;
}

void extend_mapping(NameMapping& mapping, const Fields& fields) {
  for (const Field& field : fields) {
    const bool is_taken = find_mapped(mapping, field.name) != nullptr;
    auto mapped = std::ranges::find(mapping, field.id, &MappedField::id);
    if (mapped == mapping.end()) mapped = mapping.insert(mapped, {.id = field.id});
    if (!is_taken) mapped->names.push_back(field.name);
    extend_mapping(mapped->fields, field.type.fields);
  }
}

}  // namespace nunatak
