#include "rows/table/edits/key_values.h"

#include "kernel/types/values.h"
#include "rows/arrow/cells.h"

namespace nunatak {

void KeyValues::add(const arrow::Array& column) {
  constexpr size_t kMaxValues = 20'000;
  tally_.add(column);
  if (!is_few_) return;
  for (int64_t row = 0; row < column.length(); ++row) {
    if (column.IsValid(row)) values_.push_back(value_at(column, row));
  }
  if (values_.size() < 2 * kMaxValues) return;
  std::ranges::sort(values_, bound_less);
  values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
  is_few_ = values_.size() <= kMaxValues;
}

Predicate KeyValues::filter(const FieldPath& column) && {
  if (!is_few_) values_.clear();
  if (tally_.nulls > 0) values_.emplace_back();
  Predicate listed = is_one_of(column, std::move(values_));
  if (is_few_) return listed;
  return Predicate::combine(true, {listed, is_between(column, tally_.lower, tally_.upper)});
}

RowValues::RowValues(Fields columns) : columns_(std::move(columns)) {
  constexpr size_t kMaxColumns = 2;
  for (int i = 0; i < std::ssize(columns_) && values_.size() < kMaxColumns; ++i) {
    const Type& type = columns_[i].type;
    if (is_scalar(type) && !is_floating(type)) values_.try_emplace(i);
  }
}

void RowValues::add(const Batch& batch) {
  for (auto& [place, values] : values_) values.add(*batch->column(place));
}

Predicate RowValues::filter() && {
  std::vector<Predicate> conditions;
  conditions.reserve(values_.size());
  for (auto& [place, values] : values_)
    conditions.push_back(std::move(values).filter({&columns_[place]}));
  return Predicate::combine(false, std::move(conditions));
}

}  // namespace nunatak
