// AWS's Security Token Service.
#pragma once

#include "net/retry.h"
#include "storage/aws_signing.h"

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

 private:
  std::string prefix_;
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Transport> transport_;
  std::string region_;
  std::string url_;
};

}  // namespace nunatak
