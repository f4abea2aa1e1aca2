// The threads of one Runtime, and the count that keeps them within its cores.
//
// Stages of a pipeline wait for each other, so a fixed number of threads would deadlock. The pool
// therefore limits how many threads work, not how many exist. Invariants:
//  - A thread counts as working inside a Working scope, except inside a Waiting one.
//  - Only yield() and offered tasks wait for a core, and both go on without one once they are
//    needed. So whatever a caller waits for always runs.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

namespace nunatak {

class ThreadPool {
 public:
  using Task = std::function<void()>;
  using Host = std::function<void(Task)>;
  struct State;

  // With a host, offered tasks run on its threads. A forked child may go on using the pool.
  explicit ThreadPool(int cores, Host host = {});
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool();

  int cores() const { return cores_; }
  bool has_free_core();  // At this moment.

  // If more threads work than there are cores, gives up this one's core until another is free or
  // `is_needed` holds. The caller must hold no lock that a needed thread could want.
  static void yield(const std::function<bool()>& is_needed);
  // Call it after a change that may make an `is_needed` true.
  void wake();

 private:
  friend class Working;
  friend class TaskGroup;
  State& state();

  const int cores_;
  const Host host_;
  std::atomic<State*> state_;
};

// While it lives, this thread takes one of the pool's cores. It never waits, and may be nested.
class Working {
 public:
  explicit Working(ThreadPool& pool);
  explicit Working(std::shared_ptr<ThreadPool::State> state);
  Working(const Working&) = delete;
  ~Working();

 private:
  std::shared_ptr<ThreadPool::State> state_;  // Null if the thread was counted already.
};

// While it lives, this thread's core is free for others. Put it around I/O, and around waits for
// other threads. It does nothing on a thread that is not working.
class Waiting {
 public:
  Waiting();
  Waiting(const Waiting&) = delete;
  ~Waiting();

  // For the thread that ends the wait, so that the core is taken back before anyone else sees it.
  // The waiter must be unable to leave its scope during the call.
  void take_core_back();

 private:
  ThreadPool::State* state_;
  bool is_back_ = false;
};

// Tasks must not throw. Destroying the group drops the offers that have not begun and waits for the
// rest, so they may refer to whatever outlives it.
class TaskGroup {
 public:
  explicit TaskGroup(std::shared_ptr<ThreadPool> pool);
  TaskGroup(const TaskGroup&) = delete;
  ~TaskGroup();

  // Begins at once, on one of the pool's own threads.
  void start(ThreadPool::Task task);
  // Begins when a core is free, which may be never.
  void offer(ThreadPool::Task task);

 private:
  struct Members;

  std::shared_ptr<ThreadPool> pool_;
  std::shared_ptr<Members> members_;
};

}  // namespace nunatak
