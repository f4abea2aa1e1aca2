#include "rows/formats/packed_pages.h"

#include "kernel/base/bytes.h"
#include "kernel/crypto/aes.h"
#include "rows/arrow/batch.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nunatak {
namespace {

constexpr size_t kMinBodyBytes = 4 << 10;

}  // namespace

PackedPages::PackedPages(const Runtime& runtime)
    : pages_(runtime.memory), seed_(load_little_endian<uint64_t>(secure_random(8).data())) {}

std::string PackedPages::key_of(arrow::Compression::type codec, std::string_view body) const {
  std::string key(1, static_cast<char>(codec));
  append_little_endian(key, body.size());
  append_little_endian(key, XXH3_128bits_withSeed(body.data(), body.size(), seed_));
  return key;
}

void PackedPages::note(arrow::Compression::type codec, std::string_view body,
                       std::string_view stored) {
  if (body.size() < kMinBodyBytes || codec == arrow::Compression::UNCOMPRESSED) return;
  std::shared_ptr<arrow::Buffer> copy = unwrap(arrow::AllocateBuffer(std::ssize(stored)));
  stored.copy(copy->mutable_data_as<char>(), stored.size());
  pages_.put(key_of(codec, body), std::move(copy), std::ssize(stored));
}

std::shared_ptr<arrow::Buffer> PackedPages::take(arrow::Compression::type codec,
                                                 std::string_view body) {
  if (body.size() < kMinBodyBytes) return nullptr;
  return std::static_pointer_cast<arrow::Buffer>(pages_.take(key_of(codec, body)));
}

}  // namespace nunatak
