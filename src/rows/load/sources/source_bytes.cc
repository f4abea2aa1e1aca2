#include "rows/load/sources/source_bytes.h"

#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "kernel/base/parallel.h"
#include "kernel/crypto/scratch_file.h"

namespace nunatak {
namespace {

constexpr size_t kBlockBytes = 1 << 20;

class FunctionFile : public InputFile {
 public:
  using Read = std::function<void(int64_t offset, int64_t length, char* out)>;

  FunctionFile(std::string name, int64_t size, Read read)
      : InputFile(std::move(name)), size_(size), read_(std::move(read)) {}

  int64_t size() const override { return size_; }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    read_(offset, length, out);
  }

  int64_t size_;
  Read read_;
};

class WatchedFile : public InputFile {
 public:
  WatchedFile(std::shared_ptr<InputFile> file, std::function<void(int64_t)> on_read)
      : InputFile(file->path()), file_(std::move(file)), on_read_(std::move(on_read)) {}

  int64_t size() const override { return file_->size(); }
  bool is_remote() const override { return file_->is_remote(); }
  std::shared_ptr<void> prefetch(const std::vector<ByteRange>& ranges) const override {
    return file_->prefetch(ranges);
  }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    file_->read_into(offset, length, out);
    on_read_(length);
  }

  std::shared_ptr<InputFile> file_;
  std::function<void(int64_t)> on_read_;
};

class ArrowBytes : public arrow::io::InputStream {
 public:
  explicit ArrowBytes(ReadBytes read) : read_(std::move(read)) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return offset_; }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    try {
      count = static_cast<int64_t>(read_(static_cast<char*>(out), count));
    } catch (const std::exception&) {
      return current_exception_status();
    }
    offset_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr buffer, arrow::AllocateBuffer(count));
    ARROW_ASSIGN_OR_RAISE(count, Read(count, buffer->mutable_data()));
    return arrow::SliceBuffer(buffer, 0, count);
  }

 private:
  ReadBytes read_;
  int64_t offset_ = 0;
};

ReadBytes read_directly(std::shared_ptr<InputFile> file) {
  return [file = std::move(file), offset = int64_t{0}](char* out, size_t wanted) mutable -> size_t {
    const int64_t count = std::min<int64_t>(wanted, file->size() - offset);
    file->read_into(std::exchange(offset, offset + count), count, out);
    return count;
  };
}

ReadBytes read_ahead(const std::shared_ptr<InputFile>& file, const Runtime& runtime) {
  using Stream = OrderedStream<std::string>;
  constexpr int kRequests = 4;
  const int64_t step = runtime.memory->batch_bytes();
  const auto next_job = [file, step, offset = int64_t{0}]() mutable -> Stream::Job {
    if (offset >= file->size()) return {};
    return [file, step, from = std::exchange(offset, offset + step)](const Stream::Emit& emit) {
      const int64_t length = std::min(step, file->size() - from);
      emit(std::make_shared<std::string>(file->read(from, length)), length);
    };
  };
  return
      [blocks =
           std::make_shared<Stream>(next_job, runtime, StreamOptions{kRequests, kRequests * step}),
       block = std::make_shared<std::string>(), at = size_t{0}](char* out, size_t wanted) mutable {
        size_t done = 0;
        while (block && done < wanted) {
          const size_t count = block->copy(out + done, wanted - done, at);
          done += count;
          at += count;
          if (at < block->size()) continue;
          block = blocks->next();
          at = 0;
        }
        return done;
      };
}

}  // namespace

std::shared_ptr<InputFile> spool_bytes(const std::string& name, const ReadBytes& read) {
  const auto copy = std::make_shared<ScratchFile>();
  std::string block(kBlockBytes, 0);
  int64_t size = 0;
  for (size_t count = 0; (count = read(block.data(), block.size())) > 0; size += count) {
    copy->write_at(size, {block.data(), count});
  }
  return std::make_shared<FunctionFile>(name, size, std::bind_front(&ScratchFile::read_at, copy));
}

std::shared_ptr<InputFile> spool_pipe(const std::string& path, const Runtime& runtime) {
  std::optional<Descriptor> named;
  if (path != "-") named.emplace(path, O_RDONLY | O_NONBLOCK);
  const int pipe = named ? named->number() : STDIN_FILENO;
  const std::string name = named ? path : "standard input";
  return spool_bytes(name, [&](char* out, size_t room) -> size_t {
    for (pollfd wanted{.fd = pipe, .events = POLLIN};;) {
      runtime.check_interrupt();
      if (poll(&wanted, 1, /*timeout=*/100) <= 0) continue;
      const ssize_t count = ::read(pipe, out, room);
      if (count >= 0) return count;
      if (errno != EINTR && errno != EAGAIN) fail_with_errno("read", name);
    }
  });
}

std::shared_ptr<InputFile> held_in_memory(const InputFile& file) {
  return std::make_shared<FunctionFile>(
      file.path(), file.size(),
      [bytes = file.read(0, file.size())](int64_t offset, int64_t length, char* out) {
        bytes.copy(out, length, offset);
      });
}

std::shared_ptr<InputFile> with_progress(std::shared_ptr<InputFile> file,
                                         std::function<void(int64_t)> on_read) {
  return std::make_shared<WatchedFile>(std::move(file), std::move(on_read));
}

std::string_view compression_of(const InputFile& file) {
  const std::string start = file.read(0, std::min<int64_t>(file.size(), 10));
  if (start.starts_with("\x1F\x8B")) return "gzip";
  if (start.starts_with("\x28\xB5\x2F\xFD")) return "zstd";
  return start.starts_with("BZh") && start.ends_with("1AY&SY") ? "bzip2" : "";
}

ReadBytes open_bytes(std::shared_ptr<InputFile> file, const Runtime* runtime) {
  const std::string_view compression = compression_of(*file);
  ReadBytes stored =
      file->is_remote() && runtime != nullptr ? read_ahead(file, *runtime) : read_directly(file);
  if (compression.empty()) return stored;
  const std::shared_ptr codec =
      unwrap(arrow::util::Codec::Create(compression == "gzip"   ? arrow::Compression::GZIP
                                        : compression == "zstd" ? arrow::Compression::ZSTD
                                                                : arrow::Compression::BZ2));
  const auto stream = unwrap(arrow::io::CompressedInputStream::Make(
      codec.get(), std::make_shared<ArrowBytes>(std::move(stored))));
  return [codec, stream, file = std::move(file)](char* out, size_t count) -> size_t {
    return at_place(file->path(), [&] { return unwrap(stream->Read(count, out)); });
  };
}

}  // namespace nunatak
