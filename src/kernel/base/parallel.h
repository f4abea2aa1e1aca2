#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "kernel/base/runtime.h"

namespace nunatak {

// Runs body(0) to body(count - 1) on this thread and on those that are free. The first exception
// stops the rest.
void parallel_for(const Runtime& runtime, size_t count, const std::function<void(size_t)>& body);
// The same on up to `threads`. More than the cores are for work that mostly waits.
void parallel_for(const Runtime& runtime, int threads, size_t count,
                  const std::function<void(size_t)>& body);

struct StreamOptions {
  int threads = 0;                      // As for parallel_for; the runtime's if 0.
  int64_t max_ahead_bytes = INT64_MAX;  // The ledger may allow less.
};

// The part of OrderedStream that does not depend on the item type.
class OrderedWork {
 public:
  class Output {
   public:
    virtual void emit(std::shared_ptr<void> item, size_t bytes) = 0;
    virtual void reserve(int64_t bytes) = 0;

   protected:
    ~Output() = default;
  };
  using Job = std::function<void(Output&)>;

  OrderedWork(std::function<Job()> source, const Runtime& runtime, StreamOptions options);
  ~OrderedWork();
  std::shared_ptr<void> next();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Runs jobs on several threads and hands over what they emit in the order of the jobs, so results
// and errors are the same as on one thread. Destroying the stream stops each job at its next emit.
template <typename T>
class OrderedStream {
 public:
  // Both calls may wait, for memory or a core, so a job must hold no lock during them. The job that
  // the reader waits for is never held up.
  struct Emit {
    void operator()(std::shared_ptr<T> item, size_t bytes) const {
      output.emit(std::move(item), bytes);
    }
    // Says how much memory the job takes from now on, apart from what it emits.
    void reserve(int64_t bytes) const { output.reserve(bytes); }

    OrderedWork::Output& output;
  };
  using Job = std::function<void(const Emit&)>;

  // `source` is called by one thread at a time, and gives an empty Job at the end.
  OrderedStream(std::function<Job()> source, const Runtime& runtime, StreamOptions options = {})
      : work_(
            [source = std::move(source)]() -> OrderedWork::Job {
              Job job = source();
              if (!job) return {};
              return [job = std::move(job)](OrderedWork::Output& output) { job({output}); };
            },
            runtime, options) {}

  // Null at the end.
  std::shared_ptr<T> next() { return std::static_pointer_cast<T>(work_.next()); }

 private:
  OrderedWork work_;
};

}  // namespace nunatak
