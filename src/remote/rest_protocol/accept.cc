#include "remote/rest_protocol/accept.h"

#include <algorithm>

#include "kernel/base/overloaded.h"
#include "kernel/base/text.h"
#include "kernel/types/transforms.h"
#include "remote/rest_protocol/request.h"

namespace nunatak::rest {
namespace {

using enum Requirement::Kind;

constexpr int kUsualFormatVersion = 2;
// Times never step back, so one far ahead would stay with the table.
constexpr int64_t kMaxClockSkewMs = 3'600'000;

// By kind. Clients, and Java's compatibility kit, look for these words.
constexpr std::string_view kFailures[] = {
    "table already exists",           "UUID does not match",
    "branch or tag has changed",      "last assigned field id changed",
    "current schema changed",         "last assigned partition id changed",
    "default partition spec changed", "default sort order changed",
};

void check_requirements(const TableMetadata& base, const Commit& asked) {
  const bool creates = asks_to_create(asked);
  if (creates && asked.requirements.size() > 1) {
    fail(kInvalidArgument, "assert-create must be a commit's only requirement");
  }
  if (!creates && base.format_version == 0) fail(kInvalidArgument, "the table does not exist");
  for (const Requirement& one : asked.requirements) {
    if (one.kind == kUuid && equals_ignoring_case(one.name, base.uuid)) continue;
    const std::string unmet = unmet_requirement(base, {one});
    if (unmet.empty()) continue;
    fail(kConflict, "Requirement failed: {}: {}", kFailures[static_cast<int>(one.kind)], unmet);
  }
}

// Java drops a ref along with its snapshot. But a client that leaves one behind has not seen it,
// and would go on to delete its files.
void check_refs_survive(const TableMetadata& base, const Updates& updates) {
  auto refs = base.refs;
  std::set<int64_t> removed;
  for (const Update& each : updates) {
    std::visit(Overloaded{
                   [&](const update::SetRef& set) { refs.erase(set.name); },
                   [&](const update::RemoveRef& removal) { refs.erase(removal.name); },
                   [&](const update::RemoveSnapshots& removal) {
                     removed.insert(removal.ids.begin(), removal.ids.end());
                   },
                   [](const auto&) {},
               },
               each);
  }
  for (const auto& [name, ref] : refs) {
    if (!removed.contains(ref.snapshot_id)) continue;
    fail(kConflict, "snapshot {} cannot expire while {} points at it", ref.snapshot_id,
         excerpt(name));
  }
}

void check_snapshot(const TableMetadata& next, const Snapshot& snapshot, int64_t latest_ms) {
  if (snapshot.timestamp_ms - kMaxClockSkewMs > latest_ms) {
    fail(kInvalidArgument, "snapshot {} is dated more than an hour ahead", snapshot.id);
  }
  if (next.format_version == 1 && snapshot.sequence_number != 0) {
    fail(kInvalidArgument, "a snapshot of a v1 table cannot have a sequence number");
  }
  if (next.find_snapshot(snapshot.id) != nullptr) next.schema_of(snapshot);
}

// Manifests of all specs are read side by side, by the ids of their partition fields.
void check_spec(const TableMetadata& base, const PartitionSpec& spec, int format_version) {
  for (int position = 0; const PartitionField& field : spec.fields) {
    if (format_version == 1 && field.field_id != kFirstPartitionFieldId + position++) {
      fail(kInvalidArgument, "the partition fields of a v1 table must be numbered in order");
    }
    bool is_taken = false;
    bool is_same = field.transform.kind == Transform::Kind::kVoid || format_version == 1;
    for (const PartitionSpec& known : base.specs) {
      const auto old = std::ranges::find(known.fields, field.field_id, &PartitionField::field_id);
      if (old == known.fields.end()) continue;
      is_taken = true;
      is_same |= old->source_id == field.source_id && old->transform == field.transform;
    }
    if (is_taken && !is_same) {
      fail(kInvalidArgument, "the id {} belongs to another partition field", field.field_id);
    }
  }
}

// A new table starts at the first format version that its updates name, wherever they name it.
Updates version_first(Updates updates) {
  const auto named = std::ranges::find_if(updates, [](const Update& each) {
    return std::holds_alternative<update::UpgradeFormatVersion>(each);
  });
  if (named == updates.end()) {
    updates.insert(updates.begin(), update::UpgradeFormatVersion{kUsualFormatVersion});
  } else {
    std::rotate(updates.begin(), named, named + 1);
  }
  return updates;
}

}  // namespace

bool asks_to_create(const Commit& commit) {
  return std::ranges::count(commit.requirements, kCreate, &Requirement::kind) > 0;
}

Commit accept_commit(const TableMetadata& base, const Commit& asked, int64_t now_ms) {
  check_requirements(base, asked);
  check_refs_survive(base, asked.updates);
  const Updates updates = base.format_version == 0 ? version_first(asked.updates) : asked.updates;
  as_request([&] {
    const TableMetadata next = apply_updates(base, "", updates, now_ms);
    if (next.location.empty()) fail(kInvalidArgument, "a table needs a location");
    if (!base.uuid.empty() && !equals_ignoring_case(next.uuid, base.uuid)) {
      fail(kInvalidArgument, "a table's UUID cannot change");
    }
    for (const Update& each : asked.updates) {
      if (const auto* added = std::get_if<update::AddSnapshot>(&each)) {
        check_snapshot(next, *added->snapshot, std::max(now_ms, base.last_updated_ms));
      } else if (const auto* spec = std::get_if<update::AddSpec>(&each)) {
        check_spec(base, spec->spec, next.format_version);
      }
    }
  });
  return {requirements_for(base, updates), updates};
}

ViewMetadata accept_view_commit(const ViewMetadata& base, const ViewCommitRequest& asked,
                                int64_t now_ms) {
  for (const std::string& uuid : asked.required_uuids) {
    if (equals_ignoring_case(uuid, base.uuid)) continue;
    fail(kConflict, "Requirement failed: view UUID does not match: another view took its name");
  }
  return as_request([&] {
    for (const ViewUpdate& each : asked.updates) {
      const auto* added = std::get_if<update::AddSchema>(&each);
      if (added != nullptr) validate_schema(added->schema, kNewestFormatVersion);
    }
    return apply_view_updates(base, asked.updates, now_ms);
  });
}

}  // namespace nunatak::rest
