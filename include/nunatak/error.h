#pragma once

#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace nunatak {

enum class ErrorCode {
  kInvalidArgument,  // The request, or the rows it carries, cannot be accepted.
  kNotFound,
  kAlreadyExists,
  kDenied,         // Storage or the catalog refused, and changed nothing.
  kUnsupported,    // A feature that Nunatak lacks; the message names it.
  kCorrupt,        // A stored file breaks its format, or one of the stated limits.
  kConflict,       // A concurrent commit changed what this one relied on. Nothing was committed.
  kCommitUnknown,  // The commit may have landed. Look at the table before trying it again.
  kCancelled,
  kIo,
};

// The only exception that the library throws on purpose. The message names file, place and cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace nunatak
#pragma GCC visibility pop
