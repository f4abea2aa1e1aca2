// Errors as the protocol has them.
#pragma once

#include <stdexcept>
#include <string>

#include "kernel/base/error.h"
#include "kernel/catalog/table_name.h"
#include "remote/http/transport.h"

namespace nunatak::server {

// Clients go by `type`, which is the name of one of Java's exceptions. Java's compatibility kit
// also expects some messages to begin as Java's do.
struct Refusal : std::runtime_error {
  Refusal(int given_status, const char* given_type, const std::string& message)
      : std::runtime_error(message), status(given_status), type(given_type) {}

  int status;
  const char* type;
};

Refusal bad_request(const std::string& message);
Refusal commit_failed(const std::string& message);
Refusal commit_unknown(const std::string& message);
Refusal no_such(const Namespace& space);
Refusal no_such(const TableName& name);
// For the exception being handled.
Refusal current_refusal();

HttpResponse json_response(std::string body, int status = 200);
HttpResponse error_response(const Refusal& refusal);
inline HttpResponse no_content() { return {204}; }

}  // namespace nunatak::server
