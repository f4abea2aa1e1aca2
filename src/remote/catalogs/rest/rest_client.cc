#include "remote/catalogs/rest/rest_client.h"

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/url.h"
#include "remote/rest_protocol/answers.h"
#include "remote/rest_protocol/names.h"

namespace nunatak::rest {
namespace {

constexpr const char* kDelegationHeader = "x-iceberg-access-delegation";

Properties headers_for(const Properties& settings) {
  Properties headers = headers_in(settings);
  headers.try_emplace("accept", "application/json");
  headers.try_emplace("accept-encoding", "gzip");
  headers.try_emplace("x-iceberg-access-delegation", "vended-credentials,remote-signing");
  return headers;
}

bool wants_login(int status) { return status == 401 || status == 419; }

// Whether the status says that the server did nothing.
bool is_refusal(int status) {
  return (status >= 300 && status < 500 && status != 408) || status == 501;
}

ErrorCode code_of(const ErrorBody& error) {
  switch (error.code) {
    case 401:
    case 403:
    case 419: return kDenied;
    case 404: return kNotFound;
    case 405:
    case 406:
    case 501: return kUnsupported;
    case 409:
      if (error.type.starts_with("CommitFailed")) return kConflict;
      return error.type.starts_with("NamespaceNotEmpty") ? kInvalidArgument : kAlreadyExists;
    default: return is_refusal(error.code) && error.code != 429 ? kInvalidArgument : kIo;
  }
}

Finding try_to(const std::function<Finding()>& look) {
  try {
    return look();
  } catch (const std::exception&) {
    return Finding::kUnclear;
  }
}

}  // namespace

Client::Client(const Properties& given, const RestStorage& storage,
               std::shared_ptr<Runtime> runtime)
    : given_(given),
      settings_(Settings::read(given)),
      runtime_(std::move(runtime)),
      transport_(make_http_transport(settings_.http, runtime_)),
      login_(settings_, headers_in(given), transport_, runtime_) {
  if (settings_.signs) transport_ = storage.sign(transport_);
}

// The server has no say in how we log in: it could send our secret elsewhere.
const Client::Server& Client::server() {
  const std::scoped_lock lock(mutex_);
  if (server_) return *server_;
  const std::string warehouse = text_property(given_, "warehouse");
  const std::string query = warehouse.empty() ? "" : "?warehouse=" + url_encode(warehouse);
  const HttpResponse answer =
      send({"GET", uri() + "/v1/config" + query, headers_for(given_)}, Repeat::kHarmless, "");
  CatalogConfig config = parsed(answer, "get the catalog's configuration", CatalogConfig::read);

  Properties all = config.overrides;
  all.insert(given_.begin(), given_.end());
  all.merge(config.defaults);
  Server server{
      .root = url_setting(all, "uri") + "/v1",
      .separator = encode_path(text_property(all, "namespace-separator", kNamespaceSeparator)),
      .headers = headers_for(all)};
  abilities_.declare(config, all);
  require_tls(server.root);
  if (server.separator.empty()) server.separator = kNamespaceSeparator;
  server.properties = std::move(all);
  return server_.emplace(std::move(server));
}

void Client::require_tls(const std::string& url) const {
  if (uri().starts_with("https:") && !url.starts_with("https:"))
    fail(kDenied, "{} sends its clients on to {}, without TLS", uri(), url);
}

Abilities& Client::abilities() {
  server();
  return abilities_;
}

std::string Client::encoded(const Namespace& space) {
  return encode_namespace(space, server().separator);
}

std::string Client::url_of(const Call& call) {
  if (!call.url.empty()) {
    require_tls(call.url);
    return call.url;
  }
  if (!offers(call.method, call.route)) {
    fail(kUnsupported, "the catalog at {} does not offer {}", uri(),
         endpoint(call.method, call.route));
  }
  return route_url(call);
}

std::string Client::route_url(const Call& call) {
  std::string url = server().root;
  for (const std::string& part :
       split(call.prefix.value_or(text_property(properties(), "prefix")), '/')) {
    if (!part.empty()) url += "/" + encode_path(part);
  }
  for (const std::string& part : split(call.route.substr(1), '/')) {
    url += "/" + (part == "{namespace}"   ? encoded(call.name.space)
                  : part == "{plan-id}"   ? encode_segment(call.plan_id)
                  : part.starts_with('{') ? encode_segment(call.name.name)
                                          : part);
  }
  return url;
}

HttpRequest Client::request_for(const Call& call) {
  HttpRequest request{call.method, url_of(call), call.headers, call.body};
  if (!call.query.empty()) request.url += "?" + call.query;
  if (!call.body.empty()) request.headers["content-type"] = "application/json";
  request.headers.insert(server().headers.begin(), server().headers.end());
  return request;
}

HttpResponse Client::send_as(HttpRequest& request, const std::string& authorization) {
  // A signature takes the usual header.
  const char* header = settings_.signs ? "original-authorization" : "authorization";
  if (!authorization.empty()) request.headers[header] = authorization;
  return transport_->send(request);
}

HttpResponse Client::send(HttpRequest request, Repeat repeat, const std::string& token) {
  const auto attempt = [&] {
    if (!token.empty()) {
      HttpRequest copy = request;
      HttpResponse answer = send_as(copy, "Bearer " + token);
      if (!wants_login(answer.status)) return answer;
    }
    const std::string authorization = login_.authorization();
    HttpResponse answer = send_as(request, authorization);
    if (!wants_login(answer.status) || !login_.renew(authorization)) return answer;
    return send_as(request, login_.authorization());
  };
  login_.authorization();  // It has retries of its own.
  if (abilities_.has(Trait::kNoDelegation)) request.headers.erase(kDelegationHeader);
  HttpResponse answer = with_retries(*runtime_, repeat, attempt, settings_.retries);
  if (!Abilities::suggests(Trait::kNoDelegation, answer) ||
      request.headers.erase(kDelegationHeader) == 0)
    return answer;
  // A 403 is about our rights to this one table.
  const bool is_of_all = answer.status != 403;
  answer = with_retries(*runtime_, repeat, attempt, settings_.retries);
  if (is_of_all && answer.status / 100 == 2) abilities_.note(Trait::kNoDelegation);
  return answer;
}

HttpResponse Client::ask(const Call& call) {
  return send(request_for(call), Repeat::kHarmless, call.token);
}

HttpResponse Client::ask_with_extension(Call call) {
  call.query = str("{}=true", kOwnershipParameter);
  HttpResponse answer = ask(call);
  call.query.clear();
  return answer.status == 400 ? ask(call) : answer;
}

Changed Client::change(Call call, const std::function<Finding()>& look) {
  if (call.url.empty() && abilities().shows_one_commit()) {
    fail(kInvalidArgument,
         "the catalog is shown as it was at one commit, so it cannot be changed. Use the branch "
         "without AT, or begin another there: CREATE BRANCH name");
  }
  const bool has_key = abilities().takes_idempotency_keys();
  if (has_key) call.headers["idempotency-key"] = new_idempotency_key();
  const HttpRequest request = request_for(call);
  runtime_->check_interrupt();
  std::string doubt;  // Why an attempt may have taken effect.
  for (Retries retries(*runtime_, settings_.retries);;) {
    HttpResponse answer;
    try {
      answer = send(request, Repeat::kOnlyIfUnheard, call.token);
      if (answer.status / 100 == 2) return {Finding::kHappened, std::move(answer.body)};
      if (doubt.empty() && is_refusal(answer.status)) {
        return {Finding::kCannotHappen, "", answer, describe(answer)};
      }
      if (doubt.empty()) doubt = describe(answer);
    } catch (const std::exception& failure) {
      const auto* error = dynamic_cast<const Error*>(&failure);
      const bool is_unheard =
          dynamic_cast<const Unsent*>(&failure) != nullptr ||
          (error != nullptr && error->code() != kIo && error->code() != kCancelled);
      if (doubt.empty() && is_unheard) throw;
      if (doubt.empty()) doubt = failure.what();
    }
    // From here on a refusal may be the answer to our own success.
    const Finding finding = try_to([&] {
      const Finding found = look();
      if (found == Finding::kHappened || found == Finding::kCannotHappen) return found;
      const bool may_resend = !is_refusal(answer.status) && (has_key || found == Finding::kNotYet);
      return may_resend && retries.wait(answer) ? Finding::kNotYet : Finding::kUnclear;
    });
    if (finding != Finding::kNotYet) return {.finding = finding, .cause = doubt};
  }
}

std::string Client::change_or_fail(Call call, std::string_view deed,
                                   const std::function<Finding()>& look) {
  Changed changed = change(std::move(call), look);
  if (!changed.is_done()) refuse(changed, deed);
  return std::move(changed.body);
}

void Client::refuse(const HttpResponse& answer, std::string_view deed) {
  fail(code_of(ErrorBody::parse(answer.status, answer.body)), "cannot {}: {}", deed,
       describe(answer));
}

void Client::refuse(const Changed& changed, std::string_view deed) {
  if (changed.is_refused()) refuse(changed.refusal, deed);
  fail(kCommitUnknown, "it is unknown whether the request to {} took effect: {}", deed,
       changed.cause);
}

std::string Client::describe(const HttpResponse& answer) {
  const bool is_anonymous = settings_.login.token.empty() && !settings_.login.gets_tokens() &&
                            settings_.login.basic.empty() && !settings_.signs &&
                            headers_in(given_).empty();
  return str("{} answered {}{}", uri(),
             login_.without_secrets(ErrorBody::parse(answer.status, answer.body).to_string()),
             answer.status / 100 == 3               ? "; redirects are not followed"
             : answer.status == 401 && is_anonymous ? "; set 'token' or 'credential'"
                                                    : "");
}

std::string Client::new_idempotency_key() const {
  return make_uuid(7, to_big_endian(runtime_->now_ms(), 6) + runtime_->random_bytes(10));
}

}  // namespace nunatak::rest
