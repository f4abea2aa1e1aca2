#include "backends/rest_commit.h"

#include <algorithm>

#include "base/overloaded.h"
#include "commit/rebase.h"
#include "metadata/metadata_json.h"

namespace nunatak::rest {
namespace {

using enum Requirement::Kind;

std::vector<Requirement> strict_requirements(const TableCommit& commit) {
  const TableMetadata& base = *commit.base.metadata;
  if (base.format_version == 0) return {{kCreate}};
  std::vector<Requirement> all = commit.commit.requirements;
  std::set<std::string> named;
  for (const Requirement& one : all) {
    if (one.kind == kRef) named.insert(one.name);
  }
  for (const auto& [name, ref] : base.refs) {
    if (named.insert(name).second) all.push_back({kRef, name, ref.snapshot_id});
  }
  if (!named.contains(kMainBranch)) all.push_back({kRef, kMainBranch});
  for (const Requirement& one : {Requirement{kCurrentSchemaId, "", base.current_schema_id},
                                 Requirement{kDefaultSpecId, "", base.default_spec_id}}) {
    if (std::ranges::count(all, one) == 0) all.push_back(one);
  }
  return all;
}

// Follows the schemas, the specs or the sort orders through a commit. Java forgets what was "last
// added" if it had an equal one, and some servers keep the id that they are sent.
template <typename Layout>
class Numbering {
 public:
  Numbering(std::vector<Layout> known, int first_id)
      : known_(std::move(known)), first_id_(first_id) {}

  // Gives it the id that it will have; false if the table has its equal.
  bool add(Layout& layout) {
    int next_id = first_id_;
    for (const Layout& known : known_) {
      layout.id = last_ = known.id;
      if (layout == known) return false;
      next_id = std::max(next_id, known.id + 1);
    }
    layout.id = std::is_same_v<Layout, SortOrder> && layout.fields.empty() ? 0 : next_id;
    known_.push_back(layout);
    last_ = kLastAdded;
    return true;
  }

  bool resolve(int& id) const {
    if (id == kLastAdded) id = last_;
    return true;
  }

  bool remove(const std::set<int>& ids) {
    std::erase_if(known_, [&](const Layout& known) { return ids.contains(known.id); });
    return true;
  }

 private:
  std::vector<Layout> known_;
  int first_id_;
  int last_ = kLastAdded;
};

Updates numbered(const TableMetadata& base, Updates updates) {
  std::vector<Schema> known;
  for (const auto& schema : base.schemas) known.push_back(*schema);
  Numbering schemas(std::move(known), 0);
  Numbering specs(base.specs, 0);
  Numbering orders(base.sort_orders, 1);
  const Overloaded is_needed{
      [&](update::AddSchema& add) { return schemas.add(add.schema); },
      [&](update::AddSpec& add) { return specs.add(add.spec); },
      [&](update::AddSortOrder& add) { return orders.add(add.order); },
      [&](update::SetCurrentSchema& set) { return schemas.resolve(set.id); },
      [&](update::SetDefaultSpec& set) { return specs.resolve(set.id); },
      [&](update::SetDefaultSortOrder& set) { return orders.resolve(set.id); },
      [&](update::RemoveSchemas& removal) { return schemas.remove(removal.ids); },
      [&](update::RemoveSpecs& removal) { return specs.remove(removal.ids); },
      [](auto&) { return true; },
  };
  Updates needed;
  for (Update& each : updates) {
    if (std::visit(is_needed, each)) needed.push_back(std::move(each));
  }
  return needed;
}

template <typename Kind>
const Kind* first(const Updates& updates) {
  for (const Update& each : updates) {
    if (const auto* found = std::get_if<Kind>(&each)) return found;
  }
  return nullptr;
}

bool would_change(const TableMetadata& table, const Updates& updates) {
  const auto text_after = [&](const Updates& some) {
    TableMetadata next = apply_updates(table, "", some, 0);
    std::vector<StatisticsFile> files = statistics_of(next);
    std::ranges::stable_sort(files, {}, &StatisticsFile::snapshot_id);
    set_statistics(next, files);
    return to_json(next);
  };
  try {
    return text_after(updates) != text_after({});
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Commit for_server(const TableCommit& commit) {
  return {strict_requirements(commit), numbered(*commit.base.metadata, commit.commit.updates)};
}

bool bears_mark_of(const TableCommit& commit, const TableState& now) {
  const Updates& updates = commit.commit.updates;
  const auto* assigned = first<update::AssignUuid>(updates);
  if (commit.base.location.empty() && assigned != nullptr && assigned->uuid == now.metadata->uuid) {
    return true;
  }
  return std::ranges::any_of(updates, [&](const Update& each) {
    const auto* added = std::get_if<update::AddSnapshot>(&each);
    return added != nullptr && now.metadata->find_snapshot(added->snapshot->id) != nullptr;
  });
}

Finding find_commit(const TableCommit& commit, const std::optional<TableState>& now) {
  const bool creates = commit.base.location.empty();
  if (!now) return creates ? Finding::kNotYet : Finding::kUnclear;  // It may have been renamed.
  if (bears_mark_of(commit, *now)) return Finding::kHappened;
  if (now->location == commit.base.location) return Finding::kNotYet;
  const TableMetadata& table = *now->metadata;
  if (creates || table.uuid != commit.base.metadata->uuid) return Finding::kUnclear;

  const auto* added = first<update::AddSnapshot>(commit.commit.updates);
  if (added == nullptr) {
    return would_change(table, commit.commit.updates) ? Finding::kUnclear : Finding::kHappened;
  }
  if (unmet_requirement(table, strict_requirements(commit)).empty()) return Finding::kNotYet;
  // Our snapshot's absence proves nothing, since it may have expired. But if another has its
  // number and its place, it never landed, and now cannot, unless the server would move it.
  const Snapshot& ours = *added->snapshot;
  const bool is_displaced =
      ours.sequence_number > 0 && std::ranges::any_of(table.snapshots, [&](const auto& other) {
        return other->sequence_number == ours.sequence_number && other->parent_id == ours.parent_id;
      });
  return is_displaced && !may_be_rebased(table, ours) ? Finding::kCannotHappen : Finding::kUnclear;
}

Finding find_all(const std::vector<Finding>& findings) {
  const auto count = [&](Finding one) { return std::ranges::count(findings, one); };
  if (count(findings[0]) == std::ssize(findings)) return findings[0];
  const bool is_lost = count(Finding::kCannotHappen) > 0 && count(Finding::kHappened) == 0;
  return is_lost ? Finding::kCannotHappen : Finding::kUnclear;
}

}  // namespace nunatak::rest
