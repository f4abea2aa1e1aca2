#include "kernel/io/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <utility>

#include "kernel/base/error.h"
#include "kernel/base/thread_pool.h"
#include "kernel/io/path.h"

namespace nunatak {

void fail_with_errno(std::string_view action, std::string_view path) {
  const int number = errno;
  const ErrorCode code = number == ENOENT                                         ? kNotFound
                         : number == EEXIST                                       ? kAlreadyExists
                         : number == EACCES || number == EPERM || number == EROFS ? kDenied
                                                                                  : kIo;
  fail(code, "cannot {} {}: {}", action, path, std::generic_category().message(number));
}

Descriptor::Descriptor(std::string path, int open_flags)
    : path_(std::move(path)), number_(open(path_.c_str(), open_flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) fail_with_errno((open_flags & O_CREAT) != 0 ? "create" : "open", path_);
}

Descriptor Descriptor::temporary() {
  const char* configured = std::getenv("TMPDIR");
  const std::string folder = configured != nullptr && *configured != 0 ? configured : "/tmp";
  std::string path = folder + "/nunatak-XXXXXX";
  const int number = mkostemp(path.data(), O_CLOEXEC);
  if (number < 0) fail_with_errno("create a spill file in", folder);
  unlink(path.c_str());
  return {number, "a spill file in " + folder + " (set TMPDIR to move it)"};
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void Descriptor::close() {
  if (::close(std::exchange(number_, -1)) != 0) fail_with_errno("close", path_);
}

void Descriptor::close_duplicate() const {
  Descriptor(fcntl(number_, F_DUPFD_CLOEXEC, 0), path_).close();
}

void Descriptor::read_at(int64_t offset, int64_t length, void* out) const {
  for (int64_t done = 0; done < length;) {
    const ssize_t count =
        pread(number_, static_cast<char*>(out) + done, length - done, offset + done);
    if (count == 0) fail(kIo, "{} became shorter while it was being read", path_);
    if (count < 0 && errno != EINTR) fail_with_errno("read", path_);
    if (count > 0) done += count;
  }
}

void Descriptor::write_at(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(number_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno("write", path_);
    offset += count;
    bytes.remove_prefix(count);
  }
}

void Descriptor::discard(int64_t offset, int64_t length) const {
  fallocate(number_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length);
}

void Descriptor::sync() const {
  // EINVAL comes from file systems that have nothing to sync for a folder.
  const Waiting waiting;
  if (fsync(number_) != 0 && errno != EINVAL) fail_with_errno("sync", path_);
}

void create_folders(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return;
  const std::string parent(parent_of(path));
  if (parent != path) create_folders(parent);
  if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) fail_with_errno("create", path);
  Descriptor(parent, O_RDONLY).sync();
}

}  // namespace nunatak
