#include "remote/aws/aws_json.h"

#include <future>

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws_endpoints.h"
#include "remote/aws/aws_settings.h"
#include "remote/credentials/settings.h"
#include "remote/http/url.h"

namespace nunatak {

std::string given_aws_endpoint(const Properties& settings, const std::string& service) {
  const std::string key = service + ".endpoint";
  std::string given = text_property(settings, key, environment_endpoint(service));
  if (settings.contains(key) || !given.empty()) at_place(key, [&] { Url::parse(given); });
  return given;
}

std::function<std::string()> aws_endpoint(const Properties& settings, const std::string& service) {
  const std::shared_future<std::string> endpoint =
      std::async(std::launch::deferred, [=, given = given_aws_endpoint(settings, service)] {
        if (!given.empty()) return given;
        if (std::string own = configured_endpoint(settings, service, service); !own.empty())
          return own;
        return regional_endpoint(settings, service, service, aws_region(settings, service)) + "/";
      });
  return [endpoint] { return endpoint.get(); };
}

std::string aws_ca_file(const Properties& settings) {
  return text_property(settings, "ssl.cabundle", first_variable({"AWS_CA_BUNDLE"}));
}

HttpRequest aws_json_request(std::string endpoint, std::string target, std::string body) {
  return {"POST",
          std::move(endpoint),
          {{"content-type", "application/x-amz-json-1.1"}, {"x-amz-target", std::move(target)}},
          std::move(body)};
}

AwsRefusal::AwsRefusal(const HttpResponse& answer)
    : status(answer.status), type(text_property(answer.headers, "x-amzn-errortype")) {
  try {
    const Json body = Json::parse(answer.body);
    type = body.optional_string("__type").value_or(type);
    message =
        body.optional_string("Message").value_or(body.optional_string("message").value_or(""));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a proxy answers in its own way.
  }
  // As in "prefix#Type:suffix".
  type = type.substr(0, type.find(':'));
  type.erase(0, type.find('#') + 1);
  // A complaint about a signature goes on to quote the request, with its session token.
  message = printable(first_code_points(split(message, '\n')[0], 500));
}

// Most of these come with the status 400.
bool AwsRefusal::asks_to_wait() const {
  return status == 429 || type == "ThrottlingException" || type == "TooManyRequestsException" ||
         type == "RequestLimitExceeded" || type == "ResourceNotReadyException";
}

std::string AwsRefusal::to_string() const {
  return str("{} {}: {}", status, printable(type), message);
}

}  // namespace nunatak
