#include "remote/http/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {

std::string url_encode(std::string_view text, bool keep_slashes) {
  const std::string_view plain = keep_slashes ? "-._~/" : "-._~";
  std::string result;
  for (const char& c : text) {
    if (is_letter(c) || is_digit(c) || plain.find(c) != plain.npos) {
      result += c;
    } else {
      result += "%" + to_hex({&c, 1});
    }
  }
  return result;
}

std::optional<std::string> url_decode(std::string_view text, bool plus_is_space) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      result += plus_is_space && text[i] == '+' ? ' ' : text[i];
      continue;
    }
    const auto byte = from_hex(text.substr(i + 1, 2));
    if (!byte || byte->size() != 1) return std::nullopt;
    result += *byte;
    i += 2;
  }
  return result;
}

std::string encode_query(const Properties& parameters) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : parameters) {
    pairs.push_back(url_encode(key) + "=" + url_encode(value));
  }
  return join(pairs, "&");
}

std::optional<Properties> decode_query(std::string_view query) {
  Properties parameters;
  for (const std::string& pair : split(query, '&')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    const auto key = url_decode(pair.substr(0, equals), true);
    const auto value = url_decode(equals == pair.npos ? "" : pair.substr(equals + 1), true);
    if (!key || !value) return std::nullopt;
    parameters[*key] = *value;
  }
  return parameters;
}

Url Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const CURLUcode code =
      text.find('\0') != text.npos
          ? CURLUE_MALFORMED_INPUT
          : curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_PATH_AS_IS);
  if (code != CURLUE_OK) fail(kInvalidArgument, "a URL is not valid: {}", curl_url_strerror(code));
  const auto part = [&](CURLUPart which) {
    char* found = nullptr;
    curl_url_get(parsed.get(), which, &found, CURLU_NO_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owner(found, curl_free);
    return std::string(found != nullptr ? found : "");
  };
  Url url{part(CURLUPART_SCHEME), to_lower(part(CURLUPART_HOST)), part(CURLUPART_PORT),
          part(CURLUPART_PATH), part(CURLUPART_QUERY)};
  if (url.scheme != "http" && url.scheme != "https") {
    fail(kInvalidArgument, "a URL must begin with http:// or https://");
  }
  return url;
}

bool Url::is_loopback() const {
  const bool is_address = host.find_first_not_of("0123456789.") == host.npos;
  return (is_address && host.starts_with("127.")) || host == "0.0.0.0" || host == "[::1]" ||
         host == "localhost" || host.ends_with(".localhost");
}

std::string to_base64url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

}  // namespace nunatak
