// Requests for new tables and views. See remote/rest_protocol/request.h for what these throw.
#pragma once

#include "kernel/metadata/updates.h"
#include "kernel/metadata/views/view_metadata.h"

namespace nunatak::rest {

struct CreateTableRequest {
  static CreateTableRequest read(const Json& json);
  std::string to_json() const;
  // What makes the table from empty metadata, with fresh ids. Give it a location first.
  Updates updates(const std::string& uuid) const;

  std::string name;
  std::string location;  // Empty to leave it to the catalog.
  Schema schema;
  PartitionSpec spec;
  SortOrder order;
  Properties properties;
  bool is_staged = false;
};

// The updates that restate a staged table, ids and all.
Updates updates_to_create(const TableMetadata& staged);

struct CreateViewRequest {
  static CreateViewRequest read(const Json& json);
  std::string to_json() const;
  ViewMetadata metadata(const std::string& uuid) const;  // Give it a location first.

  std::string name;
  std::string location;
  Schema schema;
  ViewVersion version;
  Properties properties;
};

}  // namespace nunatak::rest
