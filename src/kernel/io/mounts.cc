#include "kernel/io/mounts.h"

#include <mntent.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <memory>

#include "kernel/base/text.h"
#include "kernel/io/path.h"

namespace nunatak {

constexpr std::array<uint32_t, 3> kNfsAndSmb{0x6969, 0xFF534D42, 0xFE534D42};

bool is_network_file(int descriptor) {
  struct statfs status{};
  return fstatfs(descriptor, &status) == 0 &&
         std::ranges::count(kNfsAndSmb, static_cast<uint32_t>(status.f_type)) > 0;
}

bool has_only_local_locks(std::string_view type, std::string_view options) {
  if (type == "fuse" || type.starts_with("fuse.")) {
    // These serve one machine, or have locks of their own. The rest are mostly object stores.
    constexpr std::array kSound{"fuse.fuse-overlayfs", "fuse.gocryptfs", "fuse.encfs",
                                "fuse.bindfs",         "fuse.mergerfs",  "fuse.shfs",
                                "fuse.grpcfuse",       "fuse.osxfs",     "fuse.glusterfs",
                                "fuse.juicefs",        "fuse.ceph-fuse"};
    return std::ranges::count(kSound, type) == 0;
  }
  return std::ranges::any_of(split(options, ','), [](const std::string& option) {
    return option == "nolock" || option == "local_lock=all" || option == "local_lock=posix" ||
           option == "nobrl";
  });
}

std::optional<std::string> mount_with_local_locks(const std::string& path) {
  std::string folder = real_path(path).path;
  struct statfs status{};
  while (statfs(folder.c_str(), &status) != 0) {
    if (folder.size() <= 1) return std::nullopt;
    folder = parent_of(folder);
  }
  const auto magic = static_cast<uint32_t>(status.f_type);
  constexpr uint32_t kFuse = 0x65735546;
  const bool is_fuse = magic == kFuse;
  if (!is_fuse && std::ranges::count(kNfsAndSmb, magic) == 0) return std::nullopt;

  std::string type;
  std::string options;
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"),
                                                     endmntent);
  mntent mount{};
  std::string buffer(16 << 10, '\0');
  size_t longest = 0;
  while (mounts &&
         getmntent_r(mounts.get(), &mount, buffer.data(), std::ssize(buffer)) != nullptr) {
    const NormalPath place(mount.mnt_dir);
    if (place.path.size() < longest || !NormalPath(folder).is_at_or_below(place)) continue;
    longest = place.path.size();
    type = mount.mnt_type;
    options = mount.mnt_opts;
  }
  if (is_fuse && !type.starts_with("fuse") && type != "virtiofs") type = "fuse";
  return has_only_local_locks(type, options) ? std::optional(type) : std::nullopt;
}

}  // namespace nunatak
