// A file is deleted only if it is old, no spelling of its path is in the table, and nothing
// suggests that it is someone else's.

#include "kernel/retention/orphans.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/json_parts.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "kernel/retention/load_record.h"
#include "kernel/retention/neighbours.h"
#include "kernel/retention/reachable.h"
#include "kernel/retention/retention.h"

namespace nunatak {
namespace {

using Mismatch = OrphanOptions::Mismatch;

std::string folder_to_clean(const LoadedTable& table, const OrphanOptions& options) {
  const TableMetadata& metadata = table.metadata();
  if (options.location.empty()) return std::string(without_trailing_slash(metadata.location));
  std::string folder = absolute_location(options.location);
  const std::vector<std::string> own = current_folders(metadata);
  if (std::ranges::none_of(own, [&](const std::string& one) { return lies_in(folder, one); })) {
    fail(kInvalidArgument, "{} is not one of the folders of {}", folder, table.title());
  }
  return folder;
}

std::string unified(const std::string& name, const Properties& equal) {
  for (const auto& [names, common] : equal) {
    for (const std::string& one : split(names, ',')) {
      if (trim(one) == name) return std::string(trim(common));
    }
  }
  return name;
}

class OrphanSearch {
 public:
  OrphanSearch(const LoadedTable& table, const OrphanOptions& options, std::string folder)
      : table_(table), options_(options), folder_(std::move(folder)) {}

  // Those that no version of the table names, here or in a catalog that has borrowed it.
  std::vector<ListedFile> find(int64_t cutoff_ms) {
    const Context& context = table_.context;
    const std::string runs = runs_folder(table_.metadata());
    context.io->walk(folder_, [&](ListedFile file) {
      context.runtime->check_interrupt();
      const bool is_run = parent_of(file.path) == runs && file.path.ends_with(".run");
      // A writer that was killed leaves its draft, whose name is hidden.
      std::string below = file.path.substr(folder_.size());
      if (below.ends_with(kDraftSuffix)) below.resize(below.rfind('/'));
      const bool is_old = file.modified_ms < cutoff_ms && (is_run || !is_hidden(below));
      listed_.try_emplace(NormalPath(file.path).path, file, is_old);
    });

    // After the listing, so that what was committed during it counts.
    table_ = table_.newest();
    created_ms_ = known_since_ms(table_.metadata());
    Reach reach(context, false);
    reach.everything(table_.state, [&](const std::string& path, FileKind kind) {
      claim(path);
      if (kind == FileKind::kMetadata) own_versions_.emplace(file_name_of(path));
    });
    if (std::ranges::none_of(listed_, [](const auto& one) { return one.second.is_unused(); }))
      return {};
    look_at_other_versions(reach);

    std::vector<ListedFile> unused;
    for (const auto& [key, one] : listed_) {
      if (one.is_unused()) unused.push_back(one.file);
    }
    std::ranges::sort(unused, {}, &ListedFile::path);
    return unused;
  }

  // The folder is listed all the same, since only that shows who else has files in it.
  void keep_candidates(std::vector<ListedFile>& files, int64_t cutoff_ms) const {
    std::unordered_map<std::string, NormalPath> old;
    for (const auto& [path, modified_ms] : options_.candidates.value()) {
      if (modified_ms >= cutoff_ms) continue;
      const NormalPath one = normal(path);
      old.emplace(one.path, one);
    }
    std::erase_if(files, [&](const ListedFile& file) {
      const NormalPath path = normal(file.path);
      const auto found = old.find(path.path);
      return found == old.end() || !found->second.is_at_or_below(path);
    });
  }

  const LoadedTable& table() const { return table_; }
  int64_t table_created_ms() const { return created_ms_; }

  // The table may reach the file by another scheme, host or link.
  bool may_be_named_otherwise(const ListedFile& file) const {
    const auto alike = unlisted_.find(std::string(file_name_of(NormalPath(file.path).path)));
    if (alike == unlisted_.end()) return false;
    if (options_.prefix_mismatch_mode != Mismatch::kError)
      return options_.prefix_mismatch_mode == Mismatch::kIgnore;
    fail(kInvalidArgument,
         "{} may be the file that the table calls {}, so nothing was deleted. Say which prefixes "
         "are equal, or set prefix_mismatch_mode",
         file.path, alike->second);
  }

  void refuse_if_shared(const std::vector<ListedFile>& orphans) const {
    if (orphans.empty()) return;
    const std::string any = table_.backend->usual_location({{"any namespace"}, "any table"});
    if (may_lie_in(any, folder_)) refuse("the catalog's warehouse");
    // An old version says whose it is, so those alone need no search.
    const bool are_own_versions = std::ranges::all_of(
        orphans, [&](const ListedFile& file) { return past_versions_.contains(file.path); });
    if (const auto other = are_own_versions ? std::nullopt : neighbour_sharing(table_, folder_))
      refuse(*other);
    if (!stranger_.empty()) refuse("the table or view of " + stranger_);
  }

 private:
  struct File {
    bool is_unused() const { return is_old && !is_claimed; }

    ListedFile file;
    bool is_old;
    bool is_claimed = false;
  };

  NormalPath normal(const std::string& location) const {
    NormalPath path(location);
    path.scheme = unified(path.scheme, options_.equal_schemes);
    path.authority = unified(path.authority, options_.equal_authorities);
    return path;
  }

  bool claim_if_listed(const std::string& location) {
    const NormalPath path = normal(location);
    const auto found = listed_.find(path.path);
    if (found == listed_.end() || !path.may_be_at_or_below(normal(found->second.file.path)))
      return false;
    return found->second.is_claimed = true;
  }

  void claim(const std::string& location) {
    if (!claim_if_listed(location))
      unlisted_.try_emplace(std::string(file_name_of(NormalPath(location).path)), location);
  }

  [[noreturn]] void refuse(std::string_view sharer) const {
    fail(kDenied, "cannot remove orphans from {}: the location is shared with {}", folder_, sharer);
  }

  // The metadata files that the table does not remember. If only its data folder is being cleaned,
  // they lie beside that.
  std::vector<ListedFile> other_versions() const {
    std::vector<ListedFile> files;
    for (const auto& [key, one] : listed_) {
      if (!one.is_claimed && is_metadata_file(key)) files.push_back(one.file);
    }
    const TableMetadata& table = table_.metadata();
    const std::string usual = str("{}/metadata", without_trailing_slash(table.location));
    for (const std::string& beside : std::set{usual, metadata_folder(table)}) {
      if (lies_in(beside, folder_)) continue;
      table_.context.io->walk(beside, [&](ListedFile file) {
        if (is_metadata_file(file.path) &&
            !own_versions_.contains(std::string(file_name_of(file.path))))
          files.push_back(std::move(file));
      });
    }
    return files;
  }

  void look_at_other_versions(Reach& reach) {
    const TableMetadata& table = table_.metadata();
    std::vector<std::string> forks;
    for (const ListedFile& file : other_versions()) {
      // A commit that crashed may have left half a file.
      tolerating({kCorrupt, kNotFound}, [&] {
        const Json json = Json::parse(read_metadata_text(*table_.context.io, file.path));
        if (json.find("view-uuid") ||
            json.optional_string("table-uuid").value_or(table.uuid) != table.uuid) {
          claim_if_listed(file.path);
          // One that was done before this table began left only files that are older than it.
          if (file.modified_ms >= known_since_ms(table)) stranger_ = std::max(stranger_, file.path);
        } else if (const TableMetadata version = read_table(json);
                   is_fork(file.path, version, json)) {
          forks.push_back(file.path);
        } else {
          past_versions_.insert(file.path);
          if (!table.properties.contains(kCreatedAtProperty))
            created_ms_ = std::min({created_ms_, version.last_updated_ms, file.modified_ms});
        }
      });
    }
    // Its owner may have expired files that a fork still names.
    reach.allow_missing();
    for (const std::string& path : forks) {
      reach.everything({read_metadata(*table_.context.io, path), path},
                       [&](const std::string& named, FileKind) { claim_if_listed(named); });
    }
  }

  // Whether a version of this table was committed through another catalog. Otherwise it has fallen
  // off the log, or its commit failed.
  bool is_fork(const std::string& path, const TableMetadata& version, const Json& json) const {
    const TableMetadata& table = table_.metadata();
    if (!table_.context.runtime->enforces("forks")) return false;
    // What is staged for a copy, or was left by a relocation, describes other folders.
    if (!may_lie_in(path, metadata_folder(version))) return false;
    const bool has_same_claim = claim_of(version) == claim_of(table);
    if (has_same_claim && is_marked_borrowed(version)) return true;
    const int64_t remembered_ms =
        table.metadata_log.empty() ? table.last_updated_ms : table.metadata_log[0].timestamp_ms;
    if (version.metadata_log.empty() || version.last_updated_ms <= remembered_ms) return false;
    // A single commit elsewhere looks just like a failed one, unless its writer would have marked
    // it.
    const bool would_be_marked =
        is_written_by_nunatak(json) && (table.properties.contains(kCreatedAtProperty) ||
                                        table.properties.contains(kOwnerProperty));
    return !would_be_marked || !has_same_claim ||
           !own_versions_.contains(std::string(file_name_of(version.metadata_log.back().file)));
  }

  LoadedTable table_;
  const OrphanOptions& options_;
  std::string folder_;
  std::unordered_map<std::string, File> listed_;           // By normal path.
  std::unordered_map<std::string, std::string> unlisted_;  // The table's other files, by name.
  std::set<std::string> own_versions_;                     // The names of those that it remembers.
  std::set<std::string> past_versions_;                    // The paths of those that it does not.
  std::string stranger_;  // A metadata file of another table that is in use.
  int64_t created_ms_ = 0;
};

}  // namespace

std::vector<std::string> remove_orphans(const LoadedTable& given, const OrphanOptions& options,
                                        bool is_unattended) {
  const LoadedTable table = given.newest();
  gate_of(table).require_open("remove orphans of");
  const int64_t now_ms = table.context.runtime->now_ms();
  const int64_t cutoff_ms = options.older_than_ms.value_or(now_ms - 3 * kDayMs);
  if (cutoff_ms > now_ms - kDayMs && !options.allow_short_retention && !options.dry_run) {
    fail(kInvalidArgument,
         "files under a day old may belong to a write that has yet to commit; if none is running, "
         "allow a short retention");
  }
  OrphanSearch search(table, options, folder_to_clean(table, options));
  std::vector<ListedFile> orphans = search.find(cutoff_ms);
  if (options.candidates) search.keep_candidates(orphans, cutoff_ms);
  if (orphans.empty()) return {};

  // The search takes long, and the table may have changed hands meanwhile.
  DeletionGate gate = gate_of(search.table());
  gate.require_open("remove orphans of");
  const OrphanRules rules{search.table_created_ms(), is_unattended};
  std::erase_if(orphans, [&](const ListedFile& file) {
    return !gate.may_be_orphan(file, rules) || search.may_be_named_otherwise(file);
  });
  search.refuse_if_shared(orphans);
  if (!options.dry_run) gate.remove_orphans(orphans, rules);
  std::vector<std::string> paths;
  for (ListedFile& file : orphans) paths.push_back(std::move(file.path));
  return paths;
}

}  // namespace nunatak
