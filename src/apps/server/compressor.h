// Compresses answers for the clients that ask.
#pragma once

#include <map>
#include <mutex>

#include "remote/http/transport.h"

namespace nunatak::server {

// Any thread may call it.
class Compressor {
 public:
  // `accepted` is the request's Accept-Encoding. Small answers stay as they are.
  void compress(HttpResponse& response, std::string_view accepted);

 private:
  using Bytes = std::shared_ptr<const std::string>;
  struct Kept {
    std::string own;  // The rest of the answer.
    Bytes compressed;
  };

  Bytes compress_shared(const HttpResponse& response);

  std::mutex mutex_;
  // The last answer around each shared part, so that a large table is not compressed for each load.
  std::map<std::weak_ptr<const std::string>, Kept, std::owner_less<>> kept_;
};

}  // namespace nunatak::server
