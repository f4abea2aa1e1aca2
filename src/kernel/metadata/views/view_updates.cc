#include "kernel/metadata/views/view_updates.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

bool has_dialect(const ViewVersion& version, const std::string& dialect) {
  return std::ranges::any_of(version.texts, [&](const ViewText& text) {
    return equals_ignoring_case(text.dialect, dialect);
  });
}

// Whatever their ids, schemas and times.
bool say_the_same(const ViewVersion& a, const ViewVersion& b) {
  return a.texts == b.texts && a.summary == b.summary && a.default_catalog == b.default_catalog &&
         a.default_namespace == b.default_namespace &&
         std::ranges::equal(a.other_representations, b.other_representations, {}, &Json::dump,
                            &Json::dump);
}

// The id of an item that `is_same` accepts, after adding `item` if there is none.
template <typename T>
int find_or_add(std::vector<T>& all, T item, int first_id, const auto& is_same) {
  if (const auto same = std::ranges::find_if(all, is_same); same != all.end()) return same->id;
  const int highest = all.empty() ? first_id - 1 : std::ranges::max(all, {}, &T::id).id;
  if (highest == INT32_MAX) fail(kInvalidArgument, "the view has run out of ids");
  item.id = highest + 1;
  return all.emplace_back(std::move(item)).id;
}

template <typename T>
int existing_id(const std::vector<T>& all, int id, int last_added, std::string_view noun) {
  const auto found = std::ranges::find(all, id == kLastAdded ? last_added : id, &T::id);
  if (found == all.end()) fail(kInvalidArgument, "the view has no {} {}", noun, id);
  return found->id;
}

class ViewApplier {
 public:
  explicit ViewApplier(const ViewMetadata& base) : base_(base), view_(base) {}

  void operator()(const update::AssignUuid& change) {
    if (!view_.uuid.empty() && !equals_ignoring_case(view_.uuid, change.uuid)) {
      fail(kInvalidArgument, "a view's UUID cannot change");
    }
    view_.uuid = change.uuid;
  }

  void operator()(const update::UpgradeFormatVersion& change) const {
    if (change.version == 1) return;
    fail(kUnsupported, "view format version {} is not supported; version 1 is", change.version);
  }

  void operator()(const update::SetLocation& change) {
    view_.location = without_trailing_slash(change.location);
  }

  void operator()(const update::AddSchema& change) {
    last_schema_ = find_or_add(view_.schemas, change.schema, 0, [&](const Schema& old) {
      return old.fields == change.schema.fields;
    });
  }

  void operator()(const update::SetProperties& change) {
    for (const auto& [key, value] : change.properties) view_.properties[key] = value;
  }

  void operator()(const update::RemoveProperties& change) {
    for (const std::string& key : change.keys) view_.properties.erase(key);
  }

  void operator()(const update::AddViewVersion& change) {
    ViewVersion version = change.version;
    version.schema_id = existing_id(view_.schemas, version.schema_id, last_schema_, "schema");
    std::set<std::string> dialects;
    for (const ViewText& text : version.texts) {
      if (dialects.insert(to_lower(text.dialect)).second) continue;
      // Java's compatibility kit looks for these words.
      fail(kInvalidArgument, "Invalid view version: Cannot add multiple queries for dialect {}",
           printable(text.dialect));
    }
    const size_t before = view_.versions.size();
    last_version_ = find_or_add(view_.versions, version, 1, [&](const ViewVersion& old) {
      return old.schema_id == version.schema_id && say_the_same(old, version);
    });
    if (view_.versions.size() > before) added_.insert(last_version_);
  }

  void operator()(const update::SetCurrentViewVersion& change) {
    view_.current_version_id = existing_id(view_.versions, change.id, last_version_, "version");
  }

  ViewMetadata finish(int64_t now_ms) {
    const int current = existing_id(view_.versions, view_.current_version_id, 0, "version");
    check_dialects_kept();
    if (current != base_.current_version_id || view_.log.empty()) {
      view_.log.push_back(
          {added_.contains(current) ? view_.version().timestamp_ms : now_ms, current});
    }
    added_.insert(current);
    forget_old_versions();
    return std::move(view_);
  }

 private:
  void check_dialects_kept() const {
    if (flag_property(view_.properties, "replace.drop-dialect.allowed", false)) return;
    if (base_.versions.empty()) return;
    for (const ViewText& old : base_.version().texts) {
      if (has_dialect(view_.version(), old.dialect)) continue;
      fail(kInvalidArgument,
           "the view would lose its SQL in the dialect {}; set replace.drop-dialect.allowed to "
           "true to allow that",
           excerpt(old.dialect));
    }
  }

  void forget_old_versions() {
    const size_t kept = size_property(view_.properties, "version.history.num-entries", 10);
    auto& versions = view_.versions;
    std::ranges::sort(versions, {}, &ViewVersion::id);
    while (versions.size() > std::max(kept, added_.size())) {
      const auto oldest = versions.begin() + (versions[0].id == view_.current_version_id);
      const auto entry = std::ranges::find(view_.log.rbegin(), view_.log.rend(), oldest->id,
                                           &ViewLogEntry::version_id);
      view_.log.erase(view_.log.begin(), entry.base());
      versions.erase(oldest);
    }
  }

  const ViewMetadata& base_;
  ViewMetadata view_;
  int last_schema_ = kLastAdded;
  int last_version_ = kLastAdded;
  std::set<int> added_;
};

}  // namespace

ViewMetadata apply_view_updates(const ViewMetadata& base, const ViewUpdates& updates,
                                int64_t now_ms) {
  ViewApplier applier(base);
  for (const ViewUpdate& each : updates) std::visit(applier, each);
  return applier.finish(now_ms);
}

ViewMetadata with_version(ViewMetadata view, ViewVersion version, Schema schema) {
  const int64_t now_ms = version.timestamp_ms;
  version.schema_id = kLastAdded;
  view = apply_view_updates(
      view,
      {update::AddSchema{std::move(schema)}, update::AddViewVersion{std::move(version)},
       update::SetCurrentViewVersion{}},
      now_ms);
  return view;
}

// Java forgets what was "last added" if it had an equal one, so those are named by their ids.
ViewUpdates updates_between(const ViewMetadata& base, const ViewMetadata& next) {
  ViewUpdates updates;
  if (next.location != base.location) updates.emplace_back(update::SetLocation{next.location});
  update::SetProperties set;
  std::ranges::set_difference(next.properties, base.properties,
                              std::inserter(set.properties, set.properties.end()));
  if (!set.properties.empty()) updates.emplace_back(std::move(set));
  update::RemoveProperties removed;
  for (const auto& [key, value] : base.properties) {
    if (!next.properties.contains(key)) removed.keys.push_back(key);
  }
  if (!removed.keys.empty()) updates.emplace_back(std::move(removed));

  ViewVersion version = next.version();
  if (std::ranges::count(base.versions, version.id, &ViewVersion::id) == 0) {
    if (std::ranges::count(base.schemas, version.schema_id, &Schema::id) == 0) {
      updates.emplace_back(update::AddSchema{next.schema()});
      version.schema_id = kLastAdded;
    }
    updates.emplace_back(update::AddViewVersion{std::move(version)});
    updates.emplace_back(update::SetCurrentViewVersion{});
  } else if (version.id != base.current_version_id) {
    updates.emplace_back(update::SetCurrentViewVersion{version.id});
  }
  return updates;
}

}  // namespace nunatak
