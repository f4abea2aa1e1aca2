// Master keys in a local file. Each line has an id and a key in base64, and a later line with the
// same id is a newer version. No message quotes the file, since any part of it may be a key.

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/crypto/aes.h"
#include "nunatak/file_io.h"
#include "remote/connect/key_managers.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

constexpr size_t kMaxKeyFileBytes = 1 << 20;

class KeyFile : public KeyManager {
 public:
  explicit KeyFile(std::string path) : path_(std::move(path)) {}

  std::string wrap(const std::string& key, const std::string& master_key_id) override {
    return seal(versions_of(master_key_id).back(), key, "");
  }

  std::string unwrap(const std::string& wrapped, const std::string& master_key_id) override {
    for (const std::string& version : versions_of(master_key_id)) {
      if (auto key = unseal(version, wrapped, "")) return std::move(*key);
    }
    fail(kDenied,
         "{} has the wrong key: none of its versions opens the table's, unless encryption-keys "
         "was changed",
         path_);
  }

 private:
  // Read each time, so that a process that runs for long sees a new version.
  std::vector<std::string> versions_of(const std::string& id) const {
    std::vector<std::string> versions;
    int number = 0;
    for (const std::string& raw :
         split(make_local_io()->read_file(path_, kMaxKeyFileBytes), '\n')) {
      ++number;
      const std::string_view line = trim(raw);
      if (line.empty() || line.starts_with('#')) continue;
      const size_t gap = line.find_last_of(" \t");
      auto key = gap == line.npos ? std::nullopt : from_base64(line.substr(gap + 1));
      if (!key || !is_key_length(key->size())) {
        fail(kInvalidArgument,
             "{}, line {}: expected an id, a space, and 16, 24 or 32 bytes in base64", path_,
             number);
      }
      if (trim(line.substr(0, gap)) == id) versions.push_back(std::move(*key));
    }
    if (versions.empty()) fail(kDenied, "{} has no such key", path_);
    return versions;
  }

  std::string path_;
};

}  // namespace

std::shared_ptr<KeyManager> make_key_file(std::string path) {
  return std::make_shared<KeyFile>(std::move(path));
}

}  // namespace nunatak
