// The operating system's file calls, with errors that name the path.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace nunatak {

class Descriptor {
 public:
  Descriptor(std::string path, int open_flags);
  // A file in TMPDIR without a name, so that it is gone however the process ends.
  static Descriptor temporary();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  void read_at(int64_t offset, int64_t length, void* out) const;
  void write_at(int64_t offset, std::string_view bytes) const;
  // Gives back the room of bytes that will not be read again, where the file system can.
  void discard(int64_t offset, int64_t length) const;
  void sync() const;
  // Some mounts upload a file when it is closed, and only then report a failure.
  void close();
  // As close(), for a file that stays in use.
  void close_duplicate() const;

 private:
  Descriptor(int number, std::string path) : path_(std::move(path)), number_(number) {}

  std::string path_;
  int number_;
};

// Creates a folder and its parents so that they survive a loss of power.
void create_folders(const std::string& path);

[[noreturn]] void fail_with_errno(std::string_view action, std::string_view path);

}  // namespace nunatak
