// The spec's JSON for schemas, partition specs and sort orders.
#pragma once

#include "kernel/base/json.h"
#include "nunatak/layout.h"
#include "nunatak/schema.h"

namespace nunatak {

Schema read_schema(const Json& json);
// Takes a spec, or the bare array of fields that v1 metadata and manifests hold.
PartitionSpec read_spec(const Json& json);
SortOrder read_sort_order(const Json& json);

void write_schema(JsonWriter& out, const Schema& schema);
void write_spec(JsonWriter& out, const PartitionSpec& spec);
void write_spec_fields(JsonWriter& out, const PartitionSpec& spec);
void write_sort_order(JsonWriter& out, const SortOrder& order);

}  // namespace nunatak
