#include "remote/catalogs/rest/rest_commit.h"

#include <algorithm>

#include "kernel/base/overloaded.h"
#include "kernel/base/text.h"
#include "kernel/commit/rebase.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "kernel/metadata/properties.h"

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
  int last_column_id = base.last_column_id;
  const Overloaded is_needed{
      [&](update::AddSchema& add) {
        last_column_id = std::max(last_column_id, highest_id(add.schema.fields));
        add.last_column_id = last_column_id;
        return schemas.add(add.schema);
      },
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

// Nessie refuses a second change to the properties, and old servers a removal of several snapshots.
Updates in_plain_form(Updates updates, bool removes_in_bulk) {
  Updates plain;
  Properties set;
  std::set<std::string> removed;
  const Overloaded take{
      [&](update::SetProperties& change) {
        for (auto& [key, value] : change.properties) {
          removed.erase(key);
          set[key] = std::move(value);
        }
      },
      [&](update::RemoveProperties& change) {
        for (const std::string& key : change.keys) set.erase(*removed.insert(key).first);
      },
      [&](update::RemoveSnapshots& removal) {
        if (removes_in_bulk) return plain.push_back(std::move(removal));
        for (const int64_t id : removal.ids) plain.emplace_back(update::RemoveSnapshots{{id}});
      },
      [&](auto& other) { plain.emplace_back(std::move(other)); },
  };
  for (Update& each : updates) std::visit(take, each);
  if (!set.empty()) plain.emplace_back(update::SetProperties{std::move(set)});
  if (!removed.empty())
    plain.emplace_back(update::RemoveProperties{{removed.begin(), removed.end()}});
  return plain;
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

std::optional<int64_t> head_of(const TableMetadata& table, std::string_view ref) {
  const auto found = table.refs.find(ref);
  return found != table.refs.end() ? std::optional(found->second.snapshot_id) : std::nullopt;
}

// The snapshots that the commit adds, and that are not to be in main's history.
std::set<int64_t> added_off_main(const TableMetadata& base, const TableMetadata& wanted) {
  std::set<int64_t> ids;
  for (const auto& snapshot : wanted.snapshots) ids.insert(snapshot->id);
  for (const auto& snapshot : base.snapshots) ids.erase(snapshot->id);
  if (ids.empty()) return ids;
  for (const Snapshot* snapshot : wanted.ancestry(wanted.head())) ids.erase(snapshot->id);
  return ids;
}

// Servers normalize what they store, so it is enough that a thing has changed.
template <typename Get>
bool is_left_out(const TableMetadata& base, const TableMetadata& wanted, const TableMetadata& now,
                 const Get& get) {
  return get(wanted) != get(base) && get(now) == get(base);
}

std::string missing_from_history(const TableMetadata& base, const TableMetadata& wanted,
                                 const TableMetadata& now, const Updates& updates) {
  for (const Update& each : updates) {
    const auto* set = std::get_if<update::SetRef>(&each);
    const auto* removal = std::get_if<update::RemoveRef>(&each);
    const std::string name = set != nullptr ? set->name : removal != nullptr ? removal->name : "";
    const auto ref_in = [&](const TableMetadata& table) {
      const auto found = table.refs.find(name);
      return found != table.refs.end() ? std::optional(found->second) : std::nullopt;
    };
    if (is_left_out(base, wanted, now, ref_in)) return str("{} has not changed", excerpt(name));
    const auto* expiry = std::get_if<update::RemoveSnapshots>(&each);
    for (const auto& snapshot : now.snapshots) {
      if (expiry != nullptr && expiry->ids.contains(snapshot->id))
        return str("it still has snapshot {}", snapshot->id);
    }
  }
  // A catalog may keep only the last of a commit's snapshots.
  const auto last = std::ranges::find_if(updates.rbegin(), updates.rend(), [](const Update& each) {
    return std::holds_alternative<update::AddSnapshot>(each);
  });
  if (last == updates.rend()) return "";
  const int64_t id = std::get<update::AddSnapshot>(*last).snapshot->id;
  return now.find_snapshot(id) == nullptr ? str("it lacks snapshot {}", id) : "";
}

std::string missing_from_definition(const TableMetadata& base, const TableMetadata& wanted,
                                    const TableMetadata& now) {
  const auto lacks = [&](const auto& get) { return is_left_out(base, wanted, now, get); };
  using Table = const TableMetadata&;
  if (lacks([](Table table) {
        return std::pair(table.schema().fields, table.schema().identifier_field_ids);
      }))
    return "its columns have not changed";
  if (lacks([](Table table) { return table.spec().fields; }))
    return "its partitioning has not changed";
  if (lacks([](Table table) { return table.sort_order().fields; }))
    return "its sort order has not changed";
  if (lacks([](Table table) { return table.format_version; }))
    return "its format version has not changed";
  if (lacks([](Table table) { return table.location; })) return "its location has not changed";
  for (const Properties* side : {&base.properties, &wanted.properties}) {
    for (const auto& [key, value] : *side) {
      // Our own server has the last word on these.
      if (key == kOwnerProperty || (key == kBorrowedProperty && side == &base.properties)) continue;
      if (lacks([&](Table table) { return text_property(table.properties, key); }))
        return str("its property {} has not changed", excerpt(key));
    }
  }
  return "";
}

}  // namespace

std::string discrepancy(const TableCommit& commit, const TableMetadata& now) {
  const TableMetadata& base = *commit.base.metadata;
  const TableMetadata wanted = apply_updates(base, "", commit.commit.updates, 0);
  if (const auto main = head_of(now, kMainBranch);
      main && added_off_main(base, wanted).contains(*main)) {
    const auto before = head_of(base, kMainBranch);
    return str("it put snapshot {} on main, for which it was not meant{}", *main,
               before ? str(" (main was at {})", *before) : "");
  }
  std::string missing = missing_from_history(base, wanted, now, commit.commit.updates);
  return missing.empty() && base.format_version > 0 ? missing_from_definition(base, wanted, now)
                                                    : missing;
}

void require_only_main(const TableCommit& commit) {
  const TableMetadata& base = *commit.base.metadata;
  const TableMetadata wanted = apply_updates(base, "", commit.commit.updates, 0);
  if (!added_off_main(base, wanted).empty() ||
      std::ranges::any_of(wanted.refs, [&](const auto& ref) {
        return ref.first != kMainBranch && !base.refs.contains(ref.first);
      })) {
    fail(kUnsupported,
         "Nessie keeps one snapshot of {}, so it has no place for a table's own branches, tags or "
         "WAP ids. Nothing was committed. Use Nessie's: CREATE BRANCH name, and USE REFERENCE name",
         commit.name.to_string());
  }
  if (base.head() != nullptr && wanted.head() == nullptr) {
    fail(kUnsupported,
         "Nessie would keep the rows of {} when it is replaced by an empty table. Nothing was "
         "committed. Drop it, and create it again",
         commit.name.to_string());
  }
}

Commit for_server(const TableCommit& commit, const Abilities& abilities) {
  return {strict_requirements(commit),
          in_plain_form(numbered(*commit.base.metadata, commit.commit.updates),
                        abilities.removes_snapshots_in_bulk())};
}

bool leave_out(Trait trait, TableCommit& commit) {
  // A staged table is at its location already.
  const bool is_staged = commit.base.location.empty();
  return std::erase_if(commit.commit.updates, [&](const Update& each) {
           if (trait == Trait::kNoSetLocation)
             return is_staged && std::holds_alternative<update::SetLocation>(each);
           return std::holds_alternative<update::RemoveSchemas>(each) ||
                  std::holds_alternative<update::RemoveSpecs>(each);
         }) > 0;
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
