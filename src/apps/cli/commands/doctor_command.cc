#include "apps/cli/commands.h"
#include "apps/cli/option_names.h"
#include "apps/cli/output/output.h"
#include "apps/cli/terminal.h"
#include "kernel/base/text.h"
#include "rows/maintenance/checks/doctor.h"

namespace nunatak::cli {
namespace {

struct Request {
  std::string scratch;
  Format format = Format::kTable;
};

void run(const Catalog& catalog, const Request& request) {
  constexpr const char* kOutcomes[] = {"works", "limited", "fails", "skipped"};
  std::vector<Value::List> rows;
  int64_t failures = 0;
  diagnose(catalog, request.scratch, [&](const Trial& trial) {
    const char* outcome = kOutcomes[static_cast<int>(trial.outcome)];
    const std::string detail = with_flags(trial.detail);
    const std::string advice = with_flags(trial.advice);
    failures += trial.outcome == Trial::Outcome::kFails;
    rows.push_back({trial.name, outcome, detail, advice});
    if (request.format != Format::kTable) return;
    write_output(
        str("{:8} {}{}\n", outcome, trial.name, detail.empty() ? "" : ": " + printable(detail)));
    if (!advice.empty()) write_output(str("{:8} -> {}\n", "", advice));
  });
  if (request.format != Format::kTable) {
    print_rows(make_rows("trial string, outcome string, detail string, advice string", rows),
               request.format, catalog);
  }
  if (failures > 0) fail(kIo, "{} failed", counted(failures, "trial"));
}

}  // namespace

void add_doctor(const Command& program, const ConnectOptions& connection) {
  const auto request = std::make_shared<Request>();
  const Command command =
      program.add_command("doctor", "Try the catalog and its storage, and say what works");
  command.option("--scratch TABLE", "Also try writes, in a new table of this name, and drop it",
                 request->scratch);
  add_format(command, request->format);
  command.add_examples({"nunatak doctor", "nunatak doctor --scratch city.doctor"});
  command.on_run([request, &connection] { run(connect(connection), *request); });
}

}  // namespace nunatak::cli
