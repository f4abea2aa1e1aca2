#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "nunatak/value.h"

namespace nunatak {

// Leaves only letters, digits and "-._~" as they are, and "/" if asked to.
std::string url_encode(std::string_view text, bool keep_slashes = false);
// Empty if a "%" is not followed by two hexadecimal digits.
std::optional<std::string> url_decode(std::string_view text, bool plus_is_space = false);
// "a=1&b=2", for a query or a form.
std::string encode_query(const Properties& parameters);
std::optional<Properties> decode_query(std::string_view query);

struct Url {
  // Throws kInvalidArgument, without showing the text, unless it is an http or https URL.
  static Url parse(const std::string& text);

  std::string authority() const { return port.empty() ? host : host + ":" + port; }
  std::string origin() const { return scheme + "://" + authority(); }
  // For messages: the user, password and query may be secrets.
  std::string shown() const { return origin() + path; }
  bool is_loopback() const;

  std::string scheme;
  std::string host;  // In lower case. An IPv6 address has its brackets.
  std::string port;  // Empty for the scheme's usual one.
  std::string path;  // Still encoded, as is the query.
  std::string query;
};

std::string to_base64url(std::string_view bytes);  // Without padding.

}  // namespace nunatak
