#include "kernel/base/memory_ledger.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "kernel/base/error.h"

namespace nunatak {

int64_t MemoryLedger::batch_bytes() const {
  return std::clamp<int64_t>(budget_ / 64, 256 << 10, 8 << 20);
}

void MemoryLedger::require(int64_t bytes, std::string_view what) const {
  if (bytes <= max_bytes()) return;
  fail(kIo, "{} needs about {} MB of memory, and the budget is {} MB; raise `memory_bytes`", what,
       (bytes >> 20) + 1, budget_ >> 20);
}

int64_t Reservation::limit() const {
  const int64_t left = ledger_->budget_ - (ledger_->reserved_ - bytes_);
  return std::max(left, ledger_->budget_ / 8) / static_cast<int>(share_);
}

bool Reservation::try_resize(int64_t bytes) {
  if (bytes > bytes_ && bytes > limit()) return false;
  resize(bytes);
  return true;
}

void Reservation::resize(int64_t bytes) {
  ledger_->reserved_ += bytes - std::exchange(bytes_, bytes);
}

// Each line of /proc/self/cgroup is ID:CONTROLLERS:PATH, and any group above may set the limit.
int64_t default_memory_budget(const std::string& root) {
  int64_t budget = kUsualMemoryBudget;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_v2 = line.starts_with("0::");
    if (!is_v2 && line.find(":memory:") == line.npos) continue;
    for (std::string path = line.substr(line.find(':', line.find(':') + 1) + 1);;
         path.erase(path.rfind('/'))) {
      std::ifstream file(is_v2
                             ? str("{}/sys/fs/cgroup{}/memory.max", root, path)
                             : str("{}/sys/fs/cgroup/memory{}/memory.limit_in_bytes", root, path));
      if (int64_t limit = 0; file >> limit) budget = std::min(budget, limit / 2);
      if (path.find('/') == path.npos) break;
    }
  }
  return budget;
}

}  // namespace nunatak
