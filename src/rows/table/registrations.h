#pragma once

#include <functional>

#include "kernel/base/error.h"
#include "nunatak/migration.h"

namespace nunatak {

// Runs `work`. Its failure goes into the entry, so that the other names are still tried.
inline void record_failure(Registration& entry, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    entry.outcome = Registration::Outcome::kFailed;
    entry.detail = error.what();
  }
}

}  // namespace nunatak
