#include "kernel/base/parallel.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace nunatak {

void parallel_for(const Runtime& runtime, size_t count, const std::function<void(size_t)>& body) {
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (size_t i; (i = next++) < count;) {
        runtime.check_interrupt();
        body(i);
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (size_t i = 1; i < std::min<size_t>(runtime.threads, count); ++i) others.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

class OrderedWork::State {
 public:
  State(std::function<Job()> source, int threads, size_t budget)
      : source_(std::move(source)), max_workers_(threads), budget_(budget) {}

  ~State() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    room_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  std::shared_ptr<void> next() {
    std::unique_lock lock(mutex_);
    if (workers_.empty()) add_worker();
    for (;;) {
      ready_.wait(lock, [&] {
        return outputs_.empty() ? exhausted_
                                : outputs_.front().done || !outputs_.front().items.empty();
      });
      if (outputs_.empty()) return nullptr;
      Output& head = outputs_.front();
      if (!head.items.empty()) {
        auto [item, bytes] = std::move(head.items.front());
        head.items.pop_front();
        waiting_bytes_ -= bytes;
        room_.notify_all();
        return std::move(item);
      }
      if (head.failure) std::rethrow_exception(head.failure);
      outputs_.pop_front();
      room_.notify_all();
    }
  }

 private:
  struct Output {
    std::deque<std::pair<std::shared_ptr<void>, size_t>> items;
    std::exception_ptr failure;
    bool done = false;
  };
  struct Stopped {};  // Not a std::exception, so that jobs let it through.

  void add_worker() {
    if (stopping_ || workers_.size() >= max_workers_) return;
    workers_.emplace_back([this] {
      while (run_one_job()) {
      }
    });
  }

  // Reserves the next place in the order; null if no more jobs are wanted.
  Output* begin_output() {
    constexpr size_t kJobsAheadPerWorker = 64;
    std::unique_lock lock(mutex_);
    room_.wait(lock, [&] {
      return stopping_ || exhausted_ ||
             (waiting_bytes_ <= budget_ && outputs_.size() < kJobsAheadPerWorker * max_workers_);
    });
    return stopping_ || exhausted_ ? nullptr : &outputs_.emplace_back();
  }

  bool run_one_job() {
    std::unique_lock source_lock(source_mutex_);
    Output* output = begin_output();
    if (output == nullptr) return false;
    bool more = false;
    std::exception_ptr failure;
    try {
      if (const Job job = source_()) {
        {
          const std::lock_guard lock(mutex_);
          add_worker();
        }
        source_lock.unlock();
        job([&](std::shared_ptr<void> item, size_t bytes) {
          emit(*output, std::move(item), bytes);
        });
        more = true;
      }
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    output->failure = failure;
    output->done = true;
    if (!more) {
      exhausted_ = true;
      room_.notify_all();
    }
    ready_.notify_one();
    return more;
  }

  void emit(Output& output, std::shared_ptr<void> item, size_t bytes) {
    std::unique_lock lock(mutex_);
    // The job that the reader waits for must go on, however much later jobs hold.
    room_.wait(lock, [&] {
      return stopping_ || waiting_bytes_ <= budget_ ||
             (&output == &outputs_.front() && output.items.size() < 2);
    });
    if (stopping_) throw Stopped();
    output.items.emplace_back(std::move(item), bytes);
    waiting_bytes_ += bytes;
    if (&output == &outputs_.front()) ready_.notify_one();
  }

  std::function<Job()> source_;
  const size_t max_workers_;
  const size_t budget_;
  std::mutex source_mutex_;  // Taken before mutex_.

  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable ready_;
  std::deque<Output> outputs_;
  std::vector<std::thread> workers_;
  size_t waiting_bytes_ = 0;
  bool exhausted_ = false;
  bool stopping_ = false;
};

OrderedWork::OrderedWork(std::function<Job()> source, int threads, size_t budget_bytes)
    : state_(std::make_unique<State>(std::move(source), threads, budget_bytes)) {}

OrderedWork::~OrderedWork() = default;

std::shared_ptr<void> OrderedWork::next() { return state_->next(); }

}  // namespace nunatak
