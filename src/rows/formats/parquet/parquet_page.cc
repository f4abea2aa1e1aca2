#include "rows/formats/parquet/parquet_page.h"

#include <libdeflate.h>
#include <zstd.h>

#include "kernel/avro/binary.h"
#include "kernel/base/compression.h"
#include "kernel/base/limits.h"
#include "rows/formats/parquet/snappy_pages.h"

namespace nunatak {
namespace {

using parquet::PageType;

// The types of Thrift's compact protocol, whose signed numbers are the same as Avro's.
enum ThriftType {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kF64,
  kBytes,
  kListOf,
  kSetOf,
  kMapOf,
  kStructOf
};

class ThriftReader {
 public:
  struct CutShort {};

  explicit ThriftReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  // `read` takes a field's id and type, and says whether it has read the value.
  template <typename Read>
  void read_struct(Read read) {
    int64_t id = 0;
    while (const uint8_t tag = byte()) {
      id = tag >> 4 == 0 ? number() : id + (tag >> 4);
      if (!read(id, tag & 15)) skip(tag & 15);
    }
  }

  int32_t number() {
    const uint64_t bits = varint();
    return static_cast<int32_t>(bits >> 1 ^ -(bits & 1));
  }

  std::string_view bytes() { return take(varint()); }

 private:
  std::string_view take(uint64_t size) {
    if (size > rest_.size()) throw CutShort();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  uint8_t byte() { return take(1)[0]; }

  uint64_t varint() {
    if (const auto bits = read_varint([&] { return byte(); })) return *bits;
    fail(kCorrupt, "a page header has a number of over 64 bits");
  }

  void skip_items(uint64_t count, std::initializer_list<int> types) {
    for (; count > 0; --count) {
      for (const int type : types) skip(type == kTrue || type == kFalse ? kByte : type);
    }
  }

  void skip(int type) {
    if (++depth_ > kMaxNesting) fail(kCorrupt, "a page header nests too deeply");
    if (type == kByte || type == kF64 || type == kBytes) {
      take(type == kByte ? 1 : type == kF64 ? 8 : varint());
    } else if (type >= kI16 && type <= kI64) {
      varint();
    } else if (type == kListOf || type == kSetOf) {
      const uint8_t tag = byte();
      skip_items(tag >> 4 == 15 ? varint() : tag >> 4, {tag & 15});
    } else if (type == kMapOf) {
      const uint64_t count = varint();
      const uint8_t types = count > 0 ? byte() : 0;
      skip_items(count, {types >> 4, types & 15});
    } else if (type == kStructOf) {
      read_struct([](int64_t, int) { return false; });
    } else if (type != kTrue && type != kFalse) {
      fail(kCorrupt, "a page header is damaged");
    }
    --depth_;
  }

  std::string_view rest_;
  int depth_ = 0;
};

// A struct's numbers and flags, by field id.
class SmallFields {
 public:
  bool read(ThriftReader& reader, int64_t id, int type) {
    if (id < 0 || id >= std::ssize(values_)) return false;
    if (type == kI32) values_[id] = reader.number();
    if (type == kTrue || type == kFalse) values_[id] = type == kTrue;
    return type == kI32;
  }

  std::optional<int32_t> optional(int id) const { return values_[id]; }
  int32_t required(int id, int32_t most = INT32_MAX) const {
    const std::optional<int32_t> value = values_[id];
    if (!value || *value < 0 || *value > most) fail(kCorrupt, "a page header is damaged");
    return *value;
  }
  parquet::Encoding::type encoding(int id) const {
    constexpr int32_t kUnknown = parquet::Encoding::UNDEFINED;
    return static_cast<parquet::Encoding::type>(std::min(required(id), kUnknown));
  }

 private:
  std::array<std::optional<int32_t>, 8> values_;
};

// Each type of page has its details in the field whose id is this much above the type's number.
constexpr int kDetailsOffset = 5;

void read_bounds(ThriftReader& reader, PageHeader& header) {
  constexpr size_t kMaxBoundBytes = 64;
  constexpr int kMaxValueId = 5;
  constexpr int kMinValueId = 6;
  reader.read_struct([&](int64_t id, int type) {
    if (type != kBytes || (id != kMaxValueId && id != kMinValueId)) return false;
    if (const std::string_view bound = reader.bytes(); bound.size() <= kMaxBoundBytes)
      (id == kMinValueId ? header.min_value : header.max_value) = bound;
    return true;
  });
}

PageHeader read_header(ThriftReader& reader) {
  PageHeader header;
  SmallFields common;
  std::array<SmallFields, PageType::UNDEFINED + 1> by_type;
  reader.read_struct([&](int64_t id, int type) {
    const int64_t page_type = id - kDetailsOffset;
    if (type != kStructOf || page_type < 0 || page_type >= PageType::UNDEFINED) {
      return common.read(reader, id, type);
    }
    reader.read_struct([&](int64_t inner, int inner_type) {
      const int statistics_id = page_type == PageType::DATA_PAGE_V2 ? 8 : 5;
      if (inner != statistics_id || inner_type != kStructOf)
        return by_type[page_type].read(reader, inner, inner_type);
      read_bounds(reader, header);
      return true;
    });
    return true;
  });
  header.type = static_cast<PageType::type>(std::min<int>(common.required(1), PageType::UNDEFINED));
  header.inflated_bytes = common.required(2);
  header.stored_bytes = common.required(3);
  header.crc = common.optional(4);
  if (header.type == PageType::INDEX_PAGE || header.type == PageType::UNDEFINED) return header;
  const SmallFields& details = by_type[header.type];
  header.values = details.required(1);
  header.encoding = details.encoding(header.type == PageType::DATA_PAGE_V2 ? 4 : 2);
  if (header.type == PageType::DATA_PAGE) header.level_encoding = details.encoding(3);
  if (header.type == PageType::DATA_PAGE_V2) {
    const int32_t most = std::min(header.inflated_bytes, header.stored_bytes);
    header.definition_bytes = details.required(5, most);
    header.repetition_bytes = details.required(6, most - header.definition_bytes);
    header.is_compressed = details.optional(7).value_or(1) != 0;
  }
  return header;
}

const uint8_t* bytes_at(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

}  // namespace

std::optional<PageHeader> PageHeader::parse(std::string_view& bytes) {
  try {
    ThriftReader reader(bytes);
    PageHeader header = read_header(reader);
    bytes = reader.rest();
    return header;
  } catch (const ThriftReader::CutShort&) {
    return std::nullopt;
  }
}

void PageHeader::append_to(std::string& out) const {
  const auto append_next_fields = [&](std::initializer_list<int32_t> numbers) {
    for (const int32_t number : numbers) {
      out += static_cast<char>(1 << 4 | kI32);
      avro::write_long(out, number);
    }
  };
  append_next_fields({type, inflated_bytes, stored_bytes});
  if (crc) append_next_fields({static_cast<int32_t>(*crc)});
  out += static_cast<char>((kDetailsOffset + type - (crc ? 4 : 3)) << 4 | kStructOf);
  append_next_fields({values, encoding});
  if (type == PageType::DATA_PAGE) append_next_fields({level_encoding, level_encoding});
  out.append(2, kStop);
}

PageCodec::PageCodec(arrow::Compression::type type, int level)
    : type_(type), codec_(parquet::GetCodec(type, level)) {}

std::string_view PageCodec::compress(std::string_view page) {
  if (!codec_) return page;
  if (page.empty()) page = "";  // Codecs refuse a null pointer.
  if (type_ == arrow::Compression::GZIP) {
    const int level = std::clamp(codec_->compression_level(), 0, 12);
    if (!gzip_) gzip_.reset(libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!gzip_) throw std::bad_alloc();
    const size_t bound = libdeflate_gzip_compress_bound(gzip_.get(), page.size());
    if (compressed_.size() < bound) compressed_.resize(bound);
    return {compressed_.data(), libdeflate_gzip_compress(gzip_.get(), page.data(), page.size(),
                                                         compressed_.data(), bound)};
  }
  const int64_t room = codec_->MaxCompressedLen(std::ssize(page), bytes_at(page));
  if (std::ssize(compressed_) < room) compressed_.resize(room);
  if (type_ != arrow::Compression::ZSTD) {
    auto* const out = reinterpret_cast<uint8_t*>(compressed_.data());
    const int64_t size = unwrap(codec_->Compress(std::ssize(page), bytes_at(page), room, out), kIo);
    return {compressed_.data(), static_cast<size_t>(size)};
  }
  if (!zstd_) zstd_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!zstd_) throw std::bad_alloc();
  const size_t size = ZSTD_compressCCtx(zstd_.get(), compressed_.data(), room, page.data(),
                                        page.size(), codec_->compression_level());
  if (ZSTD_isError(size) != 0) fail(kIo, "zstd failed: {}", ZSTD_getErrorName(size));
  return {compressed_.data(), size};
}

void PageCodec::decompress(std::string_view page, std::span<char> out) {
  // Some writers store nothing for an empty body, which is no valid input to a codec.
  if (out.empty()) return;
  size_t size = page.size();
  if (!codec_) {
    std::memcpy(out.data(), page.data(), std::min(size, out.size()));
  } else if (type_ == arrow::Compression::ZSTD) {
    thread_local const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    size = ZSTD_decompressDCtx(context.get(), out.data(), out.size(), page.data(), page.size());
    if (ZSTD_isError(size) != 0) fail(kCorrupt, "a page is damaged: {}", ZSTD_getErrorName(size));
  } else if (type_ == arrow::Compression::SNAPPY) {
    if (!inflate_snappy(page, out)) fail(kCorrupt, "a page is damaged: snappy cannot read it");
    return;
  } else if (type_ == arrow::Compression::GZIP && is_gzip(page)) {
    compressed_.clear();
    nunatak::decompress(Codec::kGzip, page, out.size(), compressed_);
    size = compressed_.copy(out.data(), out.size());
  } else {
    size = unwrap(codec_->Decompress(std::ssize(page), bytes_at(page), std::ssize(out),
                                     reinterpret_cast<uint8_t*>(out.data())));
  }
  if (size != out.size()) {
    fail(kCorrupt, "a page has {} bytes, but its header says {}", size, out.size());
  }
}

}  // namespace nunatak
