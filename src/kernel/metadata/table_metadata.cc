#include "kernel/metadata/table_metadata.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "kernel/base/error.h"
#include "kernel/types/transforms.h"
#include "kernel/types/value_text.h"

namespace nunatak {

void check_format_version(int version) {
  if (version >= 1 && version <= kNewestFormatVersion) return;
  fail(kUnsupported, "Iceberg format version {} is not supported; versions 1 to {} are", version,
       kNewestFormatVersion);
}

const Schema& TableMetadata::schema(int id) const {
  for (const auto& schema : schemas) {
    if (schema->id == id) return *schema;
  }
  fail(kNotFound, "the table has no schema {}", id);
}

const PartitionSpec& TableMetadata::spec(int id) const {
  const auto found = std::ranges::find(specs, id, &PartitionSpec::id);
  if (found == specs.end()) fail(kNotFound, "the table has no partition spec {}", id);
  return *found;
}

const SortOrder& TableMetadata::sort_order(int id) const {
  const auto found = std::ranges::find(sort_orders, id, &SortOrder::id);
  if (found == sort_orders.end()) fail(kNotFound, "the table has no sort order {}", id);
  return *found;
}

const Snapshot& TableMetadata::snapshot(int64_t id) const {
  if (const Snapshot* found = find_snapshot(id)) return *found;
  fail(kNotFound, "the table has no snapshot {}", id);
}

const Schema& TableMetadata::schema_of(const Snapshot& snapshot) const {
  return schema(snapshot.schema_id.value_or(current_schema_id));
}

const Snapshot* TableMetadata::find_snapshot(int64_t id) const {
  for (const auto& snapshot : std::views::reverse(snapshots)) {
    if (snapshot->id == id) return snapshot.get();
  }
  return nullptr;
}

const Snapshot* TableMetadata::head(std::string_view ref) const {
  const auto found = refs.find(ref);
  return found == refs.end() ? nullptr : &snapshot(found->second.snapshot_id);
}

std::vector<const Snapshot*> TableMetadata::ancestry(const Snapshot* from) const {
  std::unordered_map<int64_t, const Snapshot*> unvisited;
  for (const auto& snapshot : snapshots) unvisited[snapshot->id] = snapshot.get();
  std::vector<const Snapshot*> line;
  while (from != nullptr) {
    line.push_back(from);
    unvisited.erase(from->id);  // Damaged metadata may hold a cycle.
    const auto parent = from->parent_id ? unvisited.find(*from->parent_id) : unvisited.end();
    from = parent != unvisited.end() ? parent->second : nullptr;
  }
  return line;
}

const Snapshot& TableMetadata::snapshot_as_of(int64_t timestamp_ms) const {
  for (const HistoryEntry& entry : std::views::reverse(snapshot_log)) {
    if (entry.timestamp_ms <= timestamp_ms) return snapshot(entry.snapshot_id);
  }
  fail(kNotFound, "the table has no snapshot as old as {}{}", format_time_ms(timestamp_ms),
       snapshot_log.empty()
           ? ""
           : "; its history starts at " + format_time_ms(snapshot_log.front().timestamp_ms));
}

bool TableMetadata::is_of_another_definition(const Snapshot& snapshot) const {
  const Fields& now = schema().fields;
  const Fields& then = schema_of(snapshot).fields;
  if (&now == &then) return false;
  if (std::ranges::none_of(then, [&](const Field& field) { return find_field(now, field.id); }))
    return true;
  if (has_rewritten_column(then, now)) return true;
  const auto lacks_any = [](const Fields& fields, const Fields& of) {
    bool lacks = false;
    walk(of, [&](const FieldPath& path) { lacks |= !find_field(fields, path.back()->id); });
    return lacks;
  };
  if (!(lacks_any(now, then) && lacks_any(then, now)) && incompatibility(then, now).empty())
    return false;
  // Columns were dropped and added. That is plain evolution, unless a line began afresh.
  if (head() == nullptr) return true;
  const Snapshot* ours = ancestry(head()).back();
  const Snapshot* theirs = ancestry(&snapshot).back();
  const Snapshot* younger = ours->timestamp_ms >= theirs->timestamp_ms ? ours : theirs;
  return ours != theirs && !younger->parent_id;
}

FieldPath TableMetadata::find_in_any_schema(int field_id) const {
  FieldPath path = find_path(schema().fields, field_id);
  for (auto older = schemas.rbegin(); path.empty() && older != schemas.rend(); ++older) {
    path = find_path((*older)->fields, field_id);
  }
  return path;
}

Fields TableMetadata::partition_fields(const PartitionSpec& spec) const {
  Fields fields;
  for (const PartitionField& field : spec.fields) {
    const FieldPath source = find_in_any_schema(field.source_id);
    Type type = result_type(field.transform, source.empty() ? Type() : source.back()->type);
    fields.push_back({field.field_id, field.name, is_scalar(type) ? type : Type()});
  }
  return fields;
}

Fields TableMetadata::all_partition_fields() const {
  std::map<int, Field> by_id;
  for (const PartitionSpec& spec : specs) {
    const Fields fields = partition_fields(spec);
    for (size_t i = 0; i < fields.size(); ++i) {
      if (find_field(schema().fields, spec.fields[i].source_id) == nullptr) continue;
      // The newest name wins, but a field that v1 turned to void keeps the type that it had.
      Field& known = by_id.try_emplace(fields[i].id, fields[i]).first->second;
      known.name = fields[i].name;
      if (spec.fields[i].transform.kind != Transform::Kind::kVoid) known.type = fields[i].type;
    }
  }
  Fields fields;
  for (auto& [id, field] : by_id) fields.push_back(std::move(field));
  return fields;
}

std::string TableMetadata::partition_text(const PartitionSpec& spec,
                                          const std::vector<Value>& values,
                                          std::string (*encode)(std::string_view)) const {
  const Fields fields = partition_fields(spec);
  std::string text;
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type& type = fields[i].type;
    const bool known = type.id != TypeId::kUnknown || values[i].is_null();
    text += (i > 0 ? "/" : "") + encode(fields[i].name) + "=" +
            encode(known ? format_partition_value(spec.fields[i].transform, type, values[i]) : "?");
  }
  return text;
}

std::string format_time_ms(int64_t timestamp_ms) {
  const int64_t in_range = std::clamp(timestamp_ms, INT64_MIN / 1000, INT64_MAX / 1000);
  return format_value(TypeId::kTimestampTz, in_range * 1000);
}

}  // namespace nunatak
