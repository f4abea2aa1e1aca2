#pragma once

#include <cstdint>
#include <string>

namespace nunatak {

// By strftime's pattern, in UTC and in English.
std::string format_time(int64_t ms, const char* pattern);
// Reads ISO 8601, or a date as HTTP writes it. Throws kCorrupt.
int64_t parse_time_ms(const std::string& text);

}  // namespace nunatak
