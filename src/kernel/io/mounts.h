#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nunatak {

// The type of the file system that holds the path, if other machines may share it and yet not see
// this one's locks.
std::optional<std::string> mount_with_local_locks(const std::string& path);

// The same, by a mount's type and options as /proc/self/mounts has them.
bool has_only_local_locks(std::string_view type, std::string_view options);

// Whether the open file lies on NFS or SMB.
bool is_network_file(int descriptor);

}  // namespace nunatak
