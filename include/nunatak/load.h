#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nunatak/catalog.h"
#include "nunatak/executor.h"

#pragma GCC visibility push(default)
namespace nunatak {

enum class LoadMode { kAppend, kOverwrite, kUpsert };

struct LoadResult {
  std::optional<Table> table;  // Unset only if `once` found no file to create it from.
  bool created = false;
  WriteResult rows;
  int64_t rows_rejected = 0;
  int64_t files_loaded = 0;
  int64_t files_skipped = 0;  // By `once`, which had loaded them before.
  int64_t files_changed = 0;  // Those of the skipped that have changed since. They are warned of.
  int64_t commits = 0;
};

struct LoadOptions {
  // For a new table; on an existing one, each must agree with it.
  std::optional<Schema> schema;  // Inferred if unset.
  std::string schema_file;       // Iceberg's JSON, or a name and a type on each line.
  std::optional<std::string> partition_by;
  std::optional<std::string> sort_by;
  Properties properties;

  LoadMode mode = LoadMode::kAppend;
  std::vector<std::string> key;  // For kUpsert; the table's identifier fields if empty.
  bool partial = false;          // For kUpsert: columns that the files lack keep their values.
  WriteOptions write;
  bool evolve = false;  // Adds, widens and if need be rewrites columns to fit the files.
  std::string rejects;  // A local file for bad rows, as JSON Lines. If empty, they fail the load.

  // Skips the files that this branch has loaded before, and commits the others in batches.
  bool once = false;
  int64_t batch_files = 20'000;
  int64_t batch_bytes = int64_t{4} << 30;
  // If not 0, looks for new files this often, until `stop` says so. It implies `once`.
  int64_t watch_ms = 0;
  // Asked between batches and while waiting. If true, the load returns what it has committed.
  std::function<bool()> stop;

  std::string path_list;  // A file with more paths, one a line; "-" is standard input.
  std::string format;     // csv, json, xlsx, parquet, orc, avro or arrow; detected if empty.
  std::string sheet;      // Of a workbook; its first if empty.
  // If set, it reads every file. Any thread may call it, and more than once for a path.
  std::function<ArrowStream(const std::string& path)> reader;
  // Patterns that fill columns, such as "{store}/sales-{day}.csv" and "Station: {station}".
  std::vector<std::string> from_path;
  std::vector<std::string> from_line;  // Of the lines above the header.

  // For text. What is not given is told from each file.
  std::string encoding;               // UTF-8 if empty, unless a byte-order mark names another.
  std::optional<int64_t> skip_lines;  // Above the header.
  int64_t skip_trailer = 0;           // Lines at the end.
  char delimiter = 0;
  char quote = '"';       // 0 if there is none.
  char escape = 0;        // Before a quote, a delimiter, a line end or itself, it makes that plain.
  bool pad_rows = false;  // Fields that a row leaves off its end are null.
  bool row_names = false;               // Each row begins with a field that the header leaves out.
  bool has_header = true;               // Without one, fields are the table's columns in order.
  bool trim = false;                    // Takes the spaces off unquoted strings.
  std::vector<std::string> null_texts;  // Unquoted, these are null even as strings.
  std::string date_format;  // Such as "%d/%m/%Y"; or excel, excel-1904, epoch-s or epoch-ms.
  // New columns in which excel and epoch-* read numbers as dates.
  std::vector<std::string> date_columns;
  char decimal_mark = 0;        // '.' or ','.
  bool padded_numbers = false;  // 007 is the number 7.

  // If set, its workers read the files and write the data files. This process alone commits.
  Executor executor;

  // Bytes of input read so far, and in all. May be called from any thread.
  std::function<void(int64_t done, int64_t total)> on_progress;
  // After each commit, with the totals so far.
  std::function<void(const LoadResult&)> on_commit;
};

// Loads files, creating the namespace and the table if they are missing. A path is a file, a
// folder, a glob, or "-" for standard input. Without `once`, the load is one commit.
LoadResult load(const Catalog& catalog, std::string_view table,
                const std::vector<std::string>& paths, const LoadOptions& options = {});

struct LoadPreview {
  int64_t files = 0;  // That would be loaded.
  int64_t bytes = 0;
  int64_t files_skipped = 0;
  // How the first file is read, as pairs such as {"delimiter", "';'"}.
  std::vector<std::pair<std::string, std::string>> dialect;
  bool creates = false;
  Schema schema;     // As far as the start of the input shows.
  ArrowStream rows;  // The first few.
};

// What load() would do. It writes nothing.
LoadPreview preview_load(const Catalog& catalog, std::string_view table,
                         const std::vector<std::string>& paths, const LoadOptions& options = {});

}  // namespace nunatak
#pragma GCC visibility pop
