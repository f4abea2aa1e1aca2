// The key of one file, and the key metadata in which the file's parent holds it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace nunatak {

// An empty one stands for a file in clear, so that callers need not branch.
struct FileKey {
  static FileKey generate(size_t length);
  // Empty unless it has Java's standard form: some writers give plain files other bytes.
  static FileKey parse(const std::optional<std::string>& key_metadata);

  explicit operator bool() const { return !key.empty(); }
  // Unset for a file in clear.
  std::optional<std::string> metadata(int64_t size_as_stored) const;

  std::string key;
  std::string aad_prefix;
  std::optional<int64_t> stored_size;  // Storage is not trusted with it: a cut would pass.
};

// For showing: key metadata that holds a key becomes empty.
inline void hide_key(std::optional<std::string>& key_metadata) {
  if (FileKey::parse(key_metadata)) key_metadata = "";
}

}  // namespace nunatak
