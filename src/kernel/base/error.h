#pragma once

#include <format>
#include <initializer_list>
#include <string>
#include <string_view>

#include "nunatak/error.h"

namespace nunatak {

using enum ErrorCode;

// No connection was made, so the other side has certainly not acted.
struct Unsent : Error {
  explicit Unsent(const std::string& message) : Error(kIo, message) {}
};

// Out of line, because each inline use of std::format costs seconds of compile time.
std::string format_erased(std::string_view pattern, std::format_args arguments);

template <typename... Args>
std::string str(std::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_erased(pattern.get(), std::make_format_args(arguments...));
}

template <typename... Args>
[[noreturn]] void fail(ErrorCode code, std::format_string<const Args&...> pattern,
                       const Args&... arguments) {
  throw Error(code, format_erased(pattern.get(), std::make_format_args(arguments...)));
}

[[noreturn]] inline void fail_as_left_out(std::string_view feature) {
  fail(kUnsupported, "this build of Nunatak leaves out {}", feature);
}

// Stays on in release builds. It throws, so that one table's fault does not end a server.
inline void check_invariant(bool holds, std::string_view invariant, std::string_view subject) {
  if (!holds) fail(kIo, "internal error: {} breaks the invariant '{}'", subject, invariant);
}

// Rethrows the exception being handled with `place` before its message, unless it is there
// already. Another library's exception becomes an Error with `foreign_code`.
[[noreturn]] void rethrow_at(std::string_view place, ErrorCode foreign_code = kCorrupt);

// Runs `body`, naming `place` in whatever it throws.
template <typename Body>
auto at_place(std::string_view place, Body&& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception&) {
    rethrow_at(place);
  }
}

// Runs `body`; false if it throws one of `codes`.
template <typename Body>
bool tolerating(std::initializer_list<ErrorCode> codes, Body&& body) {
  try {
    body();
    return true;
  } catch (const Error& error) {
    for (const ErrorCode code : codes) {
      if (error.code() == code) return false;
    }
    throw;
  }
}

}  // namespace nunatak
