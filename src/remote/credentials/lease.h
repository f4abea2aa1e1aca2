#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "kernel/base/runtime.h"
#include "nunatak/value.h"

namespace nunatak {

// Settings whose credentials may expire, at the time in any key that holds "-expires-at". Any
// thread may use it, and one at a time renews.
class Lease {
 public:
  using Settings = std::shared_ptr<const Properties>;
  using Renew = std::function<Properties()>;

  // With no settings yet, the first use renews.
  Lease(std::shared_ptr<Runtime> runtime, Renew renew)
      : runtime_(std::move(runtime)), renew_(std::move(renew)) {}

  void replace(Properties settings, Renew renew);
  Settings get();
  // Whether get() now gives something else.
  bool renew_refused(const Settings& refused);

 private:
  void hold(Properties settings);
  void renew_unless_changed(const Settings& old);

  std::shared_ptr<Runtime> runtime_;
  std::mutex renewing_;  // Taken before mutex_, which a renewal may need for replace().
  std::mutex mutex_;
  Renew renew_;
  Settings settings_;
  int64_t expires_ms_ = 0;
  int64_t renew_at_ms_ = 0;
};

}  // namespace nunatak
