
#include "kernel/base/error.h"
#include "kernel/io/descriptor.h"
#include "sql/duckdb/duckdb_files.h"

namespace nunatak {
namespace {

namespace db = duckdb;

// The real file is sparse, so a small spill file takes less than a whole extent.
constexpr int64_t kExtentBytes = 4 << 20;

struct SpillFile {
  std::vector<int64_t> extents;  // Their offsets in the real file.
  int64_t size = 0;
};

struct OpenSpillFile : db::FileHandle {
  OpenSpillFile(db::FileSystem& system, const std::string& path, db::FileOpenFlags flags,
                std::shared_ptr<SpillFile> opened)
      : FileHandle(system, path, flags), file(std::move(opened)) {}
  void Close() override {}

  std::shared_ptr<SpillFile> file;
};

class SpillFiles : public db::FileSystem {
 public:
  using Opener = db::optional_ptr<db::FileOpener>;

  std::string GetName() const override { return "spill files"; }
  bool CanHandleFile(const std::string& path) override { return path.starts_with(kSpillFolder); }

  bool DirectoryExists(const std::string&, Opener) override { return false; }
  void CreateDirectory(const std::string&, Opener) override {}
  void RemoveDirectory(const std::string&, Opener) override {}
  bool ListFiles(const std::string&, const std::function<void(const std::string&, bool)>&,
                 db::FileOpener*) override {
    return true;
  }

  bool FileExists(const std::string& path, Opener) override {
    const std::lock_guard lock(mutex_);
    return files_.contains(path);
  }

  db::unique_ptr<db::FileHandle> OpenFile(const std::string& path, db::FileOpenFlags flags,
                                          Opener) override {
    const std::lock_guard lock(mutex_);
    if (flags.OpenForWriting()) files_.try_emplace(path, std::make_shared<SpillFile>());
    const auto found = files_.find(path);
    if (found == files_.end()) throw db::IOException("there is no spill file " + path);
    return db::make_uniq<OpenSpillFile>(*this, path, flags, found->second);
  }

  void RemoveFile(const std::string& path, Opener opener) override { TryRemoveFile(path, opener); }

  bool TryRemoveFile(const std::string& path, Opener) override {
    const std::lock_guard lock(mutex_);
    const auto removed = files_.extract(path);
    if (removed) shrink(*removed.mapped(), 0);
    return !removed.empty();
  }

  void Read(db::FileHandle& handle, void* out, int64_t length, db::idx_t offset) override {
    for_each_piece(of(handle), static_cast<int64_t>(offset), length, false,
                   [&](int64_t at, int64_t done, int64_t size) {
                     store_->read_at(at, size, static_cast<char*>(out) + done);
                   });
  }

  void Write(db::FileHandle& handle, void* bytes, int64_t length, db::idx_t offset) override {
    for_each_piece(of(handle), static_cast<int64_t>(offset), length, true,
                   [&](int64_t at, int64_t done, int64_t size) {
                     store_->write_at(
                         at, {static_cast<const char*>(bytes) + done, static_cast<size_t>(size)});
                   });
  }

  void Truncate(db::FileHandle& handle, int64_t size) override {
    const std::lock_guard lock(mutex_);
    shrink(of(handle), size);
  }

  int64_t GetFileSize(db::FileHandle& handle) override {
    const std::lock_guard lock(mutex_);
    return of(handle).size;
  }

  void FileSync(db::FileHandle&) override {}
  bool CanSeek() override { return true; }
  bool OnDiskFile(db::FileHandle&) override { return true; }

 private:
  static SpillFile& of(db::FileHandle& handle) { return *handle.Cast<OpenSpillFile>().file; }

  // Calls move(offset in the real file, bytes done, bytes now) for each extent of the range.
  void for_each_piece(SpillFile& file, int64_t offset, int64_t length, bool grows,
                      const std::function<void(int64_t, int64_t, int64_t)>& move) {
    as_duckdbs([&] {
      for (int64_t done = 0; done < length;) {
        const int64_t within = (offset + done) % kExtentBytes;
        const int64_t size = std::min(length - done, kExtentBytes - within);
        std::unique_lock lock(mutex_);
        if (grows) grow(file, offset + length);
        if (offset + length > file.size) fail(kIo, "a spill file is read past its end");
        const int64_t extent = file.extents[(offset + done) / kExtentBytes];
        lock.unlock();
        move(extent + within, done, size);
        done += size;
      }
    });
  }

  // These two need the mutex.
  void grow(SpillFile& file, int64_t size) {
    if (!store_) store_.reset(new Descriptor(Descriptor::temporary()));
    while (std::ssize(file.extents) * kExtentBytes < size) {
      if (free_.empty()) free_.push_back(std::exchange(end_, end_ + kExtentBytes));
      file.extents.push_back(free_.back());
      free_.pop_back();
    }
    file.size = std::max(file.size, size);
  }

  void shrink(SpillFile& file, int64_t size) {
    while ((std::ssize(file.extents) - 1) * kExtentBytes >= size) {
      store_->discard(file.extents.back(), kExtentBytes);
      free_.push_back(file.extents.back());
      file.extents.pop_back();
    }
    file.size = std::min(file.size, size);
  }

  std::mutex mutex_;
  std::unique_ptr<Descriptor> store_;
  std::map<std::string, std::shared_ptr<SpillFile>> files_;
  std::vector<int64_t> free_;
  int64_t end_ = 0;
};

}  // namespace

duckdb::unique_ptr<duckdb::FileSystem> make_spill_files() { return db::make_uniq<SpillFiles>(); }

}  // namespace nunatak
