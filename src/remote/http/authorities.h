#pragma once

#include <string>

namespace nunatak {

// The file of certificate authorities that this machine trusts; empty if none is found. The path
// that was compiled into libcurl is of the machine that built it.
std::string system_ca_file();

}  // namespace nunatak
