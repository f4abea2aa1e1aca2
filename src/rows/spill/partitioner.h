// Gathers rows by partition, keeping their order, however many partitions there are.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "rows/arrow/row_keys.h"
#include "rows/spill/spool.h"

namespace nunatak {

// A batch whose rows have been reordered so that those of each partition lie together.
struct SplitBatch {
  struct Part {
    std::string key;
    std::vector<Value> values;
    int32_t first_row = 0;
    int32_t rows = 0;
  };
  static SplitBatch of(const Batch& batch, const std::vector<KeyColumn>& partition);

  Batch batch;
  std::vector<Part> parts;
};

// Partitions are numbered as they first appear. Several threads may spill or take at once, each
// working on another partition, but nothing may run beside add().
class Partitioner {
 public:
  void add(SplitBatch split);

  size_t size() const { return partitions_.size(); }
  const std::vector<Value>& values(size_t partition) const { return partitions_[partition].values; }
  // In memory or spilled.
  size_t waiting_bytes(size_t partition) const { return partitions_[partition].bytes; }

  void spill(size_t partition);
  // Removes the waiting rows. The partitioner must outlive the source.
  BatchSource take(size_t partition);

 private:
  struct Piece {
    Batch batch;
    int32_t first_row;
    int32_t rows;
    size_t bytes;
  };
  struct Partition {
    std::vector<Value> values;
    std::vector<SpillFile::Place> spilled;
    std::vector<Piece> pieces;  // They came after the spilled rows.
    size_t bytes = 0;
  };

  static BatchSource gather(std::vector<Piece> pieces);

  std::unordered_map<std::string, size_t> numbers_;
  std::deque<Partition> partitions_;
  SpillFile file_;
};

}  // namespace nunatak
