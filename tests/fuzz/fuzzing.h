// What the fuzzers and their seeds share. An Error is the right answer to bad input; any other
// exception is left to end the process.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "nunatak/error.h"

namespace nunatak::test {

inline constexpr std::string_view kFuzzSchema =
    "b boolean, i int not null, l long, f float, d double, n decimal(9, 2), day date, t time, "
    "ts timestamp, tz timestamptz, ns timestamp_ns, s string, u uuid, x fixed[2], y binary, "
    "p struct<q: int, r: list<string>>, m map<string, double>";
inline constexpr const char* kFuzzPartitioning = "bucket(4, i), truncate(2, s), month(ts), f, n";

// A fuzzer's input for manifests is a schema, this mark, and records with no container.
inline constexpr std::string_view kRecordsFollow = "\n--\n";

template <typename Body>
bool is_accepted(const Body& body) {
  try {
    body();
    return true;
  } catch (const Error&) {
    return false;
  }
}

inline void require(bool condition, const char* claim) {
  if (condition) return;
  std::fprintf(stderr, "It should hold that %s\n", claim);
  std::abort();
}

}  // namespace nunatak::test
