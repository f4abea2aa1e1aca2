// The seam for HTTP.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "kernel/base/error.h"
#include "kernel/base/runtime.h"
#include "nunatak/value.h"

namespace nunatak {

// A body that is read while it is sent.
struct BodySource {
  int64_t size = 0;
  std::function<void(int64_t offset, int64_t length, char* out)> read;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Properties headers;  // Names in lower case, here and in a response.
  std::string body;
  BodySource source;  // In place of `body`, if it has a reader.
};

struct HttpResponse {
  int status = 0;
  Properties headers;
  std::string body;
  // For the server: a large part that goes into `body` at `shared_at`, and that answers share.
  std::shared_ptr<const std::string> shared;
  size_t shared_at = 0;
};

// Any thread may send at any time.
class Transport {
 public:
  virtual ~Transport() = default;
  // One attempt, with no redirect followed. Any status is an answer. Throws kIo if none came, and
  // the server may have acted; Unsent if it certainly has not. It may have acted before kCancelled
  // too. The answer is inflated only if the request has an accept-encoding.
  virtual HttpResponse send(const HttpRequest& request) = 0;
};

struct HttpOptions {
  int64_t connect_timeout_ms = 10'000;
  int64_t stall_timeout_ms = 60'000;  // For which no byte moves.
  size_t max_response_bytes = size_t{512} << 20;
  std::string ca_file;  // The system's authorities if empty.
  std::string client_certificate_file;
  std::string client_key_file;
  std::string proxy;  // A URL. If empty the environment decides, but never for loopback.
};

// Keeps connections open between requests.
std::shared_ptr<Transport> make_http_transport(const HttpOptions& options,
                                               std::shared_ptr<Runtime> runtime);

}  // namespace nunatak
