// A REST catalog's settings, under PyIceberg's keys or Java's.
#pragma once

#include <functional>
#include <optional>

#include "remote/credentials/cloud_tokens.h"
#include "remote/http/retry.h"

namespace nunatak::rest {

struct LoginSettings {
  // Whether it can get a token without having one.
  bool gets_tokens() const { return cloud || !client_secret.empty(); }

  std::string basic;  // "user:password".
  std::string token;
  std::optional<int64_t> token_lifetime_ms;
  std::string client_id;
  std::string client_secret;
  bool sends_secret_as_basic = false;
  std::string token_url;
  Properties token_parameters;
  std::function<CloudToken(const std::shared_ptr<Runtime>&)> cloud;  // Google's or Entra's.
};

struct Settings {
  // Throws kInvalidArgument or kUnsupported, naming the key.
  static Settings read(const Properties& all);

  std::string uri;
  HttpOptions http;
  RetryPolicy retries;
  LoginSettings login;
  bool signs = false;
};

// The setting `key` as a URL without a closing slash. Characters that a path cannot hold, such as
// the "|" of a Nessie branch, are encoded.
std::string url_setting(const Properties& all, std::string_view key);
std::string encode_path(std::string_view path);

// From the settings "header.NAME".
Properties headers_in(const Properties& all);

}  // namespace nunatak::rest
