// Writes a file in clear with our own encoders, and Arrow's footer. Rows wait until there
// are enough to share among threads: columns are then encoded side by side, and pages compressed.

#include <parquet/bloom_filter_writer.h>
#include <parquet/file_writer.h>

#include "kernel/base/parallel.h"
#include "kernel/metadata/properties.h"
#include "rows/formats/parquet/write/parquet_chunk_writer.h"
#include "rows/formats/parquet/write/parquet_copy.h"
#include "rows/formats/parquet/write/parquet_shredding.h"

namespace nunatak {
namespace {

class OwnWriter : public FileWriter {
 public:
  OwnWriter(std::shared_ptr<ArrowOutput> output, const WriteRequest& request,
            const ParquetSettings& settings)
      : output_(std::move(output)),
        request_(request),
        settings_(settings),
        leaves_(LeafPath::all_of(settings.stored_fields)),
        footer_(parquet::FileMetaDataBuilder::Make(&settings.schema, settings.properties)),
        indexes_(parquet::PageIndexBuilder::Make(&settings.schema)),
        bloom_filters_(
            parquet::BloomFilterBuilder::Make(&settings.schema, settings.properties.get())) {
    // Waiting rows count at their full size, which must not be much of a file or a row group.
    const int64_t file_bytes =
        size_property(request.properties, "write.target-file-size-bytes", INT64_MAX);
    max_waiting_bytes_ = std::min<int64_t>(std::min(file_bytes, settings.row_group_bytes) / 16,
                                           request.may_use_threads ? kBatchBytes : 0);
    check(output_->Write(parquet::kParquetMagic, sizeof parquet::kParquetMagic), kIo);
  }

  void write(const Batch& batch) override {
    given_rows_ += batch->num_rows();
    const int64_t max_rows = settings_.properties->max_row_group_length();
    for (int64_t row = 0; row < batch->num_rows();) {
      const int64_t room = settings_.row_group_bytes - held_bytes_ - waiting_bytes_;
      const Batch part =
          batch->Slice(row, std::min(rows_before_check(batch, room), max_rows - rows_));
      add(part);
      row += part->num_rows();
      if (rows_ == max_rows || held_bytes_ + waiting_bytes_ >= settings_.row_group_bytes ||
          held_bytes_ + spare_bytes_ >= std::max(request_.memory_bytes, kMinMemoryBytes))
        flush();
    }
  }

  void write_copy(const GroupCopy& copy, const BatchSource& others) override {
    flush();
    copy_ = &copy;
    while (const Batch batch = others()) add(batch);
    const RowRange rows = copy.file.rows(copy.group);
    if (copy.columns.size() == request_.fields.size()) rows_ = rows.end - rows.begin;
    check_invariant(rows_ == rows.end - rows.begin, "a row group's columns are equally long",
                    "a new file");
    given_rows_ += rows_;
    flush();
    copy_ = nullptr;
  }

  void mark_page_start(bool of_row_group) override {
    // Rows that are few beside it are not worth a row group of their own.
    if (of_row_group && rows_ >= settings_.properties->max_row_group_length() / 2) flush();
    starts_page_ = true;
  }

  void flush() override {
    if (rows_ == 0) return;
    encode_waiting(true);
    parquet::RowGroupMetaDataBuilder& metadata = *footer_->AppendRowGroup();
    indexes_->AppendRowGroup();
    int64_t inflated = 0;
    for (int i = 0; i < std::ssize(chunks_); ++i) {
      const ChunkSink sink{*output_, *metadata.NextColumnChunk(),
                           *indexes_->GetColumnIndexBuilder(i),
                           *indexes_->GetOffsetIndexBuilder(i)};
      const Field& leaf = leaves_[i].leaf();
      const WrittenChunk chunk =
          chunks_[i] ? chunks_[i]->write_to(sink) : copy_->file.copy(copy_->group, leaf, sink);
      inflated += chunk.inflated_bytes;
      if (leaf.id > 0 && !is_geospatial(leaf.type)) tallies_[leaf.id].add(chunk.tally);
    }
    metadata.set_num_rows(std::exchange(rows_, 0));
    metadata.Finish(inflated);
    chunks_.clear();
    codecs_.clear();
    held_bytes_ = spare_bytes_ = 0;
    ++row_groups_;
    output_->throw_any_failure();
  }

  int64_t estimated_size() const override { return output_->size() + held_bytes_ + waiting_bytes_; }
  bool is_full() const override { return row_groups_ >= settings_.max_row_groups; }
  bool takes_tallies() const override { return true; }

  WrittenFile close() override {
    flush();
    if (settings_.properties->bloom_filter_enabled())
      footer_->SetIndexLocations(parquet::IndexKind::kBloomFilter,
                                 bloom_filters_->WriteTo(output_.get()));
    indexes_->Finish();
    const auto places = indexes_->WriteTo(output_.get());
    footer_->SetIndexLocations(parquet::IndexKind::kColumnIndex, places.column_index_locations);
    footer_->SetIndexLocations(parquet::IndexKind::kOffsetIndex, places.offset_index_locations);
    const auto footer = footer_->Finish();
    parquet::WriteFileMetaData(*footer, output_.get());
    WrittenFile written = commit_parquet(*output_, *footer, given_rows_);
    written.tallies = std::move(tallies_);
    return written;
  }

 private:
  static constexpr int64_t kBytesPerColumn = 256;       // Of an array, however short.
  static constexpr int64_t kMinMemoryBytes = 24 << 20;  // Empty hash tables may take a third of it.

  // `body` takes an index, and a codec that no other thread is using.
  void share_out(size_t count, int64_t bytes, const std::function<void(size_t, PageCodec&)>& body) {
    constexpr int64_t kBytesPerThread = 256 << 10;
    const size_t threads = std::clamp<int64_t>(
        bytes / kBytesPerThread, 1, request_.may_use_threads ? request_.runtime->threads() : 1);
    const auto& path = settings_.schema.Column(0)->path();
    while (codecs_.size() < threads) {
      codecs_.emplace_back(settings_.properties->compression(path),
                           settings_.properties->compression_level(path));
    }
    std::atomic<size_t> next = 0;
    parallel_for(*request_.runtime, threads, [&](size_t thread) {
      for (size_t i; (i = next++) < count;) body(i, codecs_[thread]);
    });
  }

  void add(const Batch& rows) {
    const Batch part = shredded(settings_.stored_fields, rows);
    waiting_.push_back({part, std::exchange(starts_page_, false)});
    waiting_bytes_ += static_cast<int64_t>(bytes_of(part)) + kBytesPerColumn * part->num_columns();
    rows_ += part->num_rows();
    if (waiting_bytes_ >= max_waiting_bytes_) encode_waiting(false);
  }

  void start_row_group() {
    const bool has_bloom_filters = settings_.properties->bloom_filter_enabled();
    if (has_bloom_filters) bloom_filters_->AppendRowGroup();
    for (int i = 0; i < settings_.schema.num_columns(); ++i) {
      std::unique_ptr<ChunkWriter>& chunk = chunks_.emplace_back();
      if (copy_ != nullptr && copy_->columns.contains(leaves_[i].steps[0].field->id)) continue;
      if (!is_unique_.contains(i))
        is_unique_[i] = is_nearly_unique(*LeafRows(leaves_[i], waiting_.at(0).first).values);
      const bool has_filter = has_bloom_filters && settings_.properties->bloom_filter_options(
                                                       settings_.schema.Column(i)->path());
      chunk = std::make_unique<ChunkWriter>(
          leaves_[i].leaf(), *settings_.schema.Column(i), *settings_.properties,
          settings_.schema.num_columns(), !is_unique_[i],
          has_filter ? bloom_filters_->CreateBloomFilter(i) : nullptr);
    }
  }

  void encode_waiting(bool ends_row_group) {
    if (chunks_.empty()) start_row_group();
    share_out(chunks_.size(), waiting_bytes_, [&](size_t i, PageCodec&) {
      if (!chunks_[i]) return;
      for (const auto& [batch, starts_page] : waiting_) {
        if (starts_page) chunks_[i]->end_page();
        chunks_[i]->add(LeafRows(leaves_[i], batch));
      }
      if (ends_row_group) chunks_[i]->end();
    });
    waiting_.clear();
    waiting_bytes_ = 0;

    std::vector<EncodedPage*> pages;
    for (const auto& chunk : chunks_) {
      if (chunk) std::ranges::copy(chunk->take_new_pages(), std::back_inserter(pages));
    }
    std::ranges::sort(pages, std::greater(),
                      [](EncodedPage* page) { return page->bytes.length(); });
    int64_t bytes = 0;
    for (const EncodedPage* page : pages) bytes += page->bytes.length();
    share_out(pages.size(), bytes, [&](size_t i, PageCodec& codec) {
      pages[i]->pack(codec, request_.packed_pages.get());
    });
    held_bytes_ = spare_bytes_ = 0;
    for (const auto& chunk : chunks_) {
      if (!chunk) continue;
      held_bytes_ += chunk->held_bytes();
      spare_bytes_ += chunk->spare_bytes();
    }
  }

  std::shared_ptr<ArrowOutput> output_;
  const WriteRequest& request_;
  const ParquetSettings& settings_;
  std::vector<LeafPath> leaves_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  std::unique_ptr<parquet::PageIndexBuilder> indexes_;
  std::unique_ptr<parquet::BloomFilterBuilder> bloom_filters_;
  std::map<int, ColumnTally> tallies_;
  std::map<int, bool> is_unique_;  // By leaf, as its first rows were.
  int64_t max_waiting_bytes_ = 0;
  int64_t row_groups_ = 0;
  int64_t given_rows_ = 0;

  // The open row group.
  int64_t rows_ = 0;
  std::vector<std::pair<Batch, bool>> waiting_;  // And whether each starts a page.
  bool starts_page_ = false;
  int64_t waiting_bytes_ = 0;
  const GroupCopy* copy_ = nullptr;
  std::vector<std::unique_ptr<ChunkWriter>> chunks_;  // Null for those that are copied.
  int64_t held_bytes_ = 0;
  int64_t spare_bytes_ = 0;
  std::vector<PageCodec> codecs_;
};

}  // namespace

std::unique_ptr<FileWriter> write_in_clear(const std::shared_ptr<ArrowOutput>& output,
                                           const WriteRequest& request,
                                           const ParquetSettings& settings) {
  return std::make_unique<OwnWriter>(output, request, settings);
}

}  // namespace nunatak
