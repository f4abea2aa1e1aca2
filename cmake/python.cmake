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

# The same for Python's stable ABI, which serves every version from 3.12 on. It needs only headers.
set(NUNATAK_STABLE_ABI_INCLUDE_DIR "" CACHE PATH "The headers of Python 3.12")
if(NUNATAK_STABLE_ABI_INCLUDE_DIR)
  add_library(nunatak_python_stable MODULE EXCLUDE_FROM_ALL ${sources} ${NB_DIR}/src/nb_combined.cpp)
  set_target_properties(nunatak_python_stable PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so)
  set_source_files_properties(${NB_DIR}/src/nb_combined.cpp PROPERTIES
    COMPILE_OPTIONS "-w;-fno-strict-aliasing")
  target_compile_definitions(nunatak_python_stable PRIVATE Py_LIMITED_API=0x030C0000 NB_COMPACT_ASSERTIONS)
  target_include_directories(nunatak_python_stable SYSTEM PRIVATE
    ${NUNATAK_STABLE_ABI_INCLUDE_DIR} ${NB_DIR}/include ${NB_DIR}/ext/robin_map/include)
  target_precompile_headers(nunatak_python_stable PRIVATE <nanobind/nanobind.h> ${NUNATAK_ARROW_HEADERS})
  set_source_files_properties(${NB_DIR}/src/nb_combined.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  target_link_libraries(nunatak_python_stable PRIVATE nunatak_sql)
  target_link_options(nunatak_python_stable PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(NUNATAK_SANITIZE)
  return()  # The stub is made by importing the module.
endif()
nanobind_add_stub(nunatak_stub MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package}
  INCLUDE_PRIVATE DEPENDS nunatak_python)
