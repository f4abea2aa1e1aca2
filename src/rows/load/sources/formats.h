// The formats that can be loaded, and how to open a file of each.
#pragma once

#include "rows/load/reading.h"

namespace nunatak {

enum class SourceFormat { kCsv, kJson, kWorkbook, kParquet, kOrc, kAvro, kArrow };

// Takes extensions too, such as "tsv" and "feather".
std::optional<SourceFormat> format_named(std::string_view name);
// In lower case, and before any ".gz" or the like. Empty if it has none.
std::string extension_of(std::string_view path);

// `encoding` is empty for UTF-8. Null if the file is blank.
std::shared_ptr<OpenSource> open_text(std::shared_ptr<const Reading> reading, const Source& source,
                                      std::shared_ptr<InputFile> file, SourceFormat format,
                                      std::string encoding, Memo& memo);

// The rows of a file with types of its own, in those types.
Rows read_typed_file(const Reading& reading, std::shared_ptr<InputFile> file, SourceFormat format);
std::shared_ptr<OpenSource> open_typed(const Reading& reading, const Source& source, Rows rows);

}  // namespace nunatak
