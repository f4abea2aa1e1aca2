#pragma once

#include <map>
#include <string_view>

namespace nunatak::server {

// The files of web/, by name. cmake/server.cmake writes the definition.
const std::map<std::string_view, std::string_view>& web_files();

}  // namespace nunatak::server
