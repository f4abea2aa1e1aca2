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
  ObjectFiles(std::shared_ptr<FileIO> io, std::function<void(const std::string&)> on_local)
      : io_(std::move(io)), on_local_(std::move(on_local)) {}

  std::string GetName() const override { return "object storage"; }
  bool CanHandleFile(const std::string& path) override {
    if (path.starts_with(kSpillFolder)) return false;
    if (is_local(path)) on_local_(path);
    return !is_local(path);
  }

  db::vector<db::OpenFileInfo> Glob(const std::string& pattern, db::FileOpener*) override {
    if (!HasGlob(pattern)) return {db::OpenFileInfo(pattern)};
    const std::string folder = pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[")));
    const std::vector<std::string> wanted = split(pattern, '/');
    db::vector<db::OpenFileInfo> files;
    as_duckdbs([&] {
      io_->walk(folder, [&](ListedFile file) {
        if (matches(wanted, split(file.path, '/'))) files.emplace_back(std::move(file.path));
      });
    });
    std::sort(files.begin(), files.end());
    return files;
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
  static OpenObject& of(db::FileHandle& handle) { return handle.Cast<OpenObject>(); }

  std::shared_ptr<FileIO> io_;
  std::function<void(const std::string&)> on_local_;
};

}  // namespace

duckdb::unique_ptr<duckdb::FileSystem> make_object_files(
    std::shared_ptr<FileIO> io, std::function<void(const std::string&)> on_local) {
  return db::make_uniq<ObjectFiles>(std::move(io), std::move(on_local));
}

}  // namespace nunatak
