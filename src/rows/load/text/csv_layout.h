// The columns of a CSV file, which files with the same header share.
#pragma once

#include "rows/arrow/projection.h"
#include "rows/load/text/csv_header.h"

namespace nunatak {

struct CsvLayout {
  // Errors name no place.
  CsvLayout(const CsvHeader& header, bool has_header);
  // Matches the columns to the target's. Those that are `filled` have no place in a file without a
  // header.
  void bind(const Reading& reading, const Fields& target, const std::set<std::string>& filled);
  // As where files were joined end to end.
  bool is_repeated_in(const Cell* row) const {
    return !cells.empty() && row[0].text().ends_with(cells[0]) && is_whole_header(row);
  }
  bool is_whole_header(const Cell* row) const;

  std::string text;                // The header as it was written, if the file begins with it.
  std::vector<std::string> cells;  // Of the header, if it has several.
  CsvSyntax syntax;
  bool space_follows_delimiter;
  std::vector<std::string> names;  // A column with no name must hold nothing.
  std::vector<size_t> named;       // The positions of those with a name.
  std::set<size_t> unnamed;  // Those whose names are ours. Spreadsheets leave empty ones behind.

  // These are set by bind(), unless types are being guessed.
  Fields fields;  // Those of the named columns.
  std::shared_ptr<arrow::Schema> schema;
  std::optional<Projection> projection;  // Without filled columns.
};

}  // namespace nunatak
