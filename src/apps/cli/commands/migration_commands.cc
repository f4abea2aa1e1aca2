// register-all, adopt and relocate.
#include <algorithm>
#include <array>

#include "apps/cli/commands.h"
#include "apps/cli/output/output.h"
#include "apps/cli/target.h"
#include "apps/cli/terminal.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "nunatak/migration.h"
#include "remote/catalogs/sql/sqlite.h"
#include "remote/connect/configuration.h"
#include "rows/table/impl.h"

namespace nunatak::cli {
namespace {

using Outcome = Registration::Outcome;

struct Request {
  std::string source;
  std::string source_name;
  Properties source_properties;
  std::optional<std::string> space;
  bool dry_run = false;
  AdoptOptions adoption;
  Format format = Format::kTable;
};

Catalog connect_source(const Request& request, const Catalog& target, ConnectOptions options) {
  options.name = request.source_name;
  options.uri.clear();
  options.warehouse.clear();
  options.properties = request.source_properties;
  if (Configuration::read().find(request.source) != nullptr) {
    if (!options.name.empty()) throw UsageError("--source-name is for a URI or a folder");
    options.name = request.source;
    return connect(options);
  }
  const bool is_uri =
      request.source.find(':') != std::string::npos && !request.source.starts_with("file:");
  options.uri = is_uri ? request.source
                       : sqlite_uri(local_path(absolute_location(request.source)) + "/catalog.db");
  // The files are the same, so the way to them is too.
  for (const auto& [key, value] : target.impl().settings) {
    for (const char* storage : {"s3.", "gcs.", "adls.", "hdfs.", "client."}) {
      if (key.starts_with(storage)) options.properties.emplace(key, value);
    }
  }
  return connect(options);
}

struct Words {
  const char* done;
  const char* needless;
  const char* failed_to_be;
};

void report(const Catalog& catalog, const std::vector<Registration>& entries, Format format,
            const Words& words, std::string_view advice = "") {
  const std::array outcomes{words.done, words.needless, "failed"};
  std::vector<Value::List> rows;
  for (const Registration& one : entries)
    rows.push_back({one.name, one.type, outcomes.at(static_cast<size_t>(one.outcome)), one.detail});
  print_rows(make_rows("name string, type string, outcome string, detail string", rows), format,
             catalog);
  if (!advice.empty()) note(advice);
  if (const auto failures = std::ranges::count(entries, Outcome::kFailed, &Registration::outcome))
    fail(kIo, "{} could not be {}", counted(failures, "name"), words.failed_to_be);
}

void run(const Request& request, const ConnectOptions& connection) {
  if (request.source.empty()) throw UsageError("SOURCE is empty");
  if (request.space == "") throw UsageError("NAMESPACE is empty");
  const Catalog target = connect(connection);
  const Catalog source = connect_source(request, target, connection);
  const std::vector<Registration> entries =
      register_all(source, target, {request.space.value_or(""), request.dry_run});
  if (entries.empty()) {
    fail(kNotFound,
         "the source has no namespaces. It was taken for the catalog {} at {}; one database can "
         "hold several, and --source-name picks one",
         excerpt(source.name()), printable(text_property(source.properties(), "uri", "Glue")));
  }
  const bool has_added =
      !request.dry_run && std::ranges::count(entries, Outcome::kAdded, &Registration::outcome) > 0;
  report(target, entries, request.format,
         {request.dry_run ? "to add" : "added", "present", "registered"},
         has_added
             ? "Both catalogs now name the same files. The source still owns them, so this one "
               "deletes none. Once the source is retired, `nunatak adopt` takes them over"
             : "");
}

void run_adopt(const Catalog& catalog, const Request& request) {
  if (request.space == "") throw UsageError("TABLE is empty");
  const std::string name = request.space.value_or("");
  std::vector<Registration> entries;
  if (is_table_name(catalog, name)) {
    const Table table = catalog.table(name);
    entries = {{name, "table",
                adopt_table(table, request.adoption) ? Outcome::kAdded : Outcome::kPresent,
                table.location()}};
  } else {
    entries = adopt_all(catalog, name, request.adoption);
  }
  report(catalog, entries, request.format, {"adopted", "owned", "adopted"});
}

void run_relocate(const Catalog& catalog, const Request& request) {
  const std::vector<Registration> entries = relocate_warehouse(catalog);
  if (entries.empty()) return note("Nothing to relocate: no table points at another warehouse");
  const bool has_failed = std::ranges::count(entries, Outcome::kFailed, &Registration::outcome) > 0;
  report(catalog, entries, request.format, {"relocated", "unchanged", "relocated"},
         has_failed ? "The warehouse can only be read until each that failed is mended or dropped, "
                      "and this is run again"
                    : "");
}

}  // namespace

void add_register_all(const Command& program, const ConnectOptions& connection) {
  const auto request = std::make_shared<Request>();
  const Command command =
      program.add_command("register-all", "Add another catalog's tables and views to this one");
  command.argument("SOURCE", "A configured catalog, a catalog's URI or a warehouse's folder",
                   request->source);
  command.optional_argument("NAMESPACE", "Only this one and what is below it", request->space);
  command.option("--source-name NAME", "The name of a SQL catalog there (default 'default')",
                 request->source_name);
  command.option("--source-option KEY=VALUE...", "As -o, for the source",
                 [=](Text value) { add_property(request->source_properties, value); });
  command.flag("--dry-run", "Say what would be added", [=] { request->dry_run = true; });
  add_format(command, request->format);
  command.add_examples(
      {"nunatak register-all ./warehouse --catalog-uri postgresql://db.example/lake",
       "nunatak register-all old_hive sales --catalog prod --dry-run"});
  command.on_run([request, &connection] { run(*request, connection); });
}

void add_ownership(const Command& program, const ConnectOptions& connection) {
  const auto request = std::make_shared<Request>();
  const Command adopt = program.add_command(
      "adopt", "Take over registered tables, so that upkeep may delete their files");
  adopt.optional_argument("TABLE", "A table or a namespace (default every table)", request->space);
  adopt.flag("--force", "Even if the owner has changed it since, and lose those changes",
             [=] { request->adoption.force = true; });
  add_format(adopt, request->format);
  adopt.add_examples({"nunatak adopt city.trips", "nunatak adopt --catalog prod"});
  adopt.on_run([request, &connection] { run_adopt(connect(connection), *request); });

  const Command relocate =
      program.add_command("relocate", "Make a warehouse that was copied or moved stand alone");
  add_format(relocate, request->format);
  relocate.add_examples({"nunatak relocate --warehouse staging"});
  relocate.on_run([request, &connection] { run_relocate(connect(connection), *request); });
}

}  // namespace nunatak::cli
