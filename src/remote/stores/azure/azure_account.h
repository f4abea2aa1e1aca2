#pragma once

#include <string>

#include "remote/credentials/lease.h"
#include "remote/http/transport.h"

namespace nunatak {

// Where an Azure container is, and how requests for it are authorized.
class AzureAccount {
 public:
  // `authority` is CONTAINER@HOST, or only the container if the settings name the account.
  AzureAccount(const std::string& authority, const Properties& settings,
               const std::shared_ptr<Runtime>& runtime);

  const std::string& container_url() const { return container_url_; }
  // Takes a request with a whole URL, perhaps one that it has seen before.
  void authorize(HttpRequest& request, const Properties& settings);

 private:
  std::string for_account(const Properties& settings, const std::string& key) const;
  std::string endpoint(const Properties& settings) const;

  std::shared_ptr<Runtime> runtime_;
  std::string host_;
  std::string name_;
  Properties connection_;  // The parts of a connection string, by names in lower case.
  std::string container_url_;
  Lease token_;
};

}  // namespace nunatak
