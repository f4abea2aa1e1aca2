# nunatak._native, for the interpreter in Python_EXECUTABLE, and its stub.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

set(NUNATAK_MODULE_DIR ${PROJECT_SOURCE_DIR}/python/nunatak CACHE PATH "Where the module is left")
set(package ${NUNATAK_MODULE_DIR})
nunatak_sources(sources src apps/python)
nanobind_add_module(nunatak_python NB_SUPPRESS_WARNINGS NOSTRIP PROTECT_STACK ${sources})
set_target_properties(nunatak_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
target_precompile_headers(nunatak_python PRIVATE <nanobind/nanobind.h> ${NUNATAK_ARROW_HEADERS})
target_link_libraries(nunatak_python PRIVATE nunatak_sql)
# Only the module's entry is exported, so nothing of ours meets another library's symbols.
target_link_options(nunatak_python PRIVATE LINKER:--exclude-libs,ALL)

if(NUNATAK_SANITIZE)
  return()  # The stub is made by importing the module.
endif()
nanobind_add_stub(nunatak_stub MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package}
  INCLUDE_PRIVATE DEPENDS nunatak_python)
