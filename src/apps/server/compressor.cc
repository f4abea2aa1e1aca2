#include "apps/server/compressor.h"

#include "kernel/base/compression.h"
#include "kernel/base/text.h"

namespace nunatak::server {
namespace {

constexpr size_t kWorthCompressing = 8 << 10;
constexpr int kFastest = 1;

bool takes_gzip(std::string_view accepted) {
  for (const std::string& item : split(to_lower(accepted), ',')) {
    if (trim(item.substr(0, item.find(';'))) != "gzip") continue;
    const size_t weight = item.find("q=");
    return weight == item.npos || parse_number<double>(trim(item.substr(weight + 2))) > 0;
  }
  return false;
}

}  // namespace

void Compressor::compress(HttpResponse& response, std::string_view accepted) {
  if (!response.shared && response.body.size() < kWorthCompressing) return;
  response.headers["vary"] = "accept-encoding";
  if (!takes_gzip(accepted)) return;
  response.headers["content-encoding"] = "gzip";
  if (!response.shared) {
    response.body = nunatak::compress(Codec::kGzip, response.body, kFastest);
    return;
  }
  response.shared = compress_shared(response);
  response.body.clear();
  response.shared_at = 0;
}

// Under the lock, so that many loads at once make only one whole copy at a time.
Compressor::Bytes Compressor::compress_shared(const HttpResponse& response) {
  const std::lock_guard lock(mutex_);
  const auto found = kept_.find(response.shared);
  if (found != kept_.end() && found->second.own == response.body) return found->second.compressed;
  std::erase_if(kept_, [](const auto& entry) { return entry.first.expired(); });
  std::string whole = response.body;
  whole.insert(response.shared_at, *response.shared);
  std::string compressed = nunatak::compress(Codec::kGzip, whole, kFastest);
  compressed.shrink_to_fit();
  const Bytes bytes = std::make_shared<const std::string>(std::move(compressed));
  kept_[response.shared] = {response.body, bytes};
  return bytes;
}

}  // namespace nunatak::server
