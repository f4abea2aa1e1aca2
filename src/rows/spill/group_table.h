// The hash table of a GROUP BY. A group is a run of words: the state of its aggregates, and then
// its key. Both are plain bytes, so a group may be copied, or written to a file.
#pragma once

#include <span>

#include "rows/arrow/row_keys.h"

namespace nunatak {

struct GroupLayout {
  size_t words_in(const uint64_t* key) const {
    return key_words > 0 ? key_words : static_cast<uint32_t>(*key);
  }
  const uint64_t* key_of(const uint64_t* group) const { return group + fresh_state.size(); }
  std::span<const uint64_t> whole(const uint64_t* group) const {
    return {group, fresh_state.size() + words_in(key_of(group))};
  }

  std::vector<uint64_t> fresh_state;
  size_t key_words = 0;  // 0 if each key says, in its first 32 bits.
};

using Groups = std::span<const uint64_t* const>;
using VisitGroups = std::function<void(Groups)>;

// Groups fall into partitions by the first bits of their hashes.
inline constexpr uint32_t kGroupPartitions = 4096;

// One thread at a time may change it.
class GroupTable {
 public:
  static constexpr size_t kMaxKeysAtOnce = 2048;
  static constexpr int64_t kMaxBytes = int64_t{16} << 30;

  // A table for a few of the partitions of others must spread its groups in another way than they.
  GroupTable(const GroupLayout& layout, bool is_for_partitions);

  // Gives each key's group, which is added if it is new. Groups never move.
  void find_or_add(std::span<const uint64_t* const> keys, uint64_t** groups);
  void clear();  // It keeps its buckets.

  size_t size() const { return size_; }
  int64_t group_bytes() const { return static_cast<int64_t>(words_ * sizeof(uint64_t)); }
  // With the buckets that the next keys may need.
  int64_t bytes() const;

  void visit_all(const VisitGroups& visit) const;  // In the order in which they were added.
  void visit_partitions(uint32_t first, uint32_t end, const VisitGroups& visit) const;

 private:
  static constexpr int kBlockBits = 15;
  static constexpr size_t kBlockWords = size_t{1} << kBlockBits;

  static constexpr size_t kBucketSlots = 7;

  // One line of the cache. A group lies in the first bucket from its home on that had room.
  struct alignas(64) Bucket {
    unsigned slots_with(uint32_t hash) const;  // A bit for each.

    std::array<uint32_t, kBucketSlots> hashes{};  // None is 0.
    uint32_t size = 0;
    std::array<uint32_t, kBucketSlots + 1> places{};  // A block's number, and a word's in it.
  };
  struct Block {
    std::unique_ptr<arrow::Buffer> buffer;
    size_t used_words = 0;
  };

  template <size_t kKeyWords>
  void probe(std::span<const uint64_t* const> keys, uint64_t** groups);
  template <size_t kKeyWords>
  uint64_t* probe_one(const uint64_t* key, uint32_t hash);
  uint32_t add(const uint64_t* key, size_t words);
  uint64_t* group_at(uint32_t place) const {
    return starts_[place >> kBlockBits] + (place & (kBlockWords - 1));
  }
  void add_block(size_t words);
  bool is_too_full_for(size_t more) const;
  void grow();
  template <size_t kKeyWords>
  size_t words_in(const uint64_t* key) const {
    return kKeyWords > 0 ? kKeyWords : layout_.words_in(key);
  }

  const GroupLayout& layout_;
  const uint32_t spread_;
  Pooled<Bucket> buckets_;
  int shift_;  // Takes a hash to its home among the buckets.
  std::vector<Block> blocks_;
  std::vector<uint64_t*> starts_;  // Of the blocks.
  size_t size_ = 0;
  size_t words_ = 0;
};

// Hands groups on, up to GroupTable::kMaxKeysAtOnce at a time.
class GroupBatcher {
 public:
  explicit GroupBatcher(const VisitGroups& visit) : visit_(visit) {}

  void add(const uint64_t* group) {
    groups_[count_++] = group;
    if (count_ == groups_.size()) flush();
  }
  void add_all(const GroupLayout& layout, std::span<const uint64_t> words) {
    for (size_t at = 0; at < words.size(); at += layout.whole(&words[at]).size()) add(&words[at]);
  }
  void flush() {
    if (count_ > 0) visit_(Groups(groups_.data(), std::exchange(count_, 0)));
  }

 private:
  const VisitGroups& visit_;
  std::array<const uint64_t*, GroupTable::kMaxKeysAtOnce> groups_;
  size_t count_ = 0;
};

}  // namespace nunatak
