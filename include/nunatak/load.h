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

  std::string format;      // csv, jsonl or parquet; told from each file if empty.
  int64_t skip_lines = 0;  // At the top of each text file, such as a title above the header.

  // For CSV.
  char delimiter = 0;       // Told from the header if 0.
  bool has_header = true;   // Without one, fields are the table's columns in order.
  std::string null_text;    // Such as "NA". Unquoted, it is null, as an empty field is.
  std::string date_format;  // Such as "%d/%m/%Y", for dates and the start of timestamps.
  bool decimal_comma = false;

  // Bytes of input read so far, and in all. May be called from any thread.
  std::function<void(int64_t done, int64_t total)> on_progress;
};

struct LoadResult {
  Table table;
  bool created = false;
  WriteResult rows;
};

// Loads CSV, JSON Lines and Parquet files in one commit, creating the namespace and the table if
// they are missing. The path "-" is standard input. A bad row fails the load, naming its file, line
// and column.
LoadResult load(const Catalog& catalog, std::string_view table,
                const std::vector<std::string>& paths, const LoadOptions& options = {});

}  // namespace nunatak
