#include "remote/catalogs/rest/rest_grants.h"

#include <algorithm>

#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/rest/rest_signing.h"

namespace nunatak::rest {
namespace {

struct Access {
  // The longest prefix that covers `path` adds its credentials to the rest.
  Properties at(const std::string& path, Client& client, const TableName& name) const {
    const StorageCredential* best = nullptr;
    for (const StorageCredential& one : credentials) {
      const bool is_longer = best == nullptr || one.prefix.size() > best->prefix.size();
      if (is_longer && (path + "/").starts_with(one.prefix)) best = &one;
    }
    Properties settings = best != nullptr ? best->config : Properties();
    settings.insert(config.begin(), config.end());
    // A catalog names its signer by the keys that signer_settings() reads, and by no others.
    settings.erase("s3.signer.url");
    if (usual_scheme(path.substr(0, path.find(':'))) == "s3") {
      for (auto& [key, value] : signer_settings(client, name, settings, signing))
        settings[key] = std::move(value);
    }
    std::erase_if(settings, [](const auto& setting) {
      const std::string family = setting.first.substr(0, setting.first.find('.'));
      return family != "s3" && family != "client" && family != "gcs" && family != "adls";
    });
    return settings;
  }

  Properties config;
  std::vector<StorageCredential> credentials;
  Properties signing;
};

// Storage has the user's own settings already.
Access access_in(Client& client, const TableAnswer& table) {
  Access access{table.config, table.credentials, table.signing};
  std::ranges::set_difference(client.properties(), client.given(),
                              std::inserter(access.config, access.config.end()));
  return access;
}

Access renewed(Client& client, const TableName& name, Access access,
               const std::optional<Call>& staging) {
  const std::string deed = "renew the credentials for " + name.to_string();
  const std::string route = route_of(name) + "/credentials";
  if (client.offers("GET", route)) {
    const HttpResponse answer = client.ask({.method = "GET",
                                            .route = route,
                                            .name = name,
                                            .token = text_property(access.config, "token")});
    if (answer.status != 404) {
      access.credentials = client.parsed(answer, deed, read_credentials);
      if (!access.credentials.empty()) return access;
    }
  }
  HttpResponse answer = client.ask({"GET", route_of(name), name});
  if (answer.status == 404 && staging) answer = client.ask(*staging);
  return access_in(client, client.parsed(answer, deed, TableAnswer::read));
}

}  // namespace

void grant_access(const RestStorage& storage, const std::shared_ptr<Client>& client,
                  const TableName& name, const TableAnswer& table,
                  const std::optional<Call>& staging) {
  const Access access = access_in(*client, table);
  // Two tables may get different credentials for one wide prefix, so each folder gets its own too.
  const TableMetadata& metadata = *table.state.metadata;
  const std::string home(without_trailing_slash(metadata.location));
  std::set<std::string> prefixes{home + "/"};
  for (const std::string& folder : {data_folder(metadata), metadata_folder(metadata)}) {
    if (!folder.starts_with(home + "/")) prefixes.insert(folder + "/");
  }
  for (const StorageCredential& one : access.credentials) prefixes.insert(one.prefix);

  for (const std::string& prefix : prefixes) {
    const Properties settings = access.at(prefix, *client, name);
    if (settings.empty() || prefix.starts_with("file:") || prefix.starts_with('/')) continue;
    storage.grant(prefix, settings, [client, name, access, staging, prefix] {
      return renewed(*client, name, access, staging).at(prefix, *client, name);
    });
  }
}

}  // namespace nunatak::rest
