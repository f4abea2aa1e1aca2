// HTTP through libcurl.
#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <system_error>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/http/authorities.h"
#include "remote/http/transport.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

constexpr int kPollMs = 50;
constexpr size_t kMaxIdleSessions = 64;

// The multi handle keeps the open connections, and lets us look up from a transfer.
struct Session {
  Session() {
    if (easy == nullptr || multi == nullptr) fail(kIo, "libcurl could not start");
  }

  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy{curl_easy_init(), curl_easy_cleanup};
};

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_letter(c) || is_digit(c) ||
           std::string_view("!#$%&'*+-.^_`|~").find(c) != std::string_view::npos;
  });
}

// One request on one session.
class Exchange {
 public:
  Exchange(Session& session, const HttpRequest& request, const HttpOptions& options)
      : easy_(session.easy.get()),
        multi_(session.multi.get()),
        url_(Url::parse(request.url)),
        request_(request),
        options_(options),
        only_reads_(request.method == "GET" || request.method == "HEAD") {
    if (!is_token(request.method)) fail(kInvalidArgument, "an HTTP method is not valid");
    set_connection();
    set_request();
    set_callbacks();
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_reset(easy_);  // Its options point at us.
  }

  HttpResponse run(const Runtime& runtime) {
    curl_multi_add_handle(multi_, easy_);
    using Clock = std::chrono::steady_clock;
    auto last_moved = Clock::now();
    for (curl_off_t moved = -1;;) {
      runtime.check_interrupt();
      int running = 0;
      if (const CURLMcode code = curl_multi_perform(multi_, &running); code != CURLM_OK) {
        give_up(curl_multi_strerror(code));
      }
      if (running == 0) return finish();
      const curl_off_t before = std::exchange(moved, bytes_moved());
      if (moved != before || sendings_ == 0) last_moved = Clock::now();
      if (Clock::now() - last_moved > std::chrono::milliseconds(options_.stall_timeout_ms)) {
        give_up(str("no answer came for {} ms", options_.stall_timeout_ms));
      }
      const Waiting waiting;
      curl_multi_poll(multi_, nullptr, 0, kPollMs, nullptr);
    }
  }

 private:
  template <typename T>
  void set(CURLoption option, T value) {
    const CURLcode code = curl_easy_setopt(easy_, option, value);
    if (code != CURLE_OK) throw Unsent(describe(curl_easy_strerror(code)));
  }

  void set_connection() {
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_BUFFERSIZE, 256L << 10);
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(options_.connect_timeout_ms));
    // A write that meets a connection as the server closes it has an unknown outcome.
    set(CURLOPT_MAXAGE_CONN, only_reads_ ? 50L : 3L);
    if (!options_.proxy.empty() || url_.is_loopback()) set(CURLOPT_PROXY, options_.proxy.c_str());
    const auto set_file = [&](CURLoption option, const std::string& path) {
      if (!path.empty()) set(option, path.c_str());
    };
    set_file(CURLOPT_CAINFO, options_.ca_file);
    if (!options_.ca_file.empty()) curl_easy_setopt(easy_, CURLOPT_CAPATH, nullptr);
    set_file(CURLOPT_SSLCERT, options_.client_certificate_file);
    set_file(CURLOPT_SSLKEY, options_.client_key_file);
  }

  void set_request() {
    set(CURLOPT_USERAGENT, "nunatak/" NUNATAK_VERSION);
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (request_.source.read) {
      set(CURLOPT_POST, 1L);
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.source.size));
      set(CURLOPT_READDATA, this);
      set(CURLOPT_READFUNCTION, &Exchange::on_source);
    } else if (!request_.body.empty() || (!only_reads_ && request_.method != "DELETE")) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.data());
    }
    for (const auto& [name, value] : request_.headers) {
      const auto is_control = [](unsigned char c) { return (c < 0x20 && c != '\t') || c == 0x7F; };
      if (!is_token(name)) fail(kInvalidArgument, "{} cannot name an HTTP header", excerpt(name));
      if (std::ranges::any_of(value, is_control)) {
        fail(kInvalidArgument, "the HTTP header {} holds a control character", excerpt(name));
      }
      if (name == "accept-encoding") set(CURLOPT_ACCEPT_ENCODING, value.c_str());
      add_header(value.empty() ? name + ";" : name + ": " + value);
    }
    // These lines remove headers that libcurl would make up.
    if (!request_.headers.contains("content-type")) add_header("content-type:");
    add_header("expect:");
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void add_header(const std::string& line) {
    curl_slist* longer = curl_slist_append(headers_.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }

  void set_callbacks() {
    set(CURLOPT_ERRORBUFFER, detail_);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Exchange::on_body);
    set(CURLOPT_PREREQDATA, this);
    set(CURLOPT_PREREQFUNCTION, &Exchange::before_sending);
  }

  static size_t on_body(char* bytes, size_t, size_t count, void* exchange) noexcept {
    auto& self = *static_cast<Exchange*>(exchange);
    if (self.response_.body.size() + count > self.options_.max_response_bytes) return 0;
    try {
      self.response_.body.append(bytes, count);
      return count;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  }

  static size_t on_source(char* out, size_t, size_t room, void* exchange) noexcept {
    auto& self = *static_cast<Exchange*>(exchange);
    const BodySource& source = self.request_.source;
    const int64_t length = std::min(static_cast<int64_t>(room), source.size - self.source_at_);
    try {
      source.read(std::exchange(self.source_at_, self.source_at_ + length), length, out);
      return length;
    } catch (const std::exception&) {
      self.source_failure_ = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  // Unasked, libcurl sends a request again if a reused connection closes before the answer. A
  // commit would then be refused because of its own success.
  static int before_sending(void* exchange, char*, char*, int, int) noexcept {
    auto& self = *static_cast<Exchange*>(exchange);
    return ++self.sendings_ == 1 || self.only_reads_ ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  }

  template <typename T>
  T info(CURLINFO which) const {
    T value = 0;
    curl_easy_getinfo(easy_, which, &value);
    return value;
  }

  curl_off_t bytes_moved() const {
    return info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) + info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T) +
           info<long>(CURLINFO_HEADER_SIZE);
  }

  HttpResponse finish() {
    if (source_failure_) std::rethrow_exception(source_failure_);
    int left = 0;
    const CURLMsg* message = curl_multi_info_read(multi_, &left);
    check(message != nullptr ? message->data.result : CURLE_RECV_ERROR);
    response_.status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE));
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(easy_, CURLH_HEADER, -1, header)) != nullptr;) {
      std::string& value = response_.headers[to_lower(header->name)];
      value += (value.empty() ? "" : ", ") + std::string(header->value);
    }
    return std::move(response_);
  }

  // libcurl's detailed message may quote a proxy's password, so it is shown only for TLS.
  void check(CURLcode code) const {
    if (code == CURLE_OK) return;
    if (code == CURLE_WRITE_ERROR) {
      give_up(str("the answer is past the limit of {} bytes", options_.max_response_bytes));
    }
    if (code == CURLE_ABORTED_BY_CALLBACK) give_up("the connection closed before the answer");
    if (sendings_ == 0 && code == CURLE_PEER_FAILED_VERIFICATION) {
      throw Error(kDenied, describe(str("the server is not trusted: {}", printable(detail_))));
    }
    if (sendings_ == 0 && (code == CURLE_SSL_CACERT_BADFILE || code == CURLE_SSL_CERTPROBLEM)) {
      throw Error(kInvalidArgument, describe(printable(detail_)));
    }
    if (std::string_view(detail_).find("SSL") != std::string_view::npos &&
        (code == CURLE_SSL_CONNECT_ERROR || code == CURLE_RECV_ERROR)) {
      give_up(printable(detail_));
    }
    const auto os_error = static_cast<int>(info<long>(CURLINFO_OS_ERRNO));
    give_up(os_error != 0 ? std::generic_category().message(os_error) : curl_easy_strerror(code));
  }

  std::string describe(std::string_view cause) const {
    return str("{} {}: {}", request_.method, url_.shown(), cause);
  }

  [[noreturn]] void give_up(std::string_view cause) const {
    if (sendings_ == 0) throw Unsent(describe(cause));
    throw Error(kIo, describe(cause));
  }

  CURL* easy_;
  CURLM* multi_;
  const Url url_;
  const HttpRequest& request_;
  const HttpOptions& options_;
  const bool only_reads_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  char detail_[CURL_ERROR_SIZE] = {};
  int sendings_ = 0;
  int64_t source_at_ = 0;
  std::exception_ptr source_failure_;
  HttpResponse response_;
};

class HttpTransport : public Transport {
 public:
  HttpTransport(HttpOptions options, std::shared_ptr<Runtime> runtime)
      : options_(std::move(options)), runtime_(std::move(runtime)) {
    if (options_.ca_file.empty()) options_.ca_file = system_ca_file();
  }
  ~HttpTransport() override { disown_after_fork(); }

  HttpResponse send(const HttpRequest& request) override {
    std::unique_ptr<Session> session = borrow();
    HttpResponse response = Exchange(*session, request, options_).run(*runtime_);
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < kMaxIdleSessions) idle_.push_back(std::move(session));
    return response;
  }

 private:
  std::unique_ptr<Session> borrow() {
    [[maybe_unused]] static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
    const std::scoped_lock lock(mutex_);
    disown_after_fork();
    if (idle_.empty()) return std::make_unique<Session>();
    std::unique_ptr<Session> session = std::move(idle_.back());
    idle_.pop_back();
    return session;
  }

  // The parent still uses these connections, so a child may neither speak on nor end them.
  void disown_after_fork() {
    if (owner_ == getpid()) return;
    owner_ = getpid();
    for (auto& session : idle_) std::ignore = session.release();
    idle_.clear();
  }

  HttpOptions options_;
  std::shared_ptr<Runtime> runtime_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Session>> idle_;
  pid_t owner_ = getpid();
};

}  // namespace

std::shared_ptr<Transport> make_http_transport(const HttpOptions& options,
                                               std::shared_ptr<Runtime> runtime) {
  return std::make_shared<HttpTransport>(options, std::move(runtime));
}

}  // namespace nunatak
