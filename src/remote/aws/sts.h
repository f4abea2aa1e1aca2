// AWS's Security Token Service.
#pragma once

#include "remote/aws/aws_signing.h"
#include "remote/http/retry.h"

namespace nunatak {

// Any thread may call it.
class Sts {
 public:
  // At PREFIX.sts-endpoint, or else the environment's, or the region's.
  Sts(const Properties& settings, std::string prefix, std::shared_ptr<Runtime> runtime);

  // `role` holds the parameters of AssumeRole; empty ones are left out. Gives the settings
  // PREFIX.access-key-id and its kin, with the time that they expire.
  Properties assume_role(const AwsKeys& caller, Properties role,
                         const RetryPolicy& retries = {}) const;

  // For a web identity, whose token stands in for a signature.
  Properties assume_role_with_token(std::string token, Properties role) const;

 private:
  Properties ask(const std::string& action, const AwsKeys* caller, Properties role,
                 const RetryPolicy& retries) const;

  std::string prefix_;
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Transport> transport_;
  std::string region_;
  std::string url_;
};

}  // namespace nunatak
