// The Azure SDK's credential chain: the environment, workload and managed identities, and the CLI.
#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/client_secret_credential.hpp>
#include <azure/identity/default_azure_credential.hpp>
#include <azure/identity/managed_identity_credential.hpp>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/authorities.h"
#include "remote/stores/azure/azure_account.h"

namespace nunatak {
namespace {

std::unique_ptr<Azure::Core::Credentials::TokenCredential> credential_of(
    const Properties& settings) {
  Azure::Core::Http::CurlTransportOptions curl;
  curl.CAInfo = system_ca_file();
  Azure::Identity::ClientSecretCredentialOptions options;
  options.Transport.Transport = std::make_shared<Azure::Core::Http::CurlTransport>(curl);
  const std::string client = text_property(settings, "adls.client-id");
  if (const std::string secret = text_property(settings, "adls.client-secret"); !secret.empty()) {
    return std::make_unique<Azure::Identity::ClientSecretCredential>(
        text_property(settings, "adls.tenant-id"), client, secret, options);
  }
  if (!client.empty())
    return std::make_unique<Azure::Identity::ManagedIdentityCredential>(client, options);
  return std::make_unique<Azure::Identity::DefaultAzureCredential>(options);
}

}  // namespace

Properties fetch_azure_token(const Properties& settings) {
  using namespace std::chrono;
  Azure::Core::Credentials::TokenRequestContext request;
  request.Scopes = {"https://storage.azure.com/.default"};
  try {
    const auto token = credential_of(settings)->GetToken(request, Azure::Core::Context());
    const auto expiry = static_cast<system_clock::time_point>(token.ExpiresOn).time_since_epoch();
    return {
        {"adls.token", token.Token},
        {"adls.token-expires-at-ms", std::to_string(duration_cast<milliseconds>(expiry).count())}};
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    fail(kDenied,
         "no Azure token could be had ({}); set adls.account-key, adls.sas-token or adls.anon=true",
         printable(message.substr(0, message.find('\n'))));
  }
}

}  // namespace nunatak
