// `nunatak restore`.

#include "apps/cli/commands.h"
#include "apps/cli/terminal.h"
#include "kernel/base/error.h"
#include "kernel/catalog/loaded_table.h"

namespace nunatak::cli {
namespace {

struct Request {
  std::string table;
  RestoreOptions version;
};

void run(const Catalog& catalog, const Request& request) {
  if (!request.version.snapshot_id && !request.version.as_of_ms) {
    const Table table = catalog.restore_table(request.table);
    return note(str("Restored {} from {}", table.name(), table.metadata_location()));
  }
  const Table before = catalog.table(request.table);
  Transaction transaction = before.begin();
  transaction.restore(request.version);
  const auto head = transaction.commit().current_snapshot();
  note(str("Restored {} to {}", before.name(),
           head ? str("snapshot {}", head->id) : "when it was empty"));
  const int64_t before_ms = before.impl().metadata().last_updated_ms;
  note(str("To undo that, restore it with --as-of {}", format_time_ms(before_ms)));
}

}  // namespace

void add_restore(const Command& program, const ConnectOptions& connection) {
  const auto request = std::make_shared<Request>();
  const Command command =
      program.add_command("restore", "Bring back an earlier version of a table, or a dropped one");
  command.argument("TABLE", "With no version, the table last dropped under this name",
                   request->table);
  command.option("--snapshot ID", "Go back to this snapshot, with its columns and partitioning",
                 [=](Text value) { request->version.snapshot_id = parse_id(value); });
  command.option("--as-of TIME", "Go back to this time, in UTC unless it has an offset",
                 [=](Text value) { request->version.as_of_ms = parse_time_ms(value); });
  command.at_most_one_of({"--snapshot", "--as-of"});
  command.add_examples(
      {"nunatak restore city.trips --as-of '2024-05-01 09:00'", "nunatak restore city.trips"});
  command.on_run([request, &connection] { run(connect(connection), *request); });
}

}  // namespace nunatak::cli
