// Requests to one REST catalog: its configuration, endpoints, retries and errors.
#pragma once

#include <atomic>
#include <set>

#include "kernel/base/error.h"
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
};

// "/namespaces/{namespace}/tables", or the same for views; and the route of one of them.
std::string list_route(const TableName& name);
std::string route_of(const TableName& name);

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
  bool offers(const std::string& method, const std::string& route);
  std::string encoded(const Namespace& space);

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

  // Gives what `read` makes of a successful answer's JSON.
  template <typename Read>
  auto parsed(const HttpResponse& answer, std::string_view deed, const Read& read) {
    if (answer.status / 100 != 2) refuse(answer, deed);
    return at_place(str("cannot {}: the answer of {}", deed, uri()),
                    [&] { return read(Json::parse(answer.body)); });
  }

  // The server has shown that it is Nunatak's, which keeps track of ownership and drops by itself.
  std::atomic<bool> keeps_ownership = false;

 private:
  struct Server {
    Properties properties;
    std::string root;  // Up to and with the prefix.
    std::string separator;
    Properties headers;
    std::set<std::string> endpoints;
    bool takes_idempotency_keys = false;
  };

  const Server& server();
  HttpRequest request_for(const Call& call);
  HttpResponse send(HttpRequest request, Repeat repeat, const std::string& token);
  HttpResponse send_as(HttpRequest& request, const std::string& authorization);
  std::string describe(const HttpResponse& answer);
  std::string new_idempotency_key() const;

  const Properties given_;
  const Settings settings_;
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Transport> transport_;
  Login login_;

  std::mutex mutex_;
  std::optional<Server> server_;  // Set once.
};

}  // namespace nunatak::rest
