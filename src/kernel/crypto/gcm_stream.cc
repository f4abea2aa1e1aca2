#include "kernel/crypto/gcm_stream.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/crypto/aes.h"

namespace nunatak {
namespace {

// The only size that Java writes or reads. No tag covers the header that states it.
constexpr int64_t kPlainBlockBytes = 1 << 20;
constexpr int64_t kSealBytes = kNonceBytes + kTagBytes;
constexpr int64_t kStoredBlockBytes = kPlainBlockBytes + kSealBytes;
constexpr int64_t kHeaderBytes = 8;

std::string header() {
  std::string bytes(kGcmStreamMagic);
  append_little_endian<int32_t>(bytes, kPlainBlockBytes);
  return bytes;
}

std::string aad_of_block(const FileKey& key, int64_t index) {
  std::string aad = key.aad_prefix;
  append_little_endian(aad, static_cast<int32_t>(index));
  return aad;
}

class EncryptingFile : public OutputFile {
 public:
  EncryptingFile(std::unique_ptr<OutputFile> file, FileKey key)
      : file_(std::move(file)), key_(std::move(key)) {
    file_->write(header());
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (block_.size() == kPlainBlockBytes) end_block();
      const std::string_view part = bytes.substr(0, kPlainBlockBytes - block_.size());
      block_ += part;
      bytes.remove_prefix(part.size());
    }
  }

  // As in Java, an empty file has one empty block.
  void close() override {
    end_block();
    file_->close();
  }

 private:
  void end_block() {
    file_->write(seal(key_.key, block_, aad_of_block(key_, blocks_++)));
    block_.clear();
  }

  std::unique_ptr<OutputFile> file_;
  FileKey key_;
  std::string block_;
  int64_t blocks_ = 0;
};

class DecryptingFile : public InputFile {
 public:
  DecryptingFile(std::shared_ptr<InputFile> file, FileKey key)
      : InputFile(file->path()), file_(std::move(file)), key_(std::move(key)) {
    const int64_t stored = file_->size();
    if (stored != key_.stored_size.value_or(stored)) {
      fail_authentication(str("it has {} bytes, not {}", stored, *key_.stored_size));
    }
    const int64_t blocks = (stored - kHeaderBytes + kStoredBlockBytes - 1) / kStoredBlockBytes;
    size_ = stored - kHeaderBytes - blocks * kSealBytes;
    if (blocks < 1 || size_ < (blocks - 1) * kPlainBlockBytes) {
      fail_authentication("it ends inside a block");
    }
    if (size_ == 0) read_block(0);
  }

  int64_t size() const override { return size_; }
  bool is_remote() const override { return file_->is_remote(); }

  std::shared_ptr<void> prefetch(const std::vector<ByteRange>& ranges) const override {
    std::vector<ByteRange> stored;
    for (const auto [offset, length] : ranges) {
      if (offset < 0 || length <= 0 || length > size_ - offset) continue;
      const int64_t begin = start_of(offset / kPlainBlockBytes);
      stored.push_back({begin, start_of((offset + length - 1) / kPlainBlockBytes + 1) - begin});
    }
    return file_->prefetch(stored);
  }

 private:
  struct Block {
    int64_t index = -1;
    std::shared_ptr<const std::string> bytes;
  };

  // The header counts to the first block, so that it costs no request of its own.
  int64_t start_of(int64_t index) const {
    return index == 0 ? 0 : std::min(file_->size(), kHeaderBytes + index * kStoredBlockBytes);
  }

  std::string read_block(int64_t index) const {
    const std::string stored = file_->read(start_of(index), start_of(index + 1) - start_of(index));
    if (index == 0 && !stored.starts_with(header())) {
      fail_authentication("it does not begin as an AES GCM stream with blocks of 1 MiB");
    }
    auto plain = unseal(key_.key, std::string_view(stored).substr(index == 0 ? kHeaderBytes : 0),
                        aad_of_block(key_, index));
    if (!plain) fail_authentication(str("the block at byte {} is not genuine", start_of(index)));
    return std::move(*plain);
  }

  // Each thread steps through its own part of the file in small reads, so each keeps a block.
  std::shared_ptr<const std::string> block(int64_t index) const {
    constexpr size_t kMaxKept = 64;
    std::unique_lock lock(mutex_);
    const auto kept =
        std::ranges::find(kept_, index, [](const auto& one) { return one.second.index; });
    Block found = kept != kept_.end() ? kept->second : Block();
    if (!found.bytes) {
      lock.unlock();
      found = {index, std::make_shared<const std::string>(read_block(index))};
      lock.lock();
    }
    if (kept_.size() > kMaxKept) kept_.clear();
    kept_[std::this_thread::get_id()] = found;
    return found.bytes;
  }

  void read_range(int64_t offset, int64_t length, char* out) const override {
    for (int64_t done = 0; done < length;) {
      const int64_t at = offset + done;
      done += static_cast<int64_t>(
          block(at / kPlainBlockBytes)->copy(out + done, length - done, at % kPlainBlockBytes));
    }
  }

  std::shared_ptr<InputFile> file_;
  FileKey key_;
  int64_t size_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<std::thread::id, Block> kept_;
};

}  // namespace

void fail_authentication(std::string_view detail) {
  fail(kCorrupt, "it cannot be decrypted, so it was changed or replaced: {}", detail);
}

std::unique_ptr<OutputFile> encrypting(std::unique_ptr<OutputFile> file, const FileKey& key) {
  return key ? std::make_unique<EncryptingFile>(std::move(file), key) : std::move(file);
}

int64_t size_as_stored(const FileKey& key, int64_t plain_size) {
  if (!key) return plain_size;
  const int64_t blocks = std::max<int64_t>(0, plain_size - 1) / kPlainBlockBytes + 1;
  return kHeaderBytes + blocks * kSealBytes + plain_size;
}

std::shared_ptr<InputFile> decrypting(std::shared_ptr<InputFile> file, const FileKey& key) {
  return key ? std::make_shared<DecryptingFile>(std::move(file), key) : std::move(file);
}

}  // namespace nunatak
