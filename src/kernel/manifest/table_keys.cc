#include "kernel/manifest/table_keys.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/crypto/aes.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

// When a KEK was made, in milliseconds. Its text is authenticated with all that the KEK seals.
const std::string kTimestampProperty = "KEY_TIMESTAMP";
constexpr int64_t kKekLifeMs = int64_t{730} * 24 * 3600 * 1000;

std::string new_id() { return to_base64(secure_random(16)); }

class TableKeys {
 public:
  TableKeys(const Context& context, const TableMetadata& table)
      : context_(context),
        table_(table),
        master_id_(text_property(table.properties, kMasterKeyProperty)) {
    if (!is_encrypted(table.properties)) {
      fail(kCorrupt, "the table has encrypted snapshots, but has lost its property {}",
           kMasterKeyProperty);
    }
    if (!context.keys) {
      fail(kDenied,
           "the table is encrypted with the master key {}, but the catalog has no key manager; "
           "set encryption.key-file or encryption.kms-type",
           excerpt(master_id_));
    }
  }

  EncryptionKey find(const std::string& id) const {
    const std::vector<Json>& all = encryption_keys(table_);
    const auto found = std::find_if(all.rbegin(), all.rend(),
                                    [&](const Json& key) { return key["key-id"].string() == id; });
    if (found == all.rend()) fail(kCorrupt, "encryption-keys lacks the key {}", excerpt(id));
    return EncryptionKey::parse(*found);
  }

  std::vector<EncryptionKey> keks() const {
    std::vector<EncryptionKey> found;
    for (const Json& key : encryption_keys(table_)) {
      if (key.optional_string("encrypted-by-id") == master_id_) {
        found.push_back(EncryptionKey::parse(key));
      }
    }
    return found;
  }

  // As in Java, the first that is young enough.
  EncryptionKey current_kek(Updates& updates) const {
    for (const EncryptionKey& kek : keks()) {
      const auto made_ms = parse_number<int64_t>(timestamp_of(kek));
      if (made_ms > context_.runtime->now_ms() - kKekLifeMs) return kek;
    }
    return add_kek(updates);
  }

  EncryptionKey add_kek(Updates& updates) const {
    EncryptionKey kek{new_id(),
                      wrap(secure_random(key_length(table_.properties))),
                      master_id_,
                      {{kTimestampProperty, std::to_string(context_.runtime->now_ms())}}};
    updates.emplace_back(update::AddEncryptionKey{kek.to_json()});
    return kek;
  }

  std::string wrap(const std::string& key) const {
    return asking([&] { return context_.keys->wrap(key, master_id_); });
  }

  std::string unwrap(const EncryptionKey& kek) const {
    if (kek.encrypted_by != master_id_) {
      fail(kCorrupt, "the key {} is wrapped by {}, not by the table's master key {}",
           excerpt(kek.id), excerpt(kek.encrypted_by), excerpt(master_id_));
    }
    return asking([&] { return context_.keys->unwrap(kek.encrypted, master_id_); });
  }

  Json sealed(const std::string& id, const std::string& key_metadata,
              const EncryptionKey& kek) const {
    return EncryptionKey{id, seal(unwrap(kek), key_metadata, timestamp_of(kek)), kek.id}.to_json();
  }

  std::string open(const std::string& id) const {
    const EncryptionKey stored = find(id);
    const EncryptionKey kek = find(stored.encrypted_by);
    auto key_metadata = unseal(unwrap(kek), stored.encrypted, timestamp_of(kek));
    if (!FileKey::parse(key_metadata)) {
      fail(kCorrupt, "its key {} cannot be decrypted, so encryption-keys was changed", excerpt(id));
    }
    return std::move(*key_metadata);
  }

 private:
  static std::string timestamp_of(const EncryptionKey& kek) {
    return text_property(kek.properties, kTimestampProperty);
  }

  // Never kNotFound, which maintenance would take for a file that is gone.
  template <typename Ask>
  std::string asking(Ask ask) const {
    try {
      return ask();
    } catch (const std::exception& error) {
      const auto* ours = dynamic_cast<const Error*>(&error);
      const bool passes = ours != nullptr && (ours->code() == kIo || ours->code() == kCancelled);
      fail(passes ? ours->code() : kDenied, "cannot use the master key {}: {}", excerpt(master_id_),
           error.what());
    }
  }

  const Context& context_;
  const TableMetadata& table_;
  std::string master_id_;
};

}  // namespace

std::string open_key(const Context& context, const TableMetadata& table, const std::string& id) {
  return TableKeys(context, table).open(id);
}

std::string store_key(const Context& context, const TableMetadata& table,
                      const std::string& key_metadata, Updates& updates) {
  const TableKeys keys(context, table);
  const EncryptionKey kek = keys.current_kek(updates);
  std::string id = new_id();
  updates.emplace_back(update::AddEncryptionKey{keys.sealed(id, key_metadata, kek)});
  return id;
}

Json replace_key(const Context& context, const TableMetadata& table, const std::string& id,
                 const std::string& key_metadata) {
  const TableKeys keys(context, table);
  return keys.sealed(id, key_metadata, keys.find(keys.find(id).encrypted_by));
}

Updates rotate_keys(const Context& context, const TableMetadata& table) {
  if (!is_encrypted(table.properties)) fail(kInvalidArgument, "the table is not encrypted");
  const TableKeys keys(context, table);
  Updates updates;
  keys.add_kek(updates);
  // Added again, the old ones come after the new one, which current_kek then picks.
  for (EncryptionKey& kek : keys.keks()) {
    kek.encrypted = keys.wrap(keys.unwrap(kek));
    updates.emplace_back(update::RemoveEncryptionKey{kek.id});
    updates.emplace_back(update::AddEncryptionKey{kek.to_json()});
  }
  return updates;
}

Updates remove_keys_of(const TableMetadata& table, const std::set<int64_t>& snapshot_ids) {
  if (encryption_keys(table).empty()) return {};
  std::set<std::string> going;
  std::set<std::string> staying;
  const auto note = [&](int64_t snapshot_id, const std::optional<std::string>& key_id) {
    if (key_id) (snapshot_ids.contains(snapshot_id) ? going : staying).insert(*key_id);
  };
  for (const auto& snapshot : table.snapshots) note(snapshot->id, snapshot->key_id);
  for (const StatisticsFile& file : statistics_of(table)) note(file.snapshot_id, file.key_metadata);
  for (const Json& key : encryption_keys(table)) {
    staying.insert(key.optional_string("encrypted-by-id").value_or(""));
  }
  Updates updates;
  for (const Json& key : encryption_keys(table)) {
    const std::string& id = key["key-id"].string();
    if (going.contains(id) && !staying.contains(id)) {
      updates.emplace_back(update::RemoveEncryptionKey{id});
    }
  }
  return updates;
}

void require_key_access(const Context& context, const TableMetadata& table) {
  const auto has_key = [](const auto& snapshot) { return snapshot->key_id.has_value(); };
  if (!is_encrypted(table.properties) && std::ranges::none_of(table.snapshots, has_key)) return;
  const TableKeys keys(context, table);
  Updates unused;
  keys.unwrap(keys.current_kek(unused));
}

}  // namespace nunatak
