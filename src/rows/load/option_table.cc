#include "rows/load/option_table.h"

namespace nunatak {

std::span<const LoadOption> load_option_table() {
  using O = LoadOptions;
  static constexpr LoadOption kTable[] = {
      {"key", &O::key, "--key A,B", "What an upsert matches on (default the identifier fields)"},
      {"partial", &O::partial, "--partial",
       "In an upsert, columns that the files lack keep their values"},
      {"schema_file", &O::schema_file, "--schema-file FILE",
       "Iceberg's JSON, or a name and a type on each line"},
      {"evolve", &O::evolve, "--evolve", "Add and widen columns to fit the files"},
      {"partition_by", &O::partition_by, "--partition-by TERMS",
       "Such as 'month(ts), bucket(16, id)'"},
      {"sort_by", &O::sort_by, "--sort-by TERMS", "Such as 'city, ts DESC'"},
      {"path_list", &O::path_list, "--list FILE", "More paths, one a line; - is standard input"},
      {"format", &O::format, "--format FORMAT",
       "csv, json, xlsx, parquet, orc, avro or arrow (default detected)"},
      {"sheet", &O::sheet, "--sheet NAME", "Of a workbook (default its first)"},
      {"rejects", &O::rejects, "--rejects FILE", "Keep bad rows there, and load the rest"},
      {"from_path", &O::from_path, "--from-path PATTERN...",
       "Fill columns from each path, as in 'sales-{day}.csv'"},
      {"from_line", &O::from_line, "--from-line PATTERN...",
       "Or from a line above the header, as in 'Shop: {shop}'"},
      {"once", &O::once, "--once", "Skip the files that were loaded before, and commit in batches"},
      {"batch_files", &O::batch_files, "--batch-files N",
       "Files in each commit of --once (default 20000)", 1},
      {"batch_bytes", &O::batch_bytes, "--batch-size SIZE",
       "Input in each commit of --once (default 4GB)"},
      {"watch_ms", &O::watch_ms},
      {"encoding", &O::encoding, "--encoding NAME",
       "Such as windows-1252 (default UTF-8, or as a byte-order mark says)"},
      {"skip_lines", &O::skip_lines, "--skip N",
       "Lines above the header (default told from each file)"},
      {"skip_trailer", &O::skip_trailer, "--skip-trailer N",
       "Lines to skip at the end of each text file"},
      {"delimiter", &O::delimiter, "--delimiter CHAR",
       "Between CSV fields, or 'tab' (default told from the header)"},
      {"quote", &O::quote, "--quote CHAR", "Around CSV fields, or 'none' (default \")"},
      {"escape", &O::escape, "--escape CHAR",
       "Such as \\, before a quote or a delimiter that is plain text"},
      {"pad_rows", &O::pad_rows, "--pad-rows", "Fields that a CSV row leaves off its end are null"},
      {"row_names", &O::row_names, "--row-names",
       "Each CSV row begins with a field that the header leaves out"},
      {"has_header", &O::has_header, "--no-header", "CSV fields are the table's columns, in order"},
      {"trim", &O::trim, "--trim", "Take the spaces off unquoted CSV strings"},
      {"null_texts", &O::null_texts, "--null TEXT...",
       "What a null looks like in CSV, even in a string column"},
      {"date_format", &O::date_format, "--date-format FORMAT",
       "Such as %d/%m/%Y, excel, epoch-s or epoch-ms"},
      {"date_columns", &O::date_columns, "--date-columns A,B",
       "The new columns that excel and epoch-* are for"},
      {"padded_numbers", &O::padded_numbers, "--padded-numbers", "007 is the number 7"},
      {"decimal_mark", &O::decimal_mark},
  };
  return kTable;
}

}  // namespace nunatak
