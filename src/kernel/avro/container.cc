#include "kernel/avro/container.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "kernel/avro/deflate_checksum.h"
#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"

namespace nunatak::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr int64_t kSyncBytes = 16;
constexpr int64_t kMaxBlockHeaderBytes = 20;
constexpr size_t kTargetBlockBytes = 256 << 10;
// Avro's own name for a codec comes first.
constexpr std::pair<std::string_view, Codec> kCodecNames[] = {
    {"null", Codec::kNone},      {"deflate", Codec::kDeflate},   {"snappy", Codec::kSnappy},
    {"zstandard", Codec::kZstd}, {"uncompressed", Codec::kNone}, {"none", Codec::kNone},
    {"gzip", Codec::kDeflate},   {"zstd", Codec::kZstd},
};

// A table's lists and manifests have few schemas between them, and parsing one costs more than a
// small file's entries.
std::shared_ptr<const Node> parse_schema_once(const std::string& json) {
  constexpr size_t kMaxSchemas = 32;
  constexpr size_t kLongestKept = 64 << 10;
  static std::mutex mutex;
  static std::deque<std::pair<std::string, std::shared_ptr<const Node>>> newest_first;
  std::unique_lock lock(mutex);
  for (const auto& [text, schema] : newest_first) {
    if (text == json) return schema;
  }
  lock.unlock();
  auto schema = std::make_shared<const Node>(parse_schema(json));
  if (json.size() > kLongestKept) return schema;
  lock.lock();
  newest_first.emplace_front(json, schema);
  if (newest_first.size() > kMaxSchemas) newest_first.pop_back();
  return schema;
}

}  // namespace

Codec codec_named(std::string_view name) {
  for (const auto& [known, codec] : kCodecNames) {
    if (equals_ignoring_case(name, known)) return codec;
  }
  fail(kUnsupported, "the Avro codec {} is not supported; gzip, snappy, zstd and uncompressed are",
       excerpt(name));
}

ContainerReader::ContainerReader(std::shared_ptr<InputFile> file, int64_t whole_below)
    : file_(std::move(file)) {
  const int64_t size = file_->size();
  for (int64_t length = size <= whole_below ? size : 64 << 10;; length *= 16) {
    prefix_ = file_->read(0, std::min(length, size));
    if (prefix_.starts_with("AGS1")) fail(kUnsupported, "it is encrypted, and has no known key");
    if (!prefix_.starts_with(kMagic)) fail(kCorrupt, "it is not an Avro file");
    try {
      parse_header(prefix_);
      break;
    } catch (const Error&) {
      if (prefix_.size() >= kMaxAvroHeaderBytes) {
        fail(kCorrupt, "its Avro header is damaged, or past the limit of {} bytes",
             kMaxAvroHeaderBytes);
      }
      if (length >= size) throw;
    }
  }
  if (!metadata_.contains("avro.schema")) fail(kCorrupt, "its Avro header has no schema");
  schema_ = parse_schema_once(metadata_["avro.schema"]);
  const auto codec = metadata_.find("avro.codec");
  if (codec == metadata_.end()) return;
  codec_ = codec->second == "bzip2" ? Codec::kBzip2
           : codec->second == "xz"  ? Codec::kXz
                                    : codec_named(codec->second);
}

void ContainerReader::parse_header(std::string_view bytes) {
  Decoder decoder(bytes.substr(kMagic.size(), kMaxAvroHeaderBytes));
  decoder.read_items([&] {
    const std::string key(decoder.read_bytes());
    metadata_[key] = decoder.read_bytes();
  });
  sync_ = decoder.read_fixed(kSyncBytes);
  first_block_ = decoder.position() - bytes.data();
}

std::string_view ContainerReader::fetch(int64_t offset, int64_t length,
                                        std::string& scratch) const {
  length = std::min(length, file_->size() - offset);
  if (offset + length <= std::ssize(prefix_)) return {prefix_.data() + offset, size_t(length)};
  return scratch = file_->read(offset, length);
}

std::vector<Block> ContainerReader::blocks() const {
  std::vector<Block> blocks;
  std::string scratch;
  // Each step reads the sync marker that ends one block and the counts that begin the next.
  for (int64_t at = first_block_ - kSyncBytes;;) {
    const std::string_view bytes = fetch(at, kSyncBytes + kMaxBlockHeaderBytes, scratch);
    if (!bytes.starts_with(sync_)) {
      fail(kCorrupt, "Avro data is damaged or cut short: no sync marker at byte {}", at);
    }
    if (bytes.size() == sync_.size()) return blocks;
    Decoder decoder(bytes.substr(kSyncBytes));
    Block block{.records = decoder.read_long()};
    block.size = decoder.read_long();
    block.offset = at + (decoder.position() - bytes.data());
    if (static_cast<size_t>(block.size) > kMaxAvroBlockBytes ||
        static_cast<size_t>(block.records) > kMaxAvroBlockBytes) {
      fail(kCorrupt, "the Avro block at byte {} is past the limit of {} bytes", at + kSyncBytes,
           kMaxAvroBlockBytes);
    }
    if (block.size > file_->size() - block.offset) {
      fail(kCorrupt, "the file is cut short inside the Avro block at byte {}", at + kSyncBytes);
    }
    blocks.push_back(block);
    at = block.offset + block.size;
  }
}

void ContainerReader::read_block(const Block& block, std::string& out) const {
  std::string scratch;
  const std::string_view bytes = fetch(block.offset, block.size, scratch);
  std::string_view body = bytes;
  std::optional<uint32_t> crc = codec_ == Codec::kDeflate ? checksum_in(bytes) : std::nullopt;
  if (codec_ == Codec::kSnappy) {
    if (bytes.size() < 4) fail_damaged("a snappy block has no checksum");
    body.remove_suffix(4);
    crc = static_cast<uint32_t>(from_big_endian(bytes.substr(body.size())));
  }
  const size_t start = out.size();
  decompress(codec_, body, kMaxAvroBlockBytes, out);
  if (crc && crc != crc32(std::string_view(out).substr(start)))
    fail_damaged("a block's checksum is wrong");
}

ContainerWriter::ContainerWriter(std::unique_ptr<OutputFile> file, Runtime& runtime,
                                 std::string schema_json, Properties metadata, Codec codec,
                                 std::optional<int> level)
    : file_(std::move(file)),
      codec_(codec),
      level_(level),
      sync_(runtime.random_bytes(kSyncBytes)) {
  metadata["avro.schema"] = std::move(schema_json);
  metadata["avro.codec"] =
      std::ranges::find(kCodecNames, codec, &std::pair<std::string_view, Codec>::second)->first;
  std::string header(kMagic);
  write_long(header, std::ssize(metadata));
  for (const auto& [key, value] : metadata) {
    write_bytes(header, key);
    write_bytes(header, value);
  }
  write_long(header, 0);
  if (header.size() + kSyncBytes > kMaxAvroHeaderBytes) {
    fail(kInvalidArgument, "the schema takes an Avro header past the limit of {} bytes",
         kMaxAvroHeaderBytes);
  }
  write(header + sync_);
}

void ContainerWriter::end_record() {
  ++buffered_records_;
  if (buffer_.size() >= kTargetBlockBytes) flush_block();
}

int64_t ContainerWriter::close() {
  if (buffered_records_ > 0) flush_block();
  file_->close();
  return bytes_written_;
}

void ContainerWriter::write(std::string_view bytes) {
  file_->write(bytes);
  bytes_written_ += std::ssize(bytes);
}

void ContainerWriter::flush_block() {
  std::string body = compress(codec_, buffer_, level_);
  if (codec_ == Codec::kDeflate) body.insert(0, checksum_blocks(crc32(buffer_)));
  if (codec_ == Codec::kSnappy) body += to_big_endian(crc32(buffer_), 4);
  if (std::max(buffer_.size(), body.size()) > kMaxAvroBlockBytes) {
    fail(kInvalidArgument, "a row is past Avro's limit here of {} bytes", kMaxAvroBlockBytes);
  }
  inflated_bytes_ += buffer_.size();
  std::string block;
  write_long(block, buffered_records_);
  write_bytes(block, body);
  write(block + sync_);
  buffer_.clear();
  buffered_records_ = 0;
}

}  // namespace nunatak::avro
