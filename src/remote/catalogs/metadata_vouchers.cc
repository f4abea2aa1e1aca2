#include "remote/catalogs/metadata_vouchers.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/properties.h"
#include "remote/http/digests.h"

namespace nunatak {
namespace {

// Java hashes the JSON that it would write, which for its own files is their text. We cannot spell
// JSON exactly as it does, so our hash has another name, and says which file it is of.
const std::string kJavasHash = "metadata_hash";
const std::string kOurHash = "nunatak_metadata_hash";

std::string hash_of(std::string_view text) { return to_base64(sha256(text)); }

std::string label_for(const std::string& location) { return str("{} ", file_name_of(location)); }

}  // namespace

void record_vouchers(Properties& parameters, const PointerSwap& swap) {
  parameters.erase(kJavasHash);
  parameters.erase(kOurHash);
  if (swap.is_our_json && is_encrypted(swap.table->properties)) {
    parameters[kOurHash] = label_for(swap.next) + hash_of(to_json(*swap.table));
  }
}

void check_vouchers(const Properties& parameters, const std::string& location,
                    std::string_view text, const TableMetadata& table) {
  if (!is_encrypted(parameters)) return;
  const auto require = [](bool agrees, const std::string& key) {
    if (!agrees) fail(kCorrupt, "it was changed: it does not match the metastore's {}", key);
  };
  for (const std::string& key : {kMasterKeyProperty, kKeyLengthProperty}) {
    require(text_property(parameters, key) == text_property(table.properties, key), key);
  }
  const std::string javas = text_property(parameters, kJavasHash);
  require(javas.empty() || javas == hash_of(text), kJavasHash);
  const std::string ours = text_property(parameters, kOurHash);
  const std::string label = label_for(location);
  require(!ours.starts_with(label) || ours == label + hash_of(text), kOurHash);
}

}  // namespace nunatak
