// Judges what other clients ask of a catalog. All of it is pure. It throws kConflict if the client
// should reload and try again (409), and else kInvalidArgument or kUnsupported.
#pragma once

#include "remote/rest_protocol/commit_json.h"

namespace nunatak::rest {

// The commit to hand to a CatalogBackend with `base`, on which it is known to apply soundly.
// `base` is empty metadata if there is no such table, and the updates must then set a location.
Commit accept_commit(const TableMetadata& base, const Commit& asked, int64_t now_ms);

// The view's next metadata.
ViewMetadata accept_view_commit(const ViewMetadata& base, const ViewCommitRequest& asked,
                                int64_t now_ms);

bool asks_to_create(const Commit& commit);

}  // namespace nunatak::rest
