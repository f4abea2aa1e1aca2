#include <gtest/gtest.h>

#include "kernel/base/text.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/crypto/scratch_file.h"
#include "support/expectations.h"
#include "support/memory_io.h"

namespace nunatak {
namespace {

constexpr int64_t kBlock = 1 << 20;
constexpr int64_t kStoredBlock = kBlock + kNonceBytes + kTagBytes;

std::string encrypted(const FileKey& key, std::string_view plain) {
  const auto io = make_memory_io();
  const auto file = encrypting(io->create("f"), key);
  file->write(plain.substr(0, plain.size() / 3));
  file->write(plain.substr(plain.size() / 3));
  file->close();
  return io->read_file("f", SIZE_MAX);
}

std::shared_ptr<InputFile> opened(const FileKey& key, std::string_view stored) {
  const auto io = make_memory_io();
  io->write_file("f", stored);
  return decrypting(io->open("f"), key);
}

std::string decrypted(const FileKey& key, std::string_view stored) {
  const auto file = opened(key, stored);
  return file->read(0, file->size());
}

// Test case 4 of the GCM specification.
TEST(Aes, OpensTheSpecificationsExample) {
  const std::string sealed = *from_hex(
      "cafebabefacedbaddecaf888"
      "42831ec2217774244b7221b784d0d49ce3aa212f2c02a4e035c17e2329aca12e"
      "21d514b25466931c7d8f6a5aac84aa051ba30b396a0aac973d58e091"
      "5bc94fbc3221a5db94fae95ae7121a47");
  const std::string key = *from_hex("feffe9928665731c6d6a8f9467308308");
  const std::string aad = *from_hex("feedfacedeadbeeffeedfacedeadbeefabaddad2");
  EXPECT_TRUE(to_hex(unseal(key, sealed, aad).value()).starts_with("D9313225F88406E5A55909C5"));
  EXPECT_FALSE(unseal(key, sealed, ""));
}

TEST(GcmStream, ReadsBackAroundTheEndsOfBlocks) {
  for (const int64_t size : {int64_t{0}, int64_t{1}, kBlock - 1, kBlock, kBlock + 1, 2 * kBlock}) {
    const FileKey key = FileKey::generate(24);
    const std::string plain = secure_random(size);
    const std::string stored = encrypted(key, plain);
    EXPECT_EQ(stored.size(), size_as_stored(key, size));
    EXPECT_TRUE(decrypted(key, stored) == plain);
    if (size > kBlock)
      EXPECT_EQ(opened(key, stored)->read(kBlock - 2, 3), plain.substr(kBlock - 2, 3));
  }
}

TEST(GcmStream, RefusesEveryChangedByteAndEveryCut) {
  const FileKey key = FileKey::generate(16);
  const std::string stored = encrypted(key, "a few bytes");
  for (size_t i = 0; i < stored.size(); ++i) {
    std::string changed = stored;
    changed[i] ^= 1;
    EXPECT_ERROR(kCorrupt, "cannot be decrypted", decrypted(key, changed));
    EXPECT_ERROR(kCorrupt, "cannot be decrypted", decrypted(key, stored.substr(0, i)));
  }
}

TEST(GcmStream, RefusesBlocksThatWereSwappedOrDropped) {
  const FileKey made = FileKey::generate(32);
  const std::string stored = encrypted(made, std::string(2 * kBlock, 'x'));
  const FileKey key = FileKey::parse(made.metadata(std::ssize(stored)));
  const std::string header = stored.substr(0, 8);
  const std::string first = stored.substr(8, kStoredBlock);
  const std::string second = stored.substr(8 + kStoredBlock);
  EXPECT_EQ(decrypted(key, header + first + second).size(), 2 * kBlock);
  EXPECT_ERROR(kCorrupt, "not genuine", decrypted(key, header + second + first));
  EXPECT_ERROR(kCorrupt, "bytes, not", decrypted(key, header + first));
}

TEST(FileKey, IsEmptyUnlessItsMetadataIsWhole) {
  const std::string metadata = *FileKey::generate(16).metadata(300);
  EXPECT_EQ(FileKey::parse(metadata).stored_size, 300);
  constexpr size_t kWithoutSize = 36;
  for (size_t size = 0; size < metadata.size(); ++size) {
    EXPECT_EQ(bool(FileKey::parse(metadata.substr(0, size))), size == kWithoutSize) << size;
  }
}

TEST(ScratchFile, ReadsAnyRangeOfWhatWasWrittenInAnyOrder) {
  const std::string plain = secure_random(400'000);
  const ScratchFile file;
  file.write_at(37, std::string_view(plain).substr(37));
  file.write_at(0, plain.substr(0, 37));
  for (const int64_t offset : {0, 1, 16, 36, 131'100}) {
    std::string read(200'000, 0);
    file.read_at(offset, std::ssize(read), read.data());
    EXPECT_TRUE(read == plain.substr(offset, read.size())) << offset;
  }
}

}  // namespace
}  // namespace nunatak
