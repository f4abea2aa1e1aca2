// Wrappers that watch, delay or break the calls at the storage and catalog seams.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>

#include "kernel/catalog/pointer_catalog.h"
#include "nunatak/file_io.h"

namespace nunatak::test {

// Each but kNone makes the call throw kIo.
enum class Fault {
  kNone,
  kFail,           // The call has no effect.
  kDoneButFailed,  // The call takes effect.
  kPowerLoss,      // Neither this call nor a later one has any effect, so unclosed files are lost.
};

struct Call {
  std::string_view method;   // Such as "create", "write", "close", "read", "pointer" or "swap".
  std::string_view subject;  // A path or a name.
};

// The fate of one imaginary process. Its wrappers share it, so their calls are counted together.
// To see what survived, look through the FileIO and PointerStore that they wrap.
class Faults {
 public:
  // Counts calls afresh, from 1, and restores the power. Not while calls are running.
  void arm(int64_t nth_call, Fault fault);
  void disarm() { arm(0, Fault::kNone); }

  bool has_struck() const { return struck_; }

  void run(const Call& call, const std::function<void()>& perform);

  // Runs before each call, on the caller's thread, and may choose a fault for it.
  std::function<Fault(const Call&)> hook;

 private:
  int64_t nth_call_ = 0;
  Fault fault_ = Fault::kNone;
  std::atomic<int64_t> calls_ = 0;
  std::atomic<bool> struck_ = false;
  std::atomic<bool> powerless_ = false;
};

std::shared_ptr<FileIO> with_faults(std::shared_ptr<FileIO> io, std::shared_ptr<Faults> faults);
// `swap`, if set, stands in for the store's own, to watch or delay commits.
using SwapFunction = std::function<bool(const std::vector<PointerSwap>&)>;
std::shared_ptr<PointerStore> with_faults(std::shared_ptr<PointerStore> store,
                                          std::shared_ptr<Faults> faults, SwapFunction swap = {});

}  // namespace nunatak::test
