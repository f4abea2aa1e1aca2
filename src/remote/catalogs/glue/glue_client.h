#pragma once

#include "kernel/base/json.h"
#include "remote/http/transport.h"

namespace nunatak {

// Calls to Glue's JSON API, from any thread.
class GlueClient {
 public:
  // Adds the members of a request.
  using Request = std::function<void(JsonWriter&)>;

  // `transport` signs. `endpoint` is asked at each call, since finding a region may take a request.
  GlueClient(std::shared_ptr<Transport> transport, std::function<std::string()> endpoint,
             const Properties& settings, std::shared_ptr<Runtime> runtime);

  // Refusals are kNotFound, kAlreadyExists, kConflict, kDenied and kInvalidArgument. A read is
  // retried after any other failure, and then throws Unsent.
  Json read(const std::string& action, const Request& request) const;
  // Follows NextToken while `visit` answers true for each item of the list `key`.
  void read_all(const std::string& action, const Request& request, std::string_view key,
                const std::function<bool(const Json&)>& visit) const;
  // Retried only while Glue has certainly done nothing. Otherwise throws kCommitUnknown.
  void write(const std::string& action, const Request& request) const;

 private:
  Json call(const std::string& action, const Request& request, bool writes) const;

  std::shared_ptr<Transport> transport_;
  std::function<std::string()> endpoint_;
  std::optional<std::string> catalog_id_;
  int max_attempts_;
  std::shared_ptr<Runtime> runtime_;
};

}  // namespace nunatak
