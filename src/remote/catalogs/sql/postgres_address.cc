#include <libpq-fe.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/sql/postgres.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

[[noreturn]] void refuse_uri() {
  fail(kInvalidArgument,
       "a PostgreSQL catalog's URI is written as postgresql://user:password@host:5432/database, "
       "with any @ : / ? or % in the password percent-encoded");
}

std::string decoded(std::string_view text) {
  auto plain = url_decode(text);
  if (!plain) refuse_uri();
  return std::move(*plain);
}

// Empty if libpq does not take the text.
std::optional<Properties> parse_keywords(const std::string& text) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      PQconninfoParse(text.c_str(), nullptr), PQconninfoFree);
  if (!parsed) return std::nullopt;
  Properties keywords;
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) keywords[option->keyword] = option->val;
  }
  return keywords;
}

// False if it is neither libpq's nor one of JDBC's that libpq has under another name.
bool add_parameter(Properties& keywords, std::string_view name, const std::string& value) {
  const std::string key = to_lower(name);
  const bool is_on = !equals_ignoring_case(value, "false");
  const Properties kRenamed{{"applicationname", "application_name"},
                            {"channelbinding", "channel_binding"},
                            {"kerberosservername", "krbsrvname"}};
  if (key == "currentschema") {
    keywords["options"] += " -csearch_path=" + join(split(value, ' '), "\\ ");
  } else if (key == "readonly") {
    if (is_on) keywords["options"] += " -cdefault_transaction_read_only=on";
  } else if (key == "options") {
    keywords[key] += " " + value;
  } else if (key == "ssl" || key == "usessl" || key == "verifyservercertificate") {
    if (is_on) keywords.try_emplace("sslmode", "verify-full");
  } else if (kRenamed.contains(key)) {
    keywords[kRenamed.at(key)] = value;
  } else if (key.find(' ') == key.npos && parse_keywords(key + "=x")) {
    keywords[key] = value;
  } else {
    return false;
  }
  return true;
}

// Java hands each jdbc.* to its driver. Those that only tune that driver mean nothing here.
void add_settings(Properties& keywords, const Properties& settings) {
  constexpr std::string_view kPrefix = "jdbc.";
  for (const auto& [key, value] : settings) {
    if (key.starts_with("ssl")) {
      fail(kUnsupported,
           "PostgreSQL does not take the setting {}; use jdbc.sslmode, jdbc.sslrootcert and their "
           "kin",
           excerpt(key));
    }
    if (!key.starts_with(kPrefix) || value.empty()) continue;
    const std::string name = to_lower(key.substr(kPrefix.size()));
    if (add_parameter(keywords, name, value)) continue;
    for (const char* word : {"ssl", "tls", "gss", "auth", "jaas", "sspi", "spnego", "socketfactory",
                             "role", "schema"}) {
      if (name.find(word) != name.npos && name != "schema-version")
        fail(kUnsupported, "the setting {} is not supported, and is not safe to ignore",
             excerpt(key));
    }
  }
}

}  // namespace

PostgresAddress::PostgresAddress(std::string_view uri, const Properties& settings)
    : max_connections(size_property(settings, "clients", 16)),
      timeout_ms(size_property(settings, "timeout-ms", 60'000)) {
  const size_t slashes = uri.find("://");
  if (slashes == uri.npos) refuse_uri();
  uri.remove_prefix(slashes + 3);
  std::string_view place = uri.substr(0, uri.find('?'));
  const std::string_view parameters = uri.substr(std::min(place.size() + 1, uri.size()));
  // Unlike libpq, SQLAlchemy lets a password hold a slash.
  std::string_view who;
  if (const size_t at = place.rfind('@'); at != place.npos) {
    who = place.substr(0, at);
    place.remove_prefix(at + 1);
  }
  auto parsed = parse_keywords(str("postgresql://{}", place));
  if (!parsed || text_property(*parsed, "port").find_first_not_of("0123456789,") != uri.npos)
    refuse_uri();
  keywords = std::move(*parsed);
  title = str("postgresql://{}", printable(place));

  const size_t colon = who.find(':');
  if (!who.empty()) keywords["user"] = decoded(who.substr(0, colon));
  if (colon != who.npos) keywords["password"] = decoded(who.substr(colon + 1));
  add_settings(keywords, settings);
  for (const std::string& parameter : split(parameters, '&')) {
    if (parameter.empty()) continue;
    const size_t equals = parameter.find('=');
    if (equals == parameter.npos) refuse_uri();
    const std::string key = parameter.substr(0, equals);
    if (!add_parameter(keywords, key, decoded(parameter.substr(equals + 1))))
      fail(kInvalidArgument, "PostgreSQL has no connection parameter {}", excerpt(key));
  }

  for (const char* key : {"user", "password"}) {
    const std::string value = text_property(settings, str("jdbc.{}", key));
    if (!value.empty()) keywords[key] = value;
  }
  keywords.try_emplace("connect_timeout", "10");
  keywords.try_emplace("fallback_application_name", "nunatak");
  keywords["client_encoding"] = "UTF8";
}

}  // namespace nunatak
