#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/geospatial/statistics.h>
#include <parquet/statistics.h>

#include "kernel/base/bytes.h"
#include "kernel/expr/evaluator.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/values.h"
#include "rows/formats/parquet/parquet_file.h"
#include "rows/formats/parquet/read/parquet_chunk_pages.h"

namespace nunatak {
namespace {

using enum TypeId;
using Physical = parquet::Type;

// How many of a type's ticks make one of the column's; 0 if that is no whole number.
int64_t ticks_per_unit(parquet::LogicalType::TimeUnit::unit unit, const Type& type) {
  using Unit = parquet::LogicalType::TimeUnit;
  return ticks_per_second(type) / (unit == Unit::MILLIS   ? 1'000
                                   : unit == Unit::MICROS ? 1'000'000
                                                          : 1'000'000'000);
}

// Translates between a column's plain encoding and the values of the type that it is read as.
// Where the two are not plainly related, it knows nothing.
class StoredValues {
 public:
  StoredValues(const parquet::ColumnDescriptor& column, const Type& type)
      : column_(column), type_(type), factor_(factor()) {}

  Value decode(std::string_view bytes) const {
    if (factor_ == 0) return {};
    const auto load = [&]<typename T>(T) -> Value {
      if (bytes.size() != sizeof(T)) return {};
      const T number = load_little_endian<T>(bytes.data());
      if constexpr (std::is_floating_point_v<T>) {
        return double{number};
      } else {
        int64_t scaled = 0;
        if (__builtin_mul_overflow(int64_t{number}, factor_, &scaled)) return {};
        return type_.id == kDecimal ? Value(Int128{scaled}) : Value(scaled);
      }
    };
    switch (column_.physical_type()) {
      case Physical::BOOLEAN: return bytes.size() == 1 ? Value(bytes[0] != 0) : Value();
      case Physical::INT32: return load(int32_t{});
      case Physical::INT64: return load(int64_t{});
      case Physical::FLOAT: return load(float{});
      case Physical::DOUBLE: return load(double{});
      default:
        if (type_.id != kDecimal) return std::string(bytes);
        return bytes.empty() || bytes.size() > sizeof(Int128) ? Value() : from_big_endian(bytes);
    }
  }

  // Empty unless every row with this value has the same hash.
  std::optional<uint64_t> hash(const parquet::BloomFilter& filter, const Value& value) const {
    if (factor_ != 1 || is_floating(type_) || type_.id == kBoolean) return std::nullopt;
    if (value.is<std::string>()) return filter.Hash(std::string_view(value.bytes()));
    const Int128 number = value.is<Int128>() ? value.unscaled() : value.integer();
    switch (column_.physical_type()) {
      case Physical::INT32: return filter.Hash(static_cast<int32_t>(number));
      case Physical::INT64: return filter.Hash(static_cast<int64_t>(number));
      case Physical::FIXED_LEN_BYTE_ARRAY:
        if (column_.type_length() > sizeof(Int128)) return std::nullopt;
        return filter.Hash(std::string_view(to_big_endian(number, column_.type_length())));
      default: return std::nullopt;
    }
  }

 private:
  // What a stored number is multiplied by; 1 for other values, and 0 for unrelated ones.
  int64_t factor() const {
    const parquet::LogicalType& logical = *column_.logical_type();
    const Physical::type physical = column_.physical_type();
    const bool is_integer = physical == Physical::INT32 || physical == Physical::INT64;
    if (column_.sort_order() == parquet::SortOrder::UNKNOWN) return 0;
    if (logical.is_decimal()) return type_.id == kDecimal && type_.scale == column_.type_scale();
    if (logical.is_date()) return type_.id == kDate;
    if (logical.is_time()) {
      const auto unit = static_cast<const parquet::TimeLogicalType&>(logical).time_unit();
      return type_.id == kTime ? ticks_per_unit(unit, type_) : 0;
    }
    if (logical.is_timestamp()) {
      const auto unit = static_cast<const parquet::TimestampLogicalType&>(logical).time_unit();
      return is_timestamp(type_) ? ticks_per_unit(unit, type_) : 0;
    }
    switch (type_.id) {
      case kBoolean: return physical == Physical::BOOLEAN;
      case kInt:
      case kLong: return is_integer && column_.sort_order() == parquet::SortOrder::SIGNED;
      case kFloat: return physical == Physical::FLOAT;
      case kDouble: return physical == Physical::FLOAT || physical == Physical::DOUBLE;
      case kString:
      case kBinary: return physical == Physical::BYTE_ARRAY;
      case kUuid:
      case kFixed: return physical == Physical::FIXED_LEN_BYTE_ARRAY;
      default: return 0;
    }
  }

  const parquet::ColumnDescriptor& column_;
  const Type& type_;
  int64_t factor_;
};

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
