#include "kernel/retention/loaded_runs.h"

#include <algorithm>

#include "kernel/avro/binary.h"
#include "kernel/base/compression.h"
#include "kernel/base/error.h"

namespace nunatak {
namespace {

constexpr std::string_view kMagic = "NLR1";
constexpr int64_t kTailBytes = 12;  // The index's size and checksum, and the magic.
constexpr size_t kBlockBytes = 64 << 10;
constexpr size_t kMaxBlockBytes = 16 << 20;

void append_file(std::string& block, const LoadedFile& file, const LoadedFile& previous) {
  const auto shared = std::ranges::mismatch(file.path, previous.path).in1 - file.path.begin();
  avro::write_long(block, shared);
  avro::write_bytes(block, std::string_view(file.path).substr(shared));
  avro::write_long(block, file.size);
  avro::write_long(block, file.modified_ms);
  avro::write_long(block, file.etag_hash);
}

}  // namespace

void write_run(FileIO& io, const std::string& path, const LoadedFiles& files) {
  const auto out = io.create(path);
  std::string index;
  for (const LoadedFile* file = files(); file != nullptr;) {
    avro::write_bytes(index, file->path);
    std::string block;
    LoadedFile previous;
    for (; file != nullptr && block.size() < kBlockBytes; file = files()) {
      append_file(block, *file, previous);
      previous = *file;
    }
    const std::string stored = compress(Codec::kZstd, block, 1);
    out->write(stored);
    avro::write_bytes(index, previous.path);
    avro::write_long(index, std::ssize(stored));
    avro::write_long(index, crc32(stored));
  }
  std::string tail;
  append_little_endian(tail, static_cast<uint32_t>(index.size()));
  append_little_endian(tail, crc32(index));
  out->write(index + tail + std::string(kMagic));
  out->close();
}

RunReader::RunReader(std::shared_ptr<InputFile> file) : file_(std::move(file)) {
  at_place(file_->path(), [&] { read_index(); });
}

void RunReader::read_index() {
  if (file_->size() < kTailBytes) fail(kCorrupt, "it is cut short");
  const std::string tail = file_->read(file_->size() - kTailBytes, kTailBytes);
  const int64_t index_bytes = load_little_endian<uint32_t>(tail.data());
  const int64_t index_offset = file_->size() - kTailBytes - index_bytes;
  if (!tail.ends_with(kMagic) || index_offset < 0) fail(kCorrupt, "its end is damaged");
  const std::string index = file_->read(index_offset, index_bytes);
  if (crc32(index) != load_little_endian<uint32_t>(tail.data() + 4)) {
    fail(kCorrupt, "its index is damaged");
  }
  int64_t offset = 0;
  for (avro::Decoder in(index); in.remaining() > 0; offset += blocks_.back().place.length) {
    Block& block = blocks_.emplace_back();
    block.first = in.read_bytes();
    block.last = in.read_bytes();
    block.place = {offset, in.read_int()};
    block.checksum = static_cast<uint32_t>(in.read_long());
  }
  if (blocks_.empty() || offset != index_offset) fail(kCorrupt, "its index is damaged");
}

void RunReader::read_block(size_t index) {
  if (held_block_ == index) return;
  held_block_ = SIZE_MAX;
  held_.clear();
  at_place(file_->path(), [&] {
    const Block& block = blocks_[index];
    const std::string stored = file_->read(block.place.offset, block.place.length);
    if (crc32(stored) != block.checksum) fail(kCorrupt, "block {} is damaged", index + 1);
    std::string bytes;
    decompress(Codec::kZstd, stored, kMaxBlockBytes, bytes);
    std::string path;
    for (avro::Decoder in(bytes); in.remaining() > 0;) {
      path.erase(in.read_long());
      path += in.read_bytes();
      held_.push_back({path, in.read_long(), in.read_long(), in.read_long()});
    }
    if (held_.empty()) fail(kCorrupt, "block {} is empty", index + 1);
  });
  held_block_ = index;
}

const LoadedFile* RunReader::find(std::string_view path) {
  if (path > blocks_.back().last || path < blocks_.front().first) return nullptr;
  const auto block =
      std::ranges::partition_point(blocks_, [&](const Block& one) { return one.last < path; });
  if (path < block->first) return nullptr;
  read_block(block - blocks_.begin());
  const auto found =
      std::ranges::partition_point(held_, [&](const LoadedFile& one) { return one.path < path; });
  return found != held_.end() && found->path == path ? &*found : nullptr;
}

LoadedFiles RunReader::all() {
  return [this, block = size_t{0}, at = size_t{0}]() mutable -> const LoadedFile* {
    if (block == blocks_.size()) return nullptr;
    read_block(block);
    const LoadedFile* file = &held_[at];
    if (++at == held_.size()) {
      ++block;
      at = 0;
    }
    return file;
  };
}

void check_run(std::shared_ptr<InputFile> file, bool is_deep) {
  RunReader reader(std::move(file));
  for (const LoadedFiles files = reader.all(); is_deep && files() != nullptr;) {
  }
}

LoadedFiles merge_runs(std::vector<LoadedFiles> runs) {
  std::vector<const LoadedFile*> heads;
  heads.reserve(runs.size());
  for (const LoadedFiles& run : runs) heads.push_back(run());
  return [runs = std::move(runs), heads, lowest = LoadedFile()]() mutable -> const LoadedFile* {
    const LoadedFile* best = nullptr;
    for (const LoadedFile* head : heads) {
      if (head != nullptr && (best == nullptr || head->path < best->path)) best = head;
    }
    if (best == nullptr) return nullptr;
    lowest = *best;
    for (size_t i = 0; i < heads.size(); ++i) {
      if (heads[i] != nullptr && heads[i]->path == lowest.path) heads[i] = runs[i]();
    }
    return &lowest;
  };
}

}  // namespace nunatak
