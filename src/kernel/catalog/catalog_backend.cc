#include "kernel/catalog/catalog_backend.h"

#include <algorithm>
#include <set>

#include "kernel/base/error.h"

namespace nunatak {

std::vector<Namespace> NameStore::child_namespaces(const Namespace& parent) {
  std::set<Namespace> children;
  for (Namespace& space : namespaces()) {
    if (space.size() <= parent.size() || !std::equal(parent.begin(), parent.end(), space.begin()))
      continue;
    space.resize(parent.size() + 1);
    children.insert(std::move(space));
  }
  return {children.begin(), children.end()};
}

void NameStore::drop_and_purge(const TableName& name) {
  fail(kUnsupported, "the catalog cannot delete the files of {} by itself", name.to_string());
}

Properties NameStore::notes(const Namespace& space) {
  return only_notes(namespace_properties(space).value_or(Properties()));
}

Properties only_notes(Properties properties) {
  std::erase_if(properties, [](const auto& one) { return !one.first.starts_with(kNotePrefix); });
  return properties;
}

Properties without_notes(Properties properties) {
  std::erase_if(properties, [](const auto& one) { return one.first.starts_with(kNotePrefix); });
  return properties;
}

Updates CatalogBackend::stage_create(const TableName&, Updates definition) { return definition; }

CommitResult CatalogBackend::commit(const TableName& name, const TableState& base,
                                    const Commit& commit) {
  return commit_all({{name, base, commit}})[0];
}

}  // namespace nunatak
