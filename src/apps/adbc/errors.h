// Exceptions end at the C interface, as ADBC's statuses.
#pragma once

#include <arrow-adbc/adbc.h>

#include <functional>

#include "rows/arrow/batch.h"

namespace nunatak::adbc {

// A call that the object is not ready for.
struct InvalidState : Error {
  explicit InvalidState(const std::string& message) : Error(kInvalidArgument, message) {}
};

AdbcStatusCode guarded(AdbcError* error, const std::function<void()>& body) noexcept;

// The stream keeps what it throws for error_of_stream().
void give_stream(Rows rows, ArrowArrayStream* out);
const AdbcError* error_of_stream(ArrowArrayStream* stream, AdbcStatusCode* status);

}  // namespace nunatak::adbc
