#include "kernel/metadata/encryption.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/crypto/aes.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

constexpr std::string_view kKeysMember = "encryption-keys";

}  // namespace

bool is_encrypted(const Properties& table_properties) {
  return table_properties.contains(kMasterKeyProperty);
}

size_t key_length(const Properties& table_properties) {
  const int64_t length = number_property(table_properties, kKeyLengthProperty).value_or(16);
  if (!is_key_length(length)) {
    fail(kInvalidArgument, "the table property {} must be 16, 24 or 32", kKeyLengthProperty);
  }
  return length;
}

FileKey new_file_key(const TableMetadata& table) {
  return is_encrypted(table.properties) ? FileKey::generate(key_length(table.properties))
                                        : FileKey();
}

void refuse_if_encrypted(const TableMetadata& table, std::string_view action,
                         std::string_view why) {
  if (is_encrypted(table.properties)) {
    fail(kUnsupported, "{} is not supported on an encrypted table: {}", action, why);
  }
}

void check_encryption_settings(const TableMetadata& base, const TableMetadata& next) {
  const auto setting = [](const TableMetadata& table) {
    return std::pair(is_encrypted(table.properties),
                     text_property(table.properties, kMasterKeyProperty));
  };
  if (base.format_version != 0 && setting(base) != setting(next)) {
    fail(kInvalidArgument,
         "the table property {} is set when a table is created, and never changed or removed; "
         "copy the rows to a new table",
         kMasterKeyProperty);
  }
  if (base.format_version == 0 && is_encrypted(next.properties) && next.format_version < 3) {
    fail(kInvalidArgument, "encryption needs format-version 3");
  }
}

EncryptionKey EncryptionKey::parse(const Json& json) {
  const std::string& id = json["key-id"].string();
  auto encrypted = from_base64(json["encrypted-key-metadata"].string());
  if (!encrypted) fail(kCorrupt, "the encryption key {} is not in base64", excerpt(id));
  const Json* properties = json.find("properties");
  return {id, std::move(*encrypted), json.optional_string("encrypted-by-id").value_or(""),
          properties != nullptr ? properties->properties() : Properties()};
}

Json EncryptionKey::to_json() const {
  JsonWriter out;
  out.begin_object().member("key-id", id).member("encrypted-key-metadata", to_base64(encrypted));
  out.member("encrypted-by-id", encrypted_by);
  if (!properties.empty()) out.member("properties", properties);
  return Json::parse(out.end_object().take());
}

const std::vector<Json>& encryption_keys(const TableMetadata& table) {
  static const std::vector<Json> kNone;
  const auto found = std::ranges::find(table.other_members, kKeysMember, &Json::key);
  return found == table.other_members.end() ? kNone : found->items();
}

void set_encryption_keys(TableMetadata& table, const std::vector<Json>& keys) {
  const Json member =
      Json::parse(JsonWriter().begin_object().member(kKeysMember, keys).end_object().take());
  std::erase_if(table.other_members, [](const Json& one) { return one.key() == kKeysMember; });
  table.other_members.push_back(member.members()[0]);
}

}  // namespace nunatak
