// Finds a CSV file's delimiter, and its header below any title.
#pragma once

#include "rows/load/text/csv_tokenizer.h"
#include "rows/load/text/text_format.h"

namespace nunatak {

struct CsvHeader {
  CsvSyntax syntax;
  std::vector<std::string> cells;  // Of the first row, if the file has no header.
  bool space_follows_delimiter = false;
  size_t begin = 0;  // In the text.
  size_t end = 0;
  std::vector<std::string> above;  // The lines there that are not blank.
  int64_t cells_added = 0;  // 1 if only the rows end with a delimiter, -1 if only the header does.
};

// Unset if the text is blank. Throws if more than one row could be the header.
// `known` are the table's columns, or null.
std::optional<CsvHeader> find_header(std::string_view text, const LoadOptions& options,
                                     const Fields* known);

// Whether it is a number or a date, and so hardly a name.
bool is_value(std::string_view cell);
}  // namespace nunatak
