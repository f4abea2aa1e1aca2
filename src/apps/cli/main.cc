// The program, and the flags and help of the commands that have no file of their own for them.
#include <clocale>
#include <cstdlib>

#include "apps/cli/allocator.h"
#include "apps/cli/commands.h"
#include "apps/cli/option_names.h"
#include "apps/cli/terminal.h"
#include "kernel/base/error.h"
#include "kernel/base/runtime.h"
#include "sql/session/session.h"

namespace nunatak::cli {
namespace {

// Only one command runs, so they share what their flags fill in.
struct Arguments {
  Catalog catalog() const { return connect(connection); }

  ConnectOptions connection;
  SqlRequest sql;
  MaintainRequest maintain;
  bool deep = false;
  ScanRequest scan;
  ChangesRequest changes;
  void (*instead_of_rows)(const Catalog&, const ScanRequest&) = nullptr;
  std::string name;
  std::string other;
  std::optional<std::string> optional_name;
};

void add_connection(const Command& program, ConnectOptions& options) {
  program.option("--warehouse DIR", "Where tables are kept (default ./warehouse)",
                 options.warehouse);
  program.option("--catalog NAME",
                 "A configured catalog, or a SQL catalog's name (default 'default')", options.name);
  program.option("--catalog-uri URI",
                 "sqlite:, postgresql:, thrift: or https: (default DIR/catalog.db)", options.uri);
  program.option("-o KEY=VALUE...", "A catalog property, named as in PyIceberg",
                 [&](Text value) { add_property(options.properties, value); });
  program.option("--memory SIZE", "The memory budget (default 1GB, or less in a container)",
                 [&](Text value) {
                   options.memory_bytes = parse_memory(value);
                   suit_allocators_to(options.memory_bytes);
                 });
  suit_allocators_to(default_memory_budget());
  program.option("--threads N", "How many threads work (default one for each core)",
                 [&](Text value) { options.threads = parse_integer(value, 1, 1024); });
  options.on_warning = [](Text message) { note("nunatak: warning: " + with_flags(message)); };
  options.interrupted = interrupted;
}

void add_moved(const Command& command, TargetRequest& request) {
  command.flag("--moved", "Read a copied table from where it now lies",
               [&] { request.moved = true; });
}

void add_target(const Command& command, TargetRequest& request, bool prints_rows = true) {
  command.argument("TARGET", "A table's name, a *.metadata.json or a table's folder",
                   request.target);
  add_moved(command, request);
  if (prints_rows) add_format(command, request.format);
}

void add_selection(const Command& command, ScanOptions& options, Text since_help) {
  command.option("--where PREDICATE", "Only rows that pass this SQL predicate",
                 [&](Text value) { options.filter = Expression::parse(value); });
  command.option("--columns A,B", "Only these columns; a.b reaches into a struct",
                 [&](Text value) { options.columns = parse_names(value); });
  command.option("--limit N", "At most this many rows",
                 [&](Text value) { options.limit = parse_integer(value, 0); });
  command.option("--snapshot ID", "As of this snapshot",
                 [&](Text value) { options.snapshot_id = parse_id(value); });
  command.option("--as-of TIME", "As of this time, in UTC unless it has an offset",
                 [&](Text value) { options.as_of_ms = parse_time_ms(value); });
  command.option("--ref NAME", "As of this branch or tag", options.ref);
  command.at_most_one_of({"--snapshot", "--as-of", "--ref"});
  command.option("--since ID", since_help,
                 [&](Text value) { options.since_snapshot_id = parse_id(value); });
}

Command add_scanning(const Command& program, Text name, Text summary, Arguments& given,
                     void (*run)(const Catalog&, const ScanRequest&)) {
  Command command = program.add_command(name, summary);
  add_selection(command, given.scan.options, "Only rows appended after this snapshot");
  command.option("--table NAME", "A metadata table of TARGET, such as snapshots",
                 given.scan.metadata_table);
  add_target(command, given.scan);
  command.on_run([&given, run] {
    (given.instead_of_rows != nullptr ? given.instead_of_rows : run)(given.catalog(), given.scan);
  });
  return command;
}

void add_reading(const Command& program, Arguments& given) {
  const Command scan = add_scanning(program, "scan", "Print a table's rows", given, run_scan);
  scan.flag("--count", "Print only how many rows there are",
            [&] { given.instead_of_rows = run_count; });
  scan.add_examples(
      {"nunatak scan city.trips --where \"city = 'Oslo' AND fare > 20\" --columns id,fare",
       "nunatak scan city.trips --format csv > all.csv", "nunatak scan city.trips.snapshots"});

  const Command plan =
      add_scanning(program, "plan", "Print the data files that a scan would read", given, run_plan);
  plan.flag("--explain", "Print what each level of pruning skips",
            [&] { given.instead_of_rows = run_explain; });
  plan.add_examples({"nunatak plan city.trips --where \"started_at >= '2024-04-01'\" --explain"});

  const Command changes =
      program.add_command("changes", "Print the rows that each snapshot changed");
  ChangesOptions& options = given.changes.options;
  add_selection(changes, options.scan,
                "Start after this snapshot (default at the table's creation)");
  changes.option("--key A,B", "What pairs an update's rows (default the identifier fields)",
                 [&](Text value) { options.key = parse_names(value); });
  changes.flag("--no-updates", "Show an update as a delete and an insert",
               [&] { options.pair_updates = false; });
  changes.at_most_one_of({"--key", "--no-updates"});
  add_target(changes, given.changes);
  changes.add_examples({"nunatak changes city.trips --key id"});
  changes.on_run([&] { run_changes(given.catalog(), given.changes); });
}

void add_sql(const Command& program, Arguments& given) {
  const Command sql = program.add_command("sql", "Run SQL, or start a shell for it");
  SqlRequest& request = given.sql;
  sql.optional_argument("STATEMENTS", "Without these or -f: the shell, or standard input",
                        request.statements);
  sql.option("-f FILE", "A script, or - for standard input",
             [&](Text value) { request.file = value; });
  sql.option("--dialect NAME", "What queries mean: nunatak or spark",
             [&](Text value) { request.options.dialect = sql::parse_dialect(value); });
  sql.option("--var NAME=VALUE...", "What ${NAME} stands for", [&](Text value) {
    const size_t mark = value.find('=');
    if (mark == value.npos) throw UsageError("--var takes NAME=VALUE");
    request.options.variables[value.substr(0, mark)] = value.substr(mark + 1);
  });
  sql.flag("--check", "Change nothing, and list what would be refused",
           [&] { request.only_checks = true; });
  add_format(sql, request.format);
  sql.flag("--quiet", "Do not say what each statement did", [&] { request.quiet = true; });
  sql.add_examples({"nunatak sql 'SELECT city, sum(fare) FROM city.trips GROUP BY city'",
                    "nunatak sql -f nightly.sql"});
  sql.on_run([&] {
    if (request.statements && request.file) throw UsageError("give statements or -f, not both");
    run_sql(given.catalog(), request);
  });
}

void add_describing(const Command& program, Arguments& given) {
  const Command list = program.add_command("list", "List namespaces, tables and views");
  list.optional_argument("NAMESPACE", "Only what is below this one", given.optional_name);
  add_format(list, given.scan.format);
  list.add_examples({"nunatak list city"});
  list.on_run(
      [&] { run_list(given.catalog(), given.optional_name.value_or(""), given.scan.format); });

  const Command describe =
      program.add_command("describe", "Show a table, a view, a namespace or the catalog");
  describe.optional_argument("TARGET", "Its name, or a table's path (default the catalog)",
                             given.optional_name);
  add_moved(describe, given.scan);
  add_format(describe, given.scan.format);
  describe.add_examples({"nunatak describe city.trips", "nunatak describe --catalog prod"});
  describe.on_run([&] {
    given.scan.target = given.optional_name.value_or("");
    run_describe(given.catalog(), given.scan);
  });

  const Command history = program.add_command("history", "List a table's snapshots, oldest first");
  add_target(history, given.scan);
  history.add_examples({"nunatak history city.trips --format json"});
  history.on_run([&] { run_history(given.catalog(), given.scan); });
}

void add_upkeep(const Command& program, Arguments& given) {
  const Command maintain =
      program.add_command("maintain", "Compact, expire and clean tables, where that pays");
  MaintainRequest& request = given.maintain;
  maintain.optional_argument("TABLE", "A table or a namespace (default every table)",
                             request.table);
  maintain.flag("--dry-run", "Say what would be done, and why",
                [&] { request.options.dry_run = true; });
  maintain.option("--every INTERVAL", "Keep at it, such as every 10m",
                  [&](Text value) { request.every_ms = parse_interval_ms(value); });
  maintain.flag("--list-files", "With --dry-run, list the files that would be deleted",
                [&] { request.options.list_files = true; });
  maintain.flag("--allow-short-retention",
                "Honour a retention that endangers running readers and writers",
                [&] { request.options.allow_short_retention = true; });
  add_format(maintain, request.format);
  maintain.add_examples({"nunatak maintain city.trips --dry-run", "nunatak maintain --every 10m"});
  maintain.on_run([&] {
    // More likely an unset shell variable than a wish for every table.
    if (request.table == "") throw UsageError("TABLE is empty");
    if (request.options.list_files && !request.options.dry_run)
      throw UsageError("--list-files needs --dry-run");
    request.options.is_unasked = !request.table;
    run_maintain(given.catalog(), request);
  });

  const Command check = program.add_command("check", "Look for damage in a table and its history");
  add_target(check, given.scan);
  check.flag("--deep", "Also read every row", [&] { given.deep = true; });
  check.add_examples({"nunatak check city.trips --deep"});
  check.on_run([&] { run_check(given.catalog(), given.scan, given.deep); });

  const Command copy =
      program.add_command("copy", "Copy a table with its history, and register the copy");
  add_target(copy, given.scan, /*prints_rows=*/false);
  copy.argument("NEW_NAME", "The copy's name, with the namespace", given.name);
  copy.option("--location DIR", "Where its files go (default below the warehouse)", given.other);
  copy.add_examples({"nunatak copy city.trips backup.trips --location /mnt/backup/trips"});
  copy.on_run([&] { run_copy(given.catalog(), given.scan, given.name, given.other); });
}

void add_naming(const Command& program, Arguments& given) {
  const Command rename = program.add_command("rename", "Give a table another name");
  rename.argument("TABLE", "Its name now", given.name);
  rename.argument("NEW_NAME", "Its new name, with the namespace", given.other);
  rename.add_examples({"nunatak rename city.trips archive.trips"});
  rename.on_run([&] { run_rename(given.catalog(), given.name, given.other); });

  const Command drop =
      program.add_command("drop", "Remove a table from the catalog, deleting no file");
  drop.argument("TABLE", "The table's name", given.name);
  drop.add_examples({"nunatak drop archive.trips"});
  drop.on_run([&] { run_drop(given.catalog(), given.name); });

  const Command enter = program.add_command("register", "Add an existing table to the catalog");
  enter.argument("TABLE", "The name to give it", given.name);
  enter.argument("PATH", "Its newest *.metadata.json, or its folder", given.other);
  enter.add_examples({"nunatak register city.trips warehouse/city/trips"});
  enter.on_run([&] { run_register(given.catalog(), given.name, given.other); });
}

void run(int argc, char** argv) {
  Arguments given;
  const Command program("nunatak", NUNATAK_VERSION, "Load, read and manage Apache Iceberg tables");
  add_connection(program, given.connection);
  add_load(program, given.connection);
  add_reading(program, given);
  add_sql(program, given);
  add_describing(program, given);
  add_upkeep(program, given);
  add_doctor(program, given.connection);
  add_naming(program, given);
  add_restore(program, given.connection);
  add_ownership(program, given.connection);
  add_register_all(program, given.connection);
  add_serve(program, given.connection);
  add_access(program, given.connection);
  add_completions(program);
  program.add_examples({"nunatak load city.trips trips.csv --partition-by 'month(started_at)'",
                        "nunatak scan city.trips --where 'fare > 20'", "nunatak scan --help"});
  program.run(argc, argv);
}

int report(const std::exception& error, int exit_code) {
  note("nunatak: " + with_flags(error.what()));
  exit_if_interrupted();
  return exit_code;
}

}  // namespace
}  // namespace nunatak::cli

int main(int argc, char** argv) {
  namespace cli = nunatak::cli;
  std::setlocale(LC_CTYPE, "C.UTF-8");  // For the widths of characters.
  cli::catch_signals();
  try {
    cli::run(argc, argv);
    return 0;
  } catch (const cli::UsageError& error) {
    return cli::report(error, 2);
  } catch (const nunatak::Error& error) {
    return cli::report(error, error.code() == nunatak::ErrorCode::kConflict ? 3 : 1);
  } catch (const std::exception& error) {
    return cli::report(error, 1);
  }
}
