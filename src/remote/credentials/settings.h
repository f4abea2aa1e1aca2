#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "remote/http/retry.h"

namespace nunatak {

// Each gives the first value that is not empty, if there is one.
std::string first_setting(const Properties& settings, std::initializer_list<std::string_view> keys);
std::string first_variable(std::initializer_list<const char*> names);  // Of the environment.

// Those whose keys begin with `prefix`, without it.
Properties settings_below(const Properties& settings, std::string_view prefix);

// Refuses settings in which only some of these keys are given.
void require_together(const Properties& settings, std::initializer_list<std::string_view> keys);
// A URL with no slash at its end, and https if it had no scheme. `source` is named in errors.
std::string endpoint_url(std::string_view source, const std::string& text);
// Only letters, digits and ".-_", so that it cannot reshape the URL that it is put in.
bool is_plain_name(std::string_view text);

// What is set alike for each store, under its own prefix.
struct Tuning {
  Tuning(const Properties& settings, std::string_view prefix);

  HttpOptions http;
  RetryPolicy retry;
  int requests_at_once;
  int64_t part_bytes;
};

}  // namespace nunatak
