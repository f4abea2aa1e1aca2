// Excel's .xlsx workbooks.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/base/runtime.h"
#include "kernel/io/file_io.h"

namespace nunatak {

struct Sheet {
  std::string name;
  std::vector<std::string> others;  // The workbook's other sheets that are not hidden.
  // A line for each row. Numbers have all their digits, and dates and times are ISO 8601.
  std::shared_ptr<InputFile> csv;
};

// With no name, the first sheet that is not hidden.
Sheet read_sheet(const InputFile& file, const std::string& name, const Runtime& runtime);

}  // namespace nunatak
