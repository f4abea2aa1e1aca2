cmake_minimum_required(VERSION 3.25)
project(nunatak VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

option(NUNATAK_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(NUNATAK_FUZZ "Build the libFuzzer targets" OFF)
set(NUNATAK_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

find_package(Threads REQUIRED)
find_package(simdjson REQUIRED)
find_package(libdeflate REQUIRED)
find_package(zstd REQUIRED)
find_package(Snappy REQUIRED)
find_package(roaring REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
find_package(CLI11 REQUIRED)
# ORC's own CMake package asks for the development files of everything that it links.
find_library(ORC_LIBRARY orc REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_path(DUCKDB_INCLUDE_DIR duckdb.hpp REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(POSTGRES_LIBRARY pq REQUIRED)
find_library(THRIFT_LIBRARY thrift REQUIRED)
find_library(YAML_LIBRARY yaml-cpp REQUIRED)
find_library(BZIP2_LIBRARY bz2 REQUIRED)
find_library(LZMA_LIBRARY lzma REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(EXPAT_LIBRARY expat REQUIRED)
find_library(CURL_LIBRARY curl REQUIRED)
find_library(CRYPTO_LIBRARY crypto REQUIRED)
find_library(ICONV_LIBRARY iconv)  # Where there is none, the C library has it.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
add_compile_definitions(NUNATAK_VERSION="${PROJECT_VERSION}")
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()
if(NUNATAK_SANITIZE)
  add_compile_options(-fsanitize=${NUNATAK_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${NUNATAK_SANITIZE})
endif()

set(NUNATAK_STD_HEADERS
  <algorithm> <array> <atomic> <charconv> <cmath> <format> <functional> <map> <memory> <mutex>
  <optional> <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector>)
set(NUNATAK_ARROW_HEADERS ${NUNATAK_STD_HEADERS} <arrow/api.h>)

# Sets `out` to the sources in the given folders below `root`.
function(nunatak_sources out root)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/${root}/\\1/*.cc")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# Planning, commits and catalogs build and are tested without Arrow.
set(NUNATAK_CORE_LAYERS
  base io net avro crypto types expr metadata puffin manifest plan catalog commit maintain rest backends)
nunatak_sources(sources src ${NUNATAK_CORE_LAYERS})
add_library(nunatak_core STATIC ${sources})
target_include_directories(nunatak_core PUBLIC include src)
target_precompile_headers(nunatak_core PRIVATE ${NUNATAK_STD_HEADERS})
target_link_libraries(nunatak_core PRIVATE
  Threads::Threads simdjson::simdjson libdeflate::libdeflate_shared zstd::libzstd_shared
  Snappy::snappy roaring::roaring SQLite3::SQLite3 ${CURL_LIBRARY} ${CRYPTO_LIBRARY}
  ${POSTGRES_LIBRARY} ${THRIFT_LIBRARY} ${BZIP2_LIBRARY} ${LZMA_LIBRARY})
include(cmake/storage.cmake)

# Only these files see DuckDB's headers, which are slow to compile.
file(GLOB duckdb_sources CONFIGURE_DEPENDS src/engine/duckdb_*.cc)
add_library(nunatak_duckdb OBJECT ${duckdb_sources})
target_include_directories(nunatak_duckdb SYSTEM PRIVATE ${DUCKDB_INCLUDE_DIR})
target_precompile_headers(nunatak_duckdb PRIVATE ${NUNATAK_ARROW_HEADERS} <duckdb.hpp>)
target_link_libraries(nunatak_duckdb PRIVATE nunatak_core Arrow::arrow_shared)

set(NUNATAK_ARROW_LAYERS engine data table upkeep connect sql ingest workers)
nunatak_sources(sources src ${NUNATAK_ARROW_LAYERS})
list(REMOVE_ITEM sources ${duckdb_sources})
add_library(nunatak STATIC ${sources} $<TARGET_OBJECTS:nunatak_duckdb>)
target_include_directories(nunatak SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_precompile_headers(nunatak PRIVATE ${NUNATAK_ARROW_HEADERS})
target_link_libraries(nunatak PUBLIC
  nunatak_core Arrow::arrow_shared Parquet::parquet_shared ${ORC_LIBRARY} ${DUCKDB_LIBRARY}
  ${YAML_LIBRARY} ${ZIP_LIBRARY} ${EXPAT_LIBRARY} $<$<BOOL:${ICONV_LIBRARY}>:${ICONV_LIBRARY}>)

nunatak_sources(sources src cli)
add_executable(nunatak_cli ${sources})
set_target_properties(nunatak_cli PROPERTIES OUTPUT_NAME nunatak)
target_precompile_headers(nunatak_cli PRIVATE ${NUNATAK_ARROW_HEADERS})
target_link_libraries(nunatak_cli PRIVATE nunatak CLI11::CLI11 ${EDIT_LIBRARY})
# The loader looks for each symbol in one library after another, and half of them are in these.
target_link_options(nunatak_cli PRIVATE ${DUCKDB_LIBRARY} -lstdc++ -lc)
include(cmake/server.cmake)

include(cmake/install.cmake)
if(Python_EXECUTABLE)
  include(cmake/python.cmake)
endif()

if(NUNATAK_TESTS)
  foreach(example trips history)
    add_executable(${example} examples/${example}.cc)
    target_link_libraries(${example} PRIVATE nunatak)
  endforeach()
  add_executable(codec_floor EXCLUDE_FROM_ALL bench/codec_floor.cc)
  target_link_libraries(codec_floor PRIVATE nunatak_core Parquet::parquet_shared zstd::libzstd_shared)

  enable_testing()
  add_subdirectory(tests)
endif()
