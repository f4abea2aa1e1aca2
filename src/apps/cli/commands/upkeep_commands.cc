// maintain, check and copy.

#include <thread>

#include "apps/cli/option_names.h"
#include "apps/cli/output/output.h"
#include "apps/cli/target.h"
#include "apps/cli/terminal.h"
#include "kernel/base/text.h"
#include "kernel/catalog/home.h"
#include "kernel/metadata/properties.h"
#include "kernel/retention/neighbours.h"
#include "rows/load/namespaces.h"
#include "rows/table/impl.h"

namespace nunatak::cli {
namespace {

std::vector<std::string> tables_named(const Catalog& catalog,
                                      const std::optional<std::string>& name) {
  if (is_table_name(catalog, name.value_or(""))) return {*name};
  return tables_below(catalog, name.value_or(""));
}

std::string title_of(const Catalog& catalog) {
  const Properties& settings = catalog.properties();
  const std::string warehouse = text_property(settings, "warehouse");
  return str("the catalog {} ({}{})", excerpt(catalog.name()),
             text_property(settings, "uri", text_property(settings, "type")),
             warehouse.empty() ? "" : ", warehouse " + warehouse);
}

std::string summary_of(const TableHealth& health) {
  return str("{} of {}, {}, {}, {}", counted(health.data_files, "data file"),
             format_bytes(health.data_bytes), counted(health.delete_files, "delete file"),
             counted(health.manifests, "manifest"), counted(health.snapshots, "snapshot"));
}

void print_report(const std::string& table, const MaintenanceReport& report,
                  const MaintainOptions& options) {
  const bool is_dry_run = options.dry_run;
  const bool lists_files = options.list_files;
  std::string text = printable(table) + (report.steps.empty() ? ": nothing to do\n" : "\n");
  if (!report.steps.empty())
    text += str("  {}  {}\n", is_dry_run ? "Now   " : "Before", summary_of(report.before));
  for (const MaintenanceStep& step : report.steps) {
    const std::string why = step.reason.empty() ? "" : ", for " + step.reason;
    const std::string result = step.outcome.empty() ? "" : ": " + with_flags(step.outcome);
    text += str("  {}  {}\n",
                step.failed  ? "Failed"
                : step.held  ? "Held  "
                : is_dry_run ? "Would "
                             : "Did   ",
                printable(step.action + why + result));
    for (const std::string& file : lists_files ? step.files : std::vector<std::string>())
      text += str("          {}\n", printable(file));
  }
  if (!report.steps.empty() && !is_dry_run) text += str("  After   {}\n", summary_of(report.after));
  write_output(text);
}

// How many tables had a failure.
int maintain_once(const Catalog& catalog, const MaintainRequest& request) {
  int failures = 0;
  std::vector<Value::List> rows;
  const std::vector<std::string> names = tables_named(catalog, request.table);
  Catalog::Impl for_this_pass = catalog.impl();
  for_this_pass.backend = remembering_neighbours(for_this_pass.backend);
  const Catalog remembering(std::make_shared<Catalog::Impl>(std::move(for_this_pass)));
  for (const std::string& name : names) {
    MaintenanceReport report;
    try {
      report = maintain(remembering.table(name), request.options);
    } catch (const Error& error) {
      if (error.code() == kCancelled || name == request.table) throw;
      // It was dropped meanwhile, or is a table of another kind that the catalog lists too.
      if (error.code() == kNotFound && !remembering.has_table(name)) continue;
      note(str("nunatak: {}: {}", name, with_flags(error.what())));
      ++failures;
      continue;
    }
    failures += std::ranges::any_of(report.steps, &MaintenanceStep::failed);
    if (request.format == Format::kTable) print_report(name, report, request.options);
    for (const MaintenanceStep& step : report.steps) {
      rows.push_back({name, step.action, step.reason, with_flags(step.outcome), step.failed,
                      summary_of(report.before), summary_of(report.after)});
      if (request.options.list_files)
        rows.back().emplace_back(Value::List(step.files.begin(), step.files.end()));
    }
  }
  if (request.format != Format::kTable) {
    print_rows(make_rows(str("table string, action string, reason string, outcome string, failed "
                             "boolean, before string, after string{}",
                             request.options.list_files ? ", files list<string>" : ""),
                         rows),
               request.format, catalog);
  }
  return failures;
}

}  // namespace

void run_maintain(const Catalog& catalog, const MaintainRequest& request) {
  using Clock = std::chrono::steady_clock;
  note(printable(
      str("{} {}", request.options.dry_run ? "A dry run on" : "Maintaining", title_of(catalog))));
  if (Home* home = catalog.impl().backend->home()) home->require_in_place();
  if (!request.every_ms) {
    if (const int failures = maintain_once(catalog, request))
      fail(kIo, "maintenance failed for {}", counted(failures, "table"));
    return;
  }
  const auto is_over = [] { return interrupted() || output_is_closed(); };
  for (bool is_first = true; !is_over(); is_first = false) {
    const auto next = Clock::now() + std::chrono::milliseconds(*request.every_ms);
    try {
      maintain_once(catalog, request);
    } catch (const Error& error) {
      // A mistyped name should fail at once, and a passing fault should not end the service.
      if (is_first || error.code() == kCancelled) throw;
      note(str("nunatak: {}", with_flags(error.what())));
    }
    while (!is_over() && Clock::now() < next)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  exit_if_interrupted();
}

void run_check(const Catalog& catalog, const TargetRequest& request, bool deep) {
  const Table table = open_target(catalog, request);
  const CheckReport report = check_table(table, deep);
  std::vector<Value::List> rows;
  for (const Finding& finding : report.findings) {
    const char* severity = finding.is_error ? "error" : "warning";
    rows.push_back({severity, finding.file, finding.problem});
    if (request.format == Format::kTable)
      write_output(printable(str("{}: {}: {}", severity, finding.file, finding.problem)) + "\n");
  }
  if (request.format != Format::kTable)
    print_rows(make_rows("severity string, file string, problem string", rows), request.format,
               catalog);
  if (report.is_whole()) {
    return note(str("{} is whole: checked {} and {}", table.name(),
                    counted(report.snapshots, "snapshot"), counted(report.files, "file")));
  }
  fail(kCorrupt, "{} is damaged: {}. {}", table.name(),
       counted(std::ranges::count(report.findings, true, &Finding::is_error), "error"),
       report.newest_whole_snapshot
           ? str("The newest snapshot that is still whole is {}", *report.newest_whole_snapshot)
           : "No snapshot is whole");
}

void run_copy(const Catalog& catalog, const TargetRequest& request, const std::string& name,
              const std::string& location) {
  const Table table = open_target(catalog, request);
  ensure_namespace_of(catalog, name);
  const Table copy = copy_table(table, catalog, name, location);
  note(str("Copied {} with {} to {}, at {}", table.name(),
           counted(std::ssize(copy.snapshots()), "snapshot"), copy.name(), copy.location()));
}

}  // namespace nunatak::cli
