// Statistics cannot find the few rows that pass a filter, where the file has no page index or the
// column no order. Reading the filter's columns first does, and spares the pages of the others.

#include <cmath>

#include "kernel/expr/evaluator.h"
#include "rows/arrow/row_filter.h"
#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {
namespace {

int64_t rows_in(const RowRanges& ranges) {
  int64_t rows = 0;
  for (const RowRange range : ranges) rows += range.end - range.begin;
  return rows;
}

}  // namespace

RowRanges narrow_by_values(const ParquetFile& file, int row_group, const RowRanges& ranges,
                           const Predicate& filter, const ReadRequest& request) {
  if (request.only_prune || rows_in(ranges) < 4 * kNearRows) return ranges;
  const Predicate known = residual(filter, [&](const Condition& condition) {
    const bool is_here =
        std::ranges::count(request.columns, condition.field_id, &SourceColumn::id) > 0 &&
        std::ranges::count(request.wanted, condition.field_id, &Field::id) > 0;
    return is_here && !condition.type.is_nested() ? Match::kSome : Match::kAll;
  });
  if (known.is_true()) return ranges;
  Fields fields;
  for (const int id : known.field_ids()) fields.push_back(*find_field(request.wanted, id));
  const ReadRequest probe{.columns = select_columns(request.columns, fields),
                          .keeps_compact = true};
  const auto metadata = file.metadata->RowGroup(row_group);
  // The rows that pass are read again whole, so it pays only up to a share of them.
  const auto size_of = [&](const SourceColumns& columns) {
    return static_cast<double>(bytes_in(*metadata, columns).inflated + 1);
  };
  const double max_share = std::min(0.5, 1 - size_of(probe.columns) / size_of(request.columns));
  if (max_share < 0.25) return ranges;

  const Projection projection(probe.columns, fields);
  RowRanges found;
  int64_t probed = 0;
  const RowRuns runs = read_ranges(file, row_group, ranges, probe);
  for (RowRun run; (run = runs()).batch;) {
    const auto& [batch, first_row] = run;
    std::vector<uint8_t> passes(batch->num_rows(), 1);
    clear_failing_rows(known, projection.apply_keeping_compact(batch), fields, passes);
    const std::string_view flags(reinterpret_cast<const char*>(passes.data()), passes.size());
    for (size_t at = 0; (at = flags.find('\1', at)) != std::string_view::npos; ++at)
      add_near_row(found, first_row + static_cast<int64_t>(at));
    probed += batch->num_rows();
    const bool is_common = rows_in(found) + kNearRows * std::ssize(found) >
                           std::llround(max_share * static_cast<double>(probed)) + 2 * kNearRows;
    if (!is_common) continue;
    for (const RowRange range : ranges)
      add_range(found, {std::max(range.begin, first_row + batch->num_rows()), range.end});
    break;
  }
  return found;
}

}  // namespace nunatak
