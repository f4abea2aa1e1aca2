// Takes clients' commits to the catalog.
#pragma once

#include "apps/server/routes/routes.h"

namespace nunatak::server {

struct Submission {
  TableName name;
  Commit commit;
};

// All or none. The caller has checked the roles. A 4xx means that nothing was committed.
std::vector<ServedPtr> commit_tables(Call& call, std::vector<Submission> submissions);

}  // namespace nunatak::server
