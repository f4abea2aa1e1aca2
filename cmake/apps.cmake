# The command, and its REST server with the files of web/ compiled into it.

find_package(CLI11 REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(SSL_LIBRARY ssl REQUIRED)
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
find_path(JWT_INCLUDE_DIR jwt-cpp/jwt.h REQUIRED)

file(GLOB web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web_files})
set(web_entries "")
foreach(path ${web_files})
  cmake_path(GET path FILENAME name)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND web_entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(CONFIGURE OUTPUT web_files.cc @ONLY CONTENT [[
#include "apps/server/routes/web_files.h"

const std::map<std::string_view, std::string_view>& nunatak::server::web_files() {
  static const std::map<std::string_view, std::string_view> kFiles{
@web_entries@  };
  return kFiles;
}
]])

nunatak_sources(sources src apps/server)
add_library(nunatak_server STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/web_files.cc)
target_include_directories(nunatak_server SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR} ${JWT_INCLUDE_DIR})
target_precompile_headers(nunatak_server PRIVATE ${NUNATAK_STD_HEADERS} <chrono>)
target_link_libraries(nunatak_server PRIVATE nunatak_sql ${SSL_LIBRARY} ${CRYPTO_LIBRARY})

nunatak_sources(sources src apps/cli)
add_executable(nunatak_cli ${sources})
set_target_properties(nunatak_cli PROPERTIES OUTPUT_NAME nunatak)
target_precompile_headers(nunatak_cli PRIVATE ${NUNATAK_ARROW_HEADERS})
target_link_libraries(nunatak_cli PRIVATE nunatak_server nunatak_sql CLI11::CLI11 ${EDIT_LIBRARY})
# The loader looks for each symbol in one library after another, and half of them are in these.
target_link_options(nunatak_cli PRIVATE ${DUCKDB_LIBRARY} -lstdc++ -lc)
