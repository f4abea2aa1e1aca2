#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/geospatial/statistics.h>
#include <parquet/statistics.h>

#include "kernel/base/bytes.h"
#include "kernel/expr/evaluator.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/values.h"
#include "rows/formats/parquet/parquet_file.h"
#include "rows/formats/parquet/parquet_values.h"
#include "rows/formats/parquet/read/parquet_chunk_pages.h"

namespace nunatak {
namespace {

using enum TypeId;
using Physical = parquet::Type;

ColumnStats box_of(const parquet::ColumnChunkMetaData& chunk) {
  const auto stored = chunk.is_geo_stats_set() ? chunk.geo_statistics() : nullptr;
  const auto box = stored ? stored->Encode() : std::nullopt;
  if (!box || !box->xy_bounds_present) return {};
  return {point_wkb({box->xmin, box->ymin, NAN, NAN}), point_wkb({box->xmax, box->ymax, NAN, NAN})};
}

RowRanges intersection(const RowRanges& a, const RowRanges& b) {
  RowRanges both;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size(); ++(a[i].end < b[j].end ? i : j)) {
    add_range(both, {std::max(a[i].begin, b[j].begin), std::min(a[i].end, b[j].end)});
  }
  return both;
}

RowRanges union_of(const RowRanges& a, const RowRanges& b) {
  RowRanges merged;
  std::ranges::merge(a, b, std::back_inserter(merged), {}, &RowRange::begin, &RowRange::begin);
  RowRanges either;
  for (const RowRange range : merged) add_range(either, range);
  return either;
}

class RowGroupPruner {
 public:
  RowGroupPruner(const ParquetFile& file, int row_group, RowRange part, const ReadRequest& request)
      : file_(file),
        index_(row_group),
        part_(part),
        request_(request),
        metadata_(file.metadata->RowGroup(row_group)),
        rows_(metadata_->num_rows()) {}

  RowRanges prune(std::shared_ptr<void>& fetched) {
    const Predicate open =
        residual(request_.filter, [&](const Condition& c) { return by_stats(c); });
    const int64_t bytes = metadata_->total_compressed_size();
    const bool ruled_out = open.is_false() || rows_ == 0;
    if (request_.stats) request_.stats->row_groups.record(ruled_out, bytes);
    if (ruled_out) return {};
    if (open.is_true()) return {part_};

    reader_ = file_.open();
    const bool absent =
        evaluate(open, [&](const Condition& c) { return by_bloom_filter(c); }) == Match::kNone;
    if (request_.stats && has_bloom_filter_) request_.stats->bloom_filters.record(absent, bytes);
    if (absent) return {};
    RowRanges ranges = intersection({part_}, by_pages(open));
    if (!has_pages_at_hand_) {
      const bool is_whole = ranges.size() == 1 && ranges[0].end - ranges[0].begin == rows_;
      if (!is_whole || request_.only_prune) return ranges;
      fetched = fetch_for(open);
      has_pages_at_hand_ = true;
      ranges = intersection({part_}, by_pages(open));
    }
    return narrow_by_values(file_, index_, ranges, open, request_);
  }

 private:
  // The filter's columns, and the others too unless sparing them is worth a second round.
  std::shared_ptr<void> fetch_for(const Predicate& filter) const {
    constexpr int64_t kBytesWorthARound = 8 << 20;
    SourceColumns tested = request_.columns;
    std::erase_if(tested, [ids = filter.field_ids()](const SourceColumn& column) {
      return std::ranges::none_of(ids,
                                  [&](int id) { return find_column({column}, id) != nullptr; });
    });
    const int64_t tested_bytes = bytes_in(*metadata_, tested).stored;
    const int64_t other_bytes = bytes_in(*metadata_, request_.columns).stored - tested_bytes;
    const bool leaves_others = other_bytes >= std::max(kBytesWorthARound, tested_bytes / 3);
    std::map<int, WantedPages> wanted;
    for (const int leaf : leaves_of(leaves_others ? tested : request_.columns))
      wanted[leaf] = file_.whole_chunk(index_, *metadata_->ColumnChunk(leaf), leaf);
    return prefetch(file_, wanted);
  }

  // -1 if the file says nothing about the condition's column.
  int leaf_of(const Condition& condition) const {
    const SourceColumn* column = find_column(request_.columns, condition.field_id);
    return column != nullptr && !condition.type.is_nested() ? column->index : -1;
  }

  StoredValues values_of(const Condition& condition) const {
    return {*file_.metadata->schema()->Column(leaf_of(condition)), condition.type};
  }

  Match by_stats(const Condition& condition) const {
    if (leaf_of(condition) < 0) return Match::kSome;
    const auto chunk = metadata_->ColumnChunk(leaf_of(condition));
    if (condition.op == Expression::Op::kInBox) return judge(condition, box_of(*chunk));
    const auto stored = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
    if (!stored) return Match::kSome;
    const StoredValues values = values_of(condition);
    const bool counted = stored->has_null_count && !condition.in_struct;
    return judge(condition, {.lower = stored->has_min ? values.decode(stored->min()) : Value(),
                             .upper = stored->has_max ? values.decode(stored->max()) : Value(),
                             .may_have_nulls = !counted || stored->null_count > 0,
                             .may_have_values = !counted || stored->null_count != rows_});
  }

  Match by_bloom_filter(const Condition& condition) {
    const int leaf = leaf_of(condition);
    if (condition.op != Expression::Op::kIn || condition.negated || leaf < 0 ||
        !metadata_->ColumnChunk(leaf)->bloom_filter_offset()) {
      return Match::kSome;
    }
    const auto filter =
        reader_->GetBloomFilterReader().RowGroup(index_)->GetColumnBloomFilter(leaf);
    if (!filter) return Match::kSome;
    has_bloom_filter_ = true;
    const StoredValues values = values_of(condition);
    const bool absent = std::ranges::all_of(condition.values, [&](const Value& value) {
      const auto hash = values.hash(*filter, value);
      return hash && !filter->FindHash(*hash);
    });
    return absent ? Match::kNone : Match::kSome;
  }

  RowRanges by_pages(const Predicate& filter) const {
    if (filter.condition) return by_pages(*filter.condition);
    RowRanges ranges = filter.is_or ? RowRanges() : RowRanges{{0, rows_}};
    for (const Predicate& operand : filter.operands) {
      ranges = (filter.is_or ? union_of : intersection)(ranges, by_pages(operand));
    }
    return ranges;
  }

  RowRanges by_pages(const Condition& condition) const {
    const int leaf = leaf_of(condition);
    const auto indexes = leaf < 0 ? nullptr : reader_->GetPageIndexReader()->RowGroup(index_);
    const auto bounds = indexes ? indexes->GetColumnIndex(leaf) : nullptr;
    const std::vector<parquet::PageLocation> pages =
        bounds ? pages_of(*indexes, leaf, rows_) : std::vector<parquet::PageLocation>();
    if (pages.empty() || bounds->null_pages().size() != pages.size())
      return by_page_headers(condition);

    const StoredValues values = values_of(condition);
    RowRanges ranges;
    for (size_t i = 0; i < pages.size(); ++i) {
      const int64_t end = i + 1 < pages.size() ? pages[i + 1].first_row_index : rows_;
      // Some writers mark pages that they kept no statistics for as null, with a count of -1.
      const int64_t nulls = bounds->has_null_counts() ? bounds->null_counts().at(i) : -1;
      ColumnStats stats{.may_have_nulls = nulls != 0 || condition.in_struct,
                        .may_have_values = nulls != end - pages[i].first_row_index};
      if (!bounds->null_pages()[i]) {
        stats.lower = values.decode(bounds->encoded_min_values().at(i));
        stats.upper = values.decode(bounds->encoded_max_values().at(i));
      }
      if (judge(condition, stats) != Match::kNone)
        add_range(ranges, {pages[i].first_row_index, end});
    }
    return ranges;
  }

  // Arrow's writer, and so PyIceberg, puts bounds there and writes no index by default. Before its
  // version 12 they could be those of other pages.
  RowRanges by_page_headers(const Condition& condition) const {
    const parquet::ApplicationVersion& writer = file_.metadata->writer_version();
    const int leaf = leaf_of(condition);
    if (leaf < 0 || writer.application_ != "parquet-cpp-arrow" || writer.version.major < 13 ||
        !has_pages_at_hand_ || condition.op == Expression::Op::kInBox) {
      return {{0, rows_}};
    }
    const auto chunk = metadata_->ColumnChunk(leaf);
    if (!can_decode(file_, *chunk, leaf) || !chunk->is_stats_set() ||
        metadata_->schema()->Column(leaf)->max_repetition_level() > 0) {
      return {{0, rows_}};
    }
    const StoredValues values = values_of(condition);
    const auto decoded = [&](const auto& bound) { return bound ? values.decode(*bound) : Value(); };
    ChunkPages pages(file_.input, file_.whole_chunk(index_, *chunk, leaf), chunk->compression());
    RowRanges ranges;
    int64_t row = 0;
    for (std::optional<StoredPage> page; row < part_.end && (page = pages.next_data_page());) {
      const PageHeader& header = page->header;
      const RowRange range{std::exchange(row, row + header.values), row};
      if (range.end > part_.begin &&
          judge(condition, {decoded(header.min_value), decoded(header.max_value)}) !=
              Match::kNone) {
        add_range(ranges, range);
      }
    }
    add_range(ranges, {row, rows_});
    return ranges;
  }

  const ParquetFile& file_;
  int index_;
  RowRange part_;
  const ReadRequest& request_;
  std::unique_ptr<parquet::RowGroupMetaData> metadata_;
  int64_t rows_;
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  bool has_bloom_filter_ = false;
  bool has_pages_at_hand_ = !file_.input->is_remote();
};

}  // namespace

void add_range(RowRanges& ranges, RowRange range) {
  if (range.begin >= range.end) return;
  if (ranges.empty() || ranges.back().end < range.begin) return ranges.push_back(range);
  ranges.back().end = std::max(ranges.back().end, range.end);
}

ColumnStats exact_range_of(const parquet::FileMetaData& metadata, int leaf, const Type& type) {
  const StoredValues values(*metadata.schema()->Column(leaf), type);
  ColumnStats range;
  for (int i = 0; i < metadata.num_row_groups(); ++i) {
    const auto chunk = metadata.RowGroup(i)->ColumnChunk(leaf);
    const auto stored = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
    if (!stored || !stored->has_min || !stored->has_max || stored->is_min_value_exact == false ||
        stored->is_max_value_exact == false) {
      continue;
    }
    const Value lower = values.decode(stored->min());
    const Value upper = values.decode(stored->max());
    if (lower.is_null() || upper.is_null()) continue;
    if (range.lower.is_null() || compare(lower, range.lower) < 0) range.lower = lower;
    if (range.upper.is_null() || compare(upper, range.upper) > 0) range.upper = upper;
  }
  return range;
}

RowRanges prune_row_group(const ParquetFile& file, int row_group, RowRange part,
                          const ReadRequest& request, std::shared_ptr<void>& fetched) {
  return RowGroupPruner(file, row_group, part, request).prune(fetched);
}

}  // namespace nunatak
