#include "apps/server/auth/authenticator.h"

#include "apps/server/refusal.h"
#include "apps/server/telemetry.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/url.h"

namespace nunatak::server {
namespace {

constexpr std::chrono::milliseconds kRereadAfter(250);
// A token that was made a moment ago should work, but unknown ones must not flood the database.
constexpr std::chrono::milliseconds kRereadForUnknownAfter(10);
constexpr size_t kMaxCachedSessions = 10'000;
constexpr std::string_view kSessionPrefix = "nunatak_session_";
constexpr std::string_view kExchange = "urn:ietf:params:oauth:grant-type:token-exchange";

// What follows the scheme in the Authorization header; empty for another scheme.
std::string credentials_of(const Incoming& request, std::string_view scheme) {
  const std::string header = text_property(request.headers, "authorization");
  const size_t space = header.find(' ');
  if (space == header.npos || !equals_ignoring_case(header.substr(0, space), scheme)) return "";
  return std::string(trim(std::string_view(header).substr(space)));
}

std::string without_port(const std::string& authority) {
  const size_t colon = authority.find_last_not_of("0123456789");
  return colon != authority.npos && authority[colon] == ':' ? authority.substr(0, colon)
                                                            : authority;
}

HttpResponse oauth_error(int status, const char* code, const char* description) {
  return json_response(
      JsonWriter().value(Properties{{"error", code}, {"error_description", description}}).take(),
      status);
}

}  // namespace

Authenticator::Authenticator(State& state, const ServerOptions& options,
                             std::shared_ptr<Runtime> runtime)
    : state_(state), runtime_(std::move(runtime)), session_ms_(options.session_ms) {
  if (options.oidc.issuer.empty()) return;
  oidc_.emplace(options.oidc, runtime_);
  authenticates_ = true;
}

bool Authenticator::authenticates() {
  if (!authenticates_ && !directory(kRereadAfter)->by_name.empty()) authenticates_ = true;
  return authenticates_;
}

void Authenticator::check_origin(const Incoming& request) {
  // A browser sends no token by itself, so with authentication a page has nothing to borrow.
  if (authenticates()) return;
  const std::string host = text_property(request.headers, "host");
  if (!is_loopback_host(without_port(host))) {
    fail(kDenied, "without authentication the server answers only to localhost, not to {}",
         excerpt(host));
  }
  const auto origin = request.headers.find("origin");
  if (origin != request.headers.end() && origin->second != "http://" + host &&
      origin->second != "https://" + host) {
    fail(kDenied, "a page of {} may not use this server", excerpt(origin->second));
  }
}

Principal Authenticator::identify(const Incoming& request) {
  if (!authenticates()) return {"anonymous", {{Role::kAdmin}}};
  const std::string token = credentials_of(request, "Bearer");
  if (auto principal = holder_of_oidc(token)) return std::move(*principal);
  if (const auto account = holder_of(token)) return account->principal;
  throw Refusal(
      401, "NotAuthorizedException",
      token.empty() ? "a bearer token is needed" : "the token is unknown, or has expired");
}

HttpResponse Authenticator::issue_token(const Incoming& request) {
  // ClickHouse may put the parameters in the query. The body's come later, and so win.
  const size_t query = std::min(request.target.find('?'), request.target.size() - 1) + 1;
  const auto form =
      decode_query(str("{}&{}", request.target.substr(query), request.read_body(kMaxFormBytes)));
  if (!form) return oauth_error(400, "invalid_request", "the body is not a form");
  const std::string grant = text_property(*form, "grant_type");
  if (grant != "client_credentials" && grant != kExchange) {
    return oauth_error(400, "unsupported_grant_type", "use client credentials or token exchange");
  }
  const std::string token = new_token(*runtime_, kSessionPrefix);
  int64_t lifetime_ms = session_ms_;
  if (authenticates()) {
    // Java renews by exchanging its token, and adds its credentials if that has expired.
    auto account = client_of(request, *form);
    if (!account && grant == kExchange) account = holder_of(text_property(*form, "subject_token"));
    if (!account) {
      return oauth_error(401, "invalid_client", "the credentials are unknown, or have expired");
    }
    const int64_t now_ms = runtime_->now_ms();
    lifetime_ms = std::min(lifetime_ms, account->expires_ms - now_ms);
    state_.execute("INSERT INTO nunatak_sessions VALUES ($1, $2, $3, $4)",
                   {digest_of(token), account->token_digest, std::to_string(now_ms + lifetime_ms)});
  }
  JsonWriter out;
  out.begin_object().member("access_token", token).member("token_type", "bearer");
  out.member("issued_token_type", "urn:ietf:params:oauth:token-type:access_token");
  return json_response(out.member("expires_in", lifetime_ms / kSecondMs).end_object().take());
}

// If the accounts cannot be read, nobody is let in.
std::shared_ptr<const Authenticator::Directory> Authenticator::directory(
    std::chrono::milliseconds oldest) {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (directory_ && now < directory_->read_at + oldest) return directory_;
  auto read = std::make_shared<Directory>(now);
  try {
    for (const Account& account : Accounts(state_, *runtime_).all()) {
      const Account& kept = read->by_name[account.principal.name] = account;
      if (!kept.token_digest.empty()) read->by_digest[kept.token_digest] = &kept;
    }
  } catch (const Error& error) {
    LogLine("error", "state").with("message", error.what());
    throw Refusal(503, "ServiceUnavailableException", "the accounts cannot be read");
  }
  return directory_ = std::move(read);
}

std::optional<Account> Authenticator::account_with(const std::string& digest) {
  auto known = directory(kRereadAfter);
  if (!known->by_digest.contains(digest)) known = directory(kRereadForUnknownAfter);
  const auto found = known->by_digest.find(digest);
  if (found == known->by_digest.end() || found->second->expires_ms <= runtime_->now_ms()) return {};
  return *found->second;
}

std::optional<Account> Authenticator::holder_of(const std::string& token) {
  const std::string digest = digest_of(token);
  if (!token.starts_with(kSessionPrefix)) return account_with(digest);
  std::unique_lock lock(mutex_);
  const auto cached = sessions_.find(digest);
  Session session = cached != sessions_.end() ? cached->second : Session();
  lock.unlock();
  if (session.account_digest.empty()) {
    const auto rows = state_.query(
        "SELECT account_digest, expires_ms FROM nunatak_sessions "
        "WHERE catalog_name = $1 AND token_digest = $2",
        {digest});
    if (rows.empty()) return {};
    session = {rows[0][0], std::stoll(rows[0][1])};
    const std::lock_guard relock(mutex_);
    if (sessions_.size() == kMaxCachedSessions) sessions_.clear();
    sessions_[digest] = session;
  }
  // It ends with the token that it was issued for.
  return session.expires_ms > runtime_->now_ms() ? account_with(session.account_digest)
                                                 : std::nullopt;
}

std::optional<Principal> Authenticator::holder_of_oidc(const std::string& token) {
  const auto identity = oidc_ ? oidc_->verify(token) : std::nullopt;
  if (!identity) return {};
  Principal principal{kSubjectPrefix + identity->subject};
  std::vector<std::string> names{principal.name};
  for (const std::string& group : identity->groups) names.push_back(kGroupPrefix + group);
  const auto known = directory(kRereadAfter);
  for (const std::string& name : names) {
    const auto found = known->by_name.find(name);
    if (found == known->by_name.end() || found->second.expires_ms <= runtime_->now_ms()) continue;
    std::ranges::copy(found->second.principal.grants, std::back_inserter(principal.grants));
  }
  return principal;
}

std::optional<Account> Authenticator::client_of(const Incoming& request, const Properties& form) {
  std::string id = text_property(form, "client_id");
  std::string secret = text_property(form, "client_secret");
  if (secret.empty()) {
    const std::string pair = from_base64(credentials_of(request, "Basic")).value_or("");
    const size_t colon = pair.find(':');
    id = colon == pair.npos ? "" : url_decode(pair.substr(0, colon)).value_or(pair);
    secret = pair.substr(colon + 1);
  }
  auto account = account_with(digest_of(secret));
  return account && (id.empty() || id == account->principal.name) ? account : std::nullopt;
}

}  // namespace nunatak::server
