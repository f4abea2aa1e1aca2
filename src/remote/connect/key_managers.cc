#include "remote/connect/key_managers.h"

#include <map>
#include <mutex>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

class RememberingKeyManager : public KeyManager {
 public:
  RememberingKeyManager(std::shared_ptr<KeyManager> base, std::shared_ptr<Runtime> runtime)
      : base_(std::move(base)), runtime_(std::move(runtime)) {}

  std::string wrap(const std::string& key, const std::string& master_key_id) override {
    std::string wrapped = base_->wrap(key, master_key_id);
    remember({master_key_id, wrapped}, key);
    return wrapped;
  }

  std::string unwrap(const std::string& wrapped, const std::string& master_key_id) override {
    const Name name{master_key_id, wrapped};
    if (auto key = recall(name)) return std::move(*key);
    // Threads that read a table's manifest lists all want the same key at once.
    const std::lock_guard lock(asking_);
    if (auto key = recall(name)) return std::move(*key);
    std::string key = base_->unwrap(wrapped, master_key_id);
    remember(name, key);
    return key;
  }

 private:
  using Name = std::pair<std::string, std::string>;
  struct Known {
    std::string key;
    int64_t until_ms = 0;
  };

  std::optional<std::string> recall(const Name& name) {
    const std::lock_guard lock(mutex_);
    const auto found = known_.find(name);
    if (found == known_.end() || found->second.until_ms <= runtime_->now_ms()) return std::nullopt;
    return found->second.key;
  }

  void remember(const Name& name, const std::string& key) {
    constexpr int64_t kHourMs = 3'600'000;
    const int64_t now_ms = runtime_->now_ms();
    const std::lock_guard lock(mutex_);
    std::erase_if(known_, [&](const auto& one) { return one.second.until_ms <= now_ms; });
    known_[name] = {key, now_ms + kHourMs};
  }

  std::shared_ptr<KeyManager> base_;
  std::shared_ptr<Runtime> runtime_;
  std::mutex asking_;
  std::mutex mutex_;
  std::map<Name, Known> known_;
};

// Settings that are shared with Java must still open the tables that are not encrypted.
class MissingKeyManager : public KeyManager {
 public:
  explicit MissingKeyManager(std::string name) : name_(std::move(name)) {}

  std::string wrap(const std::string&, const std::string&) override { refuse(); }
  std::string unwrap(const std::string&, const std::string&) override { refuse(); }

 private:
  [[noreturn]] void refuse() const {
    fail(kUnsupported,
         "the key manager {} is not supported; encryption.kms-type=aws and encryption.key-file are",
         excerpt(name_));
  }

  std::string name_;
};

std::shared_ptr<KeyManager> configured(const Properties& settings,
                                       const std::shared_ptr<Runtime>& runtime) {
  const std::string file = text_property(settings, "encryption.key-file");
  const std::string type = text_property(settings, "encryption.kms-type",
                                         text_property(settings, "encryption.kms-impl"));
  if (!file.empty() && settings.contains("encryption.kms-type")) {
    fail(kInvalidArgument, "set encryption.key-file or encryption.kms-type, not both");
  }
  if (!file.empty()) return make_key_file(absolute_location(file));
  if (type.empty()) return nullptr;
  if (equals_ignoring_case(type, "aws") ||
      type == "org.apache.iceberg.aws.AwsKeyManagementClient") {
    return make_aws_kms(settings, runtime);
  }
  return std::make_shared<MissingKeyManager>(type);
}

}  // namespace

std::shared_ptr<KeyManager> choose_key_manager(std::shared_ptr<KeyManager> given,
                                               const Properties& settings,
                                               const std::shared_ptr<Runtime>& runtime) {
  // Ignoring one, Java's defaults for new tables included, would leave those tables in clear.
  for (const std::string prefix : {"", "table-default.", "table-override."}) {
    if (!settings.contains(prefix + kMasterKeyProperty)) continue;
    fail(kInvalidArgument,
         "{}{} is not a setting of the catalog; give each new table the property {}", prefix,
         kMasterKeyProperty, kMasterKeyProperty);
  }
  if (!given) given = configured(settings, runtime);
  return given ? std::make_shared<RememberingKeyManager>(std::move(given), runtime) : nullptr;
}

}  // namespace nunatak
