// What a client needs to reach a table's files in S3.
#pragma once

#include <map>
#include <mutex>

#include "apps/server/confinement/fence.h"
#include "apps/server/options.h"
#include "remote/aws/aws_identity.h"
#include "remote/aws/sts.h"
#include "remote/http/transport.h"

namespace nunatak::server {

class Vending {
 public:
  Vending(VendingOptions options, const Properties& settings, std::shared_ptr<Runtime> runtime);

  // Where S3 is, for the catalog's defaults, which a client's own settings outrank.
  const Properties& default_settings() const { return default_settings_; }
  // The region, the encryption and any public endpoint, if the table is in S3. No secret is among
  // them.
  Properties public_settings(const std::string& location) const;
  // Short-lived keys to these folders and no others, as settings. None unless there is a role.
  Properties keys(const std::string& principal, const Fence& fence, bool may_write);
  // Throws kDenied unless such keys would allow the request. It has only the headers that count.
  HttpRequest sign(const std::string& principal, const Fence& fence, bool may_write,
                   const HttpRequest& asked, const std::string& region);

 private:
  struct Keys {
    Properties settings;
    int64_t renew_at_ms = 0;
  };

  std::vector<std::string> endpoints_in(const std::string& region) const;
  Keys assume_role(const std::string& principal, const std::string& policy);

  const VendingOptions options_;
  const Properties settings_;
  std::shared_ptr<Runtime> runtime_;
  std::string endpoint_;  // The server's own. Empty for AWS.
  Properties default_settings_;
  Properties public_settings_;
  std::optional<Sts> sts_;
  std::optional<AwsIdentity> identity_;

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Keys> issued_;  // By principal and policy.
};

}  // namespace nunatak::server
