#include "rows/spill/partial_groups.h"

#include <bit>

namespace nunatak {

void PartialGroups::keep(std::unique_ptr<GroupTable> table) {
  const std::lock_guard lock(mutex_);
  tables_.push_back(std::move(table));
}

void PartialGroups::spill(const GroupTable& table) {
  constexpr size_t kWriteBytes = 256 << 10;
  std::unique_lock lock(mutex_);
  if (!file_) file_.emplace();
  Run run{std::exchange(file_bytes_, file_bytes_ + table.group_bytes()), {0}};
  lock.unlock();

  std::string waiting;
  int64_t written = 0;
  const auto write = [&] {
    file_->write_at(run.offset + std::exchange(written, written + std::ssize(waiting)), waiting);
    waiting.clear();
  };
  const VisitGroups append = [&](Groups groups) {
    for (const uint64_t* group : groups) {
      waiting.append(reinterpret_cast<const char*>(group), layout_.whole(group).size_bytes());
      if (waiting.size() >= kWriteBytes) write();
    }
  };
  for (uint32_t partition = 0; partition < kGroupPartitions; ++partition) {
    table.visit_partitions(partition, partition + 1, append);
    run.starts.push_back(static_cast<uint32_t>((written + std::ssize(waiting)) / 8));
  }
  write();
  lock.lock();
  runs_.push_back(std::move(run));
}

bool PartialGroups::has_spilled() const {
  const std::lock_guard lock(mutex_);
  return file_bytes_ > 0;
}

// A range should fit the cache, unless each costs a read from every run.
uint32_t PartialGroups::range_count() const {
  const int64_t bytes_each = runs_.empty() ? 512 << 10 : 2 << 20;
  int64_t bytes = file_bytes_;
  for (const auto& table : tables_) bytes += table->group_bytes();
  return std::bit_ceil<uint32_t>(std::clamp<int64_t>(bytes / bytes_each, 1, kGroupPartitions));
}

void PartialGroups::visit_range(uint32_t range, uint32_t ranges, const VisitGroups& visit) const {
  const uint32_t first = range * (kGroupPartitions / ranges);
  const uint32_t end = first + kGroupPartitions / ranges;
  for (const auto& table : tables_)
    ranges == 1 ? table->visit_all(visit) : table->visit_partitions(first, end, visit);
  Pooled<uint64_t> words;
  for (const Run& run : runs_) {
    words.resize(run.starts[end] - run.starts[first]);
    if (words.empty()) continue;
    file_->read_at(run.offset + int64_t{8} * run.starts[first], 8 * std::ssize(words),
                   words.data());
    GroupBatcher batcher(visit);
    batcher.add_all(layout_, words);
    batcher.flush();
  }
}

}  // namespace nunatak
