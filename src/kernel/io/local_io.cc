#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "kernel/base/error.h"
#include "kernel/io/descriptor.h"
#include "kernel/io/path.h"
#include "nunatak/file_io.h"

namespace nunatak {
namespace {

class LocalInput : public InputFile {
 public:
  explicit LocalInput(const std::string& location)
      : InputFile(location), file_(local_path(location), O_RDONLY | O_NONBLOCK) {
    struct stat status{};
    if (fstat(file_.number(), &status) != 0) fail_with_errno("read", location);
    if (!S_ISREG(status.st_mode)) fail(kInvalidArgument, "{} is not a regular file", location);
    size_ = status.st_size;
    version_ = str("{} {}.{}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }

  int64_t size() const override { return size_; }
  std::string version() const override { return version_; }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    file_.read_at(offset, length, out);
  }

  Descriptor file_;
  int64_t size_ = 0;
  std::string version_;
};

class LocalOutput : public OutputFile {
 public:
  explicit LocalOutput(std::string path)
      : path_(std::move(path)), file_(path_, O_WRONLY | O_CREAT | O_EXCL) {}

  ~LocalOutput() override {
    if (!closed_) unlink(path_.c_str());
  }

  void write(std::string_view bytes) override {
    if (buffer_.size() + bytes.size() < kBufferBytes) {
      buffer_ += bytes;
      return;
    }
    flush();
    append(bytes);
  }

  void close() override {
    flush();
    file_.sync();
    file_.close();
    Descriptor(std::string(parent_of(path_)), O_RDONLY).sync();
    closed_ = true;
  }

 private:
  static constexpr size_t kBufferBytes = 64 << 10;

  void flush() {
    append(buffer_);
    buffer_.clear();
  }

  void append(std::string_view bytes) {
    file_.write_at(size_, bytes);
    size_ += static_cast<int64_t>(bytes.size());
#ifdef __linux__
    // Starts the disk early, so that close() has little left to wait for.
    constexpr int64_t kWritebackBytes = 8 << 20;
    if (size_ - written_back_ >= kWritebackBytes) {
      sync_file_range(file_.number(), written_back_, size_ - written_back_, SYNC_FILE_RANGE_WRITE);
      written_back_ = size_;
    }
#endif
  }

  std::string path_;
  Descriptor file_;
  std::string buffer_;
  int64_t size_ = 0;
  int64_t written_back_ = 0;
  bool closed_ = false;
};

// What is not there, or is no folder, holds nothing.
void check_listing(const std::error_code& error, const std::string& folder) {
  if (!error || error == std::errc::no_such_file_or_directory ||
      error == std::errc::not_a_directory) {
    return;
  }
  errno = error.value();
  fail_with_errno("list", folder);
}

class LocalIO : public FileIO {
 public:
  std::shared_ptr<InputFile> open(const std::string& path) override {
    return std::make_shared<LocalInput>(path);
  }

  std::unique_ptr<OutputFile> create(const std::string& location) override {
    const std::string path = local_path(location);
    create_folders(std::string(parent_of(path)));
    return std::make_unique<LocalOutput>(path);
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::error_code error;
    const std::filesystem::directory_iterator entries(local_path(folder), error);
    check_listing(error, folder);
    std::vector<std::string> names;
    for (const auto& entry : entries) {
      if (entry.is_regular_file(error)) names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

  // Links to folders are not followed: what lies there is not below this folder.
  void walk(const std::string& folder, const std::function<void(ListedFile)>& visit) override {
    std::error_code error;
    std::filesystem::directory_iterator entries(local_path(folder), error);
    for (; !error && entries != std::filesystem::directory_iterator(); entries.increment(error)) {
      std::string path = folder + "/" + entries->path().filename().string();
      struct stat status{};
      if (lstat(entries->path().c_str(), &status) != 0) continue;  // It has just been removed.
      if (S_ISDIR(status.st_mode)) {
        walk(path, visit);
      } else if (stat(entries->path().c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
        const int64_t modified_ms =
            int64_t{status.st_mtime} * 1000 + status.st_mtim.tv_nsec / 1'000'000;
        visit({std::move(path), status.st_size, modified_ms});
      }
    }
    check_listing(error, folder);
  }

  void remove(const std::string& path) override {
    if (unlink(local_path(path).c_str()) != 0 && errno != ENOENT) fail_with_errno("remove", path);
  }

  bool try_lock(const std::string& folder, std::shared_ptr<void>& lock) override {
    std::shared_ptr<Descriptor> file;
    tolerating({kNotFound, kDenied, kIo}, [&] {
      file = std::make_shared<Descriptor>(local_path(folder), O_RDONLY | O_DIRECTORY);
    });
    if (!file) return true;
    if (flock(file->number(), LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
    // Closing would not be enough, if a forked child has the descriptor too.
    lock = {nullptr, [file](void*) { flock(file->number(), LOCK_UN); }};
    return true;
  }
};

}  // namespace

std::shared_ptr<FileIO> make_local_io() { return std::make_shared<LocalIO>(); }

}  // namespace nunatak
