#pragma once

#include <mutex>

#include "remote/catalogs/rest/rest_settings.h"

namespace nunatak::rest {

// Who we are to a REST catalog. It gets OAuth2 tokens, and renews them before they expire.
// Any thread may call it. Whatever it throws, the catalog has been asked for nothing.
class Login {
 public:
  Login(const Settings& settings, Properties headers, std::shared_ptr<Transport> transport,
        std::shared_ptr<Runtime> runtime);

  // The value of the Authorization header; empty for none.
  std::string authorization();
  // After the server has refused `rejected`. False if there is nothing else to try.
  bool renew(const std::string& rejected);
  // A server's words, fit to show: some quote the secret that they refuse.
  std::string without_secrets(std::string text);

 private:
  void keep(std::string token, std::optional<int64_t> lifetime_ms);
  void fetch();
  void fetch_from_cloud();
  HttpRequest token_request() const;
  std::string masked(std::string text) const;

  const LoginSettings settings_;
  const RetryPolicy retries_;
  const Properties headers_;
  std::shared_ptr<Transport> transport_;
  std::shared_ptr<Runtime> runtime_;

  std::mutex mutex_;
  std::string token_;
  std::string last_token_;
  int64_t renew_at_ms_ = INT64_MAX;
};

}  // namespace nunatak::rest
