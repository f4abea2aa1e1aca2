// Makes a warehouse that was copied or moved by hand stand alone.
//
// It only adds files: metadata with the new paths goes beside the old, under other names, and then
// the catalog points at it. So it can be cut short and run again. The old files become orphans.

#include <regex>

#include "kernel/base/text.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/catalog/home.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "kernel/metadata/properties.h"
#include "kernel/retention/reachable.h"
#include "rows/maintenance/relocation.h"
#include "rows/table/impl.h"
#include "rows/table/registrations.h"

namespace nunatak {
namespace {

using Outcome = Registration::Outcome;

// With another UUID in its name, so that it still looks like a writer's file.
std::string renamed(const std::string& path, const std::string& uuid) {
  static const std::regex kUuid("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  const std::string name(file_name_of(path));
  const std::string other = std::regex_replace(name, kUuid, uuid);
  return str("{}/{}", parent_of(path), other != name ? other : uuid + "-" + name);
}

class WarehouseRelocation {
 public:
  WarehouseRelocation(const Catalog& catalog, Home& home, Displacement displacement)
      : catalog_(*catalog.impl().backend),
        context_(catalog.impl().context),
        output_(home.bare_io(), context_.runtime, context_.keys),
        unguarded_(home.unguarded_catalog()),
        store_(home.store()),
        former_identity_(home.recorded_identity()),
        moved_(std::move(displacement)) {}

  std::vector<Registration> run() {
    std::vector<Registration> done;
    for (const Namespace& space : store_.namespaces()) relocate_namespace(space);
    for (const auto& [name, pointer] : store_.pointers("")) {
      Registration& entry = done.emplace_back(name.to_string(), name.noun());
      record_failure(
          entry, [&] { name.is_view ? relocate_view(name, entry) : relocate_table(name, entry); });
    }
    for (const Namespace& space : store_.noted_namespaces()) {
      for (DroppedTable& dropped : dropped_tables(store_, space))
        relocate_dropped(std::move(dropped));
    }
    return done;
  }

 private:
  bool is_here(std::string_view path) const {
    return lies_in(path, moved_.warehouse) && !moved_.new_path(path);
  }

  void relocate_namespace(const Namespace& space) {
    const std::string location =
        text_property(store_.namespace_properties(space).value_or(Properties()), "location");
    if (location.empty() || is_here(location)) return;
    if (const auto path = moved_.new_path(location)) {
      store_.update_namespace(space, {{"location", *path}}, {});
    } else if (moved_.has_original) {
      store_.update_namespace(space, {}, {"location"});
    }
  }

  void relocate_view(const TableName& name, Registration& entry) {
    ViewState view = catalog_.load_view(name).value();
    std::string& location = view.metadata.location;
    const auto path = moved_.new_path(location);
    if (path || (moved_.has_original && !is_here(location))) {
      location = path ? *path : unguarded_->default_location(name);
      view.metadata.properties.erase("write.metadata.path");
      if (!unguarded_->commit_view(name, view.location, view.metadata))
        fail(kConflict, "it changed meanwhile");
    } else {
      entry.outcome = Outcome::kPresent;
    }
    entry.detail = location;
  }

  bool was_borrowed(const LoadedTable& table) const {
    const std::string owner = text_property(table.metadata().properties, kOwnerProperty);
    const bool is_anothers =
        !owner.empty() && owner != former_identity_ && owner != store_.identity();
    return is_anothers || is_marked_borrowed(table.metadata()) ||
           store_.is_borrowed(table.name, table.metadata());
  }

  bool has_folder_outside(const TableMetadata& table) const {
    return std::ranges::any_of(current_folders(table), [&](const std::string& folder) {
      return !is_here(folder) && !moved_.new_path(folder);
    });
  }

  void relocate_table(const TableName& name, Registration& entry) {
    const auto state = catalog_.load(name);
    if (!state) fail(kNotFound, "it has been dropped");
    const LoadedTable table{context_, unguarded_, name, *state};
    const TableMetadata& metadata = table.metadata();
    const bool is_outside = has_folder_outside(metadata);
    // Files outside the warehouse were not copied with it. If the original is there, they are now.
    const bool copies = is_outside && moved_.has_original && !was_borrowed(table);
    // If it is not, it may only be on another machine, and still own them.
    bool is_borrowed = was_borrowed(table) || (is_outside && !copies);
    const bool is_settled = text_property(metadata.properties, kOwnerProperty) == store_.identity();
    const bool rewrites = copies || moved_.new_path(state->location) ||
                          moved_.new_path(metadata.location) ||
                          (moved_.is_relinked && !is_borrowed && !is_settled);
    // If only the catalog's file was copied, the original has these very files.
    is_borrowed |=
        !rewrites && !is_settled && moved_.has_original && moved_.former_warehouses.empty();
    if (!rewrites && !is_borrowed) {
      entry = {entry.name, entry.type, Outcome::kPresent, metadata.location};
      return;
    }
    const auto publish = [&](const TableState& next) {
      const bool has_swapped = store_.swap({{.name = name,
                                             .expected = state->location,
                                             .next = next.location,
                                             .table = next.metadata,
                                             .is_borrowed = is_borrowed}});
      if (!has_swapped) fail(kConflict, "it changed meanwhile");
      entry.detail = next.metadata->location;
    };
    rewrites ? rewrite(table, copies, is_borrowed, publish) : publish(*state);
    if (!rewrites) entry.outcome = Outcome::kPresent;
    if (is_borrowed) entry.detail += ", borrowed until `nunatak adopt`";
  }

  // One that cannot be read, as after a purge, can at least do the original no harm.
  void relocate_dropped(DroppedTable dropped) {
    if (is_here(dropped.metadata_location)) return;
    const bool was_borrowed = std::exchange(dropped.was_borrowed, true);
    record_drop(store_, dropped);
    if (!moved_.new_path(dropped.metadata_location)) return;
    Registration ignored;
    record_failure(ignored, [&] {
      const TableState state{read_metadata(*context_.io, dropped.metadata_location),
                             dropped.metadata_location};
      dropped.was_borrowed = was_borrowed || has_folder_outside(*state.metadata);
      rewrite({context_, unguarded_, dropped.name, state}, false, dropped.was_borrowed,
              [&](const TableState& next) {
                dropped.metadata_location = next.location;
                record_drop(store_, dropped);
              });
    });
  }

  // Added files may lie beside the warehouse, in a folder that was moved as a whole.
  std::string moved_along(const std::string& path) const {
    const auto exists = [&](const std::string& one) {
      return tolerating({kNotFound, kInvalidArgument}, [&] { output_.io->open(one); });
    };
    if (!is_local(path) || moved_.former_warehouses.empty() || exists(path)) return path;
    std::string_view former = moved_.former_warehouses[0];
    for (std::string_view now = moved_.warehouse;
         file_name_of(former) == file_name_of(now) && !file_name_of(now).empty();) {
      former = parent_of(former);
      now = parent_of(now);
      const auto rest = part_below(path, NormalPath(former));
      if (rest && exists(std::string(now) + *rest)) return std::string(now) + *rest;
    }
    return path;
  }

  Relocation::Map new_paths(const LoadedTable& table, bool copies_outside) const {
    const TableMetadata& metadata = table.metadata();
    std::vector<NormalPath> outside;
    if (copies_outside) {
      for (const std::string& folder : current_folders(metadata)) outside.emplace_back(folder);
      for (const std::string& folder : former_folders(metadata)) outside.emplace_back(folder);
      for (const std::string& folder : taken_folders(metadata)) outside.emplace_back(folder);
    }
    std::string location = moved_.new_path(metadata.location).value_or(metadata.location);
    if (copies_outside && !is_here(location)) location = unguarded_->default_location(table.name);
    return [=, this, prefix = NormalPath(metadata.location)](const std::string& path) {
      if (auto actual = moved_.new_path(path)) return std::move(*actual);
      const auto holds_it = [&](const NormalPath& one) {
        return NormalPath(path).is_surely_in(one);
      };
      if (std::ranges::none_of(outside, holds_it)) return moved_along(path);
      const auto rest = part_below(path, prefix);
      return rest ? location + *rest : external_path(location, path);
    };
  }

  void rewrite(const LoadedTable& table, bool copies_outside, bool is_borrowed,
               const std::function<void(const TableState&)>& publish) {
    const Relocation::Map new_path = new_paths(table, copies_outside);
    std::unordered_map<std::string, std::string> rewritten;
    Reach(context_, false).everything(table.state, [&](const std::string& path, FileKind kind) {
      using enum FileKind;
      if (kind != kPositionDeletes && kind != kManifest && kind != kManifestList &&
          kind != kMetadata)
        return;
      if (!rewritten.contains(path))
        rewritten[path] = renamed(new_path(path), context_.runtime->random_uuid());
    });
    // With the next version's number, it is also the one that a reader of the folder takes.
    TableMetadata placed{.location = new_path(table.metadata().location),
                         .properties = table.metadata().properties};
    placed.properties["write.metadata.path"] = new_path(metadata_folder(table.metadata()));
    const std::string newest = rewritten[table.state.location] =
        next_metadata_location(placed, table.state.location, context_.runtime->random_uuid());

    Properties marks = ownership_of_copy(table, is_borrowed ? "" : store_.identity());
    if (is_borrowed) marks[kBorrowedProperty] = "true";
    const auto amend = [&](TableMetadata& version) {
      relocate_listed_folders(version, new_path);
      for (const auto& [key, value] : marks) version.properties[key] = value;
    };
    const auto target_of = [&](const std::string& path) {
      const auto found = rewritten.find(path);
      return found != rewritten.end() ? found->second : new_path(path);
    };
    Relocation relocation(table, output_, target_of, std::identity(), amend);
    relocation.run();
    relocation.copy_the_rest(/*skips_present=*/true);
    const TableState next{read_metadata(*output_.io, newest), newest};
    relocation.keep();  // A swap whose answer is lost may have landed.
    publish(next);
  }

  // A folder that has not come along is the original's.
  void relocate_listed_folders(TableMetadata& version, const Relocation::Map& new_path) const {
    const auto relocated = [&](std::vector<std::string> folders) {
      for (std::string& folder : folders) folder = new_path(folder);
      std::erase_if(folders, [&](const std::string& folder) { return !is_here(folder); });
      return folders;
    };
    set_listed_folders(version, relocated(former_folders(version)),
                       relocated(taken_folders(version)));
  }

  CatalogBackend& catalog_;
  const Context context_;  // It reads files from where they now lie.
  const Context output_;
  const std::shared_ptr<CatalogBackend> unguarded_;
  PointerStore& store_;
  const std::string former_identity_;
  const Displacement moved_;
};

}  // namespace

std::vector<Registration> relocate_warehouse(const Catalog& catalog) {
  Home* home = catalog.impl().backend->home();
  const auto displacement = home != nullptr ? home->displacement() : nullptr;
  if (!displacement) return {};
  std::vector<Registration> done = WarehouseRelocation(catalog, *home, *displacement).run();
  if (std::ranges::count(done, Outcome::kFailed, &Registration::outcome) == 0) home->record_anew();
  return done;
}

}  // namespace nunatak
