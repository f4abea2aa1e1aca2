#include "kernel/base/error.h"

namespace nunatak {

std::string format_erased(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

void rethrow_at(std::string_view place, ErrorCode foreign_code) {
  try {
    throw;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.code() == kCancelled || message.find(place) != std::string_view::npos) throw;
    fail(error.code(), "{}: {}", place, message);
  } catch (const std::bad_alloc&) {
    fail(kIo, "{}: out of memory", place);
  } catch (const std::exception& error) {
    fail(foreign_code, "{}: {}", place, error.what());
  }
}

}  // namespace nunatak
