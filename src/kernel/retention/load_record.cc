#include "kernel/retention/load_record.h"

#include <algorithm>
#include <unordered_set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

const std::string kPinPrefix = kLoadedKey + ".";
constexpr std::string_view kNoRuns = "none";

std::string to_text(const Runs& runs) {
  return runs.empty() ? std::string(kNoRuns) : join(runs, ",");
}

// Names become paths that upkeep deletes, so only our own kind is taken for one.
bool is_run_name(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef-") == name.npos && files_in_run(name) > 0;
}

Runs parse_runs(const std::string& text) {
  if (text == kNoRuns) return {};
  Runs runs = split(text, ',');
  if (std::ranges::all_of(runs, is_run_name)) return runs;
  fail(kCorrupt, "the record of loaded files is damaged: {} is not a list of runs", excerpt(text));
}

std::map<int64_t, std::string> pins_of(const TableMetadata& table) {
  std::map<int64_t, std::string> pins;
  for (auto pin = table.properties.lower_bound(kPinPrefix);
       pin != table.properties.end() && pin->first.starts_with(kPinPrefix); ++pin) {
    if (const auto id = parse_snapshot_id(pin->first.substr(kPinPrefix.size()))) {
      pins[*id] = pin->second;
    }
  }
  return pins;
}

bool is_load(const Snapshot& snapshot) { return snapshot.summary.contains(kLoadedKey); }

bool has_ever_loaded(const TableMetadata& table) {
  return table.properties.contains(kLoadedKey) || !pins_of(table).empty() ||
         std::ranges::any_of(table.snapshots, [](const auto& one) { return is_load(*one); });
}

std::optional<int64_t> picked_by(const Snapshot& snapshot) {
  const auto source = snapshot.summary.find("source-snapshot-id");
  return source != snapshot.summary.end() ? parse_snapshot_id(source->second) : std::nullopt;
}

// Walks from a snapshot towards its first ancestor, through older versions of the table if need be.
class Search {
 public:
  Search(const Context& context, MetadataPtr table, int64_t start)
      : context_(context), table_(std::move(table)), oldest_known_(start), start_(start) {}

  Runs run() {
    Runs runs = inherited();
    for (const std::string& name : picked_) {
      if (std::ranges::count(runs, name) == 0) runs.push_back(name);
    }
    return runs;
  }

 private:
  Runs inherited() {
    int64_t id = start_;
    std::map<int64_t, std::string> pins;
    for (MetadataPtr version = table_; has_ever_loaded(*version);) {
      pins.merge(pins_of(*version));
      const Snapshot* last = nullptr;
      for (const Snapshot* snapshot : version->ancestry(version->find_snapshot(id))) {
        if (pins.contains(snapshot->id)) return parse_runs(pins[snapshot->id]);
        if (is_load(*snapshot)) return parse_runs(snapshot->summary.at(kLoadedKey));
        if (version == table_) oldest_known_ = snapshot->id;
        follow_pick(version, *snapshot);
        last = snapshot;
      }
      if (last != nullptr) id = last->parent_id.value_or(last->id);
      if (pins.contains(id)) return parse_runs(pins[id]);
      // PyIceberg erases the link to a parent that it expires, so only a birth shows a root.
      const bool may_be_root = last != nullptr && !last->parent_id;
      if (may_be_root && last->sequence_number == 1) break;
      if (may_be_root && last->sequence_number == 0 && version->metadata_log.empty()) break;
      version = previous(*version);
      if (may_be_root && version->find_snapshot(id) == nullptr) break;
    }
    return {};
  }

  void follow_pick(MetadataPtr version, const Snapshot& snapshot) {
    std::set<int64_t> seen;
    for (auto id = picked_by(snapshot); id && has_ever_loaded(*version);) {
      const Snapshot* source = version->find_snapshot(*id);
      if (source == nullptr) {
        version = previous(*version);
      } else if (is_load(*source)) {
        const Runs runs = parse_runs(source->summary.at(kLoadedKey));
        if (!runs.empty()) picked_.insert(runs.back());
        return;
      } else {
        id = seen.insert(*id).second ? picked_by(*source) : std::nullopt;
      }
    }
  }

  MetadataPtr previous(const TableMetadata& version) {
    constexpr int kMaxVersions = 10'000;
    context_.runtime->check_interrupt();
    if (version.metadata_log.empty() || ++versions_read_ > kMaxVersions) refuse();
    try {
      return read_metadata(*context_.io, version.metadata_log.back().file);
    } catch (const Error& error) {
      if (error.code() != kNotFound && error.code() != kCorrupt) throw;
    }
    refuse();
  }

  [[noreturn]] void refuse() const {
    std::vector<std::string> expired;
    for (const auto& [id, runs] : pins_of(*table_)) {
      if (table_->find_snapshot(id) == nullptr) expired.push_back(pin_key(id));
    }
    fail(kCorrupt,
         "cannot tell which files were loaded: another engine has expired the history of snapshot "
         "{}, and its old metadata files are gone. Set the table property {} to '{}' to load every "
         "file again{}",
         oldest_known_, pin_key(start_), kNoRuns,
         expired.empty() ? ""
                         : str(", or, unless that load was rolled back, to the value of {}",
                               join(expired, " or ")));
  }

  const Context& context_;
  MetadataPtr table_;
  int64_t oldest_known_;
  int64_t start_;
  int versions_read_ = 0;
  std::set<std::string> picked_;
};

// Upkeep goes on where the record is beyond saving.
std::optional<Runs> runs_if_known(const Context& context, const MetadataPtr& table,
                                  const Snapshot& snapshot) {
  try {
    return runs_at(context, table, &snapshot);
  } catch (const Error& error) {
    if (error.code() != kCorrupt) throw;
    return std::nullopt;
  }
}

Updates to_updates(Properties set, std::vector<std::string> removed) {
  Updates updates;
  if (!removed.empty()) updates.emplace_back(update::RemoveProperties{std::move(removed)});
  if (!set.empty()) updates.emplace_back(update::SetProperties{std::move(set)});
  return updates;
}

}  // namespace

std::string runs_folder(const TableMetadata& table) {
  return str("{}/{}", without_trailing_slash(table.location), kLoadRecordFolder);
}

std::string run_path(const TableMetadata& table, std::string_view name) {
  return str("{}/{}.run", runs_folder(table), name);
}

std::string new_run_name(Runtime& runtime, int64_t files) {
  return str("{:016x}-{}", runtime.random(), files);
}

int64_t files_in_run(std::string_view name) {
  return parse_number<int64_t>(name.substr(name.find('-') + 1)).value_or(0);
}

std::string pin_key(int64_t snapshot_id) { return kPinPrefix + std::to_string(snapshot_id); }

Runs runs_at(const Context& context, const MetadataPtr& table, const Snapshot* snapshot) {
  return snapshot != nullptr ? Search(context, table, snapshot->id).run() : Runs();
}

std::set<std::string> needed_runs(const Context& context, const MetadataPtr& table) {
  std::set<std::string> paths;
  if (!has_ever_loaded(*table)) return paths;
  const auto add = [&](const Runs& runs) {
    for (const std::string& name : runs) {
      if (is_run_name(name)) paths.insert(run_path(*table, name));
    }
  };
  for (const auto& [id, runs] : pins_of(*table)) add(split(runs, ','));
  for (const auto& snapshot : table->snapshots) {
    add(split(text_property(snapshot->summary, kLoadedKey), ','));
  }
  for (const auto& [name, ref] : table->refs) {
    add(runs_if_known(context, table, table->snapshot(ref.snapshot_id)).value_or(Runs()));
  }
  return paths;
}

Updates repin_for_load(const Context& context, const MetadataPtr& table, const Snapshot* parent,
                       const Runs& runs) {
  const std::vector<const Snapshot*> line = table->ancestry(parent);
  const std::map<int64_t, std::string> pins = pins_of(*table);
  std::vector<std::string> removed;
  for (const auto& [id, text] : pins) {
    const auto ancestor = std::ranges::find(line, id, &Snapshot::id);
    const auto is_or_follows = [&](const auto& one) {
      return one->id == id || one->parent_id == id;
    };
    const bool is_replaced =
        ancestor != line.end()
            ? text_property((*ancestor)->summary, kLoadedKey) == text
            : text == to_text(runs) && std::ranges::none_of(table->snapshots, is_or_follows);
    if (is_replaced) removed.push_back(pin_key(id));
  }
  Properties set{{kLoadedKey, "true"}};
  // So that a rollback to before this load needs no older metadata file.
  const auto has_list = [&](const Snapshot* one) {
    return is_load(*one) || pins.contains(one->id);
  };
  if (!line.empty() && std::ranges::none_of(line, has_list)) {
    set[pin_key(line.back()->id)] = to_text(runs_at(context, table, line.back()));
  }
  return to_updates(std::move(set), std::move(removed));
}

Updates repin_for_expiry(const Context& context, const MetadataPtr& table,
                         const std::set<int64_t>& expiring) {
  if (expiring.empty() || !has_ever_loaded(*table)) return {};
  std::unordered_set<int64_t> kept;
  for (const auto& snapshot : table->snapshots) {
    if (!expiring.contains(snapshot->id)) kept.insert(snapshot->id);
  }
  const auto is_lost = [&](std::optional<int64_t> id) { return id && !kept.contains(*id); };
  const std::map<int64_t, std::string> pins = pins_of(*table);
  Properties set;
  bool knows_all = true;
  for (const auto& snapshot : table->snapshots) {
    if (!kept.contains(snapshot->id) || is_load(*snapshot) || pins.contains(snapshot->id)) continue;
    const bool may_have_lost_parent = !snapshot->parent_id && snapshot->sequence_number != 1;
    if (!is_lost(snapshot->parent_id) && !is_lost(picked_by(*snapshot)) && !may_have_lost_parent) {
      continue;
    }
    const auto runs = runs_if_known(context, table, *snapshot);
    if (runs) set[pin_key(snapshot->id)] = to_text(*runs);
    knows_all &= runs.has_value();
  }
  std::vector<std::string> removed;
  for (const auto& [id, text] : pins) {
    if (knows_all && !kept.contains(id)) removed.push_back(pin_key(id));
  }
  return to_updates(std::move(set), std::move(removed));
}

}  // namespace nunatak
