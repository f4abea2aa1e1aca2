// What the files that declare commands share. Arguments must outlive the program's run.
#pragma once

#include "apps/cli/command_line.h"
#include "apps/cli/flag_values.h"
#include "apps/cli/requests.h"

namespace nunatak::cli {

using Text = const std::string&;

void add_load(const Command& program, const ConnectOptions& connection);
void add_restore(const Command& program, const ConnectOptions& connection);
void add_doctor(const Command& program, const ConnectOptions& connection);
void add_ownership(const Command& program, const ConnectOptions& connection);
void add_register_all(const Command& program, const ConnectOptions& connection);
void add_serve(const Command& program, const ConnectOptions& connection);
void add_access(const Command& program, const ConnectOptions& connection);
void add_completions(const Command& program);

inline void add_format(const Command& command, Format& format) {
  command.option(
      "--format FORMAT", "table (the default), csv, json, arrow or parquet", [&](Text value) {
        format =
            static_cast<Format>(parse_choice(value, {"table", "csv", "json", "arrow", "parquet"}));
      });
}

inline void add_state(const Command& command, std::string& uri) {
  command.option("--state URI",
                 "The database of accounts and the audit log (default the catalog's)", uri);
}

}  // namespace nunatak::cli
