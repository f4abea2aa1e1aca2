#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "kernel/base/runtime.h"

namespace nunatak {

// Runs body(0) to body(count - 1) on the runtime's threads. The first exception stops the rest.
void parallel_for(const Runtime& runtime, size_t count, const std::function<void(size_t)>& body);

// The part of OrderedStream that does not depend on the item type.
class OrderedWork {
 public:
  using Emit = std::function<void(std::shared_ptr<void> item, size_t bytes)>;
  using Job = std::function<void(const Emit&)>;

  OrderedWork(std::function<Job()> source, int threads, size_t budget_bytes);
  ~OrderedWork();
  std::shared_ptr<void> next();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Runs jobs on several threads and hands over what they emit in the order of the jobs, so results
// and errors are the same as on one thread. Workers pause once `budget_bytes` are waiting.
// Destroying the stream stops each job at its next emit.
template <typename T>
class OrderedStream {
 public:
  using Emit = std::function<void(std::shared_ptr<T> item, size_t bytes)>;
  using Job = std::function<void(const Emit&)>;

  // `source` is called by one thread at a time, and gives an empty Job at the end.
  OrderedStream(std::function<Job()> source, int threads, size_t budget_bytes)
      : work_(
            [source = std::move(source)]() -> OrderedWork::Job {
              Job job = source();
              if (!job) return {};
              return [job = std::move(job)](const OrderedWork::Emit& emit) { job(emit); };
            },
            threads, budget_bytes) {}

  // Null at the end.
  std::shared_ptr<T> next() { return std::static_pointer_cast<T>(work_.next()); }

 private:
  OrderedWork work_;
};

}  // namespace nunatak
