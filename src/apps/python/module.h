// The parts of nunatak._native. It mirrors the C++ API; python/nunatak gives it Python's manners.
#pragma once

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "apps/python/calls.h"
#include "nunatak/executor.h"

namespace nunatak::python {

using namespace nb::literals;

void bind_streams(nb::module_& module);
void bind_filters(nb::module_& module);
void bind_files(nb::module_& module);
void bind_arrow_filters(nb::module_& module);
void bind_views(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_transactions(nb::module_& module);
void bind_catalogs(nb::module_& module);
void bind_workers(nb::module_& module);
void bind_maintenance(nb::module_& module);
void bind_loading(nb::module_& module);

template <typename Options>
nb::class_<Options> bind_options(nb::module_& module, const char* name) {
  return nb::class_<Options>(module, name).def(nb::init<>());
}

// "Name(member=value, ...)".
nb::str describe_members(nb::handle result);

// Users see these as they are.
template <typename Result>
nb::class_<Result> bind_result(nb::module_& module, const char* name, const char* doc) {
  return nb::class_<Result>(module, name, doc).def("__repr__", describe_members);
}

// `function` takes a path and gives a Stream.
std::function<ArrowStream(const std::string&)> reader_of(nb::callable function);

}  // namespace nunatak::python
