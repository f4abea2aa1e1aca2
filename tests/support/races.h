#pragma once

#include <string>
#include <utility>

#include "support/faults.h"

namespace nunatak::test {

// Runs `rival` once, just before the next call of this method. Before a "swap", a commit that it
// makes wins the race.
inline void before_next(Faults& faults, std::string method, std::function<void()> rival) {
  faults.hook = [earlier = std::move(faults.hook), method = std::move(method),
                 rival = std::move(rival)](const Call& call) mutable {
    if (call.method == method && rival) std::exchange(rival, {})();
    return earlier ? earlier(call) : Fault::kNone;
  };
}

}  // namespace nunatak::test
