#include "kernel/metadata/locations.h"

#include <algorithm>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

std::string folder_property(const TableMetadata& table, std::string_view key,
                            std::string_view fallback) {
  const std::string folder = text_property(table.properties, key);
  if (!folder.empty()) return std::string(without_trailing_slash(folder));
  return str("{}/{}", without_trailing_slash(table.location), fallback);
}

// Folders are only for people, and file systems limit the length of their names.
std::string encode_for_folder(std::string_view text) {
  constexpr size_t kLongest = 120;
  for (size_t letters = kLongest;; letters /= 2) {
    std::string encoded = form_encode(first_code_points(text, letters));
    if (encoded.size() <= kLongest) return encoded;
  }
}

// Spreads files over prefixes, by which object stores limit requests.
std::string hash_folders(std::string_view path) {
  const uint32_t hash = murmur3(path);
  return str("{:04b}/{:04b}/{:04b}/{:08b}", hash >> 16 & 15, hash >> 12 & 15, hash >> 8 & 15,
             hash & 255);
}

}  // namespace

int64_t metadata_version_of(std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  return parse_number<int>(name.substr(0, name.find_first_of("-."))).value_or(-1);
}

std::string data_folder(const TableMetadata& table) {
  return folder_property(table, "write.data.path", "data");
}

std::string metadata_folder(const TableMetadata& table) {
  return folder_property(table, "write.metadata.path", "metadata");
}

bool is_metadata_file(std::string_view path) {
  return path.ends_with(".metadata.json") || path.ends_with(".metadata.json.gz");
}

std::string next_metadata_location(const TableMetadata& table, std::string_view previous,
                                   std::string_view uuid) {
  const bool gzip = choice_property(table.properties, "write.metadata.compression-codec",
                                    {"none", "gzip"}) == "gzip";
  return str("{}/{:05}-{}{}.metadata.json", metadata_folder(table),
             metadata_version_of(file_name_of(previous)) + 1, uuid, gzip ? ".gz" : "");
}

std::string data_location(const TableMetadata& table, const PartitionSpec& spec,
                          const std::vector<Value>& partition, const std::string& file_name) {
  const Properties& properties = table.properties;
  const std::string folder = data_folder(table);
  // Folders would show an encrypted table's partition values in clear.
  const std::string relative =
      spec.is_unpartitioned() || is_encrypted(properties)
          ? file_name
          : table.partition_text(spec, partition, encode_for_folder) + "/" + file_name;
  if (!flag_property(properties, "write.object-storage.enabled", false)) {
    return folder + "/" + relative;
  }
  // Outside the table's location the folder may be shared, so the path also names the table.
  const std::string_view location = without_trailing_slash(table.location);
  const std::string context =
      folder.starts_with(location)
          ? ""
          : str("{}/{}/", file_name_of(parent_of(location)), file_name_of(location));
  if (flag_property(properties, "write.object-storage.partitioned-paths", true)) {
    return str("{}/{}/{}{}", folder, hash_folders(relative), context, relative);
  }
  return str("{}/{}{}{}", folder, hash_folders(file_name), context.empty() ? "-" : "/" + context,
             file_name);
}

std::string find_newest_metadata(FileIO& io, const std::string& table_folder) {
  const std::string folder = table_folder + "/metadata";
  const std::vector<std::string> names = io.list(folder);
  const std::string hint =
      std::ranges::count(names, "version-hint.text") > 0
          ? std::string(trim(io.read_file(folder + "/version-hint.text", 4096)))
          : "";
  std::vector<std::string> newest;
  int64_t newest_version = 0;
  for (const std::string& name : names) {
    if (!is_metadata_file(name)) continue;
    // Some writers put a whole name in the hint.
    if (name == hint || name == hint + ".metadata.json") return str("{}/{}", folder, name);
    const int64_t version = metadata_version_of(name);
    if (version > newest_version) newest.clear();
    if (version >= newest_version) newest.push_back(name);
    newest_version = std::max(newest_version, version);
  }
  if (newest.empty()) fail(kNotFound, "{} holds no Iceberg metadata file", folder);
  if (newest.size() > 1) {
    fail(
        kInvalidArgument,
        "{} has several files of its newest version ({}); name the one to read, or use the catalog",
        folder, join(newest, ", "));
  }
  return folder + "/" + newest[0];
}

}  // namespace nunatak
