#include "rows/arrow/row_filter.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernel/base/text.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/visit_column.h"

namespace nunatak {
namespace {

using Op = Expression::Op;

template <typename T>
bool equal(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a == b || (std::isnan(a) && std::isnan(b));
  } else {
    return a == b;
  }
}

template <typename Get>
void test_values(const Condition& condition, Get get, std::vector<uint8_t>& keep) {
  using T = decltype(get(0));
  const auto keep_if = [&, rows = keep.size(), out = keep.data()](auto passes) {
    const bool negated = condition.negated;
    for (size_t row = 0; row < rows; ++row) out[row] &= passes(get(row)) != negated;
  };
  const T first = from_value<T>(condition.values[0]);
  if (condition.op == Op::kLess) return keep_if([=](T cell) { return sql_less(cell, first); });
  if (condition.op == Op::kLessOrEqual)
    return keep_if([=](T cell) { return !sql_less(first, cell); });
  if constexpr (std::is_same_v<T, std::string_view>) {
    if (condition.op == Op::kStartsWith) {
      return keep_if([=](T cell) { return cell.starts_with(first); });
    }
  }
  if (condition.values.size() == 1) return keep_if([=](T cell) { return equal(cell, first); });
  keep_if([&](T cell) {
    const auto found = std::ranges::partition_point(
        condition.values, [=](const Value& value) { return sql_less(from_value<T>(value), cell); });
    return found != condition.values.end() && equal(from_value<T>(*found), cell);
  });
}

// Only the rows that hold the pattern's longest literal text need a closer look.
void test_pattern(const Condition& condition, const arrow::BinaryArray& column,
                  std::vector<uint8_t>& keep) {
  const std::string_view pattern = condition.values[0].bytes();
  std::string_view longest;
  for (size_t start = 0, end = 0; start < pattern.size(); start = end + 1) {
    end = std::min(pattern.find_first_of("%_\\", start), pattern.size());
    if (end - start > longest.size()) longest = pattern.substr(start, end - start);
  }
  const bool is_enough = pattern == str("%{}%", longest);
  const std::vector<uint8_t> has_text = rows_containing(*column.data(), longest);
  for (int64_t row = 0; row < column.length(); ++row) {
    keep[row] =
        keep[row] && (has_text[row] && (is_enough || matches_like(column.GetView(row), pattern))) !=
                         condition.negated;
  }
}

// Where `text` begins first in [at, end); `end` if nowhere. Three of its bytes are compared at many
// places at once, which in prose is several times as fast as memmem.
const char* find_text(const char* at, const char* end, std::string_view text) {
  using Block = char __attribute__((vector_size(16)));
  const size_t last = text.size() - 1;
  const auto matches = [&](size_t place) {
    return load_little_endian<Block>(at + place) == text[place];
  };
  for (; end - at >= static_cast<ptrdiff_t>(last + sizeof(Block)); at += sizeof(Block)) {
    const auto hits = matches(0) & matches(last / 2) & matches(last);
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(hits);
    if ((low | high) == 0) continue;
    for (size_t i = 0; i < sizeof(Block); ++i) {
      if (hits[i] != 0 && std::memcmp(at + i, text.data(), text.size()) == 0) return at + i;
    }
  }
  return std::search(at, end, text.begin(), text.end());
}

void test_column(const Condition& condition, const arrow::Array& column,
                 std::vector<uint8_t>& keep) {
  const bool wants_nulls = condition.holds_for({});
  if (wants_nulls || column.null_count() > 0) {
    for (size_t row = 0; row < keep.size(); ++row) keep[row] &= column.IsNull(row) == wants_nulls;
  }
  if (condition.op == Op::kIsNull || column.null_count() == column.length()) return;
  if (condition.op == Op::kLike)
    return test_pattern(condition, static_cast<const arrow::BinaryArray&>(column), keep);
  if (condition.op == Op::kInBox) {
    for (int64_t row = 0; row < column.length(); ++row) {
      keep[row] = keep[row] && condition.holds_for(value_at(column, row));
    }
    return;
  }
  visit_column(column, [&](auto get) { test_values(condition, get, keep); });
}

void test_indices(const Condition& condition, const arrow::DictionaryArray& column,
                  std::vector<uint8_t>& keep) {
  std::vector<uint8_t> passes(column.dictionary()->length(), 1);
  test_column(condition, *column.dictionary(), passes);
  const bool wants_nulls = condition.holds_for({});
  const auto* const indices = column.data()->GetValues<int32_t>(1);
  const bool has_nulls = column.null_count() > 0;
  const uint8_t* const answers = passes.data();
  for (int64_t row = 0; uint8_t& kept : keep) {
    kept &= has_nulls && column.IsNull(row) ? wants_nulls : answers[indices[row]];
    ++row;
  }
}

}  // namespace

// The values lie end to end, so they are searched as one text.
std::vector<uint8_t> rows_containing(const arrow::ArrayData& strings, std::string_view text) {
  std::vector<uint8_t> found(strings.length, text.empty());
  if (text.empty() || strings.length == 0) return found;
  const auto* const offsets = strings.GetValues<int32_t>(1);
  const auto* const bytes = strings.GetValues<char>(2, 0);
  const char* const end = bytes + offsets[strings.length];
  int64_t row = 0;
  for (const char* at = bytes + offsets[0]; (at = find_text(at, end, text)) != end;) {
    while (bytes + offsets[row + 1] <= at) ++row;
    found[row] = at + text.size() <= bytes + offsets[row + 1];
    at = bytes + offsets[row + 1];
  }
  return found;
}

void clear_failing_rows(const Predicate& filter, const Batch& batch, const Fields& fields,
                        std::vector<uint8_t>& keep) {
  if (filter.condition) {
    const size_t place =
        std::ranges::find(fields, filter.condition->field_id, &Field::id) - fields.begin();
    const ArrayPtr top = place < fields.size() ? batch->column(static_cast<int>(place)) : nullptr;
    const auto* coded = dynamic_cast<const arrow::DictionaryArray*>(top.get());
    if (coded != nullptr && coded->dictionary()->length() < coded->length())
      return test_indices(*filter.condition, *coded, keep);
    const ArrayPtr column = column_by_id(batch, fields, filter.condition->field_id);
    return test_column(*filter.condition, *column, keep);
  }
  if (!filter.is_or) {
    for (const Predicate& operand : filter.operands) {
      clear_failing_rows(operand, batch, fields, keep);
    }
    return;
  }
  std::vector<uint8_t> passed_any(keep.size());
  for (const Predicate& operand : filter.operands) {
    std::vector<uint8_t> passed = keep;
    clear_failing_rows(operand, batch, fields, passed);
    std::ranges::transform(passed_any, passed, passed_any.begin(), std::bit_or());
  }
  keep = std::move(passed_any);
}

Batch filter_rows(const Predicate& filter, const Batch& batch, const Fields& fields) {
  if (filter.is_true()) return batch;
  std::vector<uint8_t> keep(batch->num_rows(), 1);
  clear_failing_rows(filter, batch, fields, keep);
  return keep_rows(batch, keep);
}

}  // namespace nunatak
