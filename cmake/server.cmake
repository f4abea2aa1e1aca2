# The REST server, with the files of web/ compiled into it.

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
target_link_libraries(nunatak_server PRIVATE nunatak ${SSL_LIBRARY} ${CRYPTO_LIBRARY})
target_link_libraries(nunatak_cli PRIVATE nunatak_server)

if(NUNATAK_TESTS)
  add_executable(rest_load EXCLUDE_FROM_ALL bench/rest_load.cc)
  target_link_libraries(rest_load PRIVATE nunatak_remote)
endif()
