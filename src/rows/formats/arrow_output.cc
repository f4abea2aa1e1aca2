#include "rows/formats/arrow_output.h"

namespace nunatak {

arrow::Status ArrowOutput::Write(const void* data, int64_t size) {
  try {
    if (file_) file_->write({static_cast<const char*>(data), static_cast<size_t>(size)});
  } catch (...) {
    failure_ = std::current_exception();
    abandon();
  }
  size_ += size;
  return arrow::Status::OK();
}

void ArrowOutput::throw_any_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void ArrowOutput::commit() {
  throw_any_failure();
  file_->close();
}

}  // namespace nunatak
