#include "rows/read/admission.h"

#include "kernel/base/error.h"

namespace nunatak {

Admission::Ticket::Ticket(Admission& admission) : admission_(admission) {
  const std::lock_guard lock(admission_.mutex_);
  number_ = admission_.issued_++;
  admission_.unfinished_.insert(number_);
}

Admission::Ticket::~Ticket() {
  const std::lock_guard lock(admission_.mutex_);
  admission_.unfinished_.erase(number_);
  admission_.left_bytes_ += bytes_;
  admission_.changed_.notify_all();
}

void Admission::Ticket::wait_for_room(int64_t bytes) {
  std::unique_lock lock(admission_.mutex_);
  const std::set<size_t>& all = admission_.unfinished_;
  const auto is_useless = [&] { return admission_.first_failed_ < number_; };
  admission_.changed_.wait(lock, [&] {
    return is_useless() || bytes <= admission_.left_bytes_ ||
           std::distance(all.begin(), all.find(number_)) < admission_.always_running_;
  });
  if (is_useless()) fail(kCancelled, "the read has ended");
  admission_.left_bytes_ -= bytes_ = bytes;
}

void Admission::Ticket::note_failure() {
  const std::lock_guard lock(admission_.mutex_);
  admission_.first_failed_ = std::min(admission_.first_failed_, number_);
}

}  // namespace nunatak
