#include "rows/spill/partitioner.h"

#include "rows/arrow/cells.h"

namespace nunatak {

SplitBatch SplitBatch::of(const Batch& batch, const std::vector<KeyColumn>& partition) {
  const RowKeys keys(partition, batch->num_rows());
  SplitBatch split{batch};
  std::unordered_map<std::string_view, int32_t> numbers;
  std::vector<int32_t> part_of(keys.size());
  bool together = true;
  for (int32_t row = 0; row < keys.size(); ++row) {
    if (row > 0 && keys[row] == keys[row - 1]) {
      part_of[row] = part_of[row - 1];
    } else {
      const auto [found, is_new] = numbers.try_emplace(keys[row], numbers.size());
      part_of[row] = found->second;
      together &= is_new;
      if (is_new) {
        Part& part = split.parts.emplace_back(std::string(keys[row]));
        for (const KeyColumn& column : partition)
          part.values.push_back(value_at(*column.values, row));
      }
    }
    ++split.parts[part_of[row]].rows;
  }

  std::vector<int32_t> next_places;
  int32_t place = 0;
  for (Part& part : split.parts) {
    part.first_row = std::exchange(place, place + part.rows);
    next_places.push_back(part.first_row);
  }
  if (together) return split;
  std::vector<int32_t> order(keys.size());
  for (int32_t row = 0; row < keys.size(); ++row) order[next_places[part_of[row]]++] = row;
  split.batch = take_rows(batch, order);
  return split;
}

void Partitioner::add(SplitBatch split) {
  const size_t row_bytes =
      bytes_of(split.batch) / std::max<int64_t>(1, split.batch->num_rows()) + 1;
  for (SplitBatch::Part& part : split.parts) {
    const auto [found, is_new] = numbers_.try_emplace(std::move(part.key), partitions_.size());
    if (is_new) partitions_.push_back({std::move(part.values)});
    Partition& partition = partitions_[found->second];
    partition.pieces.push_back({split.batch, part.first_row, part.rows, part.rows * row_bytes});
    partition.bytes += part.rows * row_bytes;
  }
}

BatchSource Partitioner::gather(std::vector<Piece> pieces) {
  return [pieces = std::move(pieces), index = size_t{0}]() mutable -> Batch {
    std::vector<Batch> slices;
    size_t bytes = 0;
    int64_t rows = 0;
    for (; index < pieces.size() && rows < kBatchRows / 2 && bytes < kBatchBytes / 2; ++index) {
      const Piece piece = std::move(pieces[index]);
      slices.push_back(piece.batch->Slice(piece.first_row, piece.rows));
      bytes += piece.bytes;
      rows += piece.rows;
    }
    return slices.empty() ? nullptr : concatenate(std::move(slices));
  };
}

void Partitioner::spill(size_t partition) {
  Partition& chosen = partitions_[partition];
  const BatchSource batches = gather(std::exchange(chosen.pieces, {}));
  while (const Batch batch = batches()) chosen.spilled.push_back(file_.write(batch));
}

BatchSource Partitioner::take(size_t partition) {
  Partition& chosen = partitions_[partition];
  chosen.bytes = 0;
  return followed_by(
      file_.drain(std::exchange(chosen.spilled, {})),
      [rest = gather(std::exchange(chosen.pieces, {}))]() mutable { return std::move(rest); });
}

}  // namespace nunatak
