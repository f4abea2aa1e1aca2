#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nunatak {

// Deflate and Snappy are unframed. The last two are only read.
enum class Codec { kNone, kDeflate, kGzip, kSnappy, kZstd, kBzip2, kXz };

std::string compress(Codec codec, std::string_view bytes, std::optional<int> level = {});

// Appends to `out`. Throws kCorrupt if the input is damaged or inflates past `limit` bytes.
void decompress(Codec codec, std::string_view bytes, size_t limit, std::string& out);

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

}  // namespace nunatak
