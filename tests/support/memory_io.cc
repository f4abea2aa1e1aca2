#include "support/memory_io.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "kernel/base/error.h"
#include "kernel/io/path.h"

namespace nunatak {
namespace {

using Content = std::shared_ptr<const std::string>;

struct File {
  Content content;
  int64_t modified_ms;
};

std::string key_of(const std::string& location) {
  return scheme_of(location) == "file" ? local_path(location) : location;
}

class MemoryInput : public InputFile {
 public:
  MemoryInput(std::string path, Content content)
      : InputFile(std::move(path)), content_(std::move(content)) {}
  int64_t size() const override { return std::ssize(*content_); }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    content_->copy(out, length, offset);
  }

  Content content_;
};

class MemoryIO : public FileIO, public std::enable_shared_from_this<MemoryIO> {
 public:
  explicit MemoryIO(std::function<int64_t()> now_ms) : now_ms_(std::move(now_ms)) {}

  std::shared_ptr<InputFile> open(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    const auto found = files_.find(key_of(path));
    if (found == files_.end()) fail(kNotFound, "cannot open {}: no such file", path);
    return std::make_shared<MemoryInput>(path, found->second.content);
  }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    if (files_.contains(key_of(path))) fail(kAlreadyExists, "cannot create {}: it exists", path);
    return std::make_unique<Output>(shared_from_this(), key_of(path));
  }

  std::vector<std::string> list(const std::string& folder) override {
    const std::lock_guard lock(mutex_);
    const std::string prefix = key_of(folder) + "/";
    std::vector<std::string> names;
    for (auto it = files_.lower_bound(prefix); it != files_.end(); ++it) {
      const std::string& path = it->first;
      if (!path.starts_with(prefix)) break;
      if (path.find('/', prefix.size()) == path.npos) names.push_back(path.substr(prefix.size()));
    }
    return names;
  }

  void walk(const std::string& folder, const std::function<void(ListedFile)>& visit) override {
    const std::string prefix = key_of(folder) + "/";
    std::vector<ListedFile> found;
    {
      const std::lock_guard lock(mutex_);
      for (auto it = files_.lower_bound(prefix);
           it != files_.end() && it->first.starts_with(prefix); ++it) {
        found.push_back({folder + "/" + it->first.substr(prefix.size()),
                         std::ssize(*it->second.content), it->second.modified_ms});
      }
    }
    std::ranges::for_each(found, visit);
  }

  void remove(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    files_.erase(key_of(path));
  }

 private:
  // Like an object store's upload, it appears whole at close.
  class Output : public OutputFile {
   public:
    Output(std::shared_ptr<MemoryIO> io, std::string path)
        : io_(std::move(io)), path_(std::move(path)) {}

    void write(std::string_view bytes) override { content_ += bytes; }

    void close() override {
      File file{std::make_shared<std::string>(std::move(content_)),
                io_->now_ms_ ? io_->now_ms_() : 0};
      const std::lock_guard lock(io_->mutex_);
      if (!io_->files_.emplace(path_, std::move(file)).second) {
        fail(kAlreadyExists, "cannot create {}: it exists", path_);
      }
    }

   private:
    std::shared_ptr<MemoryIO> io_;
    std::string path_;
    std::string content_;
  };

  std::function<int64_t()> now_ms_;
  std::mutex mutex_;
  std::map<std::string, File> files_;
};

}  // namespace

std::shared_ptr<FileIO> make_memory_io(std::function<int64_t()> now_ms) {
  return std::make_shared<MemoryIO>(std::move(now_ms));
}

}  // namespace nunatak
