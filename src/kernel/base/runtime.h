#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace nunatak {

// The seam for time, chance and the machine's resources. Tests replace it to replay a run.
class Runtime {
 public:
  Runtime();
  virtual ~Runtime() = default;

  virtual int64_t now_ms();
  virtual void sleep_ms(int64_t duration);
  virtual uint64_t random();
  // The simulator turns off one safety rule at a time, to show that it would notice the loss.
  virtual bool enforces(std::string_view /*rule*/) const { return true; }

  std::string random_bytes(size_t count);
  std::string random_uuid();
  void warn(const std::string& message) const;
  void check_interrupt() const;  // Throws kCancelled.

  int threads;
  int64_t memory_bytes = int64_t{1} << 30;
  std::function<void(const std::string&)> on_warning;
  std::function<bool()> interrupted;
};

}  // namespace nunatak
