// Arrow cannot skip pages, so it is handed column chunks that hold only the wanted ones.

#include <arrow/io/buffered.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {
namespace {

// Reads some ranges of a file as one stream.
class RangeStream : public arrow::io::InputStream {
 public:
  RangeStream(std::shared_ptr<InputFile> file, ByteRanges ranges)
      : file_(std::move(file)), ranges_(std::move(ranges)) {}

  arrow::Result<int64_t> Read(int64_t length, void* out) override {
    int64_t done = 0;
    while (done < length && next_ < ranges_.size()) {
      RowRange& range = ranges_[next_];
      const int64_t step = std::min(length - done, range.end - range.begin);
      file_->read_into(range.begin, step, static_cast<char*>(out) + done);
      done += step;
      range.begin += step;
      if (range.begin == range.end) ++next_;
    }
    position_ += done;
    return done;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t length) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(length));
    ARROW_ASSIGN_OR_RAISE(const int64_t done, Read(length, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(done));
    return buffer;
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::shared_ptr<InputFile> file_;
  ByteRanges ranges_;
  size_t next_ = 0;
  int64_t position_ = 0;
};

int64_t rows_in(const parquet::DataPage& page, int16_t repetition_level) {
  if (repetition_level == 0) return page.num_values();
  if (page.type() == parquet::PageType::DATA_PAGE_V2) {
    return static_cast<const parquet::DataPageV2&>(page).num_rows();
  }
  parquet::LevelDecoder decoder;
  decoder.SetData(static_cast<const parquet::DataPageV1&>(page).repetition_level_encoding(),
                  repetition_level, page.num_values(), page.data(), page.size());
  std::array<int16_t, 1024> levels;
  int64_t rows = 0;
  while (const int count = decoder.Decode(levels.size(), levels.data())) {
    rows += std::count(levels.begin(), levels.begin() + count, 0);
  }
  return rows;
}

// An index has no checksum, and a wrong one would shift a column against the others.
class CheckedPages : public parquet::PageReader {
 public:
  CheckedPages(std::unique_ptr<parquet::PageReader> pages, const WantedPages& wanted,
               int16_t repetition_level)
      : pages_(std::move(pages)), unread_(wanted.rows_at), repetition_level_(repetition_level) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    std::shared_ptr<parquet::Page> page = pages_->NextPage();
    if (!page || page->type() == parquet::PageType::DICTIONARY_PAGE) return page;
    if (unread_.empty()) fail(kCorrupt, "a column has a page that its index lacks");
    const auto listed = unread_.extract(unread_.begin());
    check_page_rows(listed.key(),
                    rows_in(static_cast<const parquet::DataPage&>(*page), repetition_level_),
                    listed.mapped());
    return page;
  }
  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

 private:
  std::unique_ptr<parquet::PageReader> pages_;
  std::map<int64_t, int64_t> unread_;
  int16_t repetition_level_;
};

class ChosenPages : public parquet::RowGroupReader::Contents {
 public:
  ChosenPages(const ParquetFile& file, int row_group, const std::map<int, WantedPages>& chosen)
      : file_(file),
        chosen_(chosen),
        reader_(file.open(INT64_MAX)),
        whole_(reader_->RowGroup(row_group)) {}

  std::unique_ptr<parquet::PageReader> GetColumnPageReader(int leaf) override {
    constexpr int64_t kBufferBytes = 64 << 10;
    const auto ranges = chosen_.find(leaf);
    if (ranges == chosen_.end()) return whole_->GetColumnPageReader(leaf);
    const auto chunk = metadata()->ColumnChunk(leaf);
    const auto stream = unwrap(arrow::io::BufferedInputStream::Create(
        kBufferBytes, arrow::default_memory_pool(),
        std::make_shared<RangeStream>(file_.input, ranges->second.bytes)));
    const parquet::ColumnDescriptor& column = *file_.metadata->schema()->Column(leaf);
    return std::make_unique<CheckedPages>(
        parquet::PageReader::Open(stream, chunk->num_values(), chunk->compression(), properties_,
                                  column),
        ranges->second, column.max_repetition_level());
  }
  const parquet::RowGroupMetaData* metadata() const override { return whole_->metadata(); }
  const parquet::ReaderProperties* properties() const override { return &properties_; }

 private:
  const ParquetFile& file_;
  const std::map<int, WantedPages>& chosen_;
  parquet::ReaderProperties properties_ = reader_properties();
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::RowGroupReader> whole_;
};

class FileOfChosenPages : public parquet::ParquetFileReader::Contents {
 public:
  FileOfChosenPages(const ParquetFile& file, int row_group,
                    const std::map<int, WantedPages>& chosen)
      : metadata_(file.metadata),
        row_group_(std::make_shared<parquet::RowGroupReader>(
            std::make_unique<ChosenPages>(file, row_group, chosen))) {}

  void Close() override {}
  std::shared_ptr<parquet::RowGroupReader> GetRowGroup(int) override { return row_group_; }
  std::shared_ptr<parquet::FileMetaData> metadata() const override { return metadata_; }
  std::shared_ptr<parquet::PageIndexReader> GetPageIndexReader() override { return nullptr; }
  parquet::BloomFilterReader& GetBloomFilterReader() override {
    fail(kUnsupported, "chosen pages have no Bloom filter");
  }

 private:
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::shared_ptr<parquet::RowGroupReader> row_group_;
};

}  // namespace

void check_page_rows(int64_t offset, int64_t rows, int64_t listed_rows) {
  if (rows == listed_rows) return;
  fail(kCorrupt, "the page at byte {} has {} rows, but the index says {}", offset, rows,
       listed_rows);
}

std::unique_ptr<parquet::ParquetFileReader> open_chosen_pages(
    const ParquetFile& file, int row_group, const std::map<int, WantedPages>& chosen) {
  auto reader = std::make_unique<parquet::ParquetFileReader>();
  reader->Open(std::make_unique<FileOfChosenPages>(file, row_group, chosen));
  return reader;
}

}  // namespace nunatak
