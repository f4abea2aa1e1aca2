#include "kernel/catalog/dropped_tables.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/io/path.h"
#include "kernel/metadata/ownership.h"

namespace nunatak {
namespace {

// False if it failed for any reason but an interrupt.
bool succeeds(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    return false;
  }
}

}  // namespace

bool DroppedTable::is_still_ours(const TableMetadata& table) const {
  return !was_borrowed && claim == claim_of(table);
}

bool drop_restorably(CatalogBackend& catalog, Runtime& runtime, const TableName& name) {
  DroppedTable dropped{name};
  // A damaged table can be dropped too.
  succeeds([&] {
    const auto table = catalog.load(name);
    if (!table) return;
    dropped.metadata_location = table->location;
    dropped.uuid = table->metadata->uuid;
    dropped.claim = claim_of(*table->metadata);
    dropped.was_borrowed = true;
    dropped.was_borrowed = !catalog.ownership(name, *table).why_borrowed.empty();
  });
  // A commit may have landed since the table was read.
  if (std::string last = catalog.names().drop_table(name); !last.empty())
    dropped.metadata_location = std::move(last);
  if (dropped.metadata_location.empty()) return false;
  dropped.dropped_ms = runtime.now_ms();
  dropped.key = str("{}{:016x}", kNotePrefix, runtime.random());
  return succeeds([&] { record_drop(catalog.names(), dropped); });
}

TableState restore_dropped(CatalogBackend& catalog, const TableName& name) {
  NameStore& names = catalog.names();
  const std::vector<DroppedTable> all = dropped_tables(names, name.space);
  const auto last = std::ranges::find(all, name, &DroppedTable::name);
  if (names.has_table(name)) {
    fail(kAlreadyExists, "the table {} exists. Give a snapshot or a time to go back to{}",
         name.to_string(),
         last == all.end() ? "" : "; or rename it, to restore the one that was dropped");
  }
  if (last == all.end()) {
    fail(kNotFound,
         "the catalog remembers no dropped table {}. If another program dropped it, register its "
         "newest metadata file",
         name.to_string());
  }
  for (const TableName& other :
       catalog.tables_at(std::string(parent_of(last->metadata_location)))) {
    const auto table = catalog.load(other);
    if (table && table->metadata->uuid == last->uuid)
      fail(kAlreadyExists, "{} is in the catalog again, as {}", name.to_string(),
           other.to_string());
  }
  if (!names.namespace_properties(name.space))
    tolerating({kAlreadyExists}, [&] { names.create_namespace(name.space, {}); });
  try {
    const TableState table = catalog.register_table(
        name, last->metadata_location,
        last->was_borrowed ? Provenance::kAnotherCatalog : Provenance::kOurs);
    forget_drop(names, *last);
    return table;
  } catch (const Error& error) {
    const std::string when = format_time_ms(last->dropped_ms);
    if (error.code() != kNotFound)
      rethrow_at(str("cannot restore {}, which was dropped at {}", name.to_string(), when));
    const auto earlier = std::ranges::find(last + 1, all.end(), name, &DroppedTable::name);
    fail(kNotFound, "cannot restore {}: it was purged at {}, or its files have gone since{}",
         name.to_string(), when,
         earlier == all.end()
             ? ""
             : ". For the table of that name before it, register " + earlier->metadata_location);
  }
}

std::vector<DroppedTable> dropped_tables(NameStore& names, const Namespace& space) {
  std::vector<DroppedTable> all;
  for (const auto& [key, text] : names.notes(space)) {
    // Where notes are properties, anyone may have edited one.
    tolerating({kCorrupt}, [&] {
      const Json note = Json::parse(text);
      all.push_back({{space, note["name"].string()},
                     note["dropped-ms"].int64(),
                     note["metadata-location"].string(),
                     note["uuid"].string(),
                     note["borrowed"].boolean(),
                     key,
                     note["claim"].int64()});
    });
  }
  std::ranges::sort(all, std::greater(), &DroppedTable::dropped_ms);
  return all;
}

std::optional<DroppedTable> find_dropped(NameStore& names, const Namespace& likely,
                                         std::string_view uuid, std::string_view metadata_folder) {
  std::optional<DroppedTable> found;
  const auto search = [&](const Namespace& space) {
    tolerating({kDenied}, [&] {
      for (DroppedTable& one : dropped_tables(names, space)) {
        if (found || one.uuid != uuid) continue;
        if (is_same_place(parent_of(one.metadata_location), metadata_folder))
          found = std::move(one);
      }
    });
    return found.has_value();
  };
  if (!search(likely))
    tolerating({kDenied},
               [&] { std::ignore = std::ranges::any_of(names.noted_namespaces(), search); });
  return found;
}

void record_drop(NameStore& names, const DroppedTable& table) {
  std::vector<DroppedTable> earlier = dropped_tables(names, table.name.space);
  std::erase_if(earlier, [&](const DroppedTable& one) { return one.key == table.key; });
  std::vector<std::string> oldest;
  for (size_t i = names.max_notes() - 1; i < earlier.size(); ++i) oldest.push_back(earlier[i].key);
  JsonWriter out;
  out.begin_object().member("name", table.name.name).member("dropped-ms", table.dropped_ms);
  out.member("metadata-location", table.metadata_location).member("uuid", table.uuid);
  out.member("borrowed", table.was_borrowed).member("claim", table.claim).end_object();
  names.update_notes(table.name.space, {{table.key, out.take()}}, oldest);
}

void forget_drop(NameStore& names, const DroppedTable& table) {
  succeeds([&] { names.update_notes(table.name.space, {}, {table.key}); });
}

}  // namespace nunatak
