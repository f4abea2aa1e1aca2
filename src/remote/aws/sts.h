// AWS's Security Token Service, through the SDK's client.
#pragma once

#include "kernel/base/runtime.h"
#include "nunatak/value.h"
#include "remote/aws/aws_sdk.h"

namespace nunatak {

// Only the first must be given.
struct AwsRole {
  std::string arn;
  std::string session_name;
  std::string external_id;
  std::optional<int> seconds;
  std::string policy;
};

// Any thread may call it. It gives the settings PREFIX.access-key-id and its kin, with the time
// that they expire.
class Sts {
 public:
  // At PREFIX.sts-endpoint, or else where AWS's configuration says, or the region's.
  Sts(const Properties& settings, std::string prefix, std::shared_ptr<Runtime> runtime,
      int max_attempts = 4);

  // Whether it is AWS's own, and not that of a store that stands in for S3.
  bool is_amazons() const { return is_amazons_; }

  Properties assume_role(const AwsKeys& caller, const AwsRole& role) const;
  // For a web identity, whose token stands in for a signature.
  Properties assume_role_with_token(const std::string& token, const AwsRole& role) const;

 private:
  template <typename Request, typename Send>
  Properties ask(const AwsKeys& caller, const AwsRole& role, Request& request, Send send) const;

  std::string prefix_;
  std::shared_ptr<Runtime> runtime_;
  int max_attempts_;
  std::string region_;
  std::string url_;
  bool is_amazons_;
};

}  // namespace nunatak
