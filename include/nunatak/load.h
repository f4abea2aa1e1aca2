#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/catalog.h"

namespace nunatak {

enum class LoadMode { kAppend, kOverwrite, kUpsert };

struct LoadOptions {
  // For a new table; on an existing one, each must agree with it.
  std::optional<Schema> schema;  // Inferred if unset.
  std::optional<std::string> partition_by;
  std::optional<std::string> sort_by;
  Properties properties;

  LoadMode mode = LoadMode::kAppend;
  std::vector<std::string> key;  // For kUpsert; the table's identifier fields if empty.
  WriteOptions write;

  std::string format;  // csv, jsonl or parquet; told from each file if empty.
  char delimiter = 0;  // Told from the header if 0.

  // Bytes of input read so far, and in all. May be called from any thread.
  std::function<void(int64_t done, int64_t total)> on_progress;
};

struct LoadResult {
  Table table;
  bool created = false;
  WriteResult rows;
};

// Loads CSV, JSON Lines and Parquet files in one commit, creating the namespace and the table if
// they are missing. A bad row fails the load, naming its file, line and column.
LoadResult load(const Catalog& catalog, std::string_view table,
                const std::vector<std::string>& paths, const LoadOptions& options = {});

}  // namespace nunatak
