// The tables of one GROUP BY, in DuckDB's account of its memory. It cannot spill them as it does
// its own, so those of all queries together take at most half.
#pragma once

#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/storage/temporary_memory_manager.hpp>

#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

// Any thread may call any method.
class GroupMemory {
 public:
  explicit GroupMemory(db::ClientContext& context);
  GroupMemory(const GroupMemory&) = delete;
  ~GroupMemory() { buffers_.FreeReservedMemory(bytes_); }

  // `held` is what one table has been granted. False, and no change, if it must spill.
  bool try_grow(int64_t& held, int64_t wanted);
  void release(int64_t& held);

 private:
  int64_t bytes_of_all_queries() const;

  db::ClientContext& context_;
  db::BufferManager& buffers_;
  db::unique_ptr<db::TemporaryMemoryState> share_;  // Against joins and sorts.
  std::mutex mutex_;
  int64_t bytes_ = 0;
};

}  // namespace nunatak
