// Preloaded, it makes every folder behave like an object store that is mounted with FUSE.
#include <fcntl.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

bool is_chosen_to_fail(int descriptor) {
  const char* ending = std::getenv("CLOSE_FAILS_FOR");
  if (ending == nullptr || (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) return false;
  std::array<char, 32> link{};
  std::array<char, 4096> path{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", descriptor);
  return readlink(link.data(), path.data(), path.size() - 1) > 0 &&
         std::strstr(path.data(), ending) != nullptr;
}

}  // namespace

// Such a mount uploads a file only as it is closed.
extern "C" int close(int fd) {
  const bool fails = is_chosen_to_fail(fd);
  const auto result = static_cast<int>(syscall(SYS_close, fd));
  if (fails) errno = EIO;
  return fails ? -1 : result;
}

extern "C" int statfs(const char* file, struct statfs* buf) noexcept {
  const auto result = static_cast<int>(syscall(SYS_statfs, file, buf));
  if (result == 0 && std::getenv("MOUNT_IS_FUSE") != nullptr) buf->f_type = 0x65735546;
  return result;
}
