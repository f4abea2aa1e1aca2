// Only a configured name node gets credentials from us. The request to a data node goes to the URL
// that the name node gave, and nothing is added to it.
#include "remote/stores/hdfs/webhdfs.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/url.h"
#include "remote/stores/hdfs/spnego.h"

namespace nunatak {
namespace {

constexpr int kRedirect = 307;

std::string user_of(const Properties& settings) {
  if (std::string user = text_property(settings, "hdfs.user"); !user.empty()) return user;
  if (std::string user = first_variable({"HADOOP_USER_NAME"}); !user.empty()) return user;
  std::array<char, 16'384> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : "";
}

// The status says little: every IOException is a 403.
struct Refusal {
  explicit Refusal(const HttpResponse& answer) : status(answer.status) {
    tolerating({kCorrupt}, [&] {
      const Json root = Json::parse(answer.body);
      exception = root["RemoteException"]["exception"].string();
      message = root["RemoteException"].optional_string("message").value_or("");
    });
  }

  // One that comes while a token is checked is wrapped in a SecurityException.
  bool is(std::string_view name) const {
    return exception == name ||
           (exception == "SecurityException" && message.find(name) != message.npos);
  }
  bool is_standby() const { return is("StandbyException") || is("ObserverRetryOnActiveException"); }
  bool may_pass() const {
    return is_standby() || is("RetriableException") || is("SafeModeException") ||
           exception == "IOException" || exception == "ConnectException" ||
           exception == "BlockMissingException" || is_transient(status);
  }

  // A 404 from anything but HDFS does not show that a file is missing.
  ErrorCode code() const {
    if (exception == "FileNotFoundException") return kNotFound;
    if (may_pass()) return kIo;
    if (status == 400 || exception == "InvalidPathException") return kInvalidArgument;
    return status == 401 || status == 403 ? kDenied : kIo;
  }

  // A message may quote the request.
  std::string text() const {
    if (exception.empty()) return str("the server answered {}, and not as WebHDFS does", status);
    const std::string line =
        message.substr(0, std::min(message.find('\n'), message.find("delegation=")));
    return printable(str("{} ({})", first_code_points(line, 500), exception));
  }

  int status;
  std::string exception;
  std::string message;
};

bool asks_for_kerberos(const HttpResponse& answer) {
  return answer.status == 401 &&
         text_property(answer.headers, "www-authenticate").find("Negotiate") != std::string::npos;
}

}  // namespace

// The attempts at one operation.
class WebHdfs::Attempts {
 public:
  Attempts(WebHdfs& client, Operation operation)
      : client_(client),
        link_(client.setup_.link),
        operation_(std::move(operation)),
        transport_(operation_.cleans_up ? *link_.steady_transport : *link_.transport) {}

  std::optional<HttpResponse> run() {
    Retries retries(operation_.cleans_up ? *link_.steady_runtime : *link_.runtime,
                    client_.setup_.tuning.retry);
    for (;;) {
      HttpResponse answer;
      try {
        answer = attempt();
        if (answer.status / 100 == 2) return answer;
      } catch (const Error& error) {
        if (error.code() == kCancelled) throw;
        const ErrorCode code = error.code() == kCorrupt ? kIo : error.code();
        if (code == kIo && !is_in_a_hurry() && retries.wait()) continue;
        fail(code, "cannot {}: {}", operation_.deed, error.what());
      }
      const Refusal refusal(answer);
      if (!operation_.allows.empty() && refusal.exception == operation_.allows) return std::nullopt;
      if (refusal.may_pass() && !is_in_a_hurry() && retries.wait(answer)) continue;
      fail(refusal.code(), "cannot {}: {}", operation_.deed, refusal.text());
    }
  }

 private:
  // Whoever has interrupted waits for one attempt, and no more.
  bool is_in_a_hurry() const {
    return operation_.cleans_up && link_.runtime->interrupted && link_.runtime->interrupted();
  }

  HttpResponse attempt() {
    if (operation_.before_attempt) operation_.before_attempt(operation_);
    HttpResponse answer = ask_active_node();
    // With no other data node left, the next attempt tries them all again.
    if (answer.status != kRedirect) failed_data_nodes_.clear();
    if (operation_.fill && answer.status / 100 == 2)
      fail(kIo, "the name node did not say which data node to ask");
    if (operation_.fill && answer.status == kRedirect) answer = ask_data_node(answer);
    if (answer.status / 100 == 2 && operation_.inspect) operation_.inspect(answer);
    return answer;
  }

  HttpResponse ask_active_node() {
    const std::vector<std::string>& urls = client_.nodes_.urls;
    const size_t first = client_.active_;
    std::vector<std::string> faults;
    for (size_t i = 0; i < urls.size(); ++i) {
      const size_t index = (first + i) % urls.size();
      node_ = urls[index];
      try {
        if (urls.size() > 1 && (i > 0 || link_.runtime->now_ms() >= client_.active_until_ms_))
          require_active(index);
        HttpResponse answer = ask_node();
        if (answer.status >= 400) {
          const Refusal refusal(answer);
          if (refusal.is_standby() || (refusal.exception.empty() && is_transient(answer.status)))
            fail(kIo, "{}: {}", node_, refusal.text());
        }
        return answer;
      } catch (const Error& error) {
        if (error.code() != kIo) throw;
        faults.emplace_back(error.what());
      }
    }
    client_.active_until_ms_ = 0;
    fail(kIo, "no name node is active: {}", join(faults, "; "));
  }

  // An observer answers reads, from a state that may be behind. Gateways lack this page.
  void require_active(size_t index) {
    constexpr int64_t kTrustedMs = 5000;
    if (transport_.send({.url = node_ + "/isActive"}).status == 405)
      fail(kIo, "{} is not active", node_);
    client_.active_ = index;
    client_.active_until_ms_ = link_.runtime->now_ms() + kTrustedMs;
  }

  HttpResponse ask_node() {
    const std::string token = client_.token();
    HttpResponse answer = transport_.send(request_with(token));
    const bool has_expired = answer.status >= 400 && client_.given_token_.empty() &&
                             !token.empty() && Refusal(answer).is("InvalidToken") &&
                             !Refusal(answer).is_standby();
    if (!has_expired && !(token.empty() && asks_for_kerberos(answer))) return answer;
    answer = client_.log_in(transport_, node_, token);
    return answer.status == 200 ? transport_.send(request_with(client_.token())) : answer;
  }

  HttpRequest request_with(const std::string& token) const {
    Properties query = operation_.query;
    if (!token.empty()) query["delegation"] = token;
    if (token.empty() && !client_.user_.empty()) query["user.name"] = client_.user_;
    if (!failed_data_nodes_.empty()) query["excludedatanodes"] = join(failed_data_nodes_, ",");
    return {operation_.method, str("{}/webhdfs/v1{}?{}", node_, url_encode(operation_.path, true),
                                   encode_query(query))};
  }

  HttpResponse ask_data_node(const HttpResponse& redirect) {
    HttpRequest request{operation_.method, text_property(redirect.headers, "location")};
    const Url url = Url::parse(request.url);
    if (node_.starts_with("https:") && url.scheme != "https")
      fail(kDenied, "{} sent us on to {}, without TLS", node_, url.origin());
    operation_.fill(request);
    try {
      return transport_.send(request);
    } catch (const Error&) {
      // A name node takes ten minutes to give up on a data node.
      failed_data_nodes_.push_back(url.host);
      throw;
    }
  }

  WebHdfs& client_;
  const Link& link_;
  Operation operation_;
  Transport& transport_;
  std::string node_;
  std::vector<std::string> failed_data_nodes_;
};

WebHdfs::WebHdfs(const BucketSetup& setup, NameNodes nodes)
    : setup_(setup),
      nodes_(std::move(nodes)),
      user_(user_of(*setup.lease->get())),
      given_token_(
          nodes_.are_configured ? text_property(*setup.lease->get(), "hdfs.delegation-token") : ""),
      token_(given_token_) {}

std::optional<HttpResponse> WebHdfs::run(Operation operation) {
  return Attempts(*this, std::move(operation)).run();
}

std::string WebHdfs::token() {
  const std::lock_guard lock(mutex_);
  return token_;
}

// Were each request to use Kerberos, the name node would make and keep a token for every read.
HttpResponse WebHdfs::log_in(Transport& transport, const std::string& node,
                             const std::string& refused) {
  if (!nodes_.are_configured) {
    fail(kDenied,
         "{} asks for a login, which only a name node in hdfs.endpoint or hdfs-site.xml gets",
         node);
  }
  const std::lock_guard lock(mutex_);
  if (token_ != refused) return {200};
  const std::string cache = text_property(*setup_.lease->get(), "hdfs.kerberos_ticket");
  HttpResponse answer = transport.send(
      {.url = node + "/webhdfs/v1/?op=GETDELEGATIONTOKEN",
       .headers = {{"authorization", spnego_authorization(Url::parse(node).host, cache)}}});
  if (answer.status == 200) {
    token_ = Json::parse(answer.body)["Token"]["urlString"].string();
  } else if (Refusal(answer).exception.empty() && !is_transient(answer.status)) {
    fail(kDenied, "{} refused the Kerberos ticket ({})", node, answer.status);
  }
  return answer;
}

}  // namespace nunatak
