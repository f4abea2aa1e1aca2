// Reads the values of flags. Each function throws an Error that says what it expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/value.h"

namespace nunatak::cli {

// "a, b.c, 1st-value". A name needs quotes only for a comma or for spaces at its ends.
std::vector<std::string> parse_names(std::string_view text);
// ISO 8601, in UTC unless it has an offset, or milliseconds since 1970.
int64_t parse_time_ms(std::string_view text);
// Such as "512MB" or "1.5G", in powers of 1024.
int64_t parse_memory(std::string_view text);
// Such as "90s", "10m" or "1h".
int64_t parse_interval_ms(std::string_view text);
int64_t parse_integer(std::string_view text, int64_t least = INT64_MIN, int64_t most = INT64_MAX);
int64_t parse_id(std::string_view text);  // Of a snapshot.
// One character, or "tab" or "\t".
char parse_delimiter(std::string_view text);
// Adds "key=value".
void add_property(Properties& properties, std::string_view text);
// The position of `text` among the choices, in any letter case.
size_t parse_choice(std::string_view text, const std::vector<std::string>& choices);

}  // namespace nunatak::cli
