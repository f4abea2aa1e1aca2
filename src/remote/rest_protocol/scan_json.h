// Scans that a server plans. See remote/rest_protocol/request.h for what the readers throw.
#pragma once

#include <span>

#include "kernel/metadata/read_rules.h"
#include "kernel/plan/planner.h"

namespace nunatak::rest {

struct PlanScanRequest {
  static PlanScanRequest read(const Json& json);

  std::optional<int64_t> snapshot_id;
  std::optional<int64_t> start_snapshot_id;  // Not included. The two ends come together.
  std::optional<int64_t> end_snapshot_id;
  std::optional<Json> filter;
  std::vector<std::string> select;
  std::vector<std::string> stats_fields;
  std::optional<int64_t> min_rows;
  bool is_case_sensitive = true;
  bool uses_snapshot_schema = false;
};

// Holds for at least the rows that pass `filter`, one of Iceberg's two-valued expressions. A test
// that a Predicate cannot state, such as one of a transform, lets every row by.
Predicate read_filter(const Json& filter, const Fields& fields, bool is_case_sensitive);
// Holds for just those rows. Throws kUnsupported where read_filter would let every row by.
Predicate read_exact_filter(const Json& filter, const Fields& fields);
// At least the rows of `filter`, in the form that most servers take.
void write_filter(JsonWriter& out, const Predicate& filter, const Fields& fields);

std::string plan_request_json(const CatalogPlanRequest& request, const TableMetadata& table);
// The tasks in one answer. Each residual is the server's, bound to `fields`.
std::vector<TaskPtr> read_scan_tasks(const Json& json, const TableMetadata& table,
                                     const Fields& fields);

// The members "file-scan-tasks" and "delete-files". Each task's residual is the whole of the
// request's filter, since read_filter is not exact.
void write_scan_tasks(JsonWriter& out, const TableMetadata& table, std::span<const TaskPtr> tasks,
                      const std::optional<Json>& filter);

}  // namespace nunatak::rest
