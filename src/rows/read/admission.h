#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>

namespace nunatak {

// Bounds the memory of ordered jobs that run on more threads than there are cores. The oldest few
// always run, so none ever waits for a job that comes after it.
class Admission {
 public:
  Admission(size_t always_running, int64_t budget_bytes)
      : always_running_(always_running), left_bytes_(budget_bytes) {}

  // A job's place in the order, until it is destroyed.
  class Ticket {
   public:
    explicit Ticket(Admission& admission);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Throws kCancelled if an earlier job has failed, since nobody will see what this one gives.
    void wait_for_room(int64_t bytes);
    void note_failure();

   private:
    Admission& admission_;
    size_t number_;
    int64_t bytes_ = 0;
  };

 private:
  const size_t always_running_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int64_t left_bytes_;
  size_t issued_ = 0;
  size_t first_failed_ = SIZE_MAX;
  std::set<size_t> unfinished_;
};

}  // namespace nunatak
