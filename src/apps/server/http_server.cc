#include "apps/server/http_server.h"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 1024
// How often an idle connection's thread wakes to see whether the server is stopping.
#define CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND 200000
#include <httplib.h>
#include <sys/resource.h>

#include "apps/server/compressor.h"
#include "apps/server/refusal.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"

namespace nunatak::server {
namespace {

// Connections past the limit are told so, up to this many at once. Any more are only closed.
constexpr int kMaxRefusing = 256;
thread_local bool is_past_limit = false;

// httplib keeps a thread for as long as a connection is open, so in a pool a request could wait
// behind connections that are idle.
class ThreadEach : public httplib::TaskQueue {
 public:
  ThreadEach(std::atomic<int>& open, int max_connections)
      : open_(open), max_connections_(max_connections) {}

  bool enqueue(std::function<void()> serve) override {
    reap();
    if (open_ >= max_connections_ + kMaxRefusing) return false;
    Connection& connection = connections_.emplace_back();
    const bool is_surplus = open_++ >= max_connections_;
    try {
      connection.thread = std::thread([this, &connection, is_surplus, serve = std::move(serve)] {
        is_past_limit = is_surplus;
        serve();
        --open_;
        connection.is_over = true;
      });
    } catch (const std::system_error&) {
      --open_;
      connections_.pop_back();
      return false;
    }
    return true;
  }

  void shutdown() override {
    for (Connection& connection : connections_) connection.thread.join();
    connections_.clear();
  }

 private:
  struct Connection {
    std::thread thread;
    std::atomic<bool> is_over = false;
  };

  void reap() {
    connections_.remove_if([](Connection& connection) {
      if (!connection.is_over) return false;
      connection.thread.join();
      return true;
    });
  }

  std::atomic<int>& open_;
  const int max_connections_;
  std::list<Connection> connections_;  // Only the thread that accepts touches the list.
};

std::unique_ptr<httplib::Server> make_server(const ListenOptions& options) {
  if (options.certificate_file.empty()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(options.certificate_file.c_str(),
                                                     options.key_file.c_str());
  if (!server->is_valid()) {
    fail(kInvalidArgument, "{} and {} are not a certificate and its key, in PEM",
         options.certificate_file, options.key_file);
  }
  return server;
}

void allow_all_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string read_body(const httplib::ContentReader& reader, const httplib::Response& response,
                      size_t limit) {
  std::string body;
  bool is_too_long = false;
  const bool is_whole = reader([&](const char* bytes, size_t count) {
    is_too_long |= body.size() + count > limit;
    if (!is_too_long) body.append(bytes, count);
    return true;
  });
  if (is_too_long || response.status == 413) {
    throw Refusal(413, "BadRequestException", str("the body is past the limit of {} bytes", limit));
  }
  if (!is_whole) throw bad_request("the body is cut short, or in an encoding that is not known");
  return body;
}

void copy_response(HttpResponse from, httplib::Response& to) {
  to.status = from.status;
  for (const auto& [name, value] : from.headers) to.set_header(name, value);
  if (!from.shared) {
    to.body = std::move(from.body);
    return;
  }
  const size_t size = from.body.size() + from.shared->size();
  const auto send = [from = std::move(from)](size_t, size_t, httplib::DataSink& sink) {
    const std::string_view own = from.body;
    const auto write = [&](std::string_view part) {
      return part.empty() || sink.write(part.data(), part.size());
    };
    return write(own.substr(0, from.shared_at)) && write(*from.shared) &&
           write(own.substr(from.shared_at));
  };
  const std::string type = to.get_header_value("content-type");
  to.headers.erase("content-type");
  to.set_content_provider(size, type, send);
}

}  // namespace

class HttpServer::Impl {
 public:
  Impl(ListenOptions options, Handler handler)
      : options_(std::move(options)), handler_(std::move(handler)), server_(make_server(options_)) {
    allow_all_descriptors();
    configure();
    route();
    bind();
    acceptor_ = std::thread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
  }

  ~Impl() {
    is_stopping_ = true;
    server_->stop();
    acceptor_.join();
  }

  std::string url() const {
    const bool is_v6 = options_.host.find(':') != std::string::npos;
    return str("{}://{}:{}", options_.certificate_file.empty() ? "http" : "https",
               is_v6 ? "[" + options_.host + "]" : options_.host, options_.port);
  }

  bool is_running() const { return server_->is_running(); }

 private:
  using Outcome = httplib::Server::HandlerResponse;

  void configure() {
    server_->new_task_queue = [this] { return new ThreadEach(open_, options_.max_connections); };
    server_->set_tcp_nodelay(true)
        .set_keep_alive_max_count(INT32_MAX)
        .set_keep_alive_timeout(kIdleSeconds)
        .set_read_timeout(kStallSeconds)
        .set_write_timeout(kStallSeconds)
        .set_payload_max_length(kMaxBodyBytes);
    // By default httplib lets a second server share the port.
    server_->set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
  }

  void bind() {
    const int asked = options_.port;
    options_.port = asked == 0 ? server_->bind_to_any_port(options_.host)
                    : server_->bind_to_port(options_.host, asked) ? asked
                                                                  : -1;
    if (options_.port >= 0) return;
    fail(kIo, "cannot listen on {} port {}: {}", options_.host, asked,
         std::generic_category().message(errno));
  }

  // httplib's own routing decodes a path before it splits it, so it is given one path for all.
  void route() {
    server_->set_pre_routing_handler([this](const auto& given, httplib::Response& response) {
      auto& request = const_cast<httplib::Request&>(given);
      request.path = "/";
      request.ranges.clear();
      request.headers.erase("Content-Type");  // Or a multipart body would be taken apart.
      // Or httplib would take the next request for this one's body, and drop it.
      request.body_consumed_ =
          !request.has_header("Content-Length") && !request.has_header("Transfer-Encoding");
      if (request.method == "POST") return Outcome::Unhandled;
      answer(request, response, [](size_t) { return std::string(); });
      return Outcome::Handled;
    });
    server_->Post("/", [this](const httplib::Request& request, httplib::Response& response,
                              const httplib::ContentReader& reader) {
      answer(request, response, [&](size_t limit) { return read_body(reader, response, limit); });
    });
    server_->set_error_handler([](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return Outcome::Unhandled;
      response.headers.clear();
      const char* problem = httplib::status_message(response.status);
      copy_response(error_response({response.status, "BadRequestException", problem}), response);
      return Outcome::Handled;
    });
  }

  void refuse_surplus(httplib::Response& response,
                      const std::function<std::string(size_t)>& body) const {
    try {
      body(0);  // Closing with a body unread would reset the connection, and lose the answer.
    } catch (const Refusal&) {
      response.headers.clear();
    }
    const std::string message =
        str("the server has its limit of {} connections", options_.max_connections);
    copy_response(error_response({503, "ServiceUnavailableException", message}), response);
    response.headers.erase("Retry-After");
    response.set_header("Retry-After", "1");
  }

  void answer(const httplib::Request& request, httplib::Response& response,
              std::function<std::string(size_t)> body) const {
    if (is_past_limit) return refuse_surplus(response, body);
    Incoming incoming{request.method, request.target, {}, request.remote_addr, std::move(body)};
    for (const auto& [name, value] : request.headers) {
      const auto [entry, is_new] = incoming.headers.try_emplace(to_lower(name), value);
      if (!is_new) entry->second += ", " + value;
    }
    HttpResponse answered = handler_(incoming);
    compressor_.compress(answered, text_property(incoming.headers, "accept-encoding"));
    copy_response(std::move(answered), response);
    // Or idle connections could take every place, and busy ones keep the server from stopping.
    // After an error httplib says this itself.
    if (response.status < 400 && (is_stopping_ || open_ > options_.max_connections * 3 / 4)) {
      response.set_header("Connection", "close");
    }
  }

  ListenOptions options_;
  Handler handler_;
  mutable Compressor compressor_;
  std::atomic<int> open_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::unique_ptr<httplib::Server> server_;
  std::thread acceptor_;
};

bool is_loopback_host(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> 24 == 127 && printable(host) == host;
  }
  return equals_ignoring_case(host, "localhost") || host == "::1" || host == "[::1]";
}

HttpServer::HttpServer(const ListenOptions& options, Handler handler)
    : impl_(std::make_unique<Impl>(options, std::move(handler))) {}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const { return impl_->url(); }

bool HttpServer::is_running() const { return impl_->is_running(); }

}  // namespace nunatak::server
