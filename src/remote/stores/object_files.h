// Objects as files.
#pragma once

#include <mutex>

#include "remote/stores/bucket.h"

namespace nunatak {

// The memory that all of one Storage's files share, for what is fetched early or waits to be sent.
class Allowance : public std::enable_shared_from_this<Allowance> {
 public:
  explicit Allowance(std::shared_ptr<MemoryLedger> ledger)
      : taken_(std::move(ledger), Share::kQuarter) {}

  // The bytes come back when the result is dropped. Null if there is no room: it never waits.
  std::shared_ptr<void> take(int64_t bytes) {
    if (!change_by(bytes)) return nullptr;
    return {this, [self = shared_from_this(), bytes](void*) { self->change_by(-bytes); }};
  }

 private:
  bool change_by(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    return taken_.try_resize(taken_.bytes() + bytes);
  }

  std::mutex mutex_;
  Reservation taken_;
};

// Makes one request, for the bytes that are likely to be read first. Its answer also gives the
// true size, so an `expected_size` that is wrong costs only time.
std::shared_ptr<InputFile> open_object(std::shared_ptr<ObjectStore> bucket, Object object,
                                       std::optional<int64_t> expected_size,
                                       std::shared_ptr<Allowance> allowance);

// Makes no request yet, so a name that is taken is found out later, by close() at the latest.
std::unique_ptr<OutputFile> create_object(std::shared_ptr<ObjectStore> bucket, Object object,
                                          std::shared_ptr<Allowance> allowance);

}  // namespace nunatak
