// Commits to tables and views. See remote/rest_protocol/request.h for what the readers throw.
#pragma once

#include "kernel/catalog/table_name.h"
#include "kernel/metadata/views/view_updates.h"

namespace nunatak::rest {

struct CommitRequest {
  static CommitRequest read(const Json& json);
  void write(JsonWriter& out) const;

  std::optional<TableName> identifier;
  Commit commit;
};

// Each has an identifier, and no two the same.
std::vector<CommitRequest> read_transaction(const Json& json);
std::string transaction_json(const std::vector<CommitRequest>& changes);

struct ViewCommitRequest {
  static ViewCommitRequest read(const Json& json);
  std::string to_json() const;

  std::optional<TableName> identifier;
  std::vector<std::string> required_uuids;
  ViewUpdates updates;
};

}  // namespace nunatak::rest
