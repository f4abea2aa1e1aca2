#include "sql/duckdb/duckdb_files.h"

#include <fnmatch.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/concurrency.h"

namespace nunatak {
namespace {

namespace db = duckdb;
using Parts = std::span<const std::string>;

// As DuckDB matches local paths: a part "**" stands for any number of folders.
bool matches(Parts pattern, Parts path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern[0] == "**") {
    return (pattern.size() == 1) || matches(pattern.subspan(1), path) ||
           matches(pattern, path.subspan(1));
  }
  return fnmatch(pattern[0].c_str(), path[0].c_str(), 0) == 0 &&
         matches(pattern.subspan(1), path.subspan(1));
}

struct OpenObject : db::FileHandle {
  OpenObject(db::FileSystem& system, db::FileOpenFlags flags, std::shared_ptr<InputFile> input)
      : FileHandle(system, input->path(), flags), file(std::move(input)) {}
  void Close() override {}

  std::shared_ptr<InputFile> file;
  int64_t position = 0;
};

class ObjectFiles : public db::FileSystem {
 public:
  ObjectFiles(std::shared_ptr<FileIO> io, std::shared_ptr<FileObserver> observer)
      : io_(std::move(io)), observer_(std::move(observer)) {}

  std::string GetName() const override { return "object storage"; }
  bool CanHandleFile(const std::string& path) override {
    if (path.starts_with(kSpillFolder)) return false;
    if (!is_local(path) || path.find_first_of("*?") != path.npos) return true;
    observer_->note_file(path);
    return false;
  }

  db::vector<db::OpenFileInfo> Glob(const std::string& pattern, db::FileOpener* opener) override {
    if (!HasGlob(pattern)) return {db::OpenFileInfo(pattern)};
    const Paths paths = observer_->matches(
        pattern, [&] { return is_local(pattern) ? list_local(pattern, opener) : list(pattern); });
    return {paths.begin(), paths.end()};
  }

  db::unique_ptr<db::FileHandle> OpenFile(const std::string& path, db::FileOpenFlags flags,
                                          db::optional_ptr<db::FileOpener>) override {
    return as_duckdbs([&] {
      if (flags.OpenForWriting()) fail(kUnsupported, "a query cannot write {}", path);
      return db::make_uniq<OpenObject>(*this, flags, io_->open(path));
    });
  }

  void Read(db::FileHandle& handle, void* out, int64_t length, db::idx_t offset) override {
    as_duckdbs([&] { of(handle).file->read_into(static_cast<int64_t>(offset), length, out); });
  }

  int64_t Read(db::FileHandle& handle, void* out, int64_t most) override {
    int64_t& position = of(handle).position;
    const int64_t length = std::max<int64_t>(0, std::min(most, GetFileSize(handle) - position));
    if (length > 0) Read(handle, out, length, position);
    position += length;
    return length;
  }

  bool CanSeek() override { return true; }
  void Seek(db::FileHandle& handle, db::idx_t to) override {
    of(handle).position = static_cast<int64_t>(to);
  }
  db::idx_t SeekPosition(db::FileHandle& handle) override { return of(handle).position; }
  int64_t GetFileSize(db::FileHandle& handle) override { return of(handle).file->size(); }
  bool OnDiskFile(db::FileHandle&) override { return false; }
  db::timestamp_t GetLastModifiedTime(db::FileHandle&) override { return db::timestamp_t::epoch(); }
  bool DirectoryExists(const std::string&, db::optional_ptr<db::FileOpener>) override {
    return false;
  }

 private:
  using Paths = FileObserver::Paths;

  static Paths list_local(const std::string& pattern, db::FileOpener* opener) {
    Paths paths;
    for (db::OpenFileInfo& file : CreateLocal()->Glob(pattern, opener))
      paths.push_back(std::move(file.path));
    std::ranges::sort(paths);
    return paths;
  }

  Paths list(const std::string& pattern) const {
    const std::string folder = pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[")));
    const std::vector<std::string> wanted = split(pattern, '/');
    Paths paths;
    as_duckdbs([&] {
      io_->walk(folder, [&](ListedFile file) {
        if (matches(wanted, split(file.path, '/'))) paths.push_back(std::move(file.path));
      });
    });
    std::ranges::sort(paths);
    return paths;
  }

  static OpenObject& of(db::FileHandle& handle) { return handle.Cast<OpenObject>(); }

  std::shared_ptr<FileIO> io_;
  std::shared_ptr<FileObserver> observer_;
};

}  // namespace

duckdb::unique_ptr<duckdb::FileSystem> make_object_files(std::shared_ptr<FileIO> io,
                                                         std::shared_ptr<FileObserver> observer) {
  return db::make_uniq<ObjectFiles>(std::move(io), std::move(observer));
}

}  // namespace nunatak
