#include "rows/load/once/arrivals.h"

#include <fcntl.h>

#include <csignal>

#include "kernel/io/descriptor.h"
#include "kernel/io/mounts.h"
#include "kernel/io/path.h"

namespace nunatak {
namespace {

// Linux grants a read lease only on a file that nobody has open for writing. Unset if it will not
// say, as for another user's file.
std::optional<bool> is_open_for_writing(const std::string& path) {
  std::optional<bool> answer;
  tolerating({kNotFound, kDenied, kIo}, [&] {
    const Descriptor file(path, O_RDONLY | O_NONBLOCK);
    // A writer that came during the lease would raise SIGIO, which ends a process.
    if (fcntl(file.number(), F_SETSIG, SIGURG) != 0) return;
    const bool is_granted = fcntl(file.number(), F_SETLEASE, F_RDLCK) == 0;
    // NFS refuses every lease in the same way.
    if (is_granted || (errno == EAGAIN && !is_network_file(file.number()))) answer = !is_granted;
  });
  return answer;
}

}  // namespace

bool Arrivals::is_finished(const Source& source) {
  if (is_local(source.name)) {
    if (const auto is_open = is_open_for_writing(local_path(source.path()))) return !*is_open;
  } else if (const NormalPath path(source.key); path.scheme != "abfss" && path.scheme != "hdfs") {
    return true;  // Other stores show an object only when it is whole.
  }
  const std::string& state = now_[source.key] =
      str("{} {} {}", source.size, source.modified_ms, source.etag);
  const auto earlier = before_.find(source.key);
  return earlier != before_.end() && earlier->second == state;
}

}  // namespace nunatak
