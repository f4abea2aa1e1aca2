// DuckDB's vectors as the keys of a GroupTable, and back.
//
// A key has a place for each column: for a number a flag and its bytes, and for a string its length
// plus one. A null is all zeros. If there are strings, the key's length in words comes first and
// their bytes last. Zeros fill the last word.
#pragma once

#include "rows/spill/group_table.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

// The keys are a chunk's first columns.
class KeyFormat {
 public:
  // Whether values of the type are equal exactly when their bytes are.
  static bool can_hold(const db::LogicalType& type);
  explicit KeyFormat(std::span<const db::LogicalType> types);

  size_t columns() const { return places_.size(); }
  size_t key_words() const { return string_columns_.empty() ? head_words() : 0; }
  // Strings point into the groups.
  void decode(const GroupLayout& layout, Groups groups, db::DataChunk& out) const;

 private:
  friend class GroupFinder;

  struct Place {
    size_t offset = 0;
    size_t width = 0;  // 0 for a string.
  };

  size_t head_words() const { return (head_bytes_ + 7) / 8; }

  std::vector<Place> places_;
  std::vector<size_t> string_columns_;
  size_t head_bytes_ = 0;
};

// One thread's way from rows to their groups.
class GroupFinder {
 public:
  explicit GroupFinder(const KeyFormat& format) : format_(format), cells_(format.columns()) {}

  void find(db::DataChunk& chunk, GroupTable& table, uint64_t** groups);
  void forget_table() { dictionary_ids_.clear(); }

 private:
  using RowList = std::span<const db::sel_t>;

  bool follows_dictionaries(db::DataChunk& chunk);
  void find_by_codes(db::DataChunk& chunk, GroupTable& table, uint64_t** groups);
  void find_by_values(RowList rows, GroupTable& table, uint64_t** groups);
  size_t lay_out_evenly(RowList rows);
  size_t lay_out_with_strings(RowList rows);

  const KeyFormat& format_;
  std::vector<db::UnifiedVectorFormat> cells_;
  Pooled<uint64_t> words_;
  std::array<uint64_t*, STANDARD_VECTOR_SIZE> keys_;

  // While each column keeps its dictionary, a row's indices tell its group.
  std::vector<std::string> dictionary_ids_;
  Pooled<uint64_t*> groups_by_code_;
};

}  // namespace nunatak
