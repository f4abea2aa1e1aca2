// The files that a user loads.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "manifest/context.h"
#include "nunatak/load.h"

namespace nunatak {

// Opened anew for each pass, so that a load may name more files than a process may hold open.
struct Source {
  enum class Format { kCsv, kJsonLines, kParquet };

  std::string name;
  Format format = Format::kCsv;
  int64_t size = 0;
  std::function<std::shared_ptr<InputFile>()> open;
};
using Sources = std::vector<Source>;

// Tells each file's format, and refuses by name those that we lack. "-" is standard input. It and
// other pipes are copied to a temporary file, since a load may read its input more than once.
Sources find_sources(const Context& context, const std::vector<std::string>& paths,
                     const std::string& format);

// The same sources, telling `on_progress` how much of them has been read.
Sources with_progress(Sources sources, const decltype(LoadOptions::on_progress)& on_progress);

// Fills as much of `out` as the file has left, inflating it if it is compressed.
using ReadBytes = std::function<size_t(char* out, size_t count)>;
ReadBytes open_bytes(std::shared_ptr<InputFile> file);

// The line, from 1, that holds this byte of the inflated text. It reads the file again, which
// spares every load that succeeds from counting lines.
int64_t line_at(const Source& source, int64_t offset);

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace nunatak
