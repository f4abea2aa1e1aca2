// Access tokens of Google and of Microsoft Entra, for their stores and their catalogs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/base/runtime.h"

namespace nunatak {

struct CloudToken {
  std::string text;
  int64_t expires_ms = 0;
};

// With neither a file nor its text, Google's application default credentials serve.
struct GoogleLogin {
  std::string file;
  std::string json;
  std::vector<std::string> scopes;  // By default, all of Google Cloud.
};

// A secret makes it a service principal, and a client id alone a managed identity. With neither,
// the Azure SDK's default chain serves.
struct EntraLogin {
  std::string tenant_id;
  std::string client_id;
  std::string client_secret;
  std::vector<std::string> scopes;  // By default, Azure Storage.
};

// `advice` ends the message if there are no credentials.
CloudToken fetch_google_token(const GoogleLogin& login, const std::shared_ptr<Runtime>& runtime,
                              std::string_view advice);
CloudToken fetch_entra_token(const EntraLogin& login, std::string_view advice);

}  // namespace nunatak
