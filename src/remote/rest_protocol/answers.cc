#include "remote/rest_protocol/answers.h"

#include "kernel/base/text.h"
#include "kernel/metadata/json_parts.h"
#include "kernel/metadata/metadata_json.h"
#include "remote/rest_protocol/request.h"

namespace nunatak::rest {
namespace {

// Unlike Json's own, these errors show no value: it may be a secret.
Properties settings_at(const Json& json, std::string_view key) {
  try {
    const Json* member = json.find(key);
    return member != nullptr ? member->properties() : Properties();
  } catch (const Error&) {
    fail(kCorrupt, "'{}' must be an object of strings", key);
  }
}

Properties read_signing(const Json& answer) {
  Properties settings;
  const Json* signing = answer.find("remote-signing-config");
  if (signing == nullptr) return settings;
  for (const auto& [name, value] : settings_at(*signing, "properties"))
    settings["property." + name] = value;
  if (const Json* headers = signing->find("headers")) {
    const bool is_sound = tolerating({kCorrupt}, [&] {
      for (const Json& header : headers->members())
        settings["header." + to_lower(header.key())] = join(read_strings(header.items()), ", ");
    });
    if (!is_sound)
      fail(kCorrupt, "the headers of 'remote-signing-config' must be lists of strings");
  }
  return settings;
}

}  // namespace

ErrorBody ErrorBody::parse(int status, std::string_view body) {
  try {
    const Json json = Json::parse(body);
    const Json* nested = json.find("error");
    if (nested != nullptr && nested->kind() == Json::Kind::kString) {  // OAuth's form.
      return {status, nested->string(), json.optional_string("error_description").value_or("")};
    }
    const Json& error = nested != nullptr ? *nested : json;
    return {status, error.optional_string("type").value_or(""),
            error.optional_string("message").value_or("")};
  } catch (const Error&) {
    return {status};
  }
}

std::string ErrorBody::to_json() const {
  JsonWriter out;
  out.begin_object().key("error").begin_object();
  out.member("message", is_utf8(message) ? message : printable(message));
  return out.member("type", type).member("code", code).end_object().end_object().take();
}

std::string ErrorBody::to_string() const {
  return std::to_string(code) + (type.empty() ? "" : " " + type) +
         (message.empty() ? "" : ": " + message);
}

CatalogConfig CatalogConfig::read(const Json& json) {
  return {settings_at(json, "defaults"), settings_at(json, "overrides"),
          read_strings(json.optional_items("endpoints")),
          json.optional_string("idempotency-key-lifetime")};
}

std::string CatalogConfig::to_json() const {
  JsonWriter out;
  out.begin_object().member("defaults", defaults).member("overrides", overrides);
  if (!endpoints.empty()) out.member("endpoints", endpoints);
  return out.member("idempotency-key-lifetime", idempotency_key_lifetime).end_object().take();
}

std::vector<StorageCredential> read_credentials(const Json& object) {
  std::vector<StorageCredential> credentials;
  try {
    for (const Json& one : object.optional_items("storage-credentials")) {
      credentials.push_back({one["prefix"].string(), one["config"].properties()});
    }
  } catch (const Error&) {
    fail(kCorrupt, "'storage-credentials' must list objects with a prefix and a config");
  }
  return credentials;
}

void write_credentials(JsonWriter& out, const std::vector<StorageCredential>& credentials) {
  out.key("storage-credentials").begin_array();
  for (const StorageCredential& one : credentials) {
    out.begin_object().member("prefix", one.prefix).member("config", one.config).end_object();
  }
  out.end_array();
}

TableAnswer TableAnswer::read(const Json& json) {
  const Json* restrictions = json.find("read-restrictions");
  return {{std::make_shared<TableMetadata>(read_table(json["metadata"])),
           json.optional_string("metadata-location").value_or("")},
          settings_at(json, "config"),
          read_credentials(json),
          restrictions != nullptr ? std::optional(*restrictions) : std::nullopt,
          read_signing(json)};
}

ViewState read_view_answer(const Json& json) {
  return {read_view(json["metadata"]), json["metadata-location"].string()};
}

std::string view_answer_json(const ViewState& view) {
  JsonWriter out;
  out.begin_object().member("metadata-location", view.location);
  out.key("metadata").raw(to_json(view.metadata));
  return out.member("config", Properties()).end_object().take();
}

}  // namespace nunatak::rest
