#include "remote/catalogs/glue/glue_client.h"

#include <algorithm>
#include <set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws_json.h"
#include "remote/http/retry.h"

namespace nunatak {
namespace {

// kIo if it may have acted.
ErrorCode code_of(const AwsRefusal& refusal) {
  static const std::map<std::string, ErrorCode> kCodes{
      {"EntityNotFoundException", kNotFound},
      {"AlreadyExistsException", kAlreadyExists},
      {"ConcurrentModificationException", kConflict},
      {"VersionMismatchException", kConflict},
      {"InvalidInputException", kInvalidArgument},
      {"ValidationException", kInvalidArgument},
      {"InternalServiceException", kIo},
      {"InternalFailure", kIo},
      {"OperationTimeoutException", kIo},
      {"FederationSourceException", kIo},
      {"FederationSourceRetryableException", kIo},
  };
  if (const auto known = kCodes.find(refusal.type); known != kCodes.end()) return known->second;
  return refusal.status >= 500 || refusal.status == 408 ? kIo : kDenied;
}

}  // namespace

GlueClient::GlueClient(std::shared_ptr<Transport> transport, std::function<std::string()> endpoint,
                       const Properties& settings, std::shared_ptr<Runtime> runtime)
    : transport_(std::move(transport)),
      endpoint_(std::move(endpoint)),
      max_attempts_(1 + int(std::clamp<int64_t>(
                            number_property(settings, "glue.max-retries").value_or(7), 0, 100))),
      runtime_(std::move(runtime)) {
  if (settings.contains("glue.id")) catalog_id_ = settings.at("glue.id");
}

Json GlueClient::call(const std::string& action, const Request& request, bool writes) const {
  JsonWriter body;
  request(body.begin_object().member("CatalogId", catalog_id_));
  const HttpRequest sent =
      aws_json_request(endpoint_(), "AWSGlue." + action, body.end_object().take());
  for (Retries retries(*runtime_, {.max_attempts = max_attempts_});;) {
    HttpResponse answer;
    std::string problem;
    bool was_heard = true;
    try {
      answer = transport_->send(sent);
      if (answer.status == 200) return writes ? Json() : Json::parse(answer.body);
    } catch (const Unsent& error) {
      problem = error.what();
      was_heard = false;
    } catch (const Error& error) {
      if (error.code() != kIo && !(writes && error.code() == kCancelled))
        rethrow_at("Glue's " + action);
      problem = error.what();
    }
    if (answer.status != 0) {
      const AwsRefusal refusal(answer);
      problem = refusal.to_string();
      was_heard = !refusal.asks_to_wait();
      if (was_heard && code_of(refusal) != kIo)
        fail(code_of(refusal), "Glue's {}: {}", action, problem);
    }
    if (writes && was_heard)
      fail(kCommitUnknown, "Glue's {} may have taken effect: {}", action, problem);
    if (!retries.wait(answer)) throw Unsent(str("Glue's {}: {}", action, problem));
  }
}

Json GlueClient::read(const std::string& action, const Request& request) const {
  return call(action, request, false);
}

void GlueClient::write(const std::string& action, const Request& request) const {
  call(action, request, true);
}

void GlueClient::read_all(const std::string& action, const Request& request, std::string_view key,
                          const std::function<bool(const Json&)>& visit) const {
  std::set<std::string> seen;
  for (std::optional<std::string> token;;) {
    const Json page =
        read(action, [&](JsonWriter& out) { request(out.member("NextToken", token)); });
    if (!std::ranges::all_of(page.optional_items(key), visit)) return;
    // A page may be empty and yet not be the last.
    token = page.optional_string("NextToken");
    if (!token || token->empty()) return;
    if (!seen.insert(*token).second)
      fail(kCorrupt, "Glue's {} gives its pages in a circle", action);
  }
}

}  // namespace nunatak
