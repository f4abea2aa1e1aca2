#include "kernel/base/thread_pool.h"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace nunatak {
namespace {

using std::chrono_literals::operator""ms;

thread_local ThreadPool::State* counted_in = nullptr;
thread_local const ThreadPool::State* thread_of = nullptr;

int forks_so_far() {
  static std::atomic<int> forks = 0;
  [[maybe_unused]] static const int kHook = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

}  // namespace

struct ThreadPool::State {
  static State* make(int cores) {
    const auto state = std::make_shared<State>(cores);
    state->self = state;
    return state.get();
  }

  explicit State(int count) : cores(count) {}

  void release_core() {
    if (--working >= cores || parked == 0) return;
    const std::lock_guard lock(mutex);
    core_free.notify_one();
  }

  void run(Task task) {
    const std::lock_guard lock(mutex);
    if (idle <= std::ssize(tasks)) {
      std::thread([state = self] { state->serve(); }).detach();
      ++threads;
    }
    tasks.push_back(std::move(task));
    task_ready.notify_one();
  }

  // A thread that stays idle ends, so that a catalog that is not in use costs none.
  void serve() {
    thread_of = this;
    for (std::unique_lock lock(mutex);;) {
      ++idle;
      task_ready.wait_for(lock, 200ms, [&] { return is_closing || !tasks.empty(); });
      --idle;
      if (tasks.empty()) {
        --threads;
        return task_ready.notify_all();
      }
      Task task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
  }

  const int cores;
  const int generation = forks_so_far();
  std::shared_ptr<State> self;  // Until the pool goes.
  std::atomic<int> working = 0;
  std::atomic<int> parked = 0;

  std::mutex mutex;
  std::condition_variable core_free;
  std::condition_variable task_ready;
  std::deque<Task> tasks;
  int threads = 0;
  int idle = 0;
  bool is_closing = false;
};

ThreadPool::ThreadPool(int cores, Host host)
    : cores_(cores), host_(std::move(host)), state_(State::make(cores)) {}

ThreadPool::~ThreadPool() {
  const std::shared_ptr<State> last = std::move(state().self);
  std::unique_lock lock(last->mutex);
  last->is_closing = true;
  last->task_ready.notify_all();
  last->task_ready.wait(lock, [&] { return last->threads == (thread_of == last.get() ? 1 : 0); });
}

// A forked child has none of its parent's threads, and their lock may be held for ever.
ThreadPool::State& ThreadPool::state() {
  State* current = state_;
  if (current->generation == forks_so_far()) return *current;
  State* const fresh = State::make(cores_);
  if (!state_.compare_exchange_strong(current, fresh)) std::exchange(fresh->self, nullptr);
  return *state_;
}

void ThreadPool::yield(const std::function<bool()>& is_needed) {
  State* const state = counted_in;
  if (state == nullptr || state->working <= state->cores || is_needed()) return;
  std::unique_lock lock(state->mutex);
  ++state->parked;
  --state->working;
  state->core_free.wait(lock, [&] { return state->working < state->cores || is_needed(); });
  --state->parked;
  if (++state->working < state->cores) state->core_free.notify_one();
}

bool ThreadPool::has_free_core() { return state().working < cores_; }

void ThreadPool::wake() {
  State& current = state();
  if (current.parked == 0) return;
  const std::lock_guard lock(current.mutex);
  current.core_free.notify_all();
}

Working::Working(ThreadPool& pool) : Working(pool.state().self) {}

Working::Working(std::shared_ptr<ThreadPool::State> state) {
  if (counted_in != nullptr) return;
  state_ = std::move(state);
  counted_in = state_.get();
  ++state_->working;
}

Working::~Working() {
  if (state_) std::exchange(counted_in, nullptr)->release_core();
}

Waiting::Waiting() : state_(std::exchange(counted_in, nullptr)) {
  if (state_ != nullptr) state_->release_core();
}

void Waiting::take_core_back() {
  if (state_ != nullptr && !std::exchange(is_back_, true)) ++state_->working;
}

Waiting::~Waiting() {
  take_core_back();
  counted_in = state_;
}

struct TaskGroup::Members {
  bool enter() {
    const std::lock_guard lock(mutex);
    if (!is_over) ++running;
    return !is_over;
  }

  void leave() {
    const std::lock_guard lock(mutex);
    if (--running == 0) all_done.notify_all();
  }

  std::mutex mutex;
  std::condition_variable all_done;
  int running = 0;
  std::atomic<bool> is_over = false;
};

TaskGroup::TaskGroup(std::shared_ptr<ThreadPool> pool)
    : pool_(std::move(pool)), members_(std::make_shared<Members>()) {}

TaskGroup::~TaskGroup() {
  std::unique_lock lock(members_->mutex);
  members_->is_over = true;
  pool_->wake();
  if (members_->running == 0) return;
  const Waiting waiting;
  members_->all_done.wait(lock, [&] { return members_->running == 0; });
}

void TaskGroup::start(ThreadPool::Task task) {
  ThreadPool::State& state = pool_->state();
  const std::lock_guard lock(members_->mutex);
  state.run([state = state.self, members = members_, task = std::move(task)]() mutable {
    {
      const Working working(state);
      std::exchange(task, nullptr)();
    }
    members->leave();
  });
  ++members_->running;
}

void TaskGroup::offer(ThreadPool::Task task) {
  ThreadPool::State& state = pool_->state();
  ThreadPool::Task member = [state = state.self, members = members_,
                             task = std::move(task)]() mutable {
    {
      const Working working(state);
      ThreadPool::yield([&] { return members->is_over.load(); });
      if (!members->enter()) return;
      std::exchange(task, nullptr)();
    }
    members->leave();
  };
  pool_->host_ ? pool_->host_(std::move(member)) : state.run(std::move(member));
}

}  // namespace nunatak
