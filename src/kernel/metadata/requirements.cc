#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/overloaded.h"
#include "kernel/base/text.h"
#include "kernel/metadata/updates.h"

namespace nunatak {
namespace {

using enum Requirement::Kind;

// The requirement of this kind that the table meets.
Requirement observe(const TableMetadata& table, Requirement::Kind kind, const std::string& ref) {
  switch (kind) {
    case kCreate: return {kind, "", table.format_version == 0 ? std::nullopt : std::optional(1)};
    case kUuid: return {kind, table.uuid};
    case kLastColumnId: return {kind, "", table.last_column_id};
    case kCurrentSchemaId: return {kind, "", table.current_schema_id};
    case kLastPartitionId: return {kind, "", table.last_partition_id};
    case kDefaultSpecId: return {kind, "", table.default_spec_id};
    case kDefaultSortOrderId: return {kind, "", table.default_sort_order_id};
    case kRef: break;
  }
  const Snapshot* head = table.head(ref);
  return {kind, ref, head != nullptr ? std::optional(head->id) : std::nullopt};
}

}  // namespace

std::vector<Requirement> requirements_for(const TableMetadata& base, const Updates& updates) {
  if (base.format_version == 0) return {{kCreate}};
  std::vector<Requirement> all;
  const auto require = [&](Requirement::Kind kind, const std::string& ref = "") {
    Requirement requirement = observe(base, kind, ref);
    if (std::ranges::count(all, requirement) == 0) all.push_back(std::move(requirement));
  };
  if (!base.uuid.empty()) require(kUuid);
  for (const Update& each : updates) {
    std::visit(Overloaded{
                   // Each of these two was checked against the other: a date cannot be both widened
                   // and bucketed.
                   [&](const update::AddSchema&) {
                     require(kLastColumnId);
                     require(kLastPartitionId);
                   },
                   [&](const update::AddSpec&) {
                     require(kLastPartitionId);
                     require(kCurrentSchemaId);
                   },
                   [&](const update::SetCurrentSchema&) { require(kCurrentSchemaId); },
                   [&](const update::SetDefaultSpec&) { require(kDefaultSpecId); },
                   [&](const update::SetDefaultSortOrder&) { require(kDefaultSortOrderId); },
                   [&](const update::SetRef& set) { require(kRef, set.name); },
                   [&](const update::RemoveRef& removal) { require(kRef, removal.name); },
                   [&](const update::RemoveSchemas&) { require(kCurrentSchemaId); },
                   [&](const update::RemoveSpecs&) { require(kDefaultSpecId); },
                   [](const auto&) {},
               },
               each);
  }
  return all;
}

std::string unmet_requirement(const TableMetadata& table, const std::vector<Requirement>& all) {
  for (const Requirement& wanted : all) {
    const Requirement found = observe(table, wanted.kind, wanted.name);
    if (found == wanted) continue;
    switch (wanted.kind) {
      case kCreate: return "the table was created";
      case kUuid: return "the table was dropped and another took its name";
      case kRef:
        return found.value ? str("{} moved to snapshot {}", excerpt(wanted.name), *found.value)
                           : str("{} was removed", excerpt(wanted.name));
      case kLastColumnId:
      case kCurrentSchemaId: return "the schema changed";
      case kLastPartitionId:
      case kDefaultSpecId: return "the partitioning changed";
      case kDefaultSortOrderId: return "the sort order changed";
    }
  }
  return "";
}

}  // namespace nunatak
