#include "remote/rest_protocol/commit_json.h"

#include <algorithm>
#include <map>

#include "kernel/base/text.h"
#include "kernel/metadata/json_parts.h"
#include "remote/rest_protocol/names.h"
#include "remote/rest_protocol/request.h"
#include "remote/rest_protocol/update_json.h"

namespace nunatak::rest {
namespace {

using enum Requirement::Kind;

// By kind. Those after kRef keep their number under the key that follows "assert-".
constexpr std::string_view kRequirementTypes[] = {
    "assert-create",
    "assert-table-uuid",
    "assert-ref-snapshot-id",
    "assert-last-assigned-field-id",
    "assert-current-schema-id",
    "assert-last-assigned-partition-id",
    "assert-default-spec-id",
    "assert-default-sort-order-id",
};

std::string_view number_key(std::string_view type) { return type.substr(type.find('-') + 1); }

Requirement read_requirement(const Json& json) {
  const std::string& type = json["type"].string();
  const auto* known = std::ranges::find(kRequirementTypes, type);
  if (known == std::end(kRequirementTypes)) {
    fail(kInvalidArgument, "{} is not a requirement of a table", excerpt(type));
  }
  const auto kind = static_cast<Requirement::Kind>(known - kRequirementTypes);
  if (kind == kCreate) return {kind};
  if (kind == kUuid) return {kind, json["uuid"].string()};
  if (kind != kRef) return {kind, "", json[number_key(type)].int32()};
  const Json* id = json.find("snapshot-id");
  return {kind, json["ref"].string(),
          id != nullptr ? std::optional(read_snapshot_id(*id)) : std::nullopt};
}

void write_requirement(JsonWriter& out, const Requirement& requirement) {
  const std::string_view type = kRequirementTypes[static_cast<int>(requirement.kind)];
  out.begin_object().member("type", type);
  if (requirement.kind == kUuid) out.member("uuid", requirement.name);
  if (requirement.kind == kRef) {
    out.member("ref", requirement.name).key("snapshot-id");
    requirement.value ? out.value(*requirement.value) : out.raw("null");
  }
  if (requirement.kind > kRef) out.member(number_key(type), requirement.value);
  out.end_object();
}

std::optional<TableName> optional_identifier(const Json& json, bool is_view) {
  const Json* identifier = json.find("identifier");
  if (identifier == nullptr) return std::nullopt;
  return read_identifier(*identifier, is_view);
}

// ClickHouse leaves out the requirements of a first snapshot, which would then take the place of
// a rival's. So a new head of main is held to follow the present one.
std::vector<Requirement> implied_requirements(const Updates& updates) {
  std::map<int64_t, std::optional<int64_t>> bases;  // What each new snapshot builds on.
  for (const Update& one : updates) {
    if (const auto* added = std::get_if<update::AddSnapshot>(&one)) {
      const std::optional<int64_t> parent = added->snapshot->parent_id;
      bases[added->snapshot->id] = parent && bases.contains(*parent) ? bases[*parent] : parent;
    }
    const auto* moved = std::get_if<update::SetRef>(&one);
    if (moved != nullptr && moved->name == kMainBranch && bases.contains(moved->ref.snapshot_id))
      return {{kRef, kMainBranch, bases[moved->ref.snapshot_id]}};
  }
  return {};
}

}  // namespace

CommitRequest CommitRequest::read(const Json& json) {
  return as_request([&] {
    CommitRequest request{optional_identifier(json, false)};
    for (const Json& one : json.optional_items("requirements")) {
      request.commit.requirements.push_back(read_requirement(one));
    }
    for (const Json& one : json["updates"].items()) {
      request.commit.updates.push_back(read_update(one));
    }
    if (json.find("requirements") == nullptr)
      request.commit.requirements = implied_requirements(request.commit.updates);
    return request;
  });
}

void CommitRequest::write(JsonWriter& out) const {
  out.begin_object();
  if (identifier) write_identifier(out.key("identifier"), *identifier);
  out.key("requirements").begin_array();
  for (const Requirement& one : commit.requirements) write_requirement(out, one);
  out.end_array().key("updates").begin_array();
  for (const Update& one : commit.updates) write_update(out, one);
  out.end_array().end_object();
}

std::vector<CommitRequest> read_transaction(const Json& json) {
  return as_request([&] {
    std::vector<CommitRequest> changes;
    std::set<TableName> names;
    for (const Json& one : json["table-changes"].items()) {
      const auto& name = changes.emplace_back(CommitRequest::read(one)).identifier;
      if (!name) fail(kInvalidArgument, "each change of a transaction needs an identifier");
      if (!names.insert(*name).second) {
        fail(kInvalidArgument, "the transaction has two changes to {}", name->to_string());
      }
    }
    return changes;
  });
}

std::string transaction_json(const std::vector<CommitRequest>& changes) {
  JsonWriter out;
  out.begin_object().key("table-changes").begin_array();
  for (const CommitRequest& change : changes) change.write(out);
  return out.end_array().end_object().take();
}

ViewCommitRequest ViewCommitRequest::read(const Json& json) {
  return as_request([&] {
    ViewCommitRequest request{optional_identifier(json, true)};
    for (const Json& one : json.optional_items("requirements")) {
      if (const std::string& type = one["type"].string(); type != "assert-view-uuid") {
        fail(kInvalidArgument, "{} is not a requirement of a view", excerpt(type));
      }
      request.required_uuids.push_back(one["uuid"].string());
    }
    for (const Json& one : json["updates"].items())
      request.updates.push_back(read_view_update(one));
    return request;
  });
}

std::string ViewCommitRequest::to_json() const {
  JsonWriter out;
  out.begin_object();
  if (identifier) write_identifier(out.key("identifier"), *identifier);
  out.key("requirements").begin_array();
  for (const std::string& uuid : required_uuids) {
    out.begin_object().member("type", "assert-view-uuid").member("uuid", uuid).end_object();
  }
  out.end_array().key("updates").begin_array();
  for (const ViewUpdate& one : updates) write_view_update(out, one);
  return out.end_array().end_object().take();
}

}  // namespace nunatak::rest
