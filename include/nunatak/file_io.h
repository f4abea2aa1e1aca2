// The seam for storage, which a program may implement. Errors name the file; a missing one is
// kNotFound.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/value.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct ByteRange {
  int64_t offset = 0;
  int64_t length = 0;
};

// Any thread may read at any time.
class InputFile {
 public:
  explicit InputFile(std::string path) : path_(std::move(path)) {}
  virtual ~InputFile() = default;

  const std::string& path() const { return path_; }
  virtual int64_t size() const = 0;

  // Both throw kCorrupt if the range is not wholly inside the file.
  void read_into(int64_t offset, int64_t length, void* out) const;
  std::string read(int64_t offset, int64_t length) const;

  // Changes whenever the file does. Empty where that cannot be told for free.
  virtual std::string version() const { return {}; }

  // Whether a read costs a request, so that few large ones are best.
  virtual bool is_remote() const { return false; }
  // A hint. While the result is held, reads inside these ranges need no request.
  virtual std::shared_ptr<void> prefetch(const std::vector<ByteRange>&) const { return nullptr; }

 private:
  virtual void read_range(int64_t offset, int64_t length, char* out) const = 0;
  void check_range(int64_t offset, int64_t length) const;

  std::string path_;
};

// A file that is destroyed before close() has succeeded is removed.
class OutputFile {
 public:
  virtual ~OutputFile() = default;
  virtual void write(std::string_view bytes) = 0;
  // Once this returns, the file and its name survive a loss of power.
  virtual void close() = 0;
};

struct ListedFile {
  std::string path;
  int64_t size = 0;
  int64_t modified_ms = 0;
  std::string etag;  // Changes with the content; empty where storage has none.
};

class FileIO {
 public:
  virtual ~FileIO() = default;

  virtual std::shared_ptr<InputFile> open(const std::string& path) = 0;
  // For a file whose size a manifest or a listing gave, so that no request need ask for it.
  virtual std::shared_ptr<InputFile> open_expecting(const std::string& path, int64_t /*size*/) {
    return open(path);
  }
  // Never overwrites: throws kAlreadyExists.
  virtual std::unique_ptr<OutputFile> create(const std::string& path) = 0;
  // The names of the files directly in `folder`, sorted; none if it does not exist.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
  // Every file at any depth, in any order. Paths begin with `folder` as it is spelled.
  virtual void walk(const std::string& folder, const std::function<void(ListedFile)>& visit) = 0;
  // A missing file is no error.
  virtual void remove(const std::string& path) = 0;
  // Goes on after a failure, and gives the message of each.
  virtual std::vector<std::string> remove_many(std::span<const std::string> paths);

  // False where the settings forbid deleting, as a catalog with soft deletion does.
  virtual bool allows_deletes(std::string_view /*location*/) const { return true; }

  // How many files at this location are worth working on at once, since each mostly waits. 0 where
  // the cores are the limit.
  virtual int requests_at_once(std::string_view /*location*/) const { return 0; }
  // An advisory lock on a folder, which lasts until `lock` is dropped. False if another holds it.
  // Storage without such locks gives true: they only spare writers a race.
  virtual bool try_lock(const std::string& /*folder*/, std::shared_ptr<void>& /*lock*/) {
    return true;
  }
  // What another process needs to reach this location. It may hold secrets.
  virtual Properties settings_for(std::string_view /*location*/) const { return {}; }

  // Throws kCorrupt past `limit` bytes.
  std::string read_file(const std::string& path, size_t limit);
  void write_file(const std::string& path, std::string_view bytes);
  // Any one file below the folder, at any depth.
  std::optional<std::string> any_file_below(const std::string& folder);
  // For cleaning up, where a failure only leaves an orphan.
  void remove_quietly(const std::string& path) noexcept;
};

// Plain paths and file: URIs. Other schemes are refused by name.
std::shared_ptr<FileIO> make_local_io();

}  // namespace nunatak
#pragma GCC visibility pop
