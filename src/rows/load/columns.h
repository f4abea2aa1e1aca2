// How the columns of files meet those of a table.
#pragma once

#include "kernel/types/fields.h"
#include "nunatak/load.h"

namespace nunatak {

// Without letter case, spaces, hyphens and underscores.
std::string loose_name(std::string_view name);
// As find_child; else the only field with the same loose name.
const Field* match_column(const Fields& fields, std::string_view name);
// Names a blank one after its position, as column3, and numbers those that repeat in any letter
// case, as name_1.
void make_names_distinct(std::vector<std::string>& names);

// For an upsert.
[[noreturn]] void refuse_absent_column(const std::string& file, std::string_view column,
                                       const LoadOptions& options);

std::string no_such_column(const Fields& fields, std::string_view name);

// For a new table: adds columns, and gives each the type that holds both. Where there is none, the
// later file's values must fit the earlier's type.
void unite_columns(Fields& united, const Fields& fields);
// For a table that exists: adds columns, and widens them as far as Iceberg allows.
void widen_columns(Fields& table, const Fields& fields, int format_version);
// Values that the older type cannot hold are refused when they are read.
void use_types_of_version(Fields& fields, int format_version);

// Iceberg's JSON, or columns as Schema::parse takes them, or a name and a type on each line.
Schema parse_schema_file(std::string_view text);

}  // namespace nunatak
