// One page of a Parquet file: its header, and the codec of its body.
#pragma once

#include <arrow/util/compression.h>
#include <parquet/types.h>

#include <optional>

#include "rows/arrow/batch.h"

struct ZSTD_CCtx_s;
struct libdeflate_compressor;

namespace nunatak {

struct PageHeader {
  // Empty if the bytes end inside the header. Otherwise it is taken off their front.
  static std::optional<PageHeader> parse(std::string_view& bytes);
  void append_to(std::string& out) const;  // Not for a data page of version 2.

  parquet::PageType::type type = parquet::PageType::UNDEFINED;
  int32_t inflated_bytes = 0;
  int32_t stored_bytes = 0;
  std::optional<uint32_t> crc;
  int32_t values = 0;  // With the nulls.
  parquet::Encoding::type encoding = parquet::Encoding::PLAIN;
  parquet::Encoding::type level_encoding = parquet::Encoding::RLE;

  // A data page of version 2 starts with its levels, which are never compressed.
  int32_t repetition_bytes = 0;
  int32_t definition_bytes = 0;
  bool is_compressed = true;

  // In the plain encoding, where the writer gave them and they are short.
  std::optional<std::string> min_value;
  std::optional<std::string> max_value;
};

// Arrow's codecs, except that gzip is libdeflate's and zstd's contexts last from page to page. For
// one thread at a time.
class PageCodec {
 public:
  explicit PageCodec(arrow::Compression::type type,
                     int level = arrow::util::kUseDefaultCompressionLevel);

  arrow::Compression::type type() const { return type_; }
  // Valid until the next call.
  std::string_view compress(std::string_view page);
  // Throws kCorrupt unless the page fills `out` exactly.
  void decompress(std::string_view page, std::span<char> out);

 private:
  arrow::Compression::type type_;
  std::unique_ptr<arrow::util::Codec> codec_;  // Null if pages are not compressed.
  std::shared_ptr<ZSTD_CCtx_s> zstd_;
  std::shared_ptr<libdeflate_compressor> gzip_;
  std::string compressed_;
};

}  // namespace nunatak
