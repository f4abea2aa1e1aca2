// The parts of table and view metadata that the REST protocol also carries.
#pragma once

#include "kernel/metadata/table_metadata.h"
#include "kernel/metadata/views/view_metadata.h"

namespace nunatak {

TableMetadata read_table(const Json& json);
int64_t read_snapshot_id(const Json& json);
std::optional<int64_t> read_optional_id(const Json* json);  // Null and -1 stand for no snapshot.
Snapshot read_snapshot(const Json& json);
void write_snapshot(JsonWriter& out, const Snapshot& snapshot, bool with_sequence_number);
SnapshotRef read_ref(const Json& json);
void write_ref_members(JsonWriter& out, const SnapshotRef& ref);

ViewMetadata read_view(const Json& json);
ViewVersion read_view_version(const Json& json);
void write_view_version(JsonWriter& out, const ViewVersion& version);

}  // namespace nunatak
