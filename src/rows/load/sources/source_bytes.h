// The bytes of a source: fetched, inflated, and decoded to UTF-8.
#pragma once

#include "rows/load/sources/source.h"

namespace nunatak {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Fills as much of `out` as there is left.
using ReadBytes = std::function<size_t(char* out, size_t count)>;

// A temporary file with all that `read` gives.
std::shared_ptr<InputFile> spool_bytes(const std::string& name, const ReadBytes& read);
// The same for standard input, which is "-", or for a named pipe.
std::shared_ptr<InputFile> spool_pipe(const std::string& path, const Runtime& runtime);
// Fetches the file with one request.
std::shared_ptr<InputFile> held_in_memory(const InputFile& file);
std::shared_ptr<InputFile> with_progress(std::shared_ptr<InputFile> file,
                                         std::function<void(int64_t)> on_read);

// gzip, zstd or bzip2; empty if the file is not compressed.
std::string_view compression_of(const InputFile& file);
// The file from its start, inflated. With a runtime, a remote one is fetched ahead.
ReadBytes open_bytes(std::shared_ptr<InputFile> file, const Runtime* runtime = nullptr);

// What a byte-order mark says, as iconv names it. Empty if there is none.
std::string marked_encoding_of(std::string_view start);
// Throws kInvalidArgument for an unknown encoding, and later for bytes that it does not have.
ReadBytes decode_bytes(ReadBytes read, const std::string& encoding, const std::string& name);
}  // namespace nunatak
