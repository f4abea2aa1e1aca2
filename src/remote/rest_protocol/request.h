// What the readers of requests share. Each throws kInvalidArgument for a malformed request, and
// kUnsupported for a sound one that needs what we lack. A null counts as an absent member.
#pragma once

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "nunatak/layout.h"
#include "nunatak/schema.h"

namespace nunatak::rest {

// What would be damage in a stored file, or a missing part of a table, is the sender's mistake.
template <typename Body>
auto as_request(Body&& body) -> decltype(body()) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.code() != kCorrupt && error.code() != kNotFound) throw;
    throw Error(kInvalidArgument, error.what());
  }
}

Json parse_request(std::string_view body);  // It must be an object.

// These are stricter than the readers of stored metadata. Call them inside as_request.
Properties read_string_map(const Json* json);  // Null gives none.
std::vector<std::string> read_strings(const std::vector<Json>& items);
std::string read_uuid(const Json& json);
std::string read_location(const Json& json);
int64_t read_count(const Json& json);  // Not negative, and far from overflow.
Schema read_given_schema(const Json& json);
PartitionSpec read_given_spec(const Json& json);
SortOrder read_given_order(const Json& json);

}  // namespace nunatak::rest
