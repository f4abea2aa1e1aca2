#include "kernel/catalog/catalog_backend.h"

#include <algorithm>
#include <set>

#include "kernel/base/error.h"
#include "kernel/base/limits.h"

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

TableState CatalogBackend::create_empty(const TableName& name, const Updates&) {
  fail(kUnsupported, "the catalog makes {} only by staging it", name.to_string());
}

std::vector<Namespace> NameStore::namespaces_within(const Namespace& space) {
  std::vector<Namespace> all;
  if (space.empty()) return namespaces();
  if (tolerating({kDenied}, [&] { all = namespaces(); })) {
    std::erase_if(all, [&](const Namespace& one) {
      return std::ranges::mismatch(space, one).in1 != space.end();
    });
    return all;
  }
  all = {space};
  for (size_t i = 0; i < all.size() && std::ssize(all[i]) < kMaxNesting; ++i) {
    tolerating({kDenied},
               [&] { std::ranges::move(child_namespaces(all[i]), std::back_inserter(all)); });
  }
  return all;
}

CommitResult CatalogBackend::commit(const TableName& name, const TableState& base,
                                    const Commit& commit) {
  return commit_all({{name, base, commit}})[0];
}

}  // namespace nunatak
