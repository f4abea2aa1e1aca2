// The account of a Runtime's memory budget.
//
// Whatever holds many bytes has a Reservation, which may grow to a share of what the others leave.
// So the sum stays below the budget, but for the little that each stage is always left. What none
// takes is room for the batches on their way. A stage that is refused spills, waits or forgets.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace nunatak {

class MemoryLedger {
 public:
  explicit MemoryLedger(int64_t budget_bytes) : budget_(budget_bytes) {}

  int64_t budget() const { return budget_; }
  // The size at which a batch of rows ends.
  int64_t batch_bytes() const;
  // The budget, and a little more so that small work runs under any.
  int64_t max_bytes() const { return budget_ + (16 << 20); }
  // For work that cannot be split: throws, naming `what` and its need, if that is past max_bytes().
  void require(int64_t bytes, std::string_view what) const;

 private:
  friend class Reservation;

  const int64_t budget_;
  std::atomic<int64_t> reserved_ = 0;
};

// Of what others leave. A half is for work that more memory spares from spilling; an eighth for
// reading ahead and caches.
enum class Share { kHalf = 2, kQuarter = 4, kEighth = 8 };

// One thread at a time may use it.
class Reservation {
 public:
  Reservation(std::shared_ptr<MemoryLedger> ledger, Share share)
      : ledger_(std::move(ledger)), share_(share) {}
  Reservation(const Reservation&) = delete;
  ~Reservation() { resize(0); }

  int64_t bytes() const { return bytes_; }
  // The most that it should hold now. A little is always left, so that no stage starves.
  int64_t limit() const;
  // False, and no change, if that would grow it past the limit.
  [[nodiscard]] bool try_resize(int64_t bytes);
  // For bytes that are held already.
  void resize(int64_t bytes);

 private:
  std::shared_ptr<MemoryLedger> ledger_;
  Share share_;
  int64_t bytes_ = 0;
};

// 1 GiB, or half of the limit of the process's control group if that is less. `root` is for tests.
int64_t default_memory_budget(const std::string& root = "");
inline constexpr int64_t kUsualMemoryBudget = int64_t{1} << 30;

}  // namespace nunatak
