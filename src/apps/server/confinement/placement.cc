#include "apps/server/confinement/placement.h"

#include <algorithm>

#include "apps/server/confinement/fenced_catalog.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "rows/table/impl.h"

namespace nunatak::server {
namespace {

std::shared_ptr<const AllowedRoots> allowed_roots_of(const Catalog& catalog,
                                                     const ServerOptions& options,
                                                     const State& state) {
  const Properties& settings = catalog.impl().settings;
  std::vector<std::string> roots = options.allowed_locations;
  const std::string warehouse = text_property(settings, "warehouse");
  // To another REST catalog, the warehouse is only a name.
  if (!warehouse.empty() && text_property(settings, "type") != "rest") roots.push_back(warehouse);
  std::vector<std::string> private_files = state.files();
  if (!options.listen.key_file.empty()) private_files.push_back(options.listen.key_file);
  return std::make_shared<AllowedRoots>(roots, private_files);
}

std::string plain(const std::string& folder) { return plain_location(folder).value_or(folder); }

}  // namespace

Placement::Placement(const Catalog& catalog, const ServerOptions& options, State& state,
                     Authenticator& authenticator)
    : catalog_(catalog),
      state_(state),
      authenticator_(authenticator),
      roots_(allowed_roots_of(catalog, options, state)),
      fenced_catalog_(make_fenced_catalog(catalog.impl().backend, roots_)) {}

Fence Placement::fence_of(const TableMetadata& table) const {
  return fence_of(folders_of(table.location, table.properties));
}

Context Placement::context_within(Fence fence) const {
  const Context& whole = catalog_.impl().context;
  return {make_fenced_io(whole.io, std::move(fence)), whole.runtime, whole.keys};
}

LoadedTable Placement::confined(const TableName& name, const TableState& state) const {
  return {context_within(fence_of(*state.metadata)), fenced_catalog_, name, state};
}

std::string Placement::folder_of(const Namespace& space) const {
  const std::string usual = catalog_.impl().backend->usual_location({space, "table"});
  return usual.empty() ? usual : std::string(parent_of(usual));
}

std::string Placement::reserve(const Principal& who, const TableName& name, const std::string& uuid,
                               const std::string& wanted) {
  std::string folder = wanted.empty() ? catalog_.impl().backend->default_location(name)
                                      : std::string(without_trailing_slash(wanted));
  if (folder.empty()) return "";
  check_spelling(folder);
  if (!authenticator_.authenticates()) return folder;
  if (wanted.empty()) {
    for (const std::string& choice : {folder, folder + "-" + uuid}) {
      if (reserve_if_unused(name, uuid, choice, false)) return choice;
    }
    fail(kDenied, "the folder of the namespace {} lies in that of a table; give it a location",
         format_name(name.space));
  }
  if (who.is_operator()) {
    reserve_as_given(name, uuid, folder);
    return folder;
  }
  const std::string usual = folder_of(name.space);
  if (parent_of(plain(folder)) != plain(usual) || !reserve_if_unused(name, uuid, folder, true)) {
    fail(kDenied, "{} may give a new {} only an unused folder directly in {}, or no location",
         who.name, name.noun(), usual);
  }
  return folder;
}

void Placement::reserve_as_given(const TableName& name, const std::string& uuid,
                                 const std::string& folder) {
  check_spelling(folder);
  state_.execute("INSERT INTO nunatak_folders VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                 {plain(folder), name.to_string(), uuid,
                  std::to_string(catalog_.impl().context.runtime->now_ms())});
}

// A table that was made beside the server knows of no reservation.
bool Placement::holds_table(const std::string& folder) const {
  const auto is_metadata = [](const std::string& file) { return file.ends_with(".metadata.json"); };
  return std::ranges::any_of(catalog_.impl().context.io->list(folder + "/metadata"), is_metadata);
}

bool Placement::is_reserved(const Principal& who, const TableName& name,
                            const std::string& folder) const {
  check_spelling(folder);
  if (who.is_operator()) return true;
  const auto found = state_.query(
      "SELECT 1 FROM nunatak_folders WHERE catalog_name = $1 AND folder = $2 AND staged_name = $3",
      {plain(folder), name.to_string()});
  return !found.empty() && !holds_table(folder);
}

bool Placement::redeem(const Principal& who, const TableName& name, const std::string& uuid,
                       const std::string& folder) {
  check_spelling(folder);
  if (who.is_operator()) {
    mark_used(folder);
    return true;
  }
  if (holds_table(folder)) return false;
  return state_.execute(
             "UPDATE nunatak_folders SET staged_name = '' WHERE catalog_name = $1 AND folder = $2 "
             "AND staged_name = $3 AND staged_uuid = $4",
             {plain(folder), name.to_string(), uuid}) == 1;
}

void Placement::allow_change(const Principal& who, const std::vector<std::string>& before,
                             const std::vector<std::string>& after) {
  for (const std::string& folder : after) {
    if (std::ranges::count(before, folder) > 0) continue;
    check_spelling(folder);
    const bool is_inside = fence_of(before).holds(folder + "/any");
    if (!is_inside && !who.is_operator()) {
      fail(kDenied, "only an admin of the whole catalog may add the folder {}", printable(folder));
    }
    refuse_file_in_the_way(folder);
    if (!is_inside) mark_used(folder);
  }
}

void Placement::release(const std::string& folder) {
  if (!authenticator_.authenticates() || printable(folder) != folder) return;
  state_.execute("DELETE FROM nunatak_folders WHERE catalog_name = $1 AND folder = $2",
                 {plain(folder)});
}

void Placement::check_spelling(const std::string& folder) const {
  const auto is_long = [](const std::string& part) { return part.size() > kMaxNameBytes; };
  if (folder.size() > kMaxLocationBytes || printable(folder) != folder ||
      std::ranges::any_of(split(folder, '/'), is_long)) {
    fail(kInvalidArgument,
         "the location {} must be printable, within {} bytes, and within {} for each folder",
         excerpt(folder), kMaxLocationBytes, kMaxNameBytes);
  }
  roots_->require(folder);
}

// It reserves first and looks second, so of two replicas that race, at least one sees the other.
bool Placement::reserve_if_unused(const TableName& name, const std::string& uuid,
                                  const std::string& folder, bool may_restage) {
  const Context& context = catalog_.impl().context;
  const std::string insert = "INSERT INTO nunatak_folders VALUES ($1, $2, $3, $4, $5) ON CONFLICT ";
  const char* on_conflict =
      may_restage ? "(catalog_name, folder) DO UPDATE SET staged_uuid = $4, staged_ms = $5 "
                    "WHERE nunatak_folders.staged_name = $3"
                  : "DO NOTHING";
  if (context.io->any_file_below(folder) ||
      state_.execute(insert + on_conflict, {plain(folder), name.to_string(), uuid,
                                            std::to_string(context.runtime->now_ms())}) == 0) {
    return false;
  }
  const bool overlaps = !state_
                             .query(
                                 "SELECT 1 FROM nunatak_folders WHERE catalog_name = $1 AND "
                                 "(substr(folder, 1, length($2)) = $2 OR (folder || '/' <> $2 "
                                 "AND substr($2, 1, length(folder) + 1) = folder || '/'))",
                                 {plain(folder) + "/"})
                             .empty();
  if (overlaps) release(folder);
  return !overlaps;
}

void Placement::mark_used(const std::string& folder) {
  if (!authenticator_.authenticates()) return;
  state_.execute(
      "INSERT INTO nunatak_folders VALUES ($1, $2, '', '', 0) "
      "ON CONFLICT (catalog_name, folder) DO UPDATE SET staged_name = ''",
      {plain(folder)});
}

}  // namespace nunatak::server
