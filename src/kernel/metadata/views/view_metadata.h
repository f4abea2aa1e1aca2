// A view, as the view spec stores it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/base/json.h"
#include "nunatak/schema.h"

namespace nunatak {

struct ViewText {
  std::string dialect;
  std::string sql;

  bool operator==(const ViewText&) const = default;
};

struct ViewVersion {
  int id = 0;
  int schema_id = 0;
  int64_t timestamp_ms = 0;
  Properties summary;
  std::vector<ViewText> texts;
  std::vector<Json> other_representations;  // Carried through commits.
  std::optional<std::string> default_catalog;
  std::vector<std::string> default_namespace;
};

struct ViewLogEntry {
  int64_t timestamp_ms = 0;
  int version_id = 0;
};

struct ViewMetadata {
  const ViewVersion& version() const;
  const Schema& schema() const;

  std::string uuid;
  std::string location;
  Properties properties;
  std::vector<Schema> schemas;
  std::vector<ViewVersion> versions;  // None before the view exists.
  int current_version_id = 0;
  std::vector<ViewLogEntry> log;
};

ViewMetadata parse_view(std::string_view json);
std::string to_json(const ViewMetadata& view);

// Makes `version` the current one, giving it and its schema their ids, and forgets old versions
// past version.history.num-entries. Losing a dialect needs replace.drop-dialect.allowed.
ViewMetadata with_version(ViewMetadata view, ViewVersion version, Schema schema);

}  // namespace nunatak
