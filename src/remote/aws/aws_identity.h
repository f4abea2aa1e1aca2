// Whose credentials sign a request to AWS.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kernel/base/runtime.h"
#include "nunatak/value.h"
#include "remote/aws/aws_sdk.h"

namespace nunatak {

// From the settings, the environment or a profile, with any roles that they name assumed. A profile
// that is named gives the credentials or fails: the machine's own role never stands in for it.
class AwsIdentity {
 public:
  AwsIdentity(const Properties& settings, std::string prefix,
              const std::shared_ptr<Runtime>& runtime);

  // `settings` may have been renewed since the first.
  AwsKeys keys(const Properties& settings) const;

 private:
  std::function<AwsKeys(const Properties&)> keys_;
};

}  // namespace nunatak
