#include "rows/formats/parquet/write/parquet_copy.h"

#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/formats/parquet/parquet_page.h"
#include "rows/formats/parquet/parquet_schema.h"
#include "rows/formats/parquet/parquet_values.h"

namespace nunatak {
namespace {

using Pages = std::vector<parquet::PageLocation>;

void copy_bounds(const parquet::ColumnIndex* stored, parquet::ColumnIndexBuilder& bounds) {
  const size_t pages =
      stored != nullptr && stored->has_null_counts() ? stored->null_pages().size() : 0;
  for (size_t i = 0; i < pages; ++i) {
    parquet::EncodedStatistics page;
    page.set_null_count(stored->null_counts().at(i));
    page.all_null_value = stored->null_pages()[i];
    if (!page.all_null_value)
      page.set_min(stored->encoded_min_values().at(i)).set_max(stored->encoded_max_values().at(i));
    bounds.AddPage(page, {});
  }
}

// Visits the bytes of pages that follow each other, fetching several at a time.
void for_each_page(
    const InputFile& file, const Pages& pages,
    const std::function<void(const parquet::PageLocation&, std::string_view)>& visit) {
  const int64_t fetch_bytes = file.is_remote() ? 8 << 20 : 1 << 20;
  const auto end_of = [&](size_t i) { return pages[i].offset + pages[i].compressed_page_size; };
  std::string bytes;
  for (size_t first = 0, end = 1; first < pages.size(); first = end++) {
    const int64_t start = pages[first].offset;
    while (end < pages.size() && end_of(end) - start <= fetch_bytes) ++end;
    if (start < 0 || end_of(end - 1) > file.size())
      fail(kCorrupt, "a column lies outside the file");
    bytes.resize(std::max<size_t>(bytes.size(), end_of(end - 1) - start));
    file.read_into(start, end_of(end - 1) - start, bytes.data());
    for (size_t i = first; i < end; ++i) {
      visit(pages[i],
            std::string_view(bytes).substr(pages[i].offset - start, pages[i].compressed_page_size));
    }
  }
}

}  // namespace

StoredGroups::StoredGroups(std::shared_ptr<InputFile> input, const DataFile& entry,
                           const WriteRequest& request, const MetricsModes& modes)
    : file_(std::move(input), {}),
      entry_(entry),
      fields_(request.fields),
      modes_(modes),
      settings_(request, make_batch(to_arrow(request.fields), {})),
      reader_(file_.open()) {
  for (int group = 0; group < size(); ++group)
    starts_.push_back(starts_.back() + file_.metadata->RowGroup(group)->num_rows());
  // Another writer's pages and bounds may follow rules that our footer would not declare.
  if (!file_.metadata->created_by().starts_with("nunatak ") || starts_.back() != entry.record_count)
    return;
  for (int leaf = 0; leaf < file_.metadata->num_columns(); ++leaf)
    leaves_[field_id_of(*file_.metadata->schema()->Column(leaf))] = leaf;
}

int64_t StoredGroups::bytes_without(int group, const std::set<int>& columns) const {
  const auto metadata = file_.metadata->RowGroup(group);
  int64_t bytes = 0;
  for (int leaf = 0; leaf < metadata->num_columns(); ++leaf) {
    if (!columns.contains(metadata->schema()->GetColumnRoot(leaf)->field_id()))
      bytes += metadata->ColumnChunk(leaf)->total_compressed_size();
  }
  return bytes;
}

bool StoredGroups::is_large(int group) const {
  return rows(group).end - rows(group).begin >= settings_.properties->max_row_group_length() / 2 ||
         bytes_without(group, {}) >= settings_.row_group_bytes / 2;
}

std::optional<ColumnTally> StoredGroups::tally_of(int group, const Field& leaf) const {
  const int place = leaves_.at(leaf.id);
  const auto chunk = file_.metadata->RowGroup(group)->ColumnChunk(place);
  const auto stored = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
  if (!stored || !stored->has_null_count) return std::nullopt;
  ColumnTally tally{.values = chunk->num_values(), .nulls = stored->null_count};
  // A null in row lineage stands for a number that the file's place in the table gives.
  if (leaf.id >= reserved::kLowestId && tally.nulls > 0) return std::nullopt;
  if (tally.nulls == tally.values) return tally;
  if (!stored->has_min || !stored->has_max) return std::nullopt;
  const StoredValues values(*file_.metadata->schema()->Column(place), leaf.type);
  tally.lower = values.decode(stored->min());
  tally.upper = values.decode(stored->max());
  if (tally.lower.is_null() || tally.upper.is_null()) return std::nullopt;
  const MetricsMode& mode = modes_.at(leaf.id);
  if (!mode.counts || is_repeated(find_path(fields_, leaf.id))) return tally;
  if (stored->is_min_value_exact != true || stored->is_max_value_exact != true) {
    if (mode.bound_length >= kFooterBoundLength) return std::nullopt;
  }
  // A footer does not count NaNs, nor keep the sign of a bound of zero.
  if (is_floating(leaf.type) && entry_.metrics_of(leaf.id).nans != 0) return std::nullopt;
  if (is_floating(leaf.type) && (tally.lower.real() == 0 || tally.upper.real() == 0)) {
    const ColumnMetrics metrics = entry_.metrics_of(leaf.id);
    if (tally.upper.real() == 0 || metrics.lower != encode_bound(leaf.type, Value(0.0)))
      return std::nullopt;
    tally.lower = 0.0;
  }
  return tally;
}

bool StoredGroups::can_copy(int group, int new_leaf) const {
  const parquet::ColumnDescriptor& column = *settings_.schema.Column(new_leaf);
  const parquet::WriterProperties& wanted = *settings_.properties;
  const Field& leaf = *find_field(fields_, field_id_of(column));
  const auto place = leaves_.find(leaf.id);
  if (place == leaves_.end() || is_encoded(leaf.type) ||
      !file_.metadata->schema()
           ->GetColumnRoot(place->second)
           ->Equals(settings_.schema.GetColumnRoot(new_leaf))) {
    return false;
  }
  const auto metadata = file_.metadata->RowGroup(group);
  const auto chunk = metadata->ColumnChunk(place->second);
  const int64_t pages = data_pages_in(*chunk);
  return chunk->compression() == wanted.compression(column.path()) &&
         wanted.statistics_enabled(column.path()) && !wanted.bloom_filter_options(column.path()) &&
         chunk->GetOffsetIndexLocation() && pages > 0 &&
         (metadata->num_rows() - 1) / pages < wanted.max_rows_per_page() &&
         chunk->total_uncompressed_size() / (pages + 2) <= 2 * wanted.data_pagesize() &&
         tally_of(group, leaf);
}

std::set<int> StoredGroups::copyable(int group) const {
  const int64_t count = rows(group).end - rows(group).begin;
  if (count <= 0 || count > settings_.properties->max_row_group_length() ||
      bytes_without(group, {}) > settings_.wanted_row_group_bytes) {
    return {};
  }
  std::set<int> columns;
  for (const Field& field : fields_) columns.insert(field.id);
  for (int leaf = 0; leaf < settings_.schema.num_columns(); ++leaf) {
    if (!can_copy(group, leaf)) columns.erase(settings_.schema.GetColumnRoot(leaf)->field_id());
  }
  return columns;
}

parquet::RowGroupPageIndexReader& StoredGroups::indexes_of(int group) const {
  if (last_indexes_.first != group)
    last_indexes_ = {group, reader_->GetPageIndexReader()->RowGroup(group)};
  return *last_indexes_.second;
}

WrittenChunk StoredGroups::copy(int group, const Field& leaf, const ChunkSink& sink) const {
  return at_place(entry_.path, [&] {
    const int place = leaves_.at(leaf.id);
    const auto metadata = file_.metadata->RowGroup(group);
    const auto chunk = metadata->ColumnChunk(place);
    Pages pages = pages_of(indexes_of(group), place, metadata->num_rows());
    const int64_t start = start_of(*chunk);
    if (pages.empty() || pages[0].offset < start || pages[0].offset - start > INT32_MAX)
      fail(kCorrupt, "the page index of {} is damaged", excerpt(leaf.name));
    if (pages[0].offset > start)
      pages.insert(pages.begin(), {start, static_cast<int32_t>(pages[0].offset - start), 0});

    const bool is_flat = metadata->schema()->Column(place)->max_repetition_level() == 0;
    PageWriter writer(sink);
    int64_t values = 0;
    for_each_page(
        *file_.input, pages, [&](const parquet::PageLocation& page, std::string_view all) {
          std::string_view body = all;
          const auto header = PageHeader::parse(body);
          if (!header || std::ssize(body) != header->stored_bytes || crc32(body) != header->crc)
            fail(kCorrupt, "the page at byte {} fails its checksum", page.offset);
          if (is_flat) check_page_rows(page.offset, values, page.first_row_index);
          if (header->type == parquet::PageType::DATA_PAGE) values += header->values;
          writer.write(*header, all, page.first_row_index);
        });
    if (values != chunk->num_values())
      fail(kCorrupt, "the page index of {} is damaged", excerpt(leaf.name));
    copy_bounds(indexes_of(group).GetColumnIndex(place).get(), sink.bounds);
    parquet::EncodedStatistics statistics = *chunk->encoded_statistics();
    statistics.set_is_signed(sink.metadata.descr()->sort_order() == parquet::SortOrder::SIGNED);
    sink.metadata.SetStatistics(statistics);
    if (const auto sizes = chunk->size_statistics()) sink.metadata.SetSizeStatistics(*sizes);
    return WrittenChunk{writer.finish(), *tally_of(group, leaf)};
  });
}

}  // namespace nunatak
