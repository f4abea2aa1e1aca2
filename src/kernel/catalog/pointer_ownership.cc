#include "kernel/catalog/pointer_ownership.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/ownership.h"
#include "kernel/metadata/properties.h"

namespace nunatak {

bool PointerOwnership::names_another_owner(const TableMetadata& table) {
  const std::string owner = text_property(table.properties, kOwnerProperty);
  return !owner.empty() && store_.compare_identity(owner) != Kinship::kSame;
}

std::string PointerOwnership::why_borrowed(const TableName& name, const TableState& state) {
  const TableMetadata& table = *state.metadata;
  if (home_ != nullptr && home_->displacement())
    return "is in a warehouse that was copied or moved";
  if (names_another_owner(table))
    return "belongs to the catalog " + table.properties.at(kOwnerProperty);
  if (is_marked_borrowed(table) || store_.is_borrowed(name, table))
    return "was registered from elsewhere";
  if (lies_apart(table, state.location))
    return "describes the files of another table, in " + table.location;
  if (table.properties.contains(kOwnerProperty) || claim_of(table) > 0) return "";
  // It names no owner, since another engine or an earlier release made it.
  if (home_ != nullptr && home_->is_in_another_database())
    return "was in this catalog before its database was copied or moved";
  const std::string other = store_.catalog_around(state.location);
  return other.empty() ? "" : "lies in the warehouse of the catalog " + other;
}

std::vector<TableName> PointerOwnership::tables_at(std::string_view metadata_folder) {
  // Spellings of a folder differ at the front, through schemes and links.
  const std::string ending =
      str("/{}/{}/", file_name_of(parent_of(metadata_folder)), file_name_of(metadata_folder));
  std::vector<TableName> names;
  for (const auto& [name, pointer] : store_.pointers(ending)) {
    if (name.is_view || pointer.find(ending) == pointer.npos) continue;
    if (may_be_same_place(parent_of(pointer), metadata_folder)) names.push_back(name);
  }
  return names;
}

bool PointerOwnership::is_borrowed_if_registered(const TableName& name, const TableState& state,
                                                 Provenance provenance) {
  if (provenance == Provenance::kOurs) return false;
  const TableMetadata& table = *state.metadata;
  if (lies_apart(table, state.location) || is_marked_borrowed(table) || names_another_owner(table))
    return true;
  if (table.properties.contains(kOwnerProperty)) return false;
  if (provenance == Provenance::kAnotherCatalog) return true;
  const std::string_view folder = parent_of(state.location);
  // A second name shares the standing of the first. Neither deletes while both are there.
  for (const TableName& twin : tables_at(folder)) {
    if (store_.pointer(twin)) return store_.is_borrowed(twin, table);
  }
  const auto dropped = find_dropped(store_, name.space, table.uuid, folder);
  return !dropped || !dropped->is_still_ours(table);
}

std::optional<bool> PointerOwnership::mark(const TableName& name, const TableMetadata& base,
                                           TableMetadata& next) {
  const bool is_new = base.format_version == 0;
  if (is_new || claim_of(next) > claim_of(base)) {
    next.properties.erase(kBorrowedProperty);
    next.properties.erase(kOwnerProperty);
    if (std::string identity = store_.identity(); !identity.empty())
      next.properties[kOwnerProperty] = std::move(identity);
    return is_new ? std::nullopt : std::optional(false);
  }
  if (is_marked_borrowed(next)) return std::nullopt;
  std::unique_lock lock(mutex_);
  if (not_borrowed_.contains({name, base.uuid}) && !is_marked_borrowed(base)) return std::nullopt;
  lock.unlock();
  // The mark tells the owner that this version is no failed commit of its own.
  if (is_marked_borrowed(base) || names_another_owner(base) || store_.is_borrowed(name, base)) {
    next.properties[kBorrowedProperty] = "true";
    return std::nullopt;
  }
  constexpr size_t kMaxRemembered = 10'000;
  lock.lock();
  if (not_borrowed_.size() == kMaxRemembered) not_borrowed_.clear();
  not_borrowed_.emplace(name, base.uuid);
  return std::nullopt;
}

void PointerOwnership::forget() {
  const std::lock_guard lock(mutex_);
  not_borrowed_.clear();
}

}  // namespace nunatak
