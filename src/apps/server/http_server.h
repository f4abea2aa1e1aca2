// HTTP and TLS. Only http_server.cc sees httplib, whose header is slow to compile.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "apps/server/options.h"
#include "remote/http/transport.h"

namespace nunatak::server {

struct Incoming {
  std::string method;
  std::string target;  // The path and query, still encoded.
  Properties headers;  // Names in lower case.
  std::string address;
  // Until this is called, once at most, the body takes no memory. It throws a Refusal.
  std::function<std::string(size_t limit)> read_body;
};

// "localhost" or a loopback address, with no port. It asks no name server.
bool is_loopback_host(const std::string& host);

class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const Incoming&)>;

  // Binds and listens. Each connection has a thread, on which `handler` runs.
  HttpServer(const ListenOptions& options, Handler handler);
  // Lets the requests in progress finish.
  ~HttpServer();

  std::string url() const;
  bool is_running() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace nunatak::server
