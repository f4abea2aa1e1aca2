// Iceberg's AES GCM stream: a header, then blocks that are each sealed with their own number.
// With an empty key, each function changes nothing.
#pragma once

#include "kernel/crypto/file_key.h"
#include "nunatak/file_io.h"

namespace nunatak {

inline constexpr std::string_view kGcmStreamMagic = "AGS1";

std::unique_ptr<OutputFile> encrypting(std::unique_ptr<OutputFile> file, const FileKey& key);
// The size of the file to which so many bytes were written.
int64_t size_as_stored(const FileKey& key, int64_t plain_size);

// No byte is given out before its block has been verified. Throws kCorrupt.
std::shared_ptr<InputFile> decrypting(std::shared_ptr<InputFile> file, const FileKey& key);

// For a file that has a key, and fails to open with it.
[[noreturn]] void fail_authentication(std::string_view detail);

}  // namespace nunatak
