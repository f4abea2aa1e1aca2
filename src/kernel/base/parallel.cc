#include "kernel/base/parallel.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

namespace nunatak {

void parallel_for(const Runtime& runtime, size_t count, const std::function<void(size_t)>& body) {
  parallel_for(runtime, runtime.threads(), count, body);
}

void parallel_for(const Runtime& runtime, int threads, size_t count,
                  const std::function<void(size_t)>& body) {
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&](bool is_optional) {
    try {
      for (size_t i; (i = next++) < count;) {
        runtime.check_interrupt();
        body(i);
        if (is_optional) ThreadPool::yield([&] { return next >= count; });
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  if (const size_t width = std::min<size_t>(threads, count); width <= 1) {
    work(false);
  } else {
    const Working working(*runtime.pool);
    TaskGroup helpers(runtime.pool);
    for (size_t i = 1; i < width; ++i) {
      threads > runtime.threads() ? helpers.start([&] { work(false); })
                                  : helpers.offer([&] { work(true); });
    }
    work(false);
  }
  if (failure) std::rethrow_exception(failure);
}

class OrderedWork::State {
 public:
  State(std::function<Job()> source, const Runtime& runtime, StreamOptions options)
      : source_(std::move(source)),
        pool_(runtime.pool),
        max_workers_(options.threads > 0 ? options.threads : runtime.threads()),
        max_ahead_bytes_(options.max_ahead_bytes),
        ahead_(runtime.memory, Share::kEighth),
        in_jobs_(runtime.memory, Share::kQuarter),
        workers_(pool_) {}

  ~State() {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    room_.notify_all();
  }

  std::shared_ptr<void> next() {
    std::unique_lock lock(mutex_);
    if (worker_count_ == 0) add_worker();
    for (;;) {
      if (!is_ready()) {
        Waiting waiting;
        reader_ = &waiting;
        note_change();
        ready_.wait(lock, [&] { return reader_ == nullptr; });
      }
      if (slots_.empty()) return nullptr;
      Slot& head = slots_.front();
      if (!head.items.empty()) {
        auto [item, bytes] = std::move(head.items.front());
        head.items.pop_front();
        ahead_.resize(ahead_.bytes() - bytes);
        room_.notify_all();
        return std::move(item);
      }
      if (head.failure) std::rethrow_exception(head.failure);
      slots_.pop_front();
      room_.notify_all();
    }
  }

 private:
  // One job's place in the order.
  struct Slot final : Output {
    explicit Slot(State& owner) : state(owner), number(owner.jobs_begun_++) {}
    void emit(std::shared_ptr<void> item, size_t bytes) override {
      state.emit(*this, std::move(item), static_cast<int64_t>(bytes));
    }
    void reserve(int64_t bytes) override { state.reserve(*this, bytes); }

    State& state;
    const size_t number;
    std::deque<std::pair<std::shared_ptr<void>, int64_t>> items;
    int64_t reserved_bytes = 0;
    std::exception_ptr failure;
    bool is_done = false;
  };
  struct Stopped {};  // Not a std::exception, so that jobs let it through.

  bool is_ready() const {
    return slots_.empty() ? is_exhausted_ : slots_.front().is_done || !slots_.front().items.empty();
  }
  bool is_head(const Slot& slot) const { return &slot == &slots_.front(); }
  bool has_room() const { return ahead_.bytes() <= std::min(max_ahead_bytes_, ahead_.limit()); }
  bool mostly_waits() const { return max_workers_ > pool_->cores(); }

  // Wakes the reader if it can go on, and else the worker that it waits for.
  void note_change() {
    if (reader_ == nullptr) return;
    if (is_ready()) {
      awaited_ = nullptr;
      std::exchange(reader_, nullptr)->take_core_back();
      return ready_.notify_one();
    }
    const void* const awaited = slots_.empty() ? static_cast<const void*>(this) : &slots_.front();
    if (awaited_.exchange(awaited) != awaited) pool_->wake();
  }

  // `worker` is its slot, or between jobs this state.
  void yield(const void* worker) {
    ThreadPool::yield([&] { return is_stopping_ || awaited_ == worker; });
  }

  template <typename Predicate>
  void wait_for_room(std::unique_lock<std::mutex>& lock, const Predicate& can_go_on) {
    if (is_stopping_ || can_go_on()) return;
    const Waiting waiting;
    room_.wait(lock, [&] { return is_stopping_ || can_go_on(); });
  }

  void add_worker() {
    if (is_stopping_ || worker_count_ >= max_workers_) return;
    const auto work = [this] {
      do {
        // A request that is sent early costs no core.
        if (!mostly_waits()) yield(this);
      } while (run_one_job());
    };
    worker_count_ == 0 || mostly_waits() ? workers_.start(work) : workers_.offer(work);
    ++worker_count_;
  }

  // Null if no more jobs are wanted.
  Slot* take_slot() {
    constexpr size_t kJobsAheadPerWorker = 64;
    std::unique_lock lock(mutex_);
    wait_for_room(lock, [&] {
      return is_exhausted_ || (has_room() && slots_.size() < kJobsAheadPerWorker * max_workers_);
    });
    if (is_stopping_ || is_exhausted_) return nullptr;
    Slot& slot = slots_.emplace_back(*this);
    note_change();
    return &slot;
  }

  bool run_one_job() {
    std::unique_lock source_lock(source_mutex_, std::try_to_lock);
    if (!source_lock) {
      const Waiting waiting;
      source_lock.lock();
    }
    Slot* slot = take_slot();
    if (slot == nullptr) return false;
    bool more = false;
    std::exception_ptr failure;
    try {
      if (const Job job = source_()) {
        {
          const std::lock_guard lock(mutex_);
          add_worker();
        }
        source_lock.unlock();
        if (!mostly_waits()) yield(slot);
        job(*slot);
        more = true;
      }
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    slot->failure = failure;
    slot->is_done = true;
    if (failure) first_failed_ = std::min(first_failed_, slot->number);
    is_exhausted_ |= !more;
    in_jobs_.resize(in_jobs_.bytes() - slot->reserved_bytes);
    if (!more || slot->reserved_bytes > 0) room_.notify_all();
    note_change();
    return more;
  }

  void emit(Slot& slot, std::shared_ptr<void> item, int64_t bytes) {
    {
      std::unique_lock lock(mutex_);
      wait_for_room(lock, [&] { return has_room() || (is_head(slot) && slot.items.size() < 2); });
      if (is_stopping_) throw Stopped();
      slot.items.emplace_back(std::move(item), bytes);
      ahead_.resize(ahead_.bytes() + bytes);
      note_change();
    }
    yield(&slot);
  }

  void reserve(Slot& slot, int64_t bytes) {
    std::unique_lock lock(mutex_);
    const auto total = [&] { return in_jobs_.bytes() - slot.reserved_bytes + bytes; };
    // Nobody will see what a job gives that follows a failed one.
    const auto is_useless = [&] { return first_failed_ < slot.number; };
    wait_for_room(lock, [&] {
      return is_head(slot) || is_useless() ||
             total() <= std::max(in_jobs_.bytes(), in_jobs_.limit());
    });
    if (is_stopping_ || is_useless()) throw Stopped();
    in_jobs_.resize(total());
    slot.reserved_bytes = bytes;
  }

  std::function<Job()> source_;
  const std::shared_ptr<ThreadPool> pool_;
  const int max_workers_;
  const int64_t max_ahead_bytes_;
  std::mutex source_mutex_;  // Taken before mutex_.
  std::atomic<const void*> awaited_ = nullptr;
  std::atomic<bool> is_stopping_ = false;

  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable ready_;
  std::deque<Slot> slots_;
  Reservation ahead_;
  Reservation in_jobs_;
  Waiting* reader_ = nullptr;  // While it waits.
  int worker_count_ = 0;
  size_t jobs_begun_ = 0;
  size_t first_failed_ = SIZE_MAX;
  bool is_exhausted_ = false;
  TaskGroup workers_;  // Last, so that they end first.
};

OrderedWork::OrderedWork(std::function<Job()> source, const Runtime& runtime, StreamOptions options)
    : state_(std::make_unique<State>(std::move(source), runtime, options)) {}

OrderedWork::~OrderedWork() = default;

std::shared_ptr<void> OrderedWork::next() { return state_->next(); }

}  // namespace nunatak
