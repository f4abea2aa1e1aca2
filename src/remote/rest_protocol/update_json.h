// Single updates. Call the readers inside as_request.
#pragma once

#include "kernel/metadata/views/view_updates.h"

namespace nunatak::rest {

Update read_update(const Json& json);
ViewUpdate read_view_update(const Json& json);
ViewVersion read_given_version(const Json& json);

void write_update(JsonWriter& out, const Update& change);
void write_view_update(JsonWriter& out, const ViewUpdate& change);

}  // namespace nunatak::rest
