#include "kernel/base/text.h"
#include "sql/spark/binder/compiler.h"

namespace nunatak::spark {
namespace {

std::string direction_of(const SortKey& key) {
  return str("{} NULLS {}", key.is_descending ? "DESC" : "ASC",
             key.has_nulls_first ? "FIRST" : "LAST");
}

const Window& resolved(const Window& written, const Scope& scope) {
  const Window* window = &written;
  for (size_t steps = 0; !window->name.empty(); ++steps) {
    const auto& all = scope.query->windows;
    const auto found = std::ranges::find_if(
        all, [&](const auto& one) { return equals_ignoring_case(one.first, window->name); });
    if (found == all.end() || steps == all.size())
      fail(kInvalidArgument, "there is no window {}", excerpt(window->name));
    window = &found->second;
  }
  return *window;
}

// How far a RANGE reaches, in what DuckDB adds to the key.
std::string range_distance(Compiler& compiler, const Typed& distance, const DataType& key) {
  if (key.is_datetime() && distance.type.kind == kYearMonth)
    return str("to_months({})", distance.sql);
  // Whole days are those of the calendar.
  if (key.is_datetime() && distance.type.kind == kDayTime)
    return str("(to_days(CAST({0} // {1} AS INTEGER)) + to_microseconds({0} % {1}))", distance.sql,
               kDayMicros);
  if (!(key.is_numeric() || key.kind == kDate) || !distance.type.is_numeric() ||
      (!key.is_floating() && key.kind != kDecimal && !distance.type.is_integral()))
    fail(kInvalidArgument, "a RANGE over {} cannot be measured in {}", key.to_sql(),
         distance.type.to_sql());
  return compiler.cast(distance, key.kind == kDate ? kInt : key).sql;
}

}  // namespace

std::string Compiler::sort_key(const Typed& value, const SortKey& key) {
  return comparable(value) + " " + direction_of(key);
}

// `function` is set for one that is no aggregate.
Typed Compiler::bind_window(const Window& written, const Scope& scope, std::string_view function) {
  const Window& window = resolved(written, scope);
  Names sql;
  Names text;
  TypedList partition;
  for (const Expr& key : window.partition) partition.push_back(bind(key, scope));
  if (!partition.empty()) {
    sql.push_back("PARTITION BY " + joined_sql(partition));
    text.push_back("PARTITION BY " + joined_text(partition));
  }
  TypedList order;
  DataType key_type;
  for (const SortKey& key : window.order) {
    const Typed value = bind(key.value, scope);
    key_type = value.type;
    order.push_back({.sql = sort_key(value, key), .text = value.text + " " + direction_of(key)});
  }
  if (!order.empty()) {
    sql.push_back("ORDER BY " + joined_sql(order));
    text.push_back("ORDER BY " + joined_text(order));
  }
  if (!function.empty() && order.empty())
    fail(kInvalidArgument, "the window of {} needs an ORDER BY", function);

  const bool has_own_frame = !function.empty() && function != "nth_value";
  if (window.frame.empty()) {
    text.emplace_back(order.empty() ? "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
                      : has_own_frame && function != "cume_dist"
                          ? "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
                          : "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW");
  } else {
    if (function == "lag" || function == "lead" ||
        (has_own_frame &&
         (window.first.words != "UNBOUNDED PRECEDING" || window.last.words != "CURRENT ROW")))
      fail(kInvalidArgument, "{} takes no frame", function);
    const auto bound_of = [&](const Window::Bound& bound) -> Typed {
      if (!bound.distance) return {.sql = bound.words, .text = bound.words};
      const Typed distance = bind(*bound.distance, scope);
      const Value amount = constant_of(distance, "a frame's bound");
      if (window.frame == "ROWS" ? distance.type.kind != kInt : order.size() != 1)
        fail(kInvalidArgument, "ROWS takes an INT, and RANGE needs exactly one sort key");
      // DuckDB takes no distance below zero.
      const bool is_negative = amount.is<int64_t>() && amount.integer() < 0;
      const Typed size = is_negative ? apply("unary -", {distance}) : distance;
      return {.sql = str("{} {}",
                         window.frame == "ROWS" ? size.sql : range_distance(*this, size, key_type),
                         is_negative == (bound.words == "PRECEDING") ? "FOLLOWING" : "PRECEDING"),
              .text = distance.text + " " + bound.words};
    };
    const Typed first = bound_of(window.first);
    const Typed last = bound_of(window.last);
    sql.push_back(str("{} BETWEEN {} AND {}", window.frame, first.sql, last.sql));
    text.push_back(str("{} BETWEEN {} AND {}", window.frame, first.text, last.text));
  }
  return {.sql = str(" OVER ({})", join(sql, " ")), .text = str(" OVER ({})", join(text, " "))};
}

}  // namespace nunatak::spark
