// Operations of WebHDFS: finding the active name node, logging in, and going on to a data node.
#pragma once

#include <atomic>
#include <mutex>

#include "remote/stores/bucket.h"
#include "remote/stores/hdfs/name_nodes.h"

namespace nunatak {

// Any thread may call any method.
class WebHdfs {
 public:
  WebHdfs(const BucketSetup& setup, NameNodes nodes);

  // It is sent again after any failure that may pass, so that must be harmless.
  struct Operation {
    std::string deed;  // Such as "read hdfs://nn/a".
    std::string method;
    std::string path;
    Properties query;
    std::string_view allows;  // The Java exception, if any, that is no error.
    bool cleans_up = false;
    // For an operation that goes on to a data node: adds the body to that request.
    std::function<void(HttpRequest&)> fill;
    // Sees the successful answer, and throws kIo or kCorrupt to have the operation sent again.
    std::function<void(const HttpResponse&)> inspect;
    std::function<void(Operation&)> before_attempt;
  };
  // Empty if it was refused with the exception that it allows.
  std::optional<HttpResponse> run(Operation operation);

 private:
  class Attempts;

  std::string token();
  // Fetches a delegation token with Kerberos, unless another thread has replaced the refused one.
  HttpResponse log_in(Transport& transport, const std::string& node, const std::string& refused);

  const BucketSetup& setup_;
  const NameNodes nodes_;
  const std::string user_;
  const std::string given_token_;
  std::atomic<size_t> active_ = 0;            // Among the nodes.
  std::atomic<int64_t> active_until_ms_ = 0;  // When to ask it again whether it is.
  std::mutex mutex_;
  std::string token_;
};

}  // namespace nunatak
