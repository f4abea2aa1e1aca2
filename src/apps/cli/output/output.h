// Prints rows on standard output, as they come.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "apps/cli/requests.h"
#include "kernel/base/runtime.h"
#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak::cli {

// Works within the catalog's threads and memory. Nothing is printed if the first batch fails.
// It stops early if the output is closed.
void print_rows(Rows rows, Format format, const Catalog& catalog);

// For the few rows that a command makes itself. `columns` is as Schema::parse reads it.
Rows make_rows(std::string_view columns, const std::vector<Value::List>& rows);

// Columns are as wide as the first rows need, or as the terminal allows.
void print_table(const Rows& rows);
void print_csv(const Rows& rows, const Runtime& runtime);
void print_json(const Rows& rows, const Runtime& runtime);

}  // namespace nunatak::cli
