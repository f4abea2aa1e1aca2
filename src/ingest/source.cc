#include "ingest/source.h"

#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "base/text.h"
#include "engine/batch.h"
#include "io/descriptor.h"
#include "io/path.h"

namespace nunatak {
namespace {

using namespace std::string_view_literals;
using Format = Source::Format;

constexpr size_t kBlockBytes = 1 << 20;

constexpr std::pair<std::string_view, std::string_view> kLackedFormats[] = {
    {"PK\x03\x04", "a ZIP archive or an Excel workbook"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook"},
    {"Obj\x01", "Avro"},
    {"ARROW1", "Arrow IPC"},
    {"\xFF\xFF\xFF\xFF", "Arrow IPC"},
    {"PARE\x15", "encrypted Parquet"},
    {"SQLite format 3", "a SQLite database"},
    {"%PDF-", "PDF"},
    {"<?xml", "XML"},
    {"\xFD\x37zXZ", "compressed with xz"},
    {"\x04\x22\x4D\x18", "compressed with LZ4"},
    {"\xFF\xFE", "UTF-16 text, not UTF-8"},
    {"\xFE\xFF", "UTF-16 text, not UTF-8"},
};

class SpooledFile : public InputFile {
 public:
  SpooledFile(const std::string& name, int pipe, const Runtime& runtime) : InputFile(name) {
    std::string block(kBlockBytes, 0);
    for (pollfd wanted{.fd = pipe, .events = POLLIN};;) {
      runtime.check_interrupt();
      if (poll(&wanted, 1, /*timeout=*/100) <= 0) continue;
      const ssize_t count = ::read(pipe, block.data(), block.size());
      if (count == 0) return;
      if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
      if (count < 0) fail_with_errno("read", name);
      copy_.write_at(size_, {block.data(), static_cast<size_t>(count)});
      size_ += count;
    }
  }

  int64_t size() const override { return size_; }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    copy_.read_at(offset, length, out);
  }

  Descriptor copy_ = Descriptor::temporary();
  int64_t size_ = 0;
};

class WatchedFile : public InputFile {
 public:
  WatchedFile(std::shared_ptr<InputFile> file, std::function<void(int64_t)> on_read)
      : InputFile(file->path()), file_(std::move(file)), on_read_(std::move(on_read)) {}

  int64_t size() const override { return file_->size(); }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    file_->read_into(offset, length, out);
    on_read_(length);
  }

  std::shared_ptr<InputFile> file_;
  std::function<void(int64_t)> on_read_;
};

class FileStream : public arrow::io::InputStream {
 public:
  explicit FileStream(std::shared_ptr<InputFile> file) : file_(std::move(file)) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return offset_; }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    count = std::min(count, file_->size() - offset_);
    try {
      file_->read_into(offset_, count, out);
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
  std::shared_ptr<InputFile> file_;
  int64_t offset_ = 0;
};

arrow::Compression::type compression_of(const InputFile& file) {
  const std::string start = file.read(0, std::min<int64_t>(file.size(), 10));
  if (start.starts_with("\x1F\x8B")) return arrow::Compression::GZIP;
  if (start.starts_with("\x28\xB5\x2F\xFD")) return arrow::Compression::ZSTD;
  if (start.starts_with("BZh") && start.ends_with("1AY&SY")) return arrow::Compression::BZ2;
  return arrow::Compression::UNCOMPRESSED;
}

std::optional<Format> format_named(std::string_view name) {
  if (name == "csv" || name == "tsv") return Format::kCsv;
  if (name == "jsonl" || name == "ndjson" || name == "json") return Format::kJsonLines;
  if (name == "parquet") return Format::kParquet;
  return std::nullopt;
}

std::string extension_of(std::string_view path) {
  std::vector<std::string> parts = split(to_lower(file_name_of(path)), '.');
  if (parts.back() == "gz" || parts.back() == "zst" || parts.back() == "bz2") parts.pop_back();
  return parts.size() > 1 ? parts.back() : "";
}

Format detect_format(const std::string& name, std::string_view start, std::optional<Format> given) {
  const auto refuse = [&](std::string_view what) {
    fail(kUnsupported, "{} is {}; only CSV, JSON Lines and Parquet can be loaded", name, what);
  };
  for (const auto& [magic, what] : kLackedFormats) {
    if (start.starts_with(magic)) refuse(what);
  }
  // A CSV header may begin with these letters too.
  const bool is_binary = start.find('\0') != start.npos;
  if (is_binary && start.starts_with("ORC")) refuse("ORC");
  if (is_binary && start.find("ustar"sv) == 257) refuse("a tar archive");
  if (given) return *given;
  if (is_binary && start.starts_with("PAR1")) return Format::kParquet;
  if (const auto named = format_named(extension_of(name))) return *named;
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  start = trim(start);
  const bool is_json =
      start.starts_with('{') || (start.starts_with('[') && trim(start.substr(1)).starts_with('{'));
  return is_json ? Format::kJsonLines : Format::kCsv;
}

Source locate(const Context& context, const std::string& path) {
  Source source{.name = path == "-" ? "standard input" : path};
  struct stat status{};
  const bool is_local = scheme_of(path).empty() && stat(path.c_str(), &status) == 0;
  std::shared_ptr<InputFile> spooled;
  if (path == "-") {
    spooled = std::make_shared<SpooledFile>(source.name, STDIN_FILENO, *context.runtime);
  } else if (is_local && S_ISFIFO(status.st_mode)) {
    const Descriptor pipe(path, O_RDONLY | O_NONBLOCK);
    spooled = std::make_shared<SpooledFile>(path, pipe.number(), *context.runtime);
  } else if (is_local && S_ISDIR(status.st_mode)) {
    fail(kInvalidArgument, "{} is a folder; name its files, as in {}/*.csv", path,
         without_trailing_slash(path));
  }
  source.open = [spooled, path, io = context.io] { return spooled ? spooled : io->open(path); };
  return source;
}

}  // namespace

Sources find_sources(const Context& context, const std::vector<std::string>& paths,
                     const std::string& format) {
  const std::optional<Format> given = format_named(to_lower(format));
  if (!given && !format.empty()) {
    fail(kUnsupported, "the format {} cannot be loaded; only csv, jsonl and parquet can",
         excerpt(format));
  }
  if (paths.empty()) fail(kInvalidArgument, "there are no files to load");
  Sources sources;
  for (const std::string& path : paths) {
    context.runtime->check_interrupt();
    Source source = locate(context, path);
    const std::shared_ptr<InputFile> file = source.open();
    std::string start(512, 0);
    start.resize(open_bytes(file)(start.data(), start.size()));
    if (start.empty()) {
      // A failed export must not pass for a table with no rows, least of all in an overwrite.
      if (sources.empty() && &path == &paths.back()) {
        fail(kInvalidArgument, "{} is empty", source.name);
      }
      context.runtime->warn(str("{} is empty", source.name));
      continue;
    }
    source.size = file->size();
    source.format = detect_format(source.name, start, given);
    if (source.format == Format::kParquet &&
        compression_of(*file) != arrow::Compression::UNCOMPRESSED) {
      fail(kUnsupported, "{} is Parquet inside a compressed file; decompress it first",
           source.name);
    }
    sources.push_back(std::move(source));
  }
  return sources;
}

Sources with_progress(Sources sources, const decltype(LoadOptions::on_progress)& on_progress) {
  if (!on_progress) return sources;
  int64_t total = 0;
  for (const Source& source : sources) total += source.size;
  const auto on_read = [=, done = std::make_shared<std::atomic<int64_t>>()](int64_t count) {
    on_progress(std::min(*done += count, total), total);
  };
  for (Source& source : sources) {
    source.open = [on_read, open = source.open] {
      return std::make_shared<WatchedFile>(open(), on_read);
    };
  }
  return sources;
}

ReadBytes open_bytes(std::shared_ptr<InputFile> file) {
  const std::shared_ptr codec = unwrap(arrow::util::Codec::Create(compression_of(*file)));
  const std::string path = file->path();
  std::shared_ptr<arrow::io::InputStream> stream = std::make_shared<FileStream>(std::move(file));
  if (codec) stream = unwrap(arrow::io::CompressedInputStream::Make(codec.get(), stream));
  return [codec, stream, path](char* out, size_t count) -> size_t {
    return at_place(path, [&] { return unwrap(stream->Read(count, out)); });
  };
}

int64_t line_at(const Source& source, int64_t offset) {
  const ReadBytes read = open_bytes(source.open());
  std::string block(kBlockBytes, 0);
  int64_t line = 1;
  char previous = 0;
  for (size_t count; (count = read(block.data(), std::min<size_t>(offset, block.size()))) > 0;) {
    for (const char c : std::string_view(block.data(), count)) {
      line += c == '\r' || (c == '\n' && previous != '\r');
      previous = c;
    }
    offset -= count;
  }
  return line;
}

}  // namespace nunatak
