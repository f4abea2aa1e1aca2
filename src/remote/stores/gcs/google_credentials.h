#pragma once

#include <memory>

#include "kernel/base/runtime.h"
#include "nunatak/value.h"

namespace nunatak {

// Google's application default credentials, as gcs.oauth2.token and the time that it expires.
Properties fetch_google_token(const std::shared_ptr<Runtime>& runtime);

}  // namespace nunatak
