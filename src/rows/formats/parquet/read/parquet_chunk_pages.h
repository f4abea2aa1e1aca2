// Steps through the pages of one column chunk. A page that is not loaded costs only its header.
#pragma once

#include "rows/formats/parquet/parquet_file.h"
#include "rows/formats/parquet/read/parquet_shared_chunk.h"

namespace nunatak {

class ChunkPages {
 public:
  using Page = StoredPage;

  ChunkPages(std::shared_ptr<InputFile> file, WantedPages wanted, arrow::Compression::type codec);

  // Empty after the last.
  std::optional<Page> next_data_page();
  // Throws unless one has been passed.
  DictionaryPage& dictionary();
  // Checks and decompresses the page's body, unless that is kept.
  std::string_view load(const Page& page, PageBuffer& into);

 private:
  Page next_page();
  std::string_view inflate(const Page& page, PageBuffer& into);
  std::optional<Page> parse_page(int64_t max_bytes);
  // At least `size` bytes, unless the range ends before that.
  std::string_view fetch(int64_t offset, int64_t size);

  std::shared_ptr<InputFile> file_;
  ByteRanges ranges_;
  std::map<int64_t, int64_t> rows_at_;
  std::shared_ptr<SharedChunk> shared_;
  PackedPages* packed_pages_;
  size_t range_ = 0;
  int64_t next_offset_ = 0;
  PageCodec codec_;
  std::optional<Page> dictionary_;

  PageBuffer fetched_;
  std::string_view window_;
  int64_t window_offset_ = 0;
};

}  // namespace nunatak
