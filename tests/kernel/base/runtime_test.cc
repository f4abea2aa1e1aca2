// The thread pool and the memory ledger.
#include <fstream>
#include <thread>

#include "kernel/base/parallel.h"
#include "support/expectations.h"
#include "support/scratch_folder.h"

namespace nunatak::test {
namespace {

using Numbers = OrderedStream<int>;

// Endless jobs of ten numbers each, which count up from 0.
std::function<Numbers::Job()> counting(std::atomic<int>& emitted, int fails_at = -1) {
  return [&emitted, fails_at, next = 0]() mutable -> Numbers::Job {
    return [&emitted, fails_at, first = 10 * next++](const Numbers::Emit& emit) {
      for (int i = first; i < first + 10; ++i) {
        if (i == fails_at) fail(kIo, "at {}", i);
        emit(std::make_shared<int>(i), 1);
        ++emitted;
        std::this_thread::yield();
      }
    };
  };
}

// Remembers how many threads were in it at once.
struct Crowd {
  void visit() {
    const int now = ++present;
    for (int seen = peak; seen < now && !peak.compare_exchange_weak(seen, now);) {
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    --present;
  }

  std::atomic<int> present = 0;
  std::atomic<int> peak = 0;
};

TEST(Parallel, RunsEachIndexOnceAndPassesOnAFailure) {
  Runtime runtime({.threads = 4});
  std::vector<int> runs(1000);
  parallel_for(runtime, runs.size(), [&](size_t i) { ++runs[i]; });
  EXPECT_EQ(runs, std::vector(1000, 1));
  EXPECT_ERROR(kIo, "at 7", parallel_for(runtime, 1000, [](size_t i) {
                 if (i == 7) fail(kIo, "at {}", i);
               }));
  runtime.interrupted = [] { return true; };
  EXPECT_ERROR(kCancelled, "", parallel_for(runtime, 1, [](size_t) {}));
}

TEST(OrderedStream, KeepsTheOrderAndTheBudgetUpToAFailure) {
  std::atomic<int> emitted = 0;
  Numbers stream(counting(emitted, 205), Runtime({.threads = 4}), {.max_ahead_bytes = 20});
  for (int i = 0; i < 205; ++i) {
    ASSERT_EQ(*stream.next(), i);
    ASSERT_LE(emitted, i + 25);
  }
  EXPECT_ERROR(kIo, "at 205", stream.next());
}

TEST(OrderedStream, StopsItsJobsWhenDropped) {
  std::atomic<int> emitted = 0;
  EXPECT_EQ(*Numbers(counting(emitted), Runtime({.threads = 4}), {.max_ahead_bytes = 5}).next(), 0);
  EXPECT_LE(emitted, 10);
}

TEST(OrderedStream, RunsJobsAloneThatTheLedgerHasNoRoomFor) {
  Crowd crowd;
  const auto next_job = [&]() -> Numbers::Job {
    return [&](const Numbers::Emit& emit) {
      emit.reserve(1 << 20);
      crowd.visit();
      emit(std::make_shared<int>(0), 1);
    };
  };
  Numbers stream(next_job, Runtime({.memory_bytes = 1 << 20, .threads = 4}));
  for (int i = 0; i < 50; ++i) stream.next();
  EXPECT_EQ(crowd.peak, 1);
}

TEST(ThreadPool, NestedLoopsKeepWithinTheCores) {
  const Runtime runtime({.threads = 3});
  Crowd crowd;
  parallel_for(runtime, 3,
               [&](size_t) { parallel_for(runtime, 200, [&](size_t) { crowd.visit(); }); });
  EXPECT_GT(crowd.peak, 1);
  EXPECT_LE(crowd.peak, 4);  // A thread that is done waiting goes on before another has yielded.
}

TEST(ThreadPool, APipelineOfStreamsRunsOnOneCore) {
  const Runtime runtime({.threads = 1});
  const Working working(*runtime.pool);
  std::atomic<int> emitted = 0;
  Numbers first(counting(emitted), runtime, {.max_ahead_bytes = 3});
  const auto doubling = [&]() -> Numbers::Job {
    return [number = *first.next()](const Numbers::Emit& emit) {
      emit(std::make_shared<int>(2 * number), 1);
    };
  };
  Numbers second(doubling, runtime, {.max_ahead_bytes = 3});
  for (int i = 0; i < 500; ++i) ASSERT_EQ(*second.next(), 2 * i);
}

TEST(ThreadPool, AHostThatIsBusyHoldsNothingUp) {
  std::mutex mutex;
  std::vector<ThreadPool::Task> queued;
  {
    const Runtime runtime({.threads = 4, .run_task = [&](ThreadPool::Task task) {
                             const std::lock_guard lock(mutex);
                             queued.push_back(std::move(task));
                           }});
    int sum = 0;
    parallel_for(runtime, 10, [&](size_t i) { sum += static_cast<int>(i); });
    EXPECT_EQ(sum, 45);
    std::atomic<int> emitted = 0;
    Numbers stream(counting(emitted), runtime, {.max_ahead_bytes = 5});
    for (int i = 0; i < 50; ++i) ASSERT_EQ(*stream.next(), i);
  }
  EXPECT_EQ(queued.size(), 6);
  for (const ThreadPool::Task& late : queued) late();
}

TEST(MemoryLedger, EachTakesAShareOfWhatOthersLeave) {
  const auto ledger = std::make_shared<MemoryLedger>(1000);
  Reservation sort(ledger, Share::kHalf);
  EXPECT_FALSE(sort.try_resize(501));
  EXPECT_TRUE(sort.try_resize(500));
  {
    Reservation other(ledger, Share::kHalf);
    EXPECT_EQ(other.limit(), 250);
    other.resize(2000);
    EXPECT_EQ(sort.limit(), 62);
    EXPECT_TRUE(sort.try_resize(400));
  }
  EXPECT_EQ(sort.limit(), 500);
  EXPECT_ERROR(kIo, "sorting needs about 101 MB", ledger->require(100 << 20, "sorting"));
}

TEST(MemoryLedger, TheDefaultRespectsAContainersLimit) {
  const ScratchFolder root;
  const auto write = [&](const std::string& file, std::string_view text) {
    const std::filesystem::path path = root.path + "/" + file;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  };
  EXPECT_EQ(default_memory_budget(root.path), 1 << 30);
  write("proc/self/cgroup", "0::/pods/one\n");
  write("sys/fs/cgroup/pods/one/memory.max", "max\n");
  EXPECT_EQ(default_memory_budget(root.path), 1 << 30);
  write("sys/fs/cgroup/pods/memory.max", "536870912\n");
  EXPECT_EQ(default_memory_budget(root.path), 256 << 20);
  write("proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "268435456\n");
  EXPECT_EQ(default_memory_budget(root.path), 128 << 20);
}

}  // namespace
}  // namespace nunatak::test
