// Excel's .xlsx workbooks.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/base/runtime.h"
#include "nunatak/file_io.h"
#include "nunatak/load.h"

namespace nunatak {

struct Sheet {
  std::string name;
  std::vector<std::string> others;  // The workbook's other sheets that are not hidden.
  // A line for each row. Numbers have all their digits, and dates and times are ISO 8601.
  std::shared_ptr<InputFile> csv;
};

// The options' sheet, or else the first that is not hidden, with their delimiter and decimal mark.
// Text that could pass for a number is in quotes.
Sheet read_sheet(const InputFile& file, const LoadOptions& options, const Runtime& runtime);

}  // namespace nunatak
