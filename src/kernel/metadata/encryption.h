// What table metadata says of encryption.
#pragma once

#include "kernel/crypto/file_key.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

inline const std::string kMasterKeyProperty = "encryption.key-id";
inline const std::string kKeyLengthProperty = "encryption.data-key-length";

bool is_encrypted(const Properties& table_properties);
size_t key_length(const Properties& table_properties);
// Empty if the table is not encrypted.
FileKey new_file_key(const TableMetadata& table);
// Throws kUnsupported for an encrypted table, saying why it cannot do `action`.
void refuse_if_encrypted(const TableMetadata& table, std::string_view action, std::string_view why);

// A table is encrypted from its creation or never, and has one master key for life.
void check_encryption_settings(const TableMetadata& base, const TableMetadata& next);

// An entry of encryption-keys.
struct EncryptionKey {
  static EncryptionKey parse(const Json& json);
  Json to_json() const;

  std::string id;
  std::string encrypted;
  std::string encrypted_by;
  Properties properties;
};

// They stay JSON, since a commit carries one for each snapshot and reads only one or two.
const std::vector<Json>& encryption_keys(const TableMetadata& table);
void set_encryption_keys(TableMetadata& table, const std::vector<Json>& keys);

}  // namespace nunatak
