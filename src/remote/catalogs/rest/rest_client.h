// Requests to one REST catalog: its configuration, endpoints, retries and errors.
#pragma once

#include "kernel/base/error.h"
#include "remote/catalogs/rest/rest_abilities.h"
#include "remote/catalogs/rest/rest_catalog.h"
#include "remote/catalogs/rest/rest_login.h"

namespace nunatak::rest {

struct Call {
  std::string method;
  std::string route;  // Below the prefix, as the spec writes it: "/namespaces/{namespace}".
  TableName name;     // It fills in the route.
  std::string body;
  std::string query;
  Properties headers;
  std::string token;  // A table's own, which is tried first.
  std::string plan_id;
  std::optional<std::string> prefix;  // In place of the catalog's.
  std::string url;                    // In place of the route, for another API of the server's.
};

// What a look at the catalog says of a change whose answer was lost.
enum class Finding {
  kHappened,
  kCannotHappen,  // Neither did it, nor can it any more.
  kNotYet,        // And it is safe to send it again.
  kUnclear,
};

struct Changed {
  bool is_done() const { return finding == Finding::kHappened; }
  bool is_refused() const { return refusal.status != 0; }

  Finding finding;       // Never kNotYet.
  std::string body;      // Of the answer, if it was a success and was heard.
  HttpResponse refusal;  // With kCannotHappen, if the server simply said no.
  std::string cause;
};

// Any thread may call it.
class Client {
 public:
  Client(const Properties& given, const RestStorage& storage, std::shared_ptr<Runtime> runtime);

  Runtime& runtime() const { return *runtime_; }
  const std::string& uri() const { return settings_.uri; }
  const Properties& given() const { return given_; }
  // The server's defaults, then what was given, then the server's overrides.
  const Properties& properties() { return server().properties; }
  Abilities& abilities();
  bool offers(std::string_view method, std::string_view route) {
    return abilities().offers(method, route);
  }
  std::string encoded(const Namespace& space);
  // For a signer's requests, which storage sends: the URL of a route, whether or not it is offered,
  // and the value of the Authorization header.
  std::string route_url(const Call& call);
  std::string authorization() { return login_.authorization(); }

  // For a call that is harmless to repeat. Any status is an answer.
  HttpResponse ask(const Call& call);
  // The same, asking for what our own server adds to the answer. Others ignore the request.
  HttpResponse ask_with_extension(Call call);
  // For a call that must take effect at most once. Throws only if it certainly took none.
  Changed change(Call call, const std::function<Finding()>& look);
  // As change(), but throws unless it happened. `deed` is as in "cannot drop db.t".
  std::string change_or_fail(Call call, std::string_view deed,
                             const std::function<Finding()>& look);
  [[noreturn]] void refuse(const HttpResponse& answer, std::string_view deed);
  [[noreturn]] void refuse(const Changed& changed, std::string_view deed);

  std::string describe(const HttpResponse& answer);

  // Gives what `read` makes of a successful answer's JSON.
  template <typename Read>
  auto parsed(const HttpResponse& answer, std::string_view deed, const Read& read) {
    if (answer.status / 100 != 2) refuse(answer, deed);
    return at_place(str("cannot {}: the answer of {}", deed, uri()),
                    [&] { return read(Json::parse(answer.body)); });
  }

 private:
  struct Server {
    Properties properties;
    std::string root;  // Up to the prefix.
    std::string separator;
    Properties headers;
  };

  const Server& server();
  void require_tls(const std::string& url) const;
  std::string url_of(const Call& call);
  HttpRequest request_for(const Call& call);
  HttpResponse send(HttpRequest request, Repeat repeat, const std::string& token);
  HttpResponse send_as(HttpRequest& request, const std::string& authorization);
  std::string new_idempotency_key() const;

  const Properties given_;
  const Settings settings_;
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Transport> transport_;
  Login login_;
  Abilities abilities_;

  std::mutex mutex_;
  std::optional<Server> server_;  // Set once.
};

}  // namespace nunatak::rest
