// Views, which cross as the spec's JSON.

#include "apps/python/module.h"
#include "kernel/io/path.h"
#include "remote/rest_protocol/create_json.h"
#include "rows/table/impl.h"

namespace nunatak::python {
namespace {

using Text = const std::string&;

TableName view_named(Text name) {
  TableName parsed = TableName::parse(name);
  parsed.is_view = true;
  return parsed;
}

std::optional<std::string> load_view(const Catalog& catalog, Text name) {
  const auto view = catalog.impl().backend->load_view(view_named(name));
  return view ? std::optional(to_json(view->metadata)) : std::nullopt;
}

// `request` is the REST spec's.
void create_view(const Catalog& catalog, Text name, Text request) {
  CatalogBackend& backend = *catalog.impl().backend;
  const TableName parsed = view_named(name);
  ViewMetadata view = rest::CreateViewRequest::read(Json::parse(request))
                          .metadata(catalog.impl().context.runtime->random_uuid());
  view.location =
      view.location.empty() ? backend.default_location(parsed) : absolute_location(view.location);
  if (catalog.has_table(name) || !backend.commit_view(parsed, "", view))
    fail(kAlreadyExists, "the name {} is taken", parsed.to_string());
}

}  // namespace

void bind_views(nb::module_& module) {
  module.def("load_view", load_view, kUnlocked);
  module.def("create_view", create_view, kUnlocked);
  module.def(
      "register_view",
      [](const Catalog& catalog, Text name, Text location) {
        catalog.impl().backend->register_view(view_named(name), absolute_location(location));
      },
      kUnlocked);
  module.def(
      "drop_view",
      [](const Catalog& catalog, Text name) {
        catalog.impl().backend->names().drop_table(view_named(name));
      },
      kUnlocked);
}

}  // namespace nunatak::python
