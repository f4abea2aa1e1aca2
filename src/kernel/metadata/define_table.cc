#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/ownership.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

constexpr int kDefaultFormatVersion = 2;

std::optional<int> take_format_version(Properties& properties) {
  const auto version = number_property(properties, "format-version");
  properties.erase("format-version");
  if (!version) return std::nullopt;
  return static_cast<int>(std::clamp<int64_t>(*version, INT32_MIN, INT32_MAX));
}

// A column keeps its id only if old files still read correctly as its new type, since branches
// and rollbacks read them with the current schema.
void reuse_ids(Fields& fields, const Fields& old_fields, int format_version, int& last_id) {
  static const Fields kNone;
  std::vector<const Fields*> old_children;
  for (Field& field : fields) {
    const auto old = std::ranges::find(old_fields, field.name, &Field::name);
    const bool same = old != old_fields.end() && can_promote(old->type, field.type, 2);
    field.id = same ? old->id : ++last_id;
    old_children.push_back(same ? &old->type.fields : &kNone);
    if (!field.initial_default.is_null() && format_version < 3) {
      fail(kInvalidArgument, "column {} has a default, which needs format-version 3",
           excerpt(field.name));
    }
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    reuse_ids(fields[i].type.fields, *old_children[i], format_version, last_id);
  }
}

Schema number_schema(const TableMetadata& table, const TableDefinition& definition) {
  std::vector<std::string> identifiers = definition.identifier_fields;
  for (const int id : definition.schema.identifier_field_ids) {
    identifiers.push_back(dotted_name(find_path(definition.schema.fields, id)));
  }
  Schema schema{.fields = definition.schema.fields};
  int last_id = table.last_column_id;
  reuse_ids(schema.fields, table.schemas.empty() ? Fields() : table.schema().fields,
            table.format_version, last_id);
  std::set<int> ids;
  for (const std::string& name : identifiers) {
    ids.insert(resolve_name(schema.fields, name).back()->id);
  }
  schema.identifier_field_ids.assign(ids.begin(), ids.end());
  return schema;
}

}  // namespace

Updates change_properties(Properties properties) {
  Updates updates;
  if (const auto version = take_format_version(properties)) {
    updates.emplace_back(update::UpgradeFormatVersion{*version});
  }
  if (!properties.empty()) updates.emplace_back(update::SetProperties{std::move(properties)});
  return updates;
}

int version_of_new_table(Properties properties) {
  return take_format_version(properties)
      .value_or(is_encrypted(properties) ? 3 : kDefaultFormatVersion);
}

Updates define_table(const TableMetadata& table, const TableDefinition& definition,
                     const std::string& new_uuid) {
  const bool is_new = table.format_version == 0;
  Properties properties = without_ownership(definition.properties);
  // Java's default for a table that names no codec is gzip.
  if (is_new) properties.try_emplace("write.parquet.compression-codec", "zstd");
  // Each metadata file lists every snapshot, so together they grow with the square of the commits.
  if (is_new) properties.try_emplace("write.metadata.delete-after-commit.enabled", "true");
  // The record of loaded files starts anew, also where the catalog keeps no history to show it.
  if (const std::string key = kLastLoadPrefix + kMainBranch; table.properties.contains(key))
    properties[key] = kNoRuns;
  const int usual = is_new ? version_of_new_table(properties) : table.format_version;
  TableMetadata upgraded = table;
  upgraded.format_version = take_format_version(properties).value_or(usual);
  const Schema schema = number_schema(upgraded, definition);

  Updates updates{
      update::UpgradeFormatVersion{upgraded.format_version},
      update::AddSchema{schema},
      update::SetCurrentSchema{},
      update::AddSpec{parse_spec(upgraded, schema, definition.partition_by)},
      update::SetDefaultSpec{},
      update::AddSortOrder{parse_sort_order(schema, definition.sort_by)},
      update::SetDefaultSortOrder{},
      update::SetProperties{properties},
  };
  if (!definition.location.empty()) updates.emplace_back(update::SetLocation{definition.location});
  updates.insert(updates.begin(),
                 is_new ? Update(update::AssignUuid{new_uuid}) : update::RemoveRef{kMainBranch});
  return updates;
}

}  // namespace nunatak
