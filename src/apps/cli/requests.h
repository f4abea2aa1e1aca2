// What each command is asked to do, and the function that does it.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "nunatak/catalog.h"
#include "nunatak/maintenance.h"
#include "nunatak/sql.h"

namespace nunatak::cli {

// The command line itself is wrong; the exit code is 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Format { kTable, kCsv, kJson, kArrow, kParquet };

struct TargetRequest {
  std::string target;  // A table's name or path.
  bool moved = false;
  Format format = Format::kTable;
};

struct ScanRequest : TargetRequest {
  ScanOptions options;
  std::string metadata_table;
};

struct ChangesRequest : TargetRequest {
  ChangesOptions options;
};

struct SqlRequest {
  std::optional<std::string> statements;
  std::optional<std::string> file;
  Format format = Format::kTable;
  bool quiet = false;
  bool only_checks = false;
  SqlOptions options;
};

struct MaintainRequest {
  std::optional<std::string> table;  // Or a namespace; every table if unset.
  MaintainOptions options;
  std::optional<int64_t> every_ms;
  Format format = Format::kTable;
};

void run_maintain(const Catalog& catalog, const MaintainRequest& request);
void run_check(const Catalog& catalog, const TargetRequest& request, bool deep);
void run_copy(const Catalog& catalog, const TargetRequest& request, const std::string& name,
              const std::string& location);

void run_sql(const Catalog& catalog, const SqlRequest& request);

void run_scan(const Catalog& catalog, const ScanRequest& request);
void run_count(const Catalog& catalog, const ScanRequest& request);
void run_plan(const Catalog& catalog, const ScanRequest& request);
void run_explain(const Catalog& catalog, const ScanRequest& request);
void run_changes(const Catalog& catalog, const ChangesRequest& request);

void run_list(const Catalog& catalog, const std::string& space, Format format);
void run_describe(const Catalog& catalog, const TargetRequest& request);
void run_history(const Catalog& catalog, const TargetRequest& request);

void run_rename(const Catalog& catalog, const std::string& from, const std::string& to);
void run_drop(const Catalog& catalog, const std::string& table);
void run_register(const Catalog& catalog, const std::string& table, const std::string& path);

}  // namespace nunatak::cli
