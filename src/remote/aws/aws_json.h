// What AWS's JSON services, such as Glue and KMS, have in common.
#pragma once

#include <functional>

#include "remote/http/transport.h"

namespace nunatak {

// From SERVICE.endpoint or the environment; empty if neither has one.
std::string given_aws_endpoint(const Properties& settings, const std::string& service);
// That, or else the region's, which is looked for at first use since it may take a request.
std::function<std::string()> aws_endpoint(const Properties& settings, const std::string& service);

// From ssl.cabundle or AWS_CA_BUNDLE; empty for the system's authorities.
std::string aws_ca_file(const Properties& settings);

HttpRequest aws_json_request(std::string endpoint, std::string target, std::string body);

struct AwsRefusal {
  explicit AwsRefusal(const HttpResponse& answer);

  bool asks_to_wait() const;
  std::string to_string() const;

  int status;
  std::string type;
  std::string message;
};

}  // namespace nunatak
