#include "remote/rest_protocol/restrictions_json.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/rest_protocol/scan_json.h"

namespace nunatak::rest {
namespace {

using enum ColumnMask::Action;

constexpr std::pair<std::string_view, ColumnMask::Action> kActions[] = {
    {"mask-alphanum", kAlphanumeric},     {"mask-to-fixed-value", kFixedValue},
    {"replace-with-null", kNull},         {"show-first-4", kShowFirstFour},
    {"show-last-4", kShowLastFour},       {"truncate-to-year", kYear},
    {"truncate-to-month", kMonth},        {"sha-256-global", kHash},
    {"sha-256-query-local", kSaltedHash},
};

ColumnMask read_mask(const Json& json) {
  const std::string& name = json["action"].string();
  for (const auto& [known, action] : kActions) {
    if (name == known) return {json["field-id"].int32(), action};
  }
  fail(kUnsupported, "the mask {} is not supported", excerpt(name));
}

void check_masks(const std::vector<ColumnMask>& masks, const TableMetadata& table) {
  for (const ColumnMask& mask : masks) {
    const FieldPath path = table.find_in_any_schema(mask.field_id);
    int64_t masked = 0;
    for (size_t i = 0; i < path.size(); ++i) {
      masked += std::ranges::count(masks, path[i]->id, &ColumnMask::field_id);
      if (i > 0 && path[i - 1]->type.id == TypeId::kMap && path[i] == &path[i - 1]->type.fields[0])
        fail(kCorrupt, "the key of a map cannot be masked");
    }
    if (masked > 1) fail(kCorrupt, "{} is masked twice", excerpt(dotted_name(path)));
  }
}

}  // namespace

ReadRules read_restrictions(const Json& json, const TableMetadata& table) try {
  ReadRules rules;
  for (const Json& member : json.members()) {
    if (member.is_null()) continue;
    if (member.key() == "required-row-filter") {
      rules.row_filter = read_exact_filter(member, table.schema().fields);
    } else if (member.key() == "required-column-projections") {
      std::ranges::transform(member.items(), std::back_inserter(rules.masks), read_mask);
    } else {
      fail(kUnsupported, "{} is not supported", excerpt(member.key()));
    }
  }
  check_masks(rules.masks, table);
  return rules;
} catch (const Error& error) {
  return {.refusal = error.what()};
}

}  // namespace nunatak::rest
