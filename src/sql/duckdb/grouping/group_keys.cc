#include "sql/duckdb/grouping/group_keys.h"

#include <numeric>

#include "kernel/base/bytes.h"

namespace nunatak {
namespace {

static_assert(STANDARD_VECTOR_SIZE <= GroupTable::kMaxKeysAtOnce);

constexpr auto kAllRows = [] {
  std::array<db::sel_t, STANDARD_VECTOR_SIZE> rows{};
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}();

const db::sel_t* indices_of(const db::SelectionVector& chosen) {
  return chosen.data() != nullptr ? chosen.data() : kAllRows.data();
}

// Calls `body` with the width as a constant.
template <typename Body>
void with_width(size_t width, Body body) {
  switch (width) {
    case 1: return body(std::integral_constant<size_t, 1>());
    case 2: return body(std::integral_constant<size_t, 2>());
    case 4: return body(std::integral_constant<size_t, 4>());
    case 8: return body(std::integral_constant<size_t, 8>());
    default: return body(std::integral_constant<size_t, 16>());
  }
}

void write_numbers(const db::UnifiedVectorFormat& cells, std::span<const db::sel_t> rows,
                   size_t offset, size_t width, uint64_t* const* keys) {
  const db::sel_t* const indices = indices_of(*cells.sel);
  const bool has_nulls = !cells.validity.AllValid();
  with_width(width, [&, values = cells.data](auto bytes) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t at = indices[rows[i]];
      if (has_nulls && !cells.validity.RowIsValidUnsafe(at)) continue;
      char* const place = reinterpret_cast<char*>(keys[i]) + offset;
      place[0] = 1;
      std::memcpy(place + 1, values + at * bytes, bytes);
    }
  });
}

}  // namespace

bool KeyFormat::can_hold(const db::LogicalType& type) {
  const db::PhysicalType stored = type.InternalType();
  return type.id() != db::LogicalTypeId::SQLNULL &&
         (db::TypeIsInteger(stored) || stored == db::PhysicalType::BOOL ||
          stored == db::PhysicalType::VARCHAR);
}

KeyFormat::KeyFormat(std::span<const db::LogicalType> types) {
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].InternalType() == db::PhysicalType::VARCHAR) string_columns_.push_back(i);
  }
  head_bytes_ = string_columns_.empty() ? 0 : sizeof(uint32_t);
  for (const db::LogicalType& type : types) {
    const bool is_string = type.InternalType() == db::PhysicalType::VARCHAR;
    places_.push_back({head_bytes_, is_string ? 0 : db::GetTypeIdSize(type.InternalType())});
    head_bytes_ += is_string ? sizeof(uint32_t) : 1 + places_.back().width;
  }
}

void KeyFormat::decode(const GroupLayout& layout, Groups groups, db::DataChunk& out) const {
  const auto key_at = [&, state_words = layout.fresh_state.size()](size_t row) {
    return reinterpret_cast<const char*>(groups[row] + state_words);
  };
  std::array<size_t, STANDARD_VECTOR_SIZE> string_starts;
  if (!string_columns_.empty()) std::fill_n(string_starts.begin(), groups.size(), head_bytes_);
  for (size_t i = 0; i < places_.size(); ++i) {
    const size_t offset = places_[i].offset;
    db::ValidityMask& validity = db::FlatVector::Validity(out.data[i]);
    if (places_[i].width > 0) {
      with_width(places_[i].width, [&, values = db::FlatVector::GetData(out.data[i])](auto bytes) {
        for (size_t row = 0; row < groups.size(); ++row) {
          const char* const place = key_at(row) + offset;
          std::memcpy(values + row * bytes, place + 1, bytes);
          if (place[0] == 0) validity.SetInvalid(row);
        }
      });
      continue;
    }
    auto* const strings = db::FlatVector::GetData<db::string_t>(out.data[i]);
    for (size_t row = 0; row < groups.size(); ++row) {
      const auto stored = load_little_endian<uint32_t>(key_at(row) + offset);
      const uint32_t length = stored - (stored > 0);
      strings[row] = db::string_t(key_at(row) + string_starts[row], length);
      string_starts[row] += length;
      if (stored == 0) validity.SetInvalid(row);
    }
  }
}

void GroupFinder::find(db::DataChunk& chunk, GroupTable& table, uint64_t** groups) {
  for (size_t i = 0; i < cells_.size(); ++i) chunk.data[i].ToUnifiedFormat(chunk.size(), cells_[i]);
  if (follows_dictionaries(chunk)) return find_by_codes(chunk, table, groups);
  find_by_values(std::span(kAllRows).first(chunk.size()), table, groups);
}

bool GroupFinder::follows_dictionaries(db::DataChunk& chunk) {
  constexpr size_t kMaxCodes = 128 << 10;
  using Dictionary = db::DictionaryVector;
  size_t codes = 1;
  bool are_known = !dictionary_ids_.empty();
  for (size_t i = 0; i < cells_.size(); ++i) {
    const db::Vector& column = chunk.data[i];
    if (column.GetVectorType() != db::VectorType::DICTIONARY_VECTOR ||
        Dictionary::DictionaryId(column).empty() || !Dictionary::DictionarySize(column).IsValid()) {
      return false;
    }
    codes *= Dictionary::DictionarySize(column).GetIndex();
    if (codes > kMaxCodes) return false;
    are_known = are_known && dictionary_ids_[i] == Dictionary::DictionaryId(column);
  }
  if (are_known && codes == groups_by_code_.size()) return true;
  dictionary_ids_.clear();
  for (size_t i = 0; i < cells_.size(); ++i)
    dictionary_ids_.push_back(Dictionary::DictionaryId(chunk.data[i]));
  groups_by_code_.assign(codes, nullptr);
  return true;
}

void GroupFinder::find_by_codes(db::DataChunk& chunk, GroupTable& table, uint64_t** groups) {
  const auto count = static_cast<db::sel_t>(chunk.size());
  const db::sel_t* codes = indices_of(db::DictionaryVector::SelVector(chunk.data[0]));
  std::array<db::sel_t, STANDARD_VECTOR_SIZE> combined;
  for (size_t i = 1; i < cells_.size(); ++i, codes = combined.data()) {
    const db::Vector& column = chunk.data[i];
    const auto size =
        static_cast<db::sel_t>(db::DictionaryVector::DictionarySize(column).GetIndex());
    const db::sel_t* const indices = indices_of(db::DictionaryVector::SelVector(column));
    for (db::sel_t row = 0; row < count; ++row) combined[row] = codes[row] * size + indices[row];
  }
  uint64_t** const known = groups_by_code_.data();
  bool lacks_any = false;
  for (db::sel_t row = 0; row < count; ++row) lacks_any |= !(groups[row] = known[codes[row]]);
  if (!lacks_any) return;

  std::array<db::sel_t, STANDARD_VECTOR_SIZE> unknown;
  size_t unknowns = 0;
  for (db::sel_t row = 0; row < count; ++row) {
    unknown[unknowns] = row;
    unknowns += groups[row] == nullptr;
  }
  std::array<uint64_t*, STANDARD_VECTOR_SIZE> found;
  find_by_values(std::span(unknown).first(unknowns), table, found.data());
  for (size_t i = 0; i < unknowns; ++i) groups[unknown[i]] = known[codes[unknown[i]]] = found[i];
}

void GroupFinder::find_by_values(RowList rows, GroupTable& table, uint64_t** groups) {
  while (!rows.empty()) {
    const size_t count =
        format_.string_columns_.empty() ? lay_out_evenly(rows) : lay_out_with_strings(rows);
    for (size_t i = 0; i < cells_.size(); ++i) {
      const auto [offset, width] = format_.places_[i];
      if (width > 0) write_numbers(cells_[i], rows.first(count), offset, width, keys_.data());
    }
    table.find_or_add(std::span(keys_).first(count), groups);
    groups += count;
    rows = rows.subspan(count);
  }
}

size_t GroupFinder::lay_out_evenly(RowList rows) {
  const size_t words = format_.head_words();
  if (words_.empty()) {
    words_.resize(words * keys_.size());
    for (size_t i = 0; i < keys_.size(); ++i) keys_[i] = &words_[i * words];
  }
  std::fill_n(words_.data(), words * rows.size(), 0);
  return rows.size();
}

// It takes as many of the rows as fit, since a dictionary lets a chunk stand for very many bytes.
size_t GroupFinder::lay_out_with_strings(RowList rows) {
  constexpr size_t kUsualWords = 16 << 10;
  constexpr size_t kSlackBytes = db::string_t::INLINE_BYTES + sizeof(uint64_t);
  const size_t head_bytes = format_.head_bytes_;
  std::array<size_t, STANDARD_VECTOR_SIZE> ends;  // In bytes, within each key.
  std::fill_n(ends.begin(), rows.size(), head_bytes);
  const auto each_string = [&](size_t column, auto visit) {
    const db::UnifiedVectorFormat& cells = cells_[column];
    const db::sel_t* const indices = indices_of(*cells.sel);
    const auto* const strings = db::UnifiedVectorFormat::GetData<db::string_t>(cells);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (cells.validity.RowIsValid(indices[rows[i]])) visit(i, strings[indices[rows[i]]]);
    }
  };
  for (const size_t column : format_.string_columns_)
    each_string(column, [&](size_t i, const db::string_t& text) { ends[i] += text.GetSize(); });

  const auto room_for = [&](size_t i) { return (ends[i] + kSlackBytes) / 8; };
  if (words_.size() < room_for(0)) words_.resize(std::max(kUsualWords, room_for(0)));
  size_t count = 0;
  size_t used = 0;
  for (; count < rows.size() && used + room_for(count) <= words_.size(); ++count)
    keys_[count] = &words_[std::exchange(used, used + room_for(count))];
  rows = rows.first(count);
  std::fill_n(words_.data(), used, 0);
  for (size_t i = 0; i < count; ++i) *keys_[i] = (std::exchange(ends[i], head_bytes) + 7) / 8;

  for (const size_t column : format_.string_columns_) {
    each_string(column, [&, offset = format_.places_[column].offset](size_t i,
                                                                     const db::string_t& text) {
      auto* const key = reinterpret_cast<char*>(keys_[i]);
      const auto stored = static_cast<uint32_t>(text.GetSize() + 1);
      std::memcpy(key + offset, &stored, sizeof stored);
      // DuckDB pads a short string with zeros.
      text.IsInlined() ? std::memcpy(key + ends[i], text.GetPrefix(), db::string_t::INLINE_BYTES)
                       : std::memcpy(key + ends[i], text.GetPointer(), text.GetSize());
      ends[i] += text.GetSize();
    });
  }
  return count;
}

}  // namespace nunatak
