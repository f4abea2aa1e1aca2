#include "remote/connect/secrets.h"

#include <algorithm>
#include <array>

#include "kernel/base/text.h"

namespace nunatak {
namespace {

constexpr std::string_view kMask = "***";

bool names_secret(std::string_view key) {
  constexpr std::array kWords{"pass",    "pwd",       "secret", "token",  "credential",       "key",
                              "header.", "signature", "sas",    "cookie", "connection-string"};
  const std::string lower = to_lower(key);
  const bool is_auth = lower.starts_with("auth") && lower != "auth.type";
  return is_auth || lower == "sig" || std::ranges::any_of(kWords, [&](const char* word) {
           return lower.find(word) != key.npos;
         });
}

// People leave all sorts of characters unescaped in a password, so this masks too much rather than
// too little.
std::string masked_uri(std::string_view uri) {
  std::vector<bool> hidden(uri.size());
  const auto hide = [&](size_t from, size_t to) {
    for (; from < std::min(to, uri.size()); ++from) hidden[from] = true;
  };
  // Without a colon, what comes before an @ is a user's name, or Azure's container.
  const size_t slashes = uri.find("://");
  const size_t colon = uri.find(':', slashes != uri.npos ? slashes + 3 : 0);
  if (const size_t at = uri.rfind('@'); at != uri.npos && colon < at) hide(colon + 1, at);
  for (size_t mark = 0; (mark = uri.find_first_of("?&;", mark)) != uri.npos;) {
    const size_t equals = uri.find_first_of("=?&;", ++mark);
    if (equals != uri.npos && uri[equals] == '=' && names_secret(uri.substr(mark, equals - mark)))
      hide(equals + 1, uri.find('&', equals));
  }
  std::string shown;
  for (size_t i = 0; i < uri.size(); ++i) {
    if (!hidden[i]) shown += uri[i];
    if (hidden[i] && !hidden[i - 1]) shown += kMask;
  }
  return shown;
}

}  // namespace

Properties masked(Properties settings) {
  for (auto& [key, value] : settings) {
    if (names_secret(key)) {
      value = kMask;
    } else if (value.find("://") != value.npos || value.find('@') != value.npos) {
      value = masked_uri(value);
    }
  }
  return settings;
}

}  // namespace nunatak
