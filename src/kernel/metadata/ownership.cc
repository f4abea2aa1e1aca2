#include "kernel/metadata/ownership.h"

#include <algorithm>
#include <regex>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

constexpr std::string_view kFormerFolderPrefix = "nunatak.former-folder.";

std::regex engine_file_names() {
  const std::string uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
  const std::string trino_query = R"(\d{8}_\d{6}_\d{5}_[0-9a-z]{5}-)";
  const std::string hash = "(?:[01]{4,20}-)?";  // In object storage mode.
  const std::string rows = R"(\.(?:parquet|orc|avro|puffin))";
  return std::regex(
      join({hash + R"(\d{5,}-\d+-.*)" + uuid + ".*" + rows,
            hash + "(?:" + trino_query + ")?" + uuid + R"((?:-\d+)?(?:-deletes)?)" + rows,
            R"(\.)" + uuid + "\\" + std::string(kDraftSuffix), uuid + R"(-m\d+\.avro)",
            R"((?:snap-[-\d]+|optimized-m-))" + uuid + R"(\.avro)",
            R"((?:-?\d+-|)" + trino_query + ")" + uuid + R"(\.stats)",
            R"(partition-stats-[-\d]+)" + uuid + rows,
            R"((?:v\d+|(?:\d{5,}-)?)" + uuid + R"()(?:\.gz)?\.metadata\.json(?:\.gz)?)"},
           "|"));
}

}  // namespace

bool is_ownership_property(std::string_view key) {
  return key == kCreatedAtProperty || key == kOwnerProperty || key == kClaimProperty ||
         key == kBorrowedProperty || key.starts_with(kFormerFolderPrefix);
}

Properties without_ownership(Properties properties) {
  std::erase_if(properties, [](const auto& one) { return is_ownership_property(one.first); });
  return properties;
}

int64_t claim_of(const TableMetadata& table) {
  return number_property(table.properties, kClaimProperty).value_or(0);
}

bool is_marked_borrowed(const TableMetadata& table) {
  return table.properties.contains(kBorrowedProperty);
}

std::vector<std::string> current_folders(const TableMetadata& table) {
  std::vector<std::string> folders{std::string(without_trailing_slash(table.location))};
  for (const char* key : kFolderProperties) {
    const std::string folder = text_property(table.properties, key);
    if (!folder.empty()) folders.emplace_back(without_trailing_slash(folder));
  }
  return folders;
}

std::vector<std::string> former_folders(const TableMetadata& table) {
  std::vector<std::string> folders;
  for (const auto& [key, folder] : table.properties) {
    if (key.starts_with(kFormerFolderPrefix) && !folder.empty()) folders.push_back(folder);
  }
  return folders;
}

std::vector<std::string> taken_folders(const TableMetadata& table) {
  std::vector<std::string> folders;
  for (const std::string& one :
       split(text_property(table.properties, kTakenFoldersProperty), ',')) {
    if (!trim(one).empty()) folders.emplace_back(trim(one));
  }
  return folders;
}

void set_listed_folders(TableMetadata& table, const std::vector<std::string>& former,
                        const std::vector<std::string>& taken) {
  Properties& properties = table.properties;
  std::erase_if(properties, [](const auto& one) {
    return one.first.starts_with(kFormerFolderPrefix) || one.first == kTakenFoldersProperty;
  });
  for (size_t i = 0; i < former.size(); ++i)
    properties[str("{}{}", kFormerFolderPrefix, i + 1)] = former[i];
  if (!taken.empty()) properties[kTakenFoldersProperty] = join(taken, ",");
}

bool lies_apart(const TableMetadata& table, std::string_view metadata_location) {
  const auto holds_it = [&](const std::string& folder) {
    return lies_in(parent_of(metadata_location), folder);
  };
  return std::ranges::none_of(current_folders(table), holds_it) &&
         std::ranges::none_of(former_folders(table), holds_it);
}

Updates remember_folders(const TableMetadata& before, const TableMetadata& after) {
  if (before.snapshots.empty()) return {};
  std::vector<std::string> known = current_folders(after);
  std::ranges::move(former_folders(after), std::back_inserter(known));
  Properties added;
  for (const std::string& folder : current_folders(before)) {
    const auto holds_it = [&](const std::string& one) { return lies_in(folder, one); };
    if (std::ranges::any_of(known, holds_it)) continue;
    known.push_back(folder);
    for (int number = 1;; ++number) {
      const std::string key = str("{}{}", kFormerFolderPrefix, number);
      if (!after.properties.contains(key) && added.emplace(key, folder).second) break;
    }
  }
  return added.empty() ? Updates() : Updates{update::SetProperties{std::move(added)}};
}

int64_t known_since_ms(const TableMetadata& table) {
  if (const auto created = number_property(table.properties, kCreatedAtProperty)) return *created;
  int64_t earliest = table.last_updated_ms;
  for (const MetadataLogEntry& entry : table.metadata_log)
    earliest = std::min(earliest, entry.timestamp_ms);
  for (const auto& snapshot : table.snapshots)
    earliest = std::min(earliest, snapshot->timestamp_ms);
  return earliest;
}

bool is_engine_file_name(std::string_view name) {
  constexpr size_t kLongestName = 255;  // The matcher recurses for each character.
  static const std::regex kNames = engine_file_names();
  return name.size() <= kLongestName && std::regex_match(name.begin(), name.end(), kNames);
}

}  // namespace nunatak
