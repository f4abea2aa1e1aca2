#include "kernel/metadata/statistics.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

constexpr const char* kKeys[] = {"statistics", "partition-statistics"};  // By of_partitions.

BlobDescription read_blob(const Json& json) {
  BlobDescription blob{.type = json["type"].string(),
                       .snapshot_id = json["snapshot-id"].int64(),
                       .sequence_number = json["sequence-number"].int64()};
  for (const Json& id : json["fields"].items()) blob.fields.push_back(id.int32());
  if (const Json* properties = json.find("properties")) blob.properties = properties->properties();
  return blob;
}

}  // namespace

StatisticsFile StatisticsFile::parse(const Json& json, bool of_partitions) {
  StatisticsFile file{of_partitions,
                      json["snapshot-id"].int64(),
                      json["statistics-path"].string(),
                      json["file-size-in-bytes"].int64(),
                      json.optional_int64("file-footer-size-in-bytes").value_or(0),
                      json.optional_string("key-metadata")};
  for (const Json& blob : json.optional_items("blob-metadata"))
    file.blobs.push_back(read_blob(blob));
  return file;
}

void StatisticsFile::write(JsonWriter& out) const {
  out.begin_object().member("snapshot-id", snapshot_id).member("statistics-path", path);
  out.member("file-size-in-bytes", size_bytes);
  if (!of_partitions) {
    out.member("file-footer-size-in-bytes", footer_bytes).member("key-metadata", key_metadata);
    out.key("blob-metadata").begin_array();
    for (const BlobDescription& blob : blobs) {
      blob.write_members(out.begin_object());
      out.end_object();
    }
    out.end_array();
  }
  out.end_object();
}

void BlobDescription::write_members(JsonWriter& out) const {
  out.member("type", type).member("fields", fields).member("snapshot-id", snapshot_id);
  out.member("sequence-number", sequence_number).member("properties", properties);
}

std::vector<StatisticsFile> statistics_of(const TableMetadata& table) {
  std::vector<StatisticsFile> files;
  for (const Json& member : table.other_members) {
    if (std::ranges::count(kKeys, member.key()) == 0) continue;
    for (const Json& json : member.items()) {
      files.push_back(StatisticsFile::parse(json, member.key() == kKeys[1]));
    }
  }
  return files;
}

void set_statistics(TableMetadata& table, const std::vector<StatisticsFile>& files) {
  JsonWriter out;
  out.begin_object();
  for (const bool of_partitions : {false, true}) {
    out.key(kKeys[of_partitions]).begin_array();
    for (const StatisticsFile& file : files) {
      if (file.of_partitions == of_partitions) file.write(out);
    }
    out.end_array();
  }
  std::erase_if(table.other_members,
                [](const Json& member) { return std::ranges::count(kKeys, member.key()) > 0; });
  const Json both = Json::parse(out.end_object().take());
  std::ranges::copy(both.members(), std::back_inserter(table.other_members));
}

std::map<int, int64_t> distinct_counts(const TableMetadata& table, const Snapshot* snapshot) {
  std::vector<StatisticsFile> files;
  try {
    files = statistics_of(table);
  } catch (const Error&) {
    return {};
  }
  std::map<int, int64_t> counts;
  for (const Snapshot* ancestor : table.ancestry(files.empty() ? nullptr : snapshot)) {
    for (const StatisticsFile& file : files) {
      if (file.snapshot_id != ancestor->id) continue;
      for (const BlobDescription& blob : file.blobs) {
        const auto count = parse_number<int64_t>(text_property(blob.properties, "ndv"));
        if (count > 0 && blob.fields.size() == 1) counts[blob.fields[0]] = *count;
      }
    }
    if (!counts.empty()) break;
  }
  return counts;
}

}  // namespace nunatak
