#include "kernel/catalog/hints.h"

#include "kernel/base/error.h"

namespace nunatak {
namespace {

constexpr size_t kMaxNamespacesToSearch = 30;

void until_refused(const auto& search) {
  try {
    search();
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
  }
}

}  // namespace

std::vector<Namespace> namespaces_to_suggest(NameStore& names) {
  std::vector<Namespace> found;
  until_refused([&] {
    found = names.child_namespaces({});
    for (size_t i = 0; i < found.size() && found.size() <= kMaxNamespacesToSearch; ++i) {
      for (Namespace& child : names.child_namespaces(found[i])) found.push_back(std::move(child));
    }
  });
  return found;
}

std::vector<TableName> names_to_suggest(NameStore& names, const Namespace& space, bool with_views) {
  std::vector<Namespace> spaces = namespaces_to_suggest(names);
  if (spaces.size() > kMaxNamespacesToSearch) spaces = {space};
  std::vector<TableName> found;
  until_refused([&] {
    for (const Namespace& one : spaces) {
      for (std::string& name : names.tables(one)) found.push_back({one, std::move(name)});
      if (!with_views) continue;
      for (std::string& name : names.views(one)) found.push_back({one, std::move(name), true});
    }
  });
  return found;
}

}  // namespace nunatak
