// `nunatak load`: its flags, and what it says on standard error.
#include <filesystem>

#include "apps/cli/commands.h"
#include "apps/cli/output/output.h"
#include "apps/cli/terminal.h"
#include "kernel/base/error.h"
#include "kernel/base/lexer.h"
#include "kernel/base/overloaded.h"
#include "kernel/base/text.h"
#include "nunatak/load.h"
#include "rows/load/option_table.h"

namespace nunatak::cli {
namespace {

struct LoadRequest {
  std::string table;
  std::vector<std::string> paths;
  LoadOptions options;
  bool quiet = false;
  bool dry_run = false;
  bool watches = false;
};

std::string columns_of(const Schema& schema, size_t most = 30) {
  std::vector<std::string> columns;
  for (const Field& field : schema.fields) {
    if (columns.size() == most) {
      return str("{} and {} more", join(columns, ", "), schema.fields.size() - most);
    }
    columns.push_back(quote_name(field.name) + " " + field.type.to_string());
  }
  return join(columns, ", ");
}

// What was done since `before`.
std::string outcome_of(const LoadResult& result, const LoadResult& before,
                       const LoadOptions& options) {
  const WriteOptions& write = options.write;
  const int64_t files = result.files_loaded - before.files_loaded;
  std::string text = "Loaded " + counted(result.rows.rows_added - before.rows.rows_added, "row");
  if (options.once) text += " from " + counted(files, "file");
  text += " into " + result.table->name();
  if (const int64_t replaced = result.rows.rows_deleted - before.rows.rows_deleted; replaced > 0)
    text += ", replacing " + counted(replaced, "row");
  if (!write.wap_id.empty()) return str("{}, staged as {}", text, excerpt(write.wap_id));
  if (write.branch != "main") text += " on branch " + excerpt(write.branch);
  const auto head = result.table->refs().find(write.branch);
  if (head != result.table->refs().end()) text += str(" (snapshot {})", head->second.snapshot_id);
  return text;
}

void sum_up(const LoadResult& result) {
  if (result.commits == 0) note("Nothing new to load");
  if (result.commits > 1) {
    note(str("In all, {} from {}", counted(result.rows.rows_added, "row"),
             counted(result.files_loaded, "file")));
  }
  if (result.files_skipped == 0) return;
  note(str(
      "Skipped {} loaded before{}", counted(result.files_skipped, "file"),
      result.files_changed > 0 ? str(", of which {} changed since", result.files_changed) : ""));
}

void run_load(const Catalog& catalog, LoadRequest request) {
  LoadOptions& options = request.options;
  ProgressBar bar;
  LoadResult told;
  std::optional<Schema> schema;
  if (options.evolve && catalog.has_table(request.table))
    schema = catalog.table(request.table).schema();
  const auto tell = [&](const LoadResult& result) {
    if (!request.quiet) {
      const bool is_new = result.created && !told.created;
      if (is_new || (options.evolve && schema && *schema != result.table->schema())) {
        note(str("{} {} ({})", is_new ? "Created" : "Evolved", result.table->name(),
                 columns_of(result.table->schema())));
      }
      note(outcome_of(result, told, options));
    }
    if (result.rows_rejected > told.rows_rejected) {
      note(str("Rejected {}; see {}", counted(result.rows_rejected - told.rows_rejected, "row"),
               options.rejects));
    }
    told = result;
    schema = result.table->schema();
  };
  options.on_commit = tell;
  if (!request.quiet)
    options.on_progress = [&](int64_t done, int64_t total) { bar.show(done, total); };
  const LoadResult result = load(catalog, request.table, request.paths, options);
  if (result.commits == 0 && !options.once) tell(result);
  if (!request.quiet && options.once) sum_up(result);
  if (result.files_changed > 0) {
    fail(kInvalidArgument,
         "{} changed after being loaded, so the table may lack rows or hold a part of one. Mend "
         "the table, and put the file aside in a hidden folder such as _done/",
         counted(result.files_changed, "file"));
  }
}

void run_preview(const Catalog& catalog, const LoadRequest& request) {
  LoadPreview preview = preview_load(catalog, request.table, request.paths, request.options);
  std::string text = str("Would load {} ({}) into {}{}\n", counted(preview.files, "file"),
                         format_bytes(preview.bytes), preview.creates ? "the new table " : "",
                         printable(request.table));
  if (preview.files_skipped > 0) {
    text += str("Would skip {} loaded before\n", counted(preview.files_skipped, "file"));
  }
  if (preview.files == 0) return write_output(text);
  preview.dialect.emplace_back("schema", columns_of(preview.schema, SIZE_MAX));
  for (const auto& [name, value] : preview.dialect)
    text += str("{:<14}{}\n", name, printable(value));
  write_output(text + "\n");
  print_table(import_stream(std::move(preview.rows)));
}

void add_option(const Command& load, const LoadOption& option, LoadOptions& options) {
  const std::string flag(option.flag);
  const auto add = [&](Command::Read read) {
    load.option(flag, std::string(option.help), std::move(read));
  };
  const Overloaded add_for{
      [&](bool& on) {
        load.flag(flag, std::string(option.help), [&on, usual = on] { on = !usual; });
      },
      [&](char& c) {
        add([&c, may_be_none = c != 0](Text value) {
          c = may_be_none && (value == "none" || value.empty()) ? '\0' : parse_delimiter(value);
        });
      },
      [&](std::vector<std::string>& list) {
        add([&list, repeats = flag.ends_with("...")](Text value) {
          if (repeats) return list.push_back(value);
          list = parse_names(value);
        });
      },
      [&]<typename T>(T& field) {
        add([&](Text value) {
          if constexpr (std::is_assignable_v<T, std::string>) {
            field = value;
          } else {
            field = option.flag.ends_with("SIZE") ? parse_memory(value)
                                                  : parse_integer(value, option.min);
          }
        });
      }};
  std::visit([&](auto member) { add_for(options.*member); }, option.member);
}

void add_options(const Command& load, LoadOptions& options) {
  load.option("--mode MODE", "append (the default), overwrite or upsert", [&](Text value) {
    options.mode = static_cast<LoadMode>(parse_choice(value, {"append", "overwrite", "upsert"}));
  });
  load.option("--schema COLUMNS", "Such as 'id long not null, ts timestamp' (default inferred)",
              [&](Text value) {
                if (std::error_code ignored; std::filesystem::is_regular_file(value, ignored)) {
                  options.schema_file = value;
                } else {
                  options.schema = Schema::parse(value);
                }
              });
  load.option("--property KEY=VALUE...", "A table property, such as format-version=3",
              [&](Text value) { add_property(options.properties, value); });
  for (const LoadOption& option : load_option_table()) {
    if (!option.flag.empty()) add_option(load, option, options);
  }
  load.flag("--decimal-comma", "Numbers are written as 1.234,5",
            [&] { options.decimal_mark = ','; });
  load.flag("--decimal-point", "Numbers are written as 1,234.5",
            [&] { options.decimal_mark = '.'; });
  load.at_most_one_of({"--decimal-comma", "--decimal-point"});
}

void add_write_options(const Command& load, WriteOptions& options) {
  load.option("--branch NAME", "Commit to this branch instead of main", options.branch);
  load.option("--wap-id ID", "Stage the snapshot under this id, and move no branch",
              options.wap_id);
  load.option("--isolation LEVEL", "serializable or snapshot (default the table's)",
              [&](Text value) {
                options.isolation =
                    static_cast<Isolation>(parse_choice(value, {"serializable", "snapshot"}));
              });
  load.option("--summary KEY=VALUE...", "Recorded in the snapshot's summary",
              [&](Text value) { add_property(options.summary, value); });
}

}  // namespace

void add_load(const Command& program, const ConnectOptions& connection) {
  const auto shared = std::make_shared<LoadRequest>();
  LoadRequest& request = *shared;
  const Command load =
      program.add_command("load", "Load CSV, JSON, Excel, Parquet, ORC, Avro or Arrow files");
  LoadOptions& options = request.options;
  load.argument("TABLE", "Such as city.trips; created if it is missing", request.table);
  load.optional_arguments("PATH", "Files, folders, globs, or - for standard input", request.paths);
  add_options(load, options);
  load.flag("--watch", "As --once, and then keep loading what arrives",
            [&] { request.watches = true; });
  load.option("--every INTERVAL", "How often --watch looks (default 2s)",
              [&](Text value) { options.watch_ms = parse_interval_ms(value); });
  add_write_options(load, options.write);
  load.flag("--dry-run", "Show the dialect, the schema and the first rows, and load nothing",
            [&] { request.dry_run = true; });
  load.flag("--quiet", "Print only warnings and errors", [&] { request.quiet = true; });
  load.add_examples({"nunatak load city.trips trips.csv --partition-by 'month(started_at)'",
                     "nunatak load city.trips incoming/ --once --evolve --rejects bad.jsonl",
                     "nunatak load city.trips fixes.jsonl --mode upsert --key id"});
  load.on_run([&, shared] {
    if (!options.key.empty() && options.mode != LoadMode::kUpsert) {
      throw UsageError("--key needs --mode upsert");
    }
    // As after `nunatak load *.csv`, where the first file's name would pass for a table's.
    if (std::error_code ignored; std::filesystem::is_regular_file(request.table, ignored)) {
      throw UsageError(str("{} is a file; name the table first, as in: nunatak load db.name {}",
                           request.table, request.table));
    }
    if (request.paths.empty() && options.path_list.empty()) throw UsageError("PATH is required");
    if (options.watch_ms > 0 && !request.watches) throw UsageError("--every needs --watch");
    if (request.watches && options.watch_ms == 0) options.watch_ms = 2000;
    options.once |= request.watches;
    if (request.dry_run) return run_preview(connect(connection), request);
    run_load(connect(connection), request);
  });
}

}  // namespace nunatak::cli
