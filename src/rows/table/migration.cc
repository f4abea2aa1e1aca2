#include "nunatak/migration.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/parallel.h"
#include "kernel/catalog/home.h"
#include "kernel/retention/adoption.h"
#include "rows/table/impl.h"
#include "rows/table/registrations.h"

namespace nunatak {
namespace {

using Outcome = Registration::Outcome;

bool comes_after(const TableState& later, const TableState& earlier) {
  const TableMetadata& table = *later.metadata;
  return std::ranges::count(table.metadata_log, earlier.location, &MetadataLogEntry::file) > 0;
}

class Migration {
 public:
  Migration(const Catalog& source, const Catalog& target, bool is_dry_run)
      : source_(source),
        from_(*source.impl().backend),
        to_(*target.impl().backend),
        runtime_(*target.impl().context.runtime),
        is_dry_run_(is_dry_run) {}

  void add_namespace(const std::string& name) {
    const Namespace space = parse_name(name);
    Registration entry{name, "namespace"};
    std::vector<TableName> contents;
    std::vector<std::string> children;
    record_failure(entry, [&] {
      children = source_.list_namespaces(name);
      for (std::string& table : from_.names().tables(space)) contents.push_back({space, table});
      for (std::string& view : from_.names().views(space)) contents.push_back({space, view, true});
      if (to_.names().namespace_properties(space)) {
        entry.outcome = Outcome::kPresent;
      } else if (!is_dry_run_) {
        to_.names().create_namespace(space, source_.namespace_properties(name));
      }
    });
    done.push_back(entry);
    const size_t first = done.size();
    for (const TableName& one : contents) done.push_back({one.to_string(), one.noun()});
    parallel_for(runtime_, contents.size(), [&](size_t i) {
      Registration& one = done[first + i];
      record_failure(one, [&] {
        contents[i].is_view ? add_view(contents[i], one) : add_table(contents[i], one);
      });
    });
    for (const std::string& child : children) add_namespace(child);
  }

  std::vector<Registration> done;

 private:
  void add_table(const TableName& name, Registration& entry) {
    const auto theirs = from_.load(name);
    if (!theirs) fail(kNotFound, "it has been dropped");
    entry.detail = theirs->location;
    const auto ours = to_.load(name);
    if (!ours) {
      if (!is_dry_run_) to_.register_table(name, theirs->location, Provenance::kAnotherCatalog);
    } else if (ours->location == theirs->location || comes_after(*ours, *theirs)) {
      entry.outcome = Outcome::kPresent;
    } else if (comes_after(*theirs, *ours)) {
      fail(kAlreadyExists,
           "the source has had commits since it was registered; drop it here, without PURGE, and "
           "register it again");
    } else {
      fail_taken(ours->metadata->uuid == theirs->metadata->uuid);
    }
  }

  void add_view(const TableName& name, Registration& entry) {
    const auto theirs = from_.load_view(name);
    if (!theirs) fail(kNotFound, "it has been dropped");
    entry.detail = theirs->location;
    const auto ours = to_.load_view(name);
    if (!ours) {
      if (!is_dry_run_) to_.register_view(name, theirs->location);
    } else if (ours->location == theirs->location) {
      entry.outcome = Outcome::kPresent;
    } else {
      fail_taken(ours->metadata.uuid == theirs->metadata.uuid);
    }
  }

  [[noreturn]] static void fail_taken(bool is_same) {
    fail(kAlreadyExists, "{}",
         is_same ? "both catalogs have it, at different versions" : "another has its name");
  }

  const Catalog& source_;
  CatalogBackend& from_;
  CatalogBackend& to_;
  const Runtime& runtime_;
  const bool is_dry_run_;
};

}  // namespace

std::vector<Registration> register_all(const Catalog& source, const Catalog& target,
                                       const RegisterAllOptions& options) {
  std::vector<std::string> roots = source.list_namespaces(options.namespace_name);
  if (!options.namespace_name.empty()) roots = {options.namespace_name};
  // A target that cannot be reached is one failure, not one for each table.
  target.list_namespaces();
  Migration migration(source, target, options.dry_run);
  for (const std::string& root : roots) migration.add_namespace(root);
  return std::move(migration.done);
}

bool adopt_table(const Table& table, const AdoptOptions& options) {
  return adopt(table.impl(), options.force);
}

std::vector<Registration> adopt_all(const Catalog& catalog, std::string_view namespace_name,
                                    const AdoptOptions& options) {
  Home* home = catalog.impl().backend->home();
  if (home != nullptr) home->require_in_place();
  std::vector<Registration> done;
  for (const std::string& name : tables_below(catalog, namespace_name)) {
    Registration& entry = done.emplace_back(name, "table");
    record_failure(entry, [&] {
      const Table table = catalog.table(name);
      entry.detail = table.location();
      if (!adopt_table(table, options)) entry.outcome = Outcome::kPresent;
    });
  }
  const bool has_all = namespace_name.empty() &&
                       std::ranges::count(done, Outcome::kFailed, &Registration::outcome) == 0;
  if (has_all && home != nullptr && home->is_in_another_database()) home->record_anew();
  return done;
}

}  // namespace nunatak
