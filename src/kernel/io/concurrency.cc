#include "kernel/io/concurrency.h"

#include <algorithm>

namespace nunatak {

int threads_for(const FileIO& io, const Runtime& runtime, std::string_view location,
                int64_t bytes_each) {
  constexpr int64_t kMinBytes = 256 << 10;
  const int64_t fitting =
      Reservation(runtime.memory, Share::kEighth).limit() / std::max(bytes_each, kMinBytes);
  const int64_t worthwhile = std::min<int64_t>(io.requests_at_once(location), fitting);
  return std::max(runtime.threads(), static_cast<int>(worthwhile));
}

void for_each_file(const FileIO& io, const Runtime& runtime, std::string_view location,
                   size_t count, const std::function<void(size_t)>& body) {
  constexpr int64_t kBytesEach = 4 << 20;
  parallel_for(runtime, threads_for(io, runtime, location, kBytesEach), count, body);
}

void remove_all_quietly(FileIO& io, std::span<const std::string> paths) noexcept {
  try {
    io.remove_many(paths);
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace nunatak
