// Snappy's own decoder, as it is packaged, makes a call for every few bytes, and reads at a half to
// a fifth of the speed of those in other engines.
#pragma once

#include <span>
#include <string_view>

namespace nunatak {

// False unless the page is sound, and fills `out` exactly. It stays within both.
bool inflate_snappy(std::string_view page, std::span<char> out);

}  // namespace nunatak
