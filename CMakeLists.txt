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

# Sets `out` to the sources at any depth in the given folders below `root`.
function(nunatak_sources out root)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/${root}/\\1/*.cc")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

nunatak_sources(sources src kernel)
add_library(nunatak_kernel STATIC ${sources})
target_include_directories(nunatak_kernel PUBLIC include src)
target_precompile_headers(nunatak_kernel PRIVATE ${NUNATAK_STD_HEADERS})
target_link_libraries(nunatak_kernel PRIVATE
  Threads::Threads simdjson::simdjson libdeflate::libdeflate_shared zstd::libzstd_shared
  Snappy::snappy roaring::roaring ${CRYPTO_LIBRARY} ${BZIP2_LIBRARY} ${LZMA_LIBRARY})

nunatak_sources(sources src remote)
add_library(nunatak_remote STATIC ${sources})
target_precompile_headers(nunatak_remote PRIVATE ${NUNATAK_STD_HEADERS})
target_link_libraries(nunatak_remote PUBLIC nunatak_kernel PRIVATE
  SQLite3::SQLite3 ${CURL_LIBRARY} ${POSTGRES_LIBRARY} ${THRIFT_LIBRARY} ${YAML_LIBRARY})
target_include_directories(nunatak_remote SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
include(cmake/storage.cmake)

nunatak_sources(sources src rows)
add_library(nunatak_rows STATIC ${sources})
target_include_directories(nunatak_rows SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_precompile_headers(nunatak_rows PRIVATE ${NUNATAK_ARROW_HEADERS})
target_link_libraries(nunatak_rows PUBLIC
  nunatak_remote Arrow::arrow_shared Parquet::parquet_shared ${ORC_LIBRARY}
  ${ZIP_LIBRARY} ${EXPAT_LIBRARY} $<$<BOOL:${ICONV_LIBRARY}>:${ICONV_LIBRARY}>)

# Only these files see DuckDB's headers, which are slow to compile.
nunatak_sources(duckdb_sources src sql/duckdb)
add_library(nunatak_duckdb OBJECT ${duckdb_sources})
target_include_directories(nunatak_duckdb SYSTEM PRIVATE ${DUCKDB_INCLUDE_DIR})
target_precompile_headers(nunatak_duckdb PRIVATE ${NUNATAK_ARROW_HEADERS} <duckdb.hpp>)
target_link_libraries(nunatak_duckdb PRIVATE nunatak_kernel Arrow::arrow_shared)

nunatak_sources(sources src sql)
list(REMOVE_ITEM sources ${duckdb_sources})
add_library(nunatak_sql STATIC ${sources} $<TARGET_OBJECTS:nunatak_duckdb>)
target_precompile_headers(nunatak_sql PRIVATE ${NUNATAK_ARROW_HEADERS})
target_link_libraries(nunatak_sql PUBLIC nunatak_rows ${DUCKDB_LIBRARY})
add_library(nunatak ALIAS nunatak_sql)

nunatak_sources(sources src apps/cli)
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
  target_link_libraries(codec_floor PRIVATE nunatak_kernel Parquet::parquet_shared zstd::libzstd_shared)

  enable_testing()
  add_subdirectory(tests)
endif()
