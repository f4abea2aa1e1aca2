#include "apps/adbc/errors.h"

#include <arrow/c/bridge.h>

#include <cerrno>
#include <cstring>

namespace nunatak::adbc {
namespace {

struct Status {
  AdbcStatusCode code = ADBC_STATUS_INTERNAL;
  const char* sqlstate = "HY000";
};

Status status_of(const std::exception& thrown) {
  if (dynamic_cast<const InvalidState*>(&thrown) != nullptr)
    return {ADBC_STATUS_INVALID_STATE, "HY010"};
  const auto* error = dynamic_cast<const Error*>(&thrown);
  if (error == nullptr) return {};
  switch (error->code()) {
    case kInvalidArgument: return {ADBC_STATUS_INVALID_ARGUMENT, "42000"};
    case kNotFound: return {ADBC_STATUS_NOT_FOUND, "42S02"};
    case kAlreadyExists: return {ADBC_STATUS_ALREADY_EXISTS, "42S01"};
    case kDenied: return {ADBC_STATUS_UNAUTHORIZED, "42501"};
    case kUnsupported: return {ADBC_STATUS_NOT_IMPLEMENTED, "0A000"};
    case kCorrupt: return {ADBC_STATUS_INVALID_DATA, "XX001"};
    case kConflict: return {ADBC_STATUS_IO, "40001"};
    case kCommitUnknown: return {ADBC_STATUS_UNKNOWN, "40003"};
    case kCancelled: return {ADBC_STATUS_CANCELLED, "HY008"};
    case kIo: return {ADBC_STATUS_IO, "58030"};
  }
  return {};
}

// Touches only the members that ADBC 1.0 has, since the caller's struct may be that short.
void describe(AdbcError& error, const char* message, const Status& status) {
  if (error.release != nullptr) error.release(&error);
  error.message = strdup(message);
  std::memcpy(error.sqlstate, status.sqlstate, sizeof error.sqlstate);
  error.release = [](AdbcError* self) {
    std::free(std::exchange(self->message, nullptr));
    self->release = nullptr;
  };
}

struct GivenRows {
  static GivenRows& of(ArrowArrayStream* stream) {
    return *static_cast<GivenRows*>(stream->private_data);
  }

  static void release(ArrowArrayStream* stream) {
    AdbcError& error = of(stream).error;
    if (error.release != nullptr) error.release(&error);
    delete &of(stream);
    stream->release = nullptr;
  }

  // A stream that has failed stays failed, so that it cannot seem to have ended.
  int attempt(const std::function<void()>& body) {
    if (status == ADBC_STATUS_OK) status = guarded(&error, body);
    return status == ADBC_STATUS_OK ? 0 : status == ADBC_STATUS_CANCELLED ? ECANCELED : EIO;
  }

  Rows rows;
  AdbcError error{};
  AdbcStatusCode status = ADBC_STATUS_OK;
};

}  // namespace

AdbcStatusCode guarded(AdbcError* error, const std::function<void()>& body) noexcept {
  try {
    body();
    return ADBC_STATUS_OK;
  } catch (const std::exception& thrown) {
    const Status status = status_of(thrown);
    if (error != nullptr) describe(*error, thrown.what(), status);
    return status.code;
  }
}

void give_stream(Rows rows, ArrowArrayStream* out) {
  *out = {.get_schema =
              [](ArrowArrayStream* stream, ArrowSchema* schema) {
                GivenRows& own = GivenRows::of(stream);
                return own.attempt([&] { check(arrow::ExportSchema(*own.rows.schema, schema)); });
              },
          .get_next =
              [](ArrowArrayStream* stream, ArrowArray* array) {
                GivenRows& own = GivenRows::of(stream);
                return own.attempt([&] {
                  array->release = nullptr;
                  if (const Batch batch = own.rows.next())
                    check(arrow::ExportRecordBatch(*batch, array));
                });
              },
          .get_last_error = [](ArrowArrayStream* stream) -> const char* {
            return GivenRows::of(stream).error.message;
          },
          .release = GivenRows::release,
          .private_data = new GivenRows{std::move(rows)}};
}

const AdbcError* error_of_stream(ArrowArrayStream* stream, AdbcStatusCode* status) {
  if (stream->release != GivenRows::release) return nullptr;
  const GivenRows& own = GivenRows::of(stream);
  if (status != nullptr) *status = own.status;
  return own.status == ADBC_STATUS_OK ? nullptr : &own.error;
}

}  // namespace nunatak::adbc
