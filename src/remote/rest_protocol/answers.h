// The bodies of answers. Readers throw kCorrupt.
#pragma once

#include "kernel/catalog/catalog_backend.h"

namespace nunatak::rest {

struct ErrorBody {
  // Takes any text, since a gateway may have answered.
  static ErrorBody parse(int status, std::string_view body);
  std::string to_json() const;
  std::string to_string() const;  // As "404 NoSuchTableException: message".

  int code = 0;      // The HTTP status.
  std::string type;  // Java dispatches on names such as NoSuchTableException.
  std::string message;
};

struct CatalogConfig {
  static CatalogConfig read(const Json& json);
  std::string to_json() const;

  Properties defaults;
  Properties overrides;
  std::vector<std::string> endpoints;  // As "GET /v1/{prefix}/namespaces". Empty if not listed.
  std::optional<std::string> idempotency_key_lifetime;
};

struct StorageCredential {
  std::string prefix;
  Properties config;
};
// The member "storage-credentials" of an object.
std::vector<StorageCredential> read_credentials(const Json& object);
void write_credentials(JsonWriter& out, const std::vector<StorageCredential>& credentials);

// An extension of our server's. With this query parameter, a namespace's properties include its
// dropped tables, and a table's config has these keys, which say what Ownership does.
inline constexpr std::string_view kOwnershipParameter = "nunatak-ownership";
inline const std::string kWhyBorrowedKey = "nunatak.why-borrowed";
inline const std::string kIsLinkKey = "nunatak.is-link";
inline const std::string kHasTwinKey = "nunatak.has-twin";

// What loading, creating, registering or committing to a table gives.
struct TableAnswer {
  static TableAnswer read(const Json& json);

  TableState state;  // A staged table has no location.
  Properties config;
  std::vector<StorageCredential> credentials;
  std::optional<Json> restrictions;  // On reading.
  Properties signing;                // The remote-signing-config, as header.NAME and property.NAME.
};

ViewState read_view_answer(const Json& json);
std::string view_answer_json(const ViewState& view);

}  // namespace nunatak::rest
