#include "rows/read/variant_paths.h"

#include <cmath>

#include "kernel/expr/evaluator.h"
#include "kernel/types/traits.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum TypeId;
using Keys = std::span<const std::string>;

// `group` has `value`, `typed_value` or both. Of an object, `value` has the fields that are not
// shredded.
void keep_paths(SourceColumn& group, const std::vector<Keys>& paths) {
  const auto typed = std::ranges::find(group.children, "typed_value", &SourceColumn::name);
  if (typed == group.children.end() || typed->nesting != kStruct ||
      std::ranges::any_of(paths, &Keys::empty)) {
    return;
  }
  SourceColumns kept;
  size_t paths_found = 0;
  for (SourceColumn field : typed->children) {
    std::vector<Keys> below;
    for (const Keys path : paths) {
      if (path[0] == field.name) below.push_back(path.subspan(1));
    }
    if (below.empty()) continue;
    paths_found += below.size();
    keep_paths(field, below);
    kept.push_back(std::move(field));
  }
  if (kept.empty()) {
    if (std::ranges::count(group.children, "value", &SourceColumn::name) > 0)
      group.children.erase(typed);
    return;
  }
  typed->children = std::move(kept);
  if (paths_found == paths.size())
    std::erase_if(group.children, [](const SourceColumn& part) { return part.name == "value"; });
}

// A bound of the values once they are cast; null unless the cast keeps their order.
Value bound_as(const VariantView::Primitive& bound, const Type& type, int side) {
  const auto& [from, value] = bound;
  const bool is_exact = is_integer(from) || from.id == kDecimal;
  if (is_integer(type) && is_integer(from)) return value;
  if (!is_exact) return from.id == type.id && type.id != kUuid && !is_nan(value) ? value : Value();
  const Int128 count = from.id == kDecimal ? value.unscaled() : value.integer();
  if (type.id == kDouble) {
    const double near = static_cast<double>(count) / static_cast<double>(power_of_ten(from.scale));
    return near + side * std::abs(near) * 1e-12;  // The cast may round in another way.
  }
  Int128 scaled = 0;
  const bool fits = type.id == kDecimal && type.scale >= from.scale &&
                    !__builtin_mul_overflow(count, power_of_ten(type.scale - from.scale), &scaled);
  return fits ? Value(scaled) : Value();
}

bool may_pass(const VariantFilter& wanted, const DataFile& file) {
  const ColumnMetrics metrics = file.metrics_of(wanted.field_id);
  const auto lower = metrics.lower ? variant_bound_at(*metrics.lower, wanted.path) : std::nullopt;
  const auto upper = metrics.upper ? variant_bound_at(*metrics.upper, wanted.path) : std::nullopt;
  if (!lower || !upper) return true;
  const auto may_pass_within = [&](const ColumnStats& stats) {
    return evaluate(wanted.filter, [&](const Condition& condition) {
             return judge(condition, stats) == Match::kNone ? Match::kNone : Match::kSome;
           }) != Match::kNone;
  };
  // The spec lets bounds be those of an array's items, and as text the array begins with "[".
  if (wanted.type.id == kString && may_pass_within({std::string("["), std::string("\\")}))
    return true;
  return may_pass_within({.lower = bound_as(*lower, wanted.type, -1),
                          .upper = bound_as(*upper, wanted.type, 1),
                          .may_have_nans = !is_integer(lower->type) && lower->type.id != kDecimal});
}

}  // namespace

void keep_variant_paths(SourceColumns& columns, const VariantPaths& paths) {
  for (SourceColumn& column : columns) {
    if (const auto named = paths.find(column.id); named != paths.end())
      keep_paths(column, {named->second.begin(), named->second.end()});
  }
}

TaskSource within_variant_bounds(TaskSource tasks, std::vector<VariantFilter> filters) {
  if (filters.empty()) return tasks;
  return [tasks = std::move(tasks), filters = std::move(filters)] {
    TaskPtr task;
    const auto is_possible = [&](const VariantFilter& one) {
      return may_pass(one, task->entry.file);
    };
    while ((task = tasks()) && !std::ranges::all_of(filters, is_possible)) {
    }
    return task;
  };
}

}  // namespace nunatak
