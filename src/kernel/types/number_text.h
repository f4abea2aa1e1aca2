// Numbers and times as format_value gives them, written in place. Each needs room for
// kMaxNumberText bytes, and returns the end of what it wrote.
#pragma once

#include "nunatak/schema.h"

namespace nunatak {

inline constexpr size_t kMaxNumberText = 64;

char* write_integer(char* out, int64_t value);
char* write_real(char* out, double value);
char* write_real(char* out, float value);
char* write_decimal(char* out, Int128 unscaled, int scale);
char* write_temporal(char* out, const Type& type, int64_t ticks);

char* write_date(char* out, int64_t days);
char* write_time(char* out, int64_t ticks_in_day, int64_t ticks_per_second);

}  // namespace nunatak
