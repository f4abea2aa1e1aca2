#include "apps/python/module.h"

namespace nunatak::python {

nb::str describe_members(nb::handle result) {
  std::string members;
  for (const nb::handle name : result.type().attr("__dict__")) {
    const std::string_view text = nb::str(name).c_str();
    if (text.starts_with('_')) continue;
    members +=
        str("{}{}={}", members.empty() ? "" : ", ", text, nb::repr(result.attr(name)).c_str());
  }
  return nb::str("{}({})").format(result.type().attr("__name__"), members);
}

}  // namespace nunatak::python

// NOLINTNEXTLINE: the macro's own code.
NB_MODULE(_native, module) {
  namespace python = nunatak::python;
  nanobind::set_leak_warnings(false);
  python::translate_errors();
  module.attr("version") = NUNATAK_VERSION;
  // In this order, each finds the classes that its signatures name.
  for (const auto bind :
       {python::bind_streams, python::bind_filters, python::bind_tables, python::bind_files,
        python::bind_arrow_filters, python::bind_transactions, python::bind_catalogs,
        python::bind_views, python::bind_workers, python::bind_maintenance, python::bind_loading}) {
    bind(module);
  }
}
