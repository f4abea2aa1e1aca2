#include "kernel/catalog/deletion_gate.h"

#include <algorithm>
#include <mutex>

#include "kernel/base/error.h"
#include "kernel/catalog/home.h"
#include "kernel/catalog/ownership_records.h"
#include "kernel/io/concurrency.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/ownership.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/name_mapping.h"

namespace nunatak {
namespace {

constexpr const char* kDeletesAreOff = "s3.delete-enabled is false";
constexpr const char* kCannotList =
    "its files cannot be listed, so only the catalog may delete them";

std::string find_ban(FileIO& io, const Runtime& runtime, CatalogBackend& catalog,
                     const TableName& name, const TableState& state) {
  const TableMetadata& table = *state.metadata;
  if (!flag_property(table.properties, "gc.enabled", true))
    return "gc.enabled is false, so its files may belong to another table";
  if (Home* home = catalog.home()) {
    if (const auto displaced = home->displacement()) return displaced->message;
  }
  const auto borrowed = [&](std::string_view why) {
    return str(
        "it {}, so its files are not this catalog's to delete. `nunatak adopt {}` takes it over",
        why, name.to_string());
  };
  const Ownership ownership = catalog.ownership(name, state);
  if (ownership.is_link)
    return str("it {}, whose files are its owner's to delete", ownership.why_borrowed);
  if (!ownership.why_borrowed.empty() && runtime.enforces("owner"))
    return borrowed(ownership.why_borrowed);
  if (ownership.has_twin && runtime.enforces("twins"))
    return "the catalog has the same table under another name. Drop one of them, without PURGE";
  int64_t claim = 0;
  try {
    claim = newest_claim(io, table);
  } catch (const Error& error) {
    if (error.code() != kDenied || !catalog.names().can_purge()) throw;
    return kCannotList;
  }
  if (claim > claim_of(table) && runtime.enforces("claims"))
    return borrowed("was adopted by another catalog");
  return io.allows_deletes(table.location) ? "" : kDeletesAreOff;
}

std::vector<std::string> folders_for_new_files(const TableMetadata& table) {
  const TableMetadata plain{.location = table.location};
  return {data_folder(table), metadata_folder(table), data_folder(plain), metadata_folder(plain)};
}

}  // namespace

DeletionGate::Folders::Folders(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    // An empty path would hold every file.
    if (NormalPath(folder).is_local() && NormalPath(folder).path.empty()) continue;
    spellings_.emplace_back(folder);
    spellings_.push_back(real_path(folder));
  }
}

bool DeletionGate::Folders::hold(const std::string& path) {
  const auto [known, is_new] = by_parent_.try_emplace(std::string(parent_of(path)));
  if (!is_new) return known->second;
  const auto is_inside = [&](const NormalPath& parent) {
    return std::ranges::any_of(spellings_,
                               [&](const NormalPath& one) { return parent.is_surely_in(one); });
  };
  return known->second = is_inside(NormalPath(known->first)) || is_inside(real_path(known->first));
}

DeletionGate::DeletionGate(FileIO& io, const Runtime& runtime, CatalogBackend& catalog,
                           const TableName& name, TableState table)
    : io_(io),
      runtime_(runtime),
      title_(name.to_string()),
      table_(std::move(table)),
      ban_(find_ban(io, runtime, catalog, name, table_)),
      current_(current_folders(*table_.metadata)),
      former_(former_folders(*table_.metadata)),
      taken_(taken_folders(*table_.metadata)),
      written_(folders_for_new_files(*table_.metadata)) {}

bool DeletionGate::is_banned_only_by_storage() const {
  return ban_ == kDeletesAreOff || ban_ == kCannotList;
}

void DeletionGate::require_open(std::string_view deed) const {
  if (!ban_.empty()) fail(kDenied, "cannot {} {}: {}", deed, title_, ban_);
}

// Every engine's add_files sets a name mapping. Ours also lists the names that could mislead.
bool DeletionGate::was_added_in_place(const std::string& path) {
  if (!runtime_.enforces("added-files")) return false;
  const TableMetadata& table = *table_.metadata;
  const std::string name(file_name_of(path));
  const bool has_mapping = table.properties.contains(kNameMappingProperty);
  if (!has_mapping && ban_ == kCannotList) return false;
  if (has_mapping && (!is_engine_file_name(name) || !(written_.hold(path) || former_.hold(path))))
    return true;
  if (!added_names_) added_names_ = added_file_names(io_, table);
  return added_names_->contains(name);
}

bool DeletionGate::owns(const std::string& path, FileKind kind) {
  if (taken_.hold(path)) return true;
  if (!current_.hold(path) && !former_.hold(path) && runtime_.enforces("own-folders")) return false;
  return kind != FileKind::kData || !was_added_in_place(path);
}

bool DeletionGate::may_be_orphan(const ListedFile& file, const OrphanRules& rules) {
  if (!current_.hold(file.path)) return false;
  if (file.modified_ms < rules.table_created_ms && runtime_.enforces("orphan-age")) return false;
  if (file_name_of(parent_of(file.path)) == kLoadRecordFolder) return file.path.ends_with(".run");
  if (!taken_.hold(file.path) && was_added_in_place(file.path)) return false;
  if (!rules.is_unattended || !runtime_.enforces("orphan-names")) return true;
  return written_.hold(file.path) && is_engine_file_name(file_name_of(file.path));
}

void DeletionGate::remove(const std::vector<std::string>& paths, FileKind kind) {
  for (const std::string& path : paths)
    check_invariant(owns(path, kind), "only the table's own files are deleted", path);
  remove_checked(paths);
}

void DeletionGate::remove_orphans(const std::vector<ListedFile>& files, const OrphanRules& rules) {
  std::vector<std::string> paths;
  for (const ListedFile& file : files) {
    check_invariant(may_be_orphan(file, rules), "an orphan was left by a writer", file.path);
    paths.push_back(file.path);
  }
  remove_checked(paths);
}

void DeletionGate::remove_checked(const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  check_invariant(ban_.empty(), "only a table's owner deletes its files", title_);
  std::mutex mutex;
  size_t failures = 0;
  std::string cause;
  // A store takes many at once, in batches of its own. An interrupt is heard between steps.
  const bool is_remote = io_.requests_at_once(paths[0]) > 0;
  const size_t step = is_remote ? 3000 : 1;
  const auto remove_some = [&](size_t i) {
    const auto some = std::span(paths).subspan(i * step, std::min(step, paths.size() - i * step));
    const std::vector<std::string> causes = io_.remove_many(some);
    const std::lock_guard lock(mutex);
    if (failures == 0 && !causes.empty()) cause = causes[0];
    failures += causes.size();
  };
  parallel_for(runtime_, is_remote ? 1 : runtime_.threads(), (paths.size() + step - 1) / step,
               remove_some);
  if (failures == 0) return;
  // A batch gives only words, so one file alone tells whether the store forbids deleting.
  bool is_forbidden = false;
  if (is_remote && failures == paths.size())
    tolerating({kIo},
               [&] { is_forbidden = !tolerating({kDenied}, [&] { io_.remove(paths[0]); }); });
  fail(is_forbidden ? kDenied : kIo, "{} of {} files could not be deleted: {}", failures,
       paths.size(), cause);
}

}  // namespace nunatak
