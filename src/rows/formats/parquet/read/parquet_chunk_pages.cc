#include "rows/formats/parquet/read/parquet_chunk_pages.h"

namespace nunatak {

using parquet::PageType;

ChunkPages::ChunkPages(std::shared_ptr<InputFile> file, WantedPages wanted,
                       arrow::Compression::type codec)
    : file_(std::move(file)),
      ranges_(std::move(wanted.bytes)),
      rows_at_(std::move(wanted.rows_at)),
      shared_(wanted.shared ? std::move(wanted.shared) : std::make_shared<SharedChunk>()),
      packed_pages_(wanted.packed_pages),
      codec_(codec) {}

std::string_view ChunkPages::fetch(int64_t offset, int64_t size) {
  const auto range = std::ranges::upper_bound(ranges_, offset, {}, &RowRange::end);
  if (range == ranges_.end()) return {};
  const int64_t left = range->end - offset;
  const int64_t skipped = offset - window_offset_;
  if (skipped >= 0 && skipped + std::min(size, left) <= std::ssize(window_)) {
    return window_.substr(skipped, left);
  }
  // This brings the next header too. What was not prefetched costs a request for each read.
  const int64_t beyond = file_->is_remote() ? 1 << 20 : 8 << 10;
  const std::span bytes = fetched_.take(std::min(size + beyond, left));
  window_ = {};
  file_->read_into(offset, std::ssize(bytes), bytes.data());
  window_offset_ = offset;
  return window_ = {bytes.data(), bytes.size()};
}

std::optional<ChunkPages::Page> ChunkPages::parse_page(int64_t max_bytes) {
  constexpr int64_t kMaxHeaderBytes = 16 << 20;  // Statistics in it can be whole values.
  for (int64_t wanted = 256;; wanted *= 8) {
    const std::string_view fetched = fetch(next_offset_, wanted);
    std::string_view rest = fetched;
    if (auto header = PageHeader::parse(rest)) {
      Page page{std::move(*header), next_offset_ + std::ssize(fetched) - std::ssize(rest)};
      shared_->note_page(next_offset_, page);
      return page;
    }
    if (wanted >= std::min(max_bytes, kMaxHeaderBytes)) return std::nullopt;
  }
}

ChunkPages::Page ChunkPages::next_page() {
  const int64_t end = ranges_[range_].end;
  std::optional<Page> page = shared_->known_page(next_offset_);
  if (!page) page = parse_page(end - next_offset_);
  if (!page || page->offset + page->header.stored_bytes > end)
    fail(kCorrupt, "the page at byte {} does not end within its column", next_offset_);
  next_offset_ = page->offset + page->header.stored_bytes;
  return std::move(*page);
}

std::optional<ChunkPages::Page> ChunkPages::next_data_page() {
  for (; range_ < ranges_.size(); ++range_) {
    if (ranges_[range_].begin < 0 || ranges_[range_].end > file_->size()) {
      fail(kCorrupt, "a column lies outside the file");
    }
    next_offset_ = std::max(next_offset_, ranges_[range_].begin);
    while (next_offset_ < ranges_[range_].end) {
      const int64_t start = next_offset_;
      Page page = next_page();
      const PageType::type type = page.header.type;
      if (type == PageType::DATA_PAGE || type == PageType::DATA_PAGE_V2) {
        if (!rows_at_.empty()) check_page_rows(start, page.header.values, rows_at_[start]);
        return page;
      }
      if (type != PageType::DICTIONARY_PAGE) continue;
      if (dictionary_) fail(kCorrupt, "a column has two dictionaries");
      dictionary_ = page;
    }
  }
  return std::nullopt;
}

DictionaryPage& ChunkPages::dictionary() {
  if (!dictionary_) fail(kCorrupt, "a column lacks the dictionary that its pages refer to");
  const Page& page = *dictionary_;
  const parquet::Encoding::type encoding = page.header.encoding;
  if (encoding != parquet::Encoding::PLAIN && encoding != parquet::Encoding::PLAIN_DICTIONARY)
    fail(kUnsupported, "a dictionary has the encoding {}", parquet::EncodingToString(encoding));
  shared_->dictionary.load(page.header.values,
                           [&](PageBuffer& into) { return inflate(page, into); });
  return shared_->dictionary;
}

std::string_view ChunkPages::load(const Page& page, PageBuffer& into) {
  return shared_->body_of(page, into, [&](PageBuffer& buffer) { return inflate(page, buffer); });
}

std::string_view ChunkPages::inflate(const Page& page, PageBuffer& into) {
  const PageHeader& header = page.header;
  const std::string_view stored =
      fetch(page.offset, header.stored_bytes).substr(0, header.stored_bytes);
  if (header.crc && crc32(stored) != *header.crc) {
    fail(kCorrupt, "the page at byte {} fails its checksum", page.offset);
  }
  const std::span body = into.take(header.inflated_bytes);
  const size_t levels = header.repetition_bytes + header.definition_bytes;
  std::copy_n(stored.data(), levels, body.data());
  PageCodec none(arrow::Compression::UNCOMPRESSED);
  (header.is_compressed ? codec_ : none).decompress(stored.substr(levels), body.subspan(levels));
  if (packed_pages_ != nullptr && header.type != PageType::DATA_PAGE_V2)
    packed_pages_->note(codec_.type(), {body.data(), body.size()}, stored);
  return {body.data(), body.size()};
}

}  // namespace nunatak
