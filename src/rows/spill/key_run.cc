#include "rows/spill/key_run.h"

#include <algorithm>

namespace nunatak {
namespace {

constexpr int64_t kBlockBytes = 4 << 10;
constexpr size_t kWriteBytes = 256 << 10;
constexpr size_t kSpareWords = 256;

// Neighbours in rank have neighbouring words, which spares cache misses.
size_t filter_word(uint64_t rank, size_t words) {
  return static_cast<size_t>((__uint128_t{rank >> 8} * (words - kSpareWords)) >> 56) + rank % 256;
}

uint64_t filter_bits(uint64_t rank) {
  const uint64_t hash = hash_of(rank);
  uint64_t bits = 0;
  for (int i = 0; i < 4; ++i) bits |= uint64_t{1} << ((hash >> (6 * i)) & 63);
  return bits;
}

}  // namespace

KeyRun::KeyRun(const Records& sorted, size_t filter_bytes)
    : filter_(filter_bytes / 8 + kSpareWords) {
  std::string unwritten;
  int64_t size = 0;
  const auto flush = [&] {
    file_.write_at(size - std::ssize(unwritten), unwritten);
    unwritten.clear();
  };
  uint64_t last_rank = 0;
  while (const auto record = sorted()) {
    if (offsets_.empty() || (size - offsets_.back() >= kBlockBytes && record->rank != last_rank)) {
      first_ranks_.push_back(record->rank);
      offsets_.push_back(size);
    }
    last_rank = record->rank;
    filter_[filter_word(last_rank, filter_.size())] |= filter_bits(last_rank);
    unwritten.resize(unwritten.size() + record->size());
    record->write_at(&unwritten[unwritten.size() - record->size()]);
    size += static_cast<int64_t>(record->size());
    ++count_;
    if (unwritten.size() >= kWriteBytes) flush();
  }
  flush();
  offsets_.push_back(size);
}

std::unique_ptr<KeyRun> KeyRun::merge(const KeyRun& a, const KeyRun& b, size_t filter_bytes) {
  const Records sides[] = {a.records(), b.records()};
  std::optional<KeyRecord> heads[] = {std::nullopt, sides[1]()};
  bool taken = false;
  const auto next = [&] {
    heads[taken] = sides[taken]();
    taken = !heads[0] || (heads[1] && heads[1]->rank < heads[0]->rank);
    return heads[taken];
  };
  return std::make_unique<KeyRun>(next, filter_bytes);
}

KeyRun::Records KeyRun::records() const {
  return [this, block = std::string(), next_block = size_t{0},
          at = size_t{0}]() mutable -> std::optional<KeyRecord> {
    if (at == block.size()) {
      if (next_block == first_ranks_.size()) return std::nullopt;
      read_block(next_block++, block);
      at = 0;
    }
    const KeyRecord record = KeyRecord::at(&block[at]);
    at += record.size();
    return record;
  };
}

void KeyRun::read_block(size_t index, std::string& out) const {
  out.resize(offsets_[index + 1] - offsets_[index]);
  file_.read_at(offsets_[index], std::ssize(out), out.data());
}

void KeyRun::raise(const RowKeys& keys, std::span<const uint64_t> ranks,
                   std::span<int64_t> values) const {
  constexpr int64_t kAhead = 16;
  std::string block;
  uint64_t next_block_rank = 0;
  size_t at = 0;  // Each record before this has a rank below `reached`.
  uint64_t reached = 0;
  for (int64_t row = 0; row < keys.size(); ++row) {
    if (row + kAhead < keys.size()) {
      __builtin_prefetch(&filter_[filter_word(ranks[row + kAhead], filter_.size())]);
    }
    const uint64_t rank = ranks[row];
    if ((~filter_[filter_word(rank, filter_.size())] & filter_bits(rank)) != 0) continue;
    if (rank >= next_block_rank || rank < KeyRecord::at(block.data()).rank) {
      const auto after = std::ranges::upper_bound(first_ranks_, rank);
      if (after == first_ranks_.begin()) continue;
      read_block(after - first_ranks_.begin() - 1, block);
      next_block_rank = after == first_ranks_.end() ? UINT64_MAX : *after;
      at = 0;
    }
    if (rank < std::exchange(reached, rank)) at = 0;
    for (size_t next = at; next < block.size();) {
      const KeyRecord record = KeyRecord::at(&block[next]);
      if (record.rank > rank) break;
      next += record.size();
      if (record.rank < rank) {
        at = next;
      } else if (record.key == keys[row]) {
        values[row] = std::max(values[row], record.value);
      }
    }
  }
}

}  // namespace nunatak
