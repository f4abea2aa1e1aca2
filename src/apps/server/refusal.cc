#include "apps/server/refusal.h"

#include "remote/rest_protocol/answers.h"

namespace nunatak::server {

Refusal bad_request(const std::string& message) { return {400, "BadRequestException", message}; }

Refusal commit_failed(const std::string& message) {
  return {409, "CommitFailedException", message};
}

Refusal commit_unknown(const std::string& message) {
  return {500, "CommitStateUnknownException", message};
}

Refusal no_such(const Namespace& space) {
  return {404, "NoSuchNamespaceException", "Namespace does not exist: " + format_name(space)};
}

Refusal no_such(const TableName& name) {
  if (name.is_view) return {404, "NoSuchViewException", "View does not exist: " + name.to_string()};
  return {404, "NoSuchTableException", "Table does not exist: " + name.to_string()};
}

Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    switch (error.code()) {
      case kInvalidArgument: return {400, "IllegalArgumentException", error.what()};
      case kUnsupported: return {400, "UnsupportedOperationException", error.what()};
      case kNotFound: return {404, "NotFoundException", error.what()};
      case kAlreadyExists: return {409, "AlreadyExistsException", error.what()};
      case kDenied: return {403, "ForbiddenException", error.what()};
      case kConflict: return commit_failed(error.what());
      case kCommitUnknown: return commit_unknown(error.what());
      case kCancelled: return {503, "ServiceUnavailableException", "the server is stopping"};
      case kCorrupt:
      case kIo: break;
    }
    return {500, "InternalServerError", error.what()};
  } catch (const std::exception& error) {
    return {500, "InternalServerError", error.what()};
  }
}

HttpResponse json_response(std::string body, int status) {
  return {status, {{"content-type", "application/json"}}, std::move(body)};
}

HttpResponse error_response(const Refusal& refusal) {
  const rest::ErrorBody body{refusal.status, refusal.type, refusal.what()};
  HttpResponse response = json_response(body.to_json(), refusal.status);
  if (refusal.status == 401) response.headers["www-authenticate"] = "Bearer";
  return response;
}

}  // namespace nunatak::server
