#pragma once

#include <string>
#include <string_view>

namespace nunatak::cli {

// The library's messages name options as C++ and Python do, such as `skip_lines=1`. This gives them
// as flags: --skip 1.
std::string with_flags(std::string_view message);

}  // namespace nunatak::cli
