#pragma once

#include <string>

#pragma GCC visibility push(default)
namespace nunatak {

// Holds the master keys of encrypted tables, and never gives them out. Any thread may call it.
// It reports failure by throwing, best an Error.
class KeyManager {
 public:
  virtual ~KeyManager() = default;

  // Encrypts `key` with the current version of a master key. The result is stored in clear.
  virtual std::string wrap(const std::string& key, const std::string& master_key_id) = 0;
  // The reverse, with whichever version wrapped it.
  virtual std::string unwrap(const std::string& wrapped, const std::string& master_key_id) = 0;
};

}  // namespace nunatak
#pragma GCC visibility pop
