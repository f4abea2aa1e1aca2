// Chooses the pages that hold some rows of a row group, and reads its columns in step.

#include "kernel/base/parallel.h"
#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {
namespace {

using Pages = std::vector<parquet::PageLocation>;

bool overlaps(const RowRanges& ranges, RowRange range) {
  const auto next = std::ranges::upper_bound(ranges, range.begin, {}, &RowRange::end);
  return next != ranges.end() && next->begin < range.end;
}

// The rows that must be decoded to reach `wanted`. The leaves of one column are decoded in step,
// so they can start and stop only where all of them have a page boundary.
RowRanges rows_to_decode(const std::vector<Pages>& leaves, int64_t rows, const RowRanges& wanted) {
  std::map<int64_t, size_t> boundaries{{rows, leaves.size()}};
  for (const Pages& pages : leaves) {
    for (const auto& page : pages) ++boundaries[page.first_row_index];
  }
  RowRanges decoded;
  int64_t begin = 0;
  for (const auto& [end, count] : boundaries) {
    if (count < leaves.size()) continue;
    if (overlaps(wanted, {begin, end})) add_range(decoded, {begin, end});
    begin = end;
  }
  return decoded;
}

// Steps forward through one top-level column, of which only some rows are decoded.
class ColumnCursor {
 public:
  ColumnCursor(RowRanges decoded, std::unique_ptr<ColumnSource> source, int64_t max_rows,
               int64_t end_row)
      : decoded_(std::move(decoded)),
        source_(std::move(source)),
        max_rows_(max_rows),
        end_row_(end_row) {}

  // The values from `row` to the end of their batch, which is best `wanted` rows on.
  ArrayPtr from(int64_t row, int64_t wanted) {
    for (; row >= decoded_.at(range_).end; ++range_) {
      before_range_ += decoded_[range_].end - decoded_[range_].begin;
    }
    const int64_t index = before_range_ + row - decoded_[range_].begin;
    while (index >= batch_end_) {
      batch_end_ += source_->skip(index - batch_end_);
      batch_ = source_->next(index > batch_end_ ? std::min(index - batch_end_, max_rows_) : wanted);
      if (!batch_) fail(kCorrupt, "a column has fewer rows than its row group");
      batch_end_ += batch_->length();
    }
    if (batch_end_ - index >= end_row_ - row) source_ = nullptr;  // Its buffers serve the next.
    const int64_t used = batch_->length() - (batch_end_ - index);
    return used == 0 ? batch_ : batch_->Slice(used);
  }

 private:
  RowRanges decoded_;
  size_t range_ = 0;
  int64_t before_range_ = 0;  // Like batch_end_, it counts decoded rows.
  std::unique_ptr<ColumnSource> source_;
  int64_t max_rows_;  // Of those that are decoded only to be passed.
  int64_t end_row_;   // No later one is asked for.
  ArrayPtr batch_;
  int64_t batch_end_ = 0;
};

class ArrowColumn : public ColumnSource {
 public:
  // If `max_bytes` is not 0, an array ends once it has so many.
  ArrowColumn(parquet::arrow::FileReader& reader, int row_group, const std::vector<int>& leaves,
              int64_t max_bytes)
      : reader_(reader),
        batches_(unwrap(reader.GetRecordBatchReader({row_group}, leaves))),
        max_bytes_(max_bytes) {}

  ArrayPtr next(int64_t wanted_rows) override {
    std::vector<Batch> parts;
    for (int64_t bytes = 0; wanted_rows > 0 && bytes <= max_bytes_;) {
      reader_.set_batch_size(max_bytes_ > 0 ? std::min(wanted_rows, step_rows_) : wanted_rows);
      const Batch batch = unwrap(batches_->Next());
      if (!batch) break;
      check(batch->Validate());
      if (max_bytes_ == 0) return batch->column(0);
      wanted_rows -= batch->num_rows();
      bytes += static_cast<int64_t>(bytes_of(batch));
      step_rows_ = std::min(kMaxStepRows, rows_within(batch, max_bytes_));
      parts.push_back(batch);
    }
    return parts.empty() ? nullptr : concatenate(std::move(parts))->column(0);
  }

 private:
  static constexpr int64_t kMaxStepRows = 64;

  parquet::arrow::FileReader& reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int64_t max_bytes_;
  int64_t step_rows_ = kMaxStepRows;
};

WantedPages choose_pages(const parquet::ColumnChunkMetaData& chunk, const Pages& pages,
                         int64_t rows, const RowRanges& decoded, PruningStats* stats) {
  WantedPages wanted;
  add_range(wanted.bytes, {start_of(chunk), pages[0].offset});
  for (const auto& page : pages) {
    const bool needed = overlaps(decoded, {page.first_row_index, page.first_row_index + 1});
    if (stats != nullptr) stats->pages.record(!needed, page.compressed_page_size);
    if (!needed) continue;
    add_range(wanted.bytes, {page.offset, page.offset + page.compressed_page_size});
    const int64_t end = &page == &pages.back() ? rows : (&page + 1)->first_row_index;
    wanted.rows_at[page.offset] = end - page.first_row_index;
  }
  return wanted;
}

// Some ranges of rows, from all of their columns in step.
struct RangeRows {
  RowRun next() {
    if (range == ranges.size()) return {};
    const int64_t row = ranges[range].begin;
    int64_t count = std::min(ranges[range].end - row, batch_rows);
    arrow::ArrayVector columns(cursors.size());
    const bool is_all = std::exchange(decodes_all_at_once, false);
    const auto decode = [&](size_t i) {
      columns[i] = cursors[i].from(row, is_all ? ranges[range].end - row : count);
    };
    if (runtime != nullptr && (is_all || is_worth_sharing(count))) {
      parallel_for(*runtime, columns.size(), decode);
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!columns[i]) decode(i);
      count = std::min(count, columns[i]->length());
    }
    arrow::FieldVector fields;
    for (ArrayPtr& column : columns) {
      if (column->length() > count) column = column->Slice(0, count);
      if (!schema) fields.push_back(arrow::field("", column->type()));
    }
    if (!schema) schema = arrow::schema(std::move(fields));
    const Batch batch = batch_with_types_of(std::move(columns), schema, count);
    if (batch_bytes > 0) batch_rows = std::min(max_rows, rows_within(batch, batch_bytes));
    ranges[range].begin += count;
    if (ranges[range].begin == ranges[range].end) ++range;
    return {batch, row};
  }

  // Where a read has fewer segments left than there are cores. A short range is mostly the work of
  // inflating its pages.
  bool is_worth_sharing(int64_t rows) const {
    constexpr int64_t kMinCells = 30'000;
    const int64_t paged_rows = rows < batch_rows ? std::max(rows, group_rows / 64) : rows;
    return cursors.size() > 1 && paged_rows * std::ssize(cursors) >= kMinCells &&
           runtime->pool->has_free_core();
  }

  RowRanges ranges;
  int64_t max_rows = 0;
  // If it is not 0, rows may be far wider than `max_rows` allows for. A short batch then comes
  // first, and each tells how long the next can be.
  int64_t batch_bytes = 0;
  int64_t batch_rows = batch_bytes > 0 ? std::min<int64_t>(max_rows, 64) : max_rows;
  size_t range = 0;
  std::shared_ptr<arrow::Schema> schema;

  const Runtime* runtime = nullptr;
  int64_t group_rows = 0;
  bool decodes_all_at_once = false;

  // Each of these uses those before it.
  std::shared_ptr<void> fetched;
  std::map<int, WantedPages> chosen;
  std::unique_ptr<parquet::arrow::FileReader> reader;
  std::vector<ColumnCursor> cursors;
};

}  // namespace

std::shared_ptr<void> prefetch(const ParquetFile& file, const std::map<int, WantedPages>& leaves) {
  if (!file.input->is_remote()) return nullptr;
  std::vector<ByteRange> wanted;
  for (const auto& [leaf, pages] : leaves) {
    for (const auto [begin, end] : pages.bytes) {
      if (begin >= 0 && !(pages.shared && pages.shared->holds(begin, end)))
        wanted.push_back({begin, end - begin});
    }
  }
  return file.input->prefetch(wanted);
}

int64_t start_of(const parquet::ColumnChunkMetaData& chunk) {
  const int64_t dictionary = chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0;
  return std::min(dictionary > 0 ? dictionary : INT64_MAX, chunk.data_page_offset());
}

Pages pages_of(parquet::RowGroupPageIndexReader& indexes, int leaf, int64_t rows) {
  const auto index = indexes.GetOffsetIndex(leaf);
  if (!index) return {};
  const Pages& pages = index->page_locations();
  int64_t min_row = 0;
  int64_t min_offset = 0;
  for (const auto& page : pages) {
    if (page.first_row_index < min_row || page.first_row_index >= rows ||
        page.offset < min_offset || page.compressed_page_size <= 0 ||
        __builtin_add_overflow(page.offset, page.compressed_page_size, &min_offset)) {
      return {};
    }
    min_row = page.first_row_index + 1;
  }
  return pages.empty() || pages[0].first_row_index != 0 ? Pages() : pages;
}

RowRuns read_ranges(const ParquetFile& file, int row_group, const RowRanges& ranges,
                    const ReadRequest& request) {
  const auto metadata = file.metadata->RowGroup(row_group);
  // An encrypted page is sealed with its number, and Arrow counts the pages that it is handed.
  const bool skips_rows = !file.key && ranges[0].end - ranges[0].begin < metadata->num_rows();
  // An index has no checksum, so a read of all rows, even in parts, does not depend on it.
  const bool is_selective = !request.filter.is_true() || !request.positions.empty();
  const auto whole = skips_rows && is_selective ? file.open() : nullptr;
  const auto indexes = whole ? whole->GetPageIndexReader()->RowGroup(row_group) : nullptr;
  std::map<int, WantedPages> chosen;
  std::vector<RowRanges> decoded_rows;
  for (const SourceColumn& column : request.columns) {
    const std::vector<int> leaves = leaves_of({column});
    std::vector<Pages> leaf_pages;
    leaf_pages.reserve(leaves.size());
    for (const int leaf : leaves) {
      leaf_pages.push_back(indexes ? pages_of(*indexes, leaf, metadata->num_rows()) : Pages());
    }
    const RowRanges& decoded =
        decoded_rows.emplace_back(rows_to_decode(leaf_pages, metadata->num_rows(), ranges));
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (leaf_pages[i].empty()) continue;
      chosen[leaves[i]] = choose_pages(*metadata->ColumnChunk(leaves[i]), leaf_pages[i],
                                       metadata->num_rows(), decoded, request.stats);
    }
  }
  if (request.only_prune) return no_rows;

  const DecodingCost cost = cost_of_decoding(*metadata, request.columns);
  // Many short columns take less memory as arrays than as a page and a dictionary each.
  const int64_t span = ranges.back().end - ranges[0].begin;
  const bool is_smaller_decoded = ranges.size() == 1 && !cost.is_guess && span <= 2 * kBatchRows &&
                                  span > request.batch_bytes / cost.row_bytes &&
                                  span <= cost.buffer_bytes / cost.row_bytes;
  if (request.reserve)
    request.reserve(cost.buffer_bytes + std::max(request.batch_bytes, 4 * cost.row_bytes));
  std::map<int, WantedPages> to_read;
  for (const int leaf : leaves_of(request.columns)) {
    WantedPages& pages = to_read[leaf] =
        file.whole_chunk(row_group, *metadata->ColumnChunk(leaf), leaf);
    if (const auto some = chosen.find(leaf); some != chosen.end())
      pages = {some->second.bytes, some->second.rows_at, nullptr, pages.shared};
    pages.packed_pages = request.packed_pages;
  }
  const int64_t batch_rows =
      std::clamp<int64_t>(request.batch_bytes / cost.row_bytes, 1, kBatchRows);
  const auto rows =
      std::make_shared<RangeRows>(ranges, batch_rows, cost.is_guess ? request.batch_bytes : 0);
  rows->fetched = prefetch(file, to_read);
  rows->chosen = std::move(chosen);
  const auto source_of = [&](const SourceColumn& column) -> std::unique_ptr<ColumnSource> {
    const std::vector<int> leaves = leaves_of({column});
    if (leaves.size() == 1) {
      const auto chunk = metadata->ColumnChunk(leaves[0]);
      if (is_flat(file, *chunk, leaves[0])) {
        return read_flat_column(file, *chunk, leaves[0], to_read[leaves[0]],
                                2 * request.batch_bytes, request.keeps_compact);
      }
    }
    // Nothing tells where the long rows are, so a batch of the usual length might hold them all.
    const bool may_swell =
        cost_of_decoding(*metadata, {column}).uneven_bytes > 16 * request.batch_bytes;
    if (!column.children.empty() && !may_swell) {
      std::map<int, WantedPages> pages;
      for (const int leaf : leaves) pages[leaf] = to_read[leaf];
      if (auto nested = read_nested_column(file, *metadata, pages, request.keeps_compact))
        return nested;
    }
    if (!rows->reader) {
      rows->reader =
          arrow_reader(file,
                       skips_rows ? open_chosen_pages(file, row_group, rows->chosen)
                                  : file.open(bytes_in(*metadata, request.columns).stored),
                       batch_rows);
    }
    return std::make_unique<ArrowColumn>(*rows->reader, row_group, leaves,
                                         may_swell ? request.batch_bytes : 0);
  };
  for (size_t i = 0; i < request.columns.size(); ++i)
    rows->cursors.emplace_back(decoded_rows[i], source_of(request.columns[i]), batch_rows,
                               ranges.back().end);
  if (!rows->reader) rows->runtime = request.runtime;  // Arrow's reader is for one thread.
  rows->decodes_all_at_once = is_smaller_decoded && !rows->reader;
  rows->group_rows = metadata->num_rows();
  return [rows] { return rows->next(); };
}

}  // namespace nunatak
