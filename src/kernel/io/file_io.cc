#include "nunatak/file_io.h"

#include "kernel/base/error.h"

namespace nunatak {

void InputFile::check_range(int64_t offset, int64_t length) const {
  if (offset < 0 || length < 0 || offset > size() || length > size() - offset) {
    fail(kCorrupt, "{}: the file is cut short: it has {} bytes, but {} are needed at offset {}",
         path_, size(), length, offset);
  }
}

void InputFile::read_into(int64_t offset, int64_t length, void* out) const {
  check_range(offset, length);
  if (length > 0) read_range(offset, length, static_cast<char*>(out));
}

std::string InputFile::read(int64_t offset, int64_t length) const {
  check_range(offset, length);
  std::string bytes(length, '\0');
  read_into(offset, length, bytes.data());
  return bytes;
}

std::string FileIO::read_file(const std::string& path, size_t limit) {
  const auto file = open(path);
  if (static_cast<size_t>(file->size()) > limit) {
    fail(kCorrupt, "{}: its {} bytes are past the limit of {}", path, file->size(), limit);
  }
  return file->read(0, file->size());
}

void FileIO::write_file(const std::string& path, std::string_view bytes) {
  const auto file = create(path);
  file->write(bytes);
  file->close();
}

std::optional<std::string> FileIO::any_file_below(const std::string& folder) {
  std::optional<std::string> found;
  try {
    walk(folder, [&](ListedFile file) {
      found = std::move(file.path);
      fail(kCancelled, "one file is enough");
    });
  } catch (const Error&) {
    if (!found) throw;
  }
  return found;
}

std::vector<std::string> FileIO::remove_many(std::span<const std::string> paths) {
  std::vector<std::string> failures;
  for (const std::string& path : paths) {
    try {
      remove(path);
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  }
  return failures;
}

void FileIO::remove_quietly(const std::string& path) noexcept {
  try {
    remove(path);
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace nunatak
