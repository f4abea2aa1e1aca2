#pragma once

#include <string>

#include "remote/http/transport.h"

namespace nunatak {

struct AwsKeys {
  std::string id;
  std::string secret;
  std::string token;
};

// PREFIX.NAME, or else client.NAME.
std::string aws_setting(const Properties& settings, const std::string& prefix,
                        std::string_view name);
void check_aws_settings(const Properties& settings, const std::string& prefix);
std::string find_aws_region(const Properties& settings, const std::string& prefix);  // Or empty.
std::string aws_domain(std::string_view region);

// Signature Version 4. A request may be signed again.
void sign_v4(HttpRequest& request, const AwsKeys& keys, const std::string& region,
             const std::string& service, int64_t now_ms);

}  // namespace nunatak
