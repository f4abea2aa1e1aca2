#include "kernel/retention/load_record.h"

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/commit/file_change.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

const std::string kPinPrefix = kLoadedKey + ".";

std::string to_text(const Runs& runs) { return runs.empty() ? kNoRuns : join(runs, ","); }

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

// By the rest of their keys.
Properties properties_below(const TableMetadata& table, const std::string& prefix) {
  Properties below;
  for (auto one = table.properties.lower_bound(prefix);
       one != table.properties.end() && one->first.starts_with(prefix); ++one)
    below[one->first.substr(prefix.size())] = one->second;
  return below;
}

std::map<int64_t, std::string> pins_of(const TableMetadata& table) {
  std::map<int64_t, std::string> pins;
  for (const auto& [key, text] : properties_below(table, kPinPrefix)) {
    if (const auto id = parse_snapshot_id(key)) pins[*id] = text;
  }
  return pins;
}

std::string copy_key(std::string_view run, size_t part) {
  return str("{}{}.{}", kRunCopyPrefix, run, part);
}

class CopiedRun : public InputFile {
 public:
  CopiedRun(std::string title, std::string bytes)
      : InputFile(std::move(title)), bytes_(std::move(bytes)) {}

  int64_t size() const override { return std::ssize(bytes_); }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    std::memcpy(out, bytes_.data() + offset, length);
  }

  std::string bytes_;
};

bool is_load(const Snapshot& snapshot) { return snapshot.summary.contains(kLoadedKey); }

bool has_ever_loaded(const TableMetadata& table) {
  return table.properties.contains(kLoadedKey) || !pins_of(table).empty() ||
         std::ranges::any_of(table.snapshots, [](const auto& one) { return is_load(*one); });
}

std::optional<int64_t> picked_by(const Snapshot& snapshot) {
  const auto source = snapshot.summary.find("source-snapshot-id");
  return source != snapshot.summary.end() ? parse_snapshot_id(source->second) : std::nullopt;
}

// For one without a parent. Version 1 numbers no snapshot, and a catalog may keep neither parents
// nor older versions: then the pin of a snapshot that is gone is the only sign of a past.
bool is_first_snapshot(const TableMetadata& table, const Snapshot& snapshot) {
  if (!table.metadata_log.empty()) return snapshot.sequence_number == 1;
  const auto is_there = [&](const auto& pin) { return table.find_snapshot(pin.first) != nullptr; };
  return snapshot.sequence_number <= 1 && std::ranges::all_of(pins_of(table), is_there);
}

// For a snapshot whose past is gone. With loads on one branch alone, its record is that of the
// last, unless that was rolled back; and a rollback that has left no trace counts as a delete.
std::optional<Runs> runs_of_last_load(const TableMetadata& table, int64_t snapshot_id) {
  const Properties last = properties_below(table, kLastLoadPrefix);
  if (last.size() != 1) return std::nullopt;
  const auto& [branch, text] = *last.begin();
  const auto is_same = [&](const auto& pin) { return pin.second == text; };
  if (text != kNoRuns && std::ranges::none_of(pins_of(table), is_same)) return std::nullopt;
  for (const Snapshot* snapshot : table.ancestry(table.head(branch))) {
    if (snapshot->id == snapshot_id) return parse_runs(text);
    if (is_load(*snapshot)) break;
  }
  return std::nullopt;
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
      if (may_be_root && is_first_snapshot(*version, *last)) break;
      version = previous(*version);
      if (!version) {
        if (auto runs = runs_of_last_load(*table_, start_)) return std::move(*runs);
        refuse();
      }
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
        if (!version) refuse();
      } else if (is_load(*source)) {
        const Runs runs = parse_runs(source->summary.at(kLoadedKey));
        if (!runs.empty()) picked_.insert(runs.back());
        return;
      } else {
        id = seen.insert(*id).second ? picked_by(*source) : std::nullopt;
      }
    }
  }

  // Null if it is gone.
  MetadataPtr previous(const TableMetadata& version) {
    constexpr int kMaxVersions = 10'000;
    context_.runtime->check_interrupt();
    if (version.metadata_log.empty() || ++versions_read_ > kMaxVersions) return nullptr;
    try {
      return read_metadata(*context_.io, version.metadata_log.back().file);
    } catch (const Error& error) {
      if (error.code() != kNotFound && error.code() != kCorrupt) throw;
    }
    return nullptr;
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
                         : str(", or, unless that load was rolled back or went to another branch, "
                               "to the value of {}",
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

bool has_last_load(const TableMetadata& table) {
  return !properties_below(table, kLastLoadPrefix).empty();
}

bool has_copy_of_run(const TableMetadata& table, std::string_view name) {
  return table.properties.contains(copy_key(name, 0));
}

std::shared_ptr<InputFile> open_run(FileIO& io, const TableMetadata& table, std::string_view name) {
  if (!has_copy_of_run(table, name)) return io.open(run_path(table, name));
  std::string text;
  for (size_t part = 0; table.properties.contains(copy_key(name, part)); ++part)
    text += table.properties.at(copy_key(name, part));
  return std::make_shared<CopiedRun>(str("the table properties {}{}.*", kRunCopyPrefix, name),
                                     from_base64(text).value_or(""));
}

Properties without_copies_of_runs(Properties properties) {
  std::erase_if(properties, [](const auto& one) { return one.first.starts_with(kRunCopyPrefix); });
  return properties;
}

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

Updates repin_for_load(const Context& context, const MetadataPtr& table, const std::string& branch,
                       const Runs& runs) {
  const std::vector<const Snapshot*> line = table->ancestry(parent_for(*table, branch));
  const Properties last = properties_below(*table, kLastLoadPrefix);
  const bool is_only_branch = last.size() == 1 && last.contains(branch);
  const std::map<int64_t, std::string> pins = pins_of(*table);
  std::vector<std::string> removed;
  for (const auto& [id, text] : pins) {
    const auto ancestor = std::ranges::find(line, id, &Snapshot::id);
    const auto is_or_follows = [&](const auto& one) {
      return one->id == id || one->parent_id == id;
    };
    const bool is_replaced = ancestor != line.end()
                                 ? text_property((*ancestor)->summary, kLoadedKey) == text
                                 : (is_only_branch || text == to_text(runs)) &&
                                       std::ranges::none_of(table->snapshots, is_or_follows);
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

Updates record_load(FileIO& io, const TableMetadata& table, const std::string& branch,
                    const Runs& runs, bool keeps_only_copies) {
  // Every commit writes the copies again, and services limit a table's metadata to 1 MB or more.
  const int64_t max_bytes = keeps_only_copies ? 2'500'000 : 200'000;
  constexpr size_t kPartLetters = 3900;  // Engines copy properties to Hive, which may hold 4,000.
  Properties set{{kLastLoadPrefix + branch, to_text(runs)},
                 {pin_key(table.head(branch)->id), to_text(runs)}};
  std::vector<std::string> removed;
  std::set<std::string> listed(runs.begin(), runs.end());
  for (const auto& [other, text] : properties_below(table, kLastLoadPrefix)) {
    if (other == branch) continue;
    if (other == kMainBranch || table.refs.contains(other)) {
      for (std::string& name : split(text, ',')) listed.insert(std::move(name));
    } else {
      removed.push_back(kLastLoadPrefix + other);
    }
  }
  for (const auto& [key, part] : properties_below(table, kRunCopyPrefix)) {
    if (!listed.contains(key.substr(0, key.find('.')))) removed.push_back(kRunCopyPrefix + key);
  }

  std::map<std::string, std::shared_ptr<InputFile>> uncopied;
  int64_t bytes = 0;
  for (const std::string& name : runs) {
    const auto file = open_run(io, table, name);
    bytes += file->size();
    if (bytes > max_bytes) break;
    if (!has_copy_of_run(table, name)) uncopied[name] = file;
  }
  if (bytes > max_bytes && keeps_only_copies) {
    fail(kUnsupported,
         "the record of loaded files has outgrown {} bytes, and this catalog would delete it. Move "
         "the loaded files away, and set the table property {} to 'none' to begin a new record",
         max_bytes, pin_key(table.head(branch)->parent_id.value_or(0)));
  }
  if (bytes > max_bytes) uncopied.clear();
  for (const auto& [name, file] : uncopied) {
    const std::string text = to_base64(file->read(0, file->size()));
    for (size_t at = 0; at < text.size(); at += kPartLetters)
      set[copy_key(name, at / kPartLetters)] = text.substr(at, kPartLetters);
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
