#include "kernel/base/compression.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <lzma.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "kernel/base/error.h"

namespace nunatak {
namespace {

template <typename T, typename Result>
auto own(T* pointer, Result (*release)(T*)) {
  if (pointer == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Result (*)(T*)>(pointer, release);
}

[[noreturn]] void fail_too_large(size_t limit) {
  fail(kCorrupt, "compressed data inflates past the limit of {} bytes", limit);
}

std::string deflate(std::string_view bytes, bool gzip, int level) {
  const auto compressor =
      own(libdeflate_alloc_compressor(std::clamp(level, 0, 12)), libdeflate_free_compressor);
  std::string out(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()), '\0');
  const auto run = gzip ? libdeflate_gzip_compress : libdeflate_deflate_compress;
  out.resize(run(compressor.get(), bytes.data(), bytes.size(), out.data(), out.size()));
  return out;
}

// Returns how much of the input one stream took.
size_t inflate(std::string_view bytes, bool gzip, size_t limit, std::string& out) {
  thread_local const auto decompressor =
      own(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto run = gzip ? libdeflate_gzip_decompress_ex : libdeflate_deflate_decompress_ex;
  // libdeflate needs the whole output at once, so a guess that is too small starts over. The
  // scratch space is left uninitialised, which makes a generous guess free.
  for (size_t room = std::max<size_t>(bytes.size() * 16, 100'000);; room *= 4) {
    room = std::min(room, limit);
    const auto scratch = std::make_unique_for_overwrite<char[]>(room);
    size_t taken = 0;
    size_t made = 0;
    const auto result =
        run(decompressor.get(), bytes.data(), bytes.size(), scratch.get(), room, &taken, &made);
    if (result == LIBDEFLATE_SUCCESS) {
      out.append(scratch.get(), made);
      return taken;
    }
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) fail(kCorrupt, "deflate data is damaged");
    if (room == limit) fail_too_large(limit);
  }
}

void decompress_zstd(std::string_view bytes, size_t limit, std::string& out) {
  thread_local const auto context = own(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  const size_t start = out.size();
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  for (size_t pending = 1; pending != 0 || input.pos < input.size;) {
    const size_t at = out.size();
    out.resize(at + std::clamp<size_t>(bytes.size() * 4, 1024, 1 << 20));
    ZSTD_outBuffer output{out.data(), out.size(), at};
    pending = ZSTD_decompressStream(context.get(), &output, &input);
    const bool starved = pending != 0 && input.pos == input.size && output.pos < output.size;
    if (ZSTD_isError(pending) != 0 || starved) fail(kCorrupt, "zstd data is damaged");
    out.resize(output.pos);
    if (out.size() - start > limit) fail_too_large(limit);
  }
}

// `step` runs a stream of zlib's kind, and tells whether it has ended.
template <typename Stream>
void drain(Stream& stream, std::string_view bytes, size_t limit, std::string& out,
           const std::function<bool()>& step) {
  constexpr size_t kStep = 256 << 10;
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  for (const size_t start = out.size();;) {
    out.resize(out.size() + kStep);
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(&out[out.size() - kStep]);
    stream.avail_out = kStep;
    const bool has_ended = step();
    out.resize(out.size() - stream.avail_out);
    if (out.size() - start > limit) fail_too_large(limit);
    if (has_ended) return;
    if (stream.avail_out > 0) fail(kCorrupt, "compressed data is damaged");
  }
}

void decompress_bzip2(std::string_view bytes, size_t limit, std::string& out) {
  bz_stream stream{};
  if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) throw std::bad_alloc();
  const auto owner = own(&stream, BZ2_bzDecompressEnd);
  drain(stream, bytes, limit, out, [&] { return BZ2_bzDecompress(&stream) == BZ_STREAM_END; });
}

void decompress_xz(std::string_view bytes, size_t limit, std::string& out) {
  lzma_stream stream{};
  if (lzma_stream_decoder(&stream, limit, 0) != LZMA_OK) throw std::bad_alloc();
  const auto owner = own<lzma_stream, void>(&stream, lzma_end);
  drain(stream, bytes, limit, out,
        [&] { return lzma_code(&stream, LZMA_FINISH) == LZMA_STREAM_END; });
}

void decompress_snappy(std::string_view bytes, size_t limit, std::string& out) {
  size_t size = 0;
  if (snappy::GetUncompressedLength(bytes.data(), bytes.size(), &size) && size > limit) {
    fail_too_large(limit);
  }
  constexpr size_t kBestRatio = 32;
  const size_t start = out.size();
  if (size / kBestRatio <= bytes.size()) {
    out.resize(start + size);
    if (snappy::RawUncompress(bytes.data(), bytes.size(), out.data() + start)) return;
  }
  fail(kCorrupt, "snappy data is damaged");
}

}  // namespace

std::string compress(Codec codec, std::string_view bytes, std::optional<int> level) {
  std::string out;
  switch (codec) {
    case Codec::kNone: return std::string(bytes);
    case Codec::kDeflate:
    case Codec::kGzip: return deflate(bytes, codec == Codec::kGzip, level.value_or(3));
    case Codec::kSnappy: snappy::Compress(bytes.data(), bytes.size(), &out); break;
    case Codec::kZstd: {
      out.resize(ZSTD_compressBound(bytes.size()));
      const size_t size =
          ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), level.value_or(1));
      if (ZSTD_isError(size) != 0) fail(kIo, "zstd failed: {}", ZSTD_getErrorName(size));
      out.resize(size);
      break;
    }
    default: fail(kUnsupported, "bzip2 and xz are only read");
  }
  return out;
}

void decompress(Codec codec, std::string_view bytes, size_t limit, std::string& out) {
  switch (codec) {
    case Codec::kNone:
      if (bytes.size() > limit) fail_too_large(limit);
      out += bytes;
      return;
    case Codec::kDeflate: inflate(bytes, false, limit, out); return;
    case Codec::kGzip: {
      const size_t start = out.size();
      do {
        bytes.remove_prefix(inflate(bytes, true, limit - (out.size() - start), out));
      } while (is_gzip(bytes));
      return;
    }
    case Codec::kSnappy: decompress_snappy(bytes, limit, out); return;
    case Codec::kZstd: decompress_zstd(bytes, limit, out); return;
    case Codec::kBzip2: decompress_bzip2(bytes, limit, out); return;
    case Codec::kXz: decompress_xz(bytes, limit, out); return;
  }
}

}  // namespace nunatak
