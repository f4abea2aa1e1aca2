#include "kernel/base/runtime.h"

#include <sched.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"

namespace nunatak {
namespace {

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

Runtime::Runtime(const ResourceOptions& options) {
  constexpr int64_t kMinMemoryBytes = 1 << 20;
  constexpr int kMaxThreads = 1024;
  if (options.memory_bytes != 0 && options.memory_bytes < kMinMemoryBytes)
    fail(kInvalidArgument, "the memory budget must be at least 1 MiB");
  if (options.threads < 0 || options.threads > kMaxThreads)
    fail(kInvalidArgument, "the number of threads must lie between 1 and {}", kMaxThreads);
  static const int64_t kDefaultBudget = default_memory_budget();
  pool = std::make_shared<ThreadPool>(options.threads > 0 ? options.threads : available_cores(),
                                      options.run_task);
  memory = std::make_shared<MemoryLedger>(options.memory_bytes > 0 ? options.memory_bytes
                                                                   : kDefaultBudget);
}

int64_t Runtime::now_ms() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

void Runtime::sleep_ms(int64_t duration) {
  constexpr int64_t kSlice = 50;
  const Waiting waiting;
  for (; duration > 0; duration -= kSlice) {
    check_interrupt();
    std::this_thread::sleep_for(std::chrono::milliseconds(std::min(duration, kSlice)));
  }
}

uint64_t Runtime::random() {
  // A seeded generator would give a forked child its parent's file names.
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) fail(kIo, "the system has no random numbers");
  return bits;
}

std::string Runtime::random_bytes(size_t count) {
  std::string bytes;
  while (bytes.size() < count) append_little_endian(bytes, random());
  bytes.resize(count);
  return bytes;
}

std::string Runtime::random_uuid() { return make_uuid(4, random_bytes(16)); }

void Runtime::warn(const std::string& message) const {
  if (on_warning) return on_warning(message);
  std::fprintf(stderr, "warning: %s\n", message.c_str());
}

void Runtime::check_interrupt() const {
  if (interrupted && interrupted()) fail(kCancelled, "interrupted");
}

std::shared_ptr<Runtime> Runtime::without_interrupts() const {
  auto copy = std::make_shared<Runtime>(*this);
  copy->interrupted = nullptr;
  return copy;
}

}  // namespace nunatak
