#include "sql/duckdb/grouping/group_memory.h"

namespace nunatak {

GroupMemory::GroupMemory(db::ClientContext& context)
    : context_(context),
      buffers_(db::BufferManager::GetBufferManager(context)),
      share_(db::TemporaryMemoryManager::Get(context).Register(context)) {}

int64_t GroupMemory::bytes_of_all_queries() const {
  const auto usage = buffers_.GetMemoryUsageInfo();
  const auto ours = std::ranges::find(usage, db::MemoryTag::EXTENSION, &db::MemoryInformation::tag);
  return static_cast<int64_t>(ours->size);
}

bool GroupMemory::try_grow(int64_t& held, int64_t wanted) {
  // So much is always left to a table, or it would spill after every chunk.
  constexpr int64_t kFreeBytes = 2 << 20;
  if (wanted <= held + kFreeBytes) return true;
  const int64_t more = wanted - held;
  const std::lock_guard lock(mutex_);
  if (std::cmp_greater(bytes_of_all_queries() + more, buffers_.GetMaxMemory() / 2)) return false;
  const auto is_granted = [&] {
    return std::cmp_less_equal(bytes_ + more, share_->GetReservation());
  };
  if (!is_granted()) share_->SetRemainingSizeAndUpdateReservation(context_, 2 * (bytes_ + more));
  if (!is_granted()) return false;
  try {
    buffers_.ReserveMemory(more);
  } catch (const db::OutOfMemoryException&) {
    return false;
  }
  bytes_ += more;
  held = wanted;
  return true;
}

void GroupMemory::release(int64_t& held) {
  const std::lock_guard lock(mutex_);
  bytes_ -= held;
  buffers_.FreeReservedMemory(std::exchange(held, 0));
}

}  // namespace nunatak
