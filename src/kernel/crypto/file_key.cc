// Key metadata is a version byte, and then a bare Avro record of the three members.

#include "kernel/crypto/file_key.h"

#include "kernel/avro/binary.h"
#include "kernel/base/error.h"
#include "kernel/crypto/aes.h"

namespace nunatak {
namespace {

constexpr char kVersion = 1;
constexpr size_t kPrefixBytes = 16;
constexpr int kPresent = 1;  // The branch of a union with null.

}  // namespace

FileKey FileKey::generate(size_t length) {
  return {secure_random(length), secure_random(kPrefixBytes)};
}

FileKey FileKey::parse(const std::optional<std::string>& key_metadata) {
  if (!key_metadata || !key_metadata->starts_with(kVersion)) return {};
  avro::Decoder in(std::string_view(*key_metadata).substr(1));
  try {
    FileKey parsed{std::string(in.read_bytes())};
    if (in.read_long() == kPresent) parsed.aad_prefix = in.read_bytes();
    // Early writers had no such member.
    if (in.remaining() > 0 && in.read_long() == kPresent) parsed.stored_size = in.read_long();
    return is_key_length(parsed.key.size()) ? parsed : FileKey();
  } catch (const Error&) {
    return {};
  }
}

std::optional<std::string> FileKey::metadata(int64_t size_as_stored) const {
  if (!*this) return std::nullopt;
  std::string out(1, kVersion);
  avro::write_bytes(out, key);
  avro::write_long(out, kPresent);
  avro::write_bytes(out, aad_prefix);
  avro::write_long(out, kPresent);
  avro::write_long(out, size_as_stored);
  return out;
}

}  // namespace nunatak
