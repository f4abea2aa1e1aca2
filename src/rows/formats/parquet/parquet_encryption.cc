// Parquet's own encryption as Java uses it: one key for the footer and all columns, GCM throughout,
// and an AAD prefix that the file does not hold.

#include <parquet/encryption/encryption.h>

#include "kernel/base/bytes.h"
#include "kernel/crypto/gcm_stream.h"
#include "rows/formats/parquet/parquet_file.h"

namespace nunatak {
namespace {

constexpr std::string_view kMagic = "PARE";

arrow::util::SecureString secret_of(const FileKey& key) {
  return arrow::util::SecureString(std::string(key.key));
}

}  // namespace

std::shared_ptr<parquet::FileEncryptionProperties> encryption_with(const FileKey& key) {
  if (!key) return nullptr;
  parquet::FileEncryptionProperties::Builder builder(secret_of(key));
  return builder.aad_prefix(key.aad_prefix)->disable_aad_prefix_storage()->build();
}

std::shared_ptr<parquet::FileDecryptionProperties> decryption_with(const FileKey& key) {
  parquet::FileDecryptionProperties::Builder builder;
  return builder.footer_key(secret_of(key))->aad_prefix(key.aad_prefix)->build();
}

void check_encryption(const InputFile& file, const FileKey& key) {
  constexpr int64_t kTailBytes = 8;
  const int64_t size = file.size();
  const std::string tail = size < kTailBytes ? "" : file.read(size - kTailBytes, kTailBytes);
  if (!key) {
    if (tail.ends_with(kMagic)) fail(kUnsupported, "it is encrypted Parquet, and has no known key");
    return;
  }
  if (size != key.stored_size.value_or(size)) {
    fail_authentication(str("it has {} bytes, not {}", size, *key.stored_size));
  }
  if (!tail.ends_with(kMagic) || file.read(0, std::ssize(kMagic)) != kMagic) {
    fail_authentication("it is not encrypted Parquet");
  }
  // No tag covers the choice of cipher, and with the other one no tag would cover the pages. In
  // Thrift, these two bytes open the first member of a struct, and of the union in it.
  constexpr std::string_view kChoiceOfGcm = "\x1C\x1C";
  const int64_t footer = size - kTailBytes - load_little_endian<uint32_t>(tail.data());
  if (footer < 0 || file.read(footer, std::ssize(kChoiceOfGcm)) != kChoiceOfGcm) {
    fail_authentication("its footer does not name the cipher AES_GCM_V1");
  }
}

}  // namespace nunatak
