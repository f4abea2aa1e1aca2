#include "remote/rest_protocol/request.h"

#include <algorithm>

#include "kernel/base/text.h"
#include "kernel/types/fields.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/type_json.h"

namespace nunatak::rest {
namespace {

void check_id(int id, std::string_view noun) {
  if (id >= 0 && id < reserved::kLowestId) return;
  fail(kInvalidArgument, "{} cannot be the id of a {}", id, noun);
}

void check_choice(const Json& json, std::string_view one, std::string_view other) {
  if (equals_ignoring_case(json.string(), one) || equals_ignoring_case(json.string(), other))
    return;
  fail(kInvalidArgument, "{} must be {} or {}, not {}", excerpt(json.key()), one, other,
       excerpt(json.string()));
}

}  // namespace

Json parse_request(std::string_view body) {
  return as_request([&] {
    Json json = Json::parse(body);
    json.members();
    return json;
  });
}

Properties read_string_map(const Json* json) {
  Properties properties;
  if (json == nullptr) return properties;
  for (const Json& member : json->members()) properties[member.key()] = member.string();
  return properties;
}

std::vector<std::string> read_strings(const std::vector<Json>& items) {
  std::vector<std::string> strings;
  strings.reserve(items.size());
  for (const Json& item : items) strings.push_back(item.string());
  return strings;
}

std::string read_uuid(const Json& json) {
  std::vector<size_t> lengths;
  const std::vector<std::string> groups = split(json.string(), '-');
  for (const std::string& group : groups) lengths.push_back(group.size());
  if (lengths != std::vector<size_t>{8, 4, 4, 4, 12} || !from_hex(join(groups, ""))) {
    fail(kInvalidArgument, "{} is not a UUID", excerpt(json.string()));
  }
  return json.string();
}

std::string read_location(const Json& json) {
  constexpr size_t kMaxBytes = 4096;
  const std::string& location = json.string();
  if (location.find_first_not_of('/') == location.npos || location.size() > kMaxBytes ||
      printable(location) != location) {
    fail(kInvalidArgument, "{} must be a path of at most {} bytes, without control characters",
         excerpt(json.key()), kMaxBytes);
  }
  return location;
}

int64_t read_count(const Json& json) {
  const int64_t count = json.int64();
  if (count < 0 || count >= INT64_MAX / 4) {
    fail(kInvalidArgument, "{} cannot be {}", excerpt(json.key()), count);
  }
  return count;
}

Schema read_given_schema(const Json& json) {
  if (json.optional_string("type").value_or("struct") != "struct") {
    fail(kInvalidArgument, "a schema's type must be struct");
  }
  Schema schema = read_schema(json);
  walk(schema.fields, [](const FieldPath& path) { check_id(path.back()->id, "column"); });
  return schema;
}

PartitionSpec read_given_spec(const Json& json) {
  json.members();
  PartitionSpec spec = read_spec(json);
  std::set<int> ids;
  for (const PartitionField& field : spec.fields) {
    check_id(field.field_id, "partition field");
    if (field.name.empty()) fail(kInvalidArgument, "a partition field needs a name");
    if (!ids.insert(field.field_id).second) {
      fail(kInvalidArgument, "two partition fields have the id {}", field.field_id);
    }
  }
  return spec;
}

SortOrder read_given_order(const Json& json) {
  for (const Json& field : json["fields"].items()) {
    check_choice(field["direction"], "asc", "desc");
    check_choice(field["null-order"], "nulls-first", "nulls-last");
  }
  return read_sort_order(json);
}

}  // namespace nunatak::rest
