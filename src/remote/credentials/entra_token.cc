// The Azure SDK's credential chain: the environment, workload and managed identities, and the CLI.
#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/client_secret_credential.hpp>
#include <azure/identity/default_azure_credential.hpp>
#include <azure/identity/managed_identity_credential.hpp>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/credentials/cloud_tokens.h"
#include "remote/http/authorities.h"

namespace nunatak {
namespace {

std::unique_ptr<Azure::Core::Credentials::TokenCredential> credential_of(const EntraLogin& login) {
  Azure::Core::Http::CurlTransportOptions curl;
  curl.CAInfo = system_ca_file();
  Azure::Identity::ClientSecretCredentialOptions options;
  options.Transport.Transport = std::make_shared<Azure::Core::Http::CurlTransport>(curl);
  if (!login.client_secret.empty()) {
    return std::make_unique<Azure::Identity::ClientSecretCredential>(
        login.tenant_id, login.client_id, login.client_secret, options);
  }
  if (!login.client_id.empty())
    return std::make_unique<Azure::Identity::ManagedIdentityCredential>(login.client_id, options);
  return std::make_unique<Azure::Identity::DefaultAzureCredential>(options);
}

}  // namespace

CloudToken fetch_entra_token(const EntraLogin& login, std::string_view advice) {
  using namespace std::chrono;
  Azure::Core::Credentials::TokenRequestContext request;
  request.Scopes = login.scopes;
  if (request.Scopes.empty()) request.Scopes = {"https://storage.azure.com/.default"};
  try {
    const auto token = credential_of(login)->GetToken(request, Azure::Core::Context());
    const auto expiry = static_cast<system_clock::time_point>(token.ExpiresOn).time_since_epoch();
    return {token.Token, duration_cast<milliseconds>(expiry).count()};
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    fail(kDenied, "no Azure token could be had ({}); {}",
         printable(message.substr(0, message.find('\n'))), advice);
  }
}

}  // namespace nunatak
