// Statistics cannot find the few rows that have a value, where the file has no page index or the
// column no order. Reading the filter's columns first does, and spares the pages of the others.

#include "kernel/expr/evaluator.h"
#include "rows/arrow/row_filter.h"
#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {
namespace {

// Rows this near each other share their pages, and are cheaper to read as one batch.
constexpr int64_t kNear = 2048;

// Whether every row that passes has one of some listed values.
bool seeks_values(const Predicate& filter) {
  if (filter.condition) {
    return filter.condition->op == Expression::Op::kIn && !filter.condition->negated;
  }
  return filter.is_or ? std::ranges::all_of(filter.operands, seeks_values)
                      : std::ranges::any_of(filter.operands, seeks_values);
}

int64_t rows_in(const RowRanges& ranges) {
  int64_t rows = 0;
  for (const RowRange range : ranges) rows += range.end - range.begin;
  return rows;
}

}  // namespace

RowRanges narrow_by_values(const ParquetFile& file, int row_group, const RowRanges& ranges,
                           const Predicate& filter, const ReadRequest& request) {
  // From an object store, a second round of requests would cost more than it saves.
  if (request.only_prune || file.input->is_remote() || rows_in(ranges) < 4 * kNear) return ranges;
  const Predicate known = residual(filter, [&](const Condition& condition) {
    const bool is_here =
        std::ranges::count(request.columns, condition.field_id, &SourceColumn::id) > 0 &&
        std::ranges::count(request.wanted, condition.field_id, &Field::id) > 0;
    return is_here && !condition.type.is_nested() ? Match::kSome : Match::kAll;
  });
  if (!seeks_values(known)) return ranges;
  Fields fields;
  for (const int id : known.field_ids()) fields.push_back(*find_field(request.wanted, id));
  const ReadRequest probe{.columns = select_columns(request.columns, fields)};
  const auto metadata = file.metadata->RowGroup(row_group);
  if (2 * bytes_in(*metadata, probe.columns).inflated >
      bytes_in(*metadata, request.columns).inflated) {
    return ranges;
  }

  struct TooCommon {
    int64_t unread = 0;
  };
  const Projection projection(probe.columns, fields);
  RowRanges found;
  int64_t probed = 0;
  try {
    read_ranges(file, row_group, ranges, probe, [&](const Batch& batch, int64_t first_row) {
      std::vector<uint8_t> passes(batch->num_rows(), 1);
      clear_failing_rows(known, projection.apply(batch), fields, passes);
      const std::string_view flags(reinterpret_cast<const char*>(passes.data()), passes.size());
      for (size_t at = 0; (at = flags.find('\1', at)) != std::string_view::npos; ++at) {
        const int64_t row = first_row + static_cast<int64_t>(at);
        const bool joins = !found.empty() && row - found.back().end < kNear;
        add_range(found, {joins ? found.back().end : row, row + 1});
      }
      probed += batch->num_rows();
      const bool is_common = rows_in(found) + kNear * std::ssize(found) > probed / 2 + 2 * kNear;
      if (is_common) throw TooCommon{first_row + batch->num_rows()};
    });
  } catch (const TooCommon& stop) {
    for (const RowRange range : ranges) {
      add_range(found, {std::max(range.begin, stop.unread), range.end});
    }
  }
  return found;
}

}  // namespace nunatak
