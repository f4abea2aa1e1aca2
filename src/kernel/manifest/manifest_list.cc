#include "kernel/manifest/manifest_list.h"

#include <algorithm>

#include "kernel/avro/container.h"
#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/manifest/entry_schema.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/metadata/properties.h"
#include "kernel/metadata/read_rules.h"
#include "kernel/types/avro_types.h"

namespace nunatak {
namespace {

using enum TypeId;

enum : int {
  kPath = 500,
  kLength = 501,
  kSpecId = 502,
  kAddedSnapshotId = 503,
  kAddedFiles = 504,
  kExistingFiles = 505,
  kDeletedFiles = 506,
  kPartitions = 507,
  kContainsNull = 509,
  kLowerBound = 510,
  kUpperBound = 511,
  kAddedRows = 512,
  kExistingRows = 513,
  kDeletedRows = 514,
  kSequenceNumber = 515,
  kMinSequenceNumber = 516,
  kContent = 517,
  kContainsNan = 518,
  kKeyMetadata = 519,
  kFirstRowId = 520,
};

Fields list_fields(int format_version) {
  const bool v2 = format_version > 1;
  const Type summary = Type::struct_of({{kContainsNull, "contains_null", kBoolean, true},
                                        {kContainsNan, "contains_nan", kBoolean},
                                        {kLowerBound, "lower_bound", kBinary},
                                        {kUpperBound, "upper_bound", kBinary}});
  Fields fields{{kPath, "manifest_path", kString, true},
                {kLength, "manifest_length", kLong, true},
                {kSpecId, "partition_spec_id", kInt, true},
                {kContent, "content", kInt, true},
                {kSequenceNumber, "sequence_number", kLong, true},
                {kMinSequenceNumber, "min_sequence_number", kLong, true},
                {kAddedSnapshotId, "added_snapshot_id", kLong, v2},
                {kAddedFiles, "added_files_count", kInt, v2},
                {kExistingFiles, "existing_files_count", kInt, v2},
                {kDeletedFiles, "deleted_files_count", kInt, v2},
                {kAddedRows, "added_rows_count", kLong, v2},
                {kExistingRows, "existing_rows_count", kLong, v2},
                {kDeletedRows, "deleted_rows_count", kLong, v2},
                {kPartitions, "partitions", Type::list_of({508, "", summary, true})},
                {kKeyMetadata, "key_metadata", kBinary},
                {kFirstRowId, "first_row_id", kLong}};
  std::erase_if(fields, [&](const Field& field) {
    return (!v2 && field.id >= kSequenceNumber && field.id <= kContent) ||
           (format_version < 3 && field.id == kFirstRowId);
  });
  return fields;
}

Value list_value(const ManifestFile& manifest, int id) {
  switch (id) {
    case kPath: return manifest.path;
    case kLength: return manifest.length;
    case kSpecId: return manifest.spec_id;
    case kContent: return manifest.has_deletes ? 1 : 0;
    case kSequenceNumber: return manifest.sequence_number;
    case kMinSequenceNumber: return manifest.min_sequence_number;
    case kAddedSnapshotId: return manifest.added_snapshot_id;
    case kAddedFiles: return manifest.added.files;
    case kExistingFiles: return manifest.existing.files;
    case kDeletedFiles: return manifest.deleted.files;
    case kAddedRows: return manifest.added.rows;
    case kExistingRows: return manifest.existing.rows;
    case kDeletedRows: return manifest.deleted.rows;
    case kKeyMetadata: return or_null(manifest.key_metadata);
    case kFirstRowId: return or_null(manifest.first_row_id);
    default: break;
  }
  if (!manifest.partitions) return {};
  Value::List summaries;
  for (const FieldSummary& summary : *manifest.partitions) {
    summaries.emplace_back(Value::List{summary.contains_null, or_null(summary.contains_nan),
                                       or_null(summary.lower), or_null(summary.upper)});
  }
  return Value(std::move(summaries));
}

// Finds the values of decoded records by field id.
class RecordLayout {
 public:
  explicit RecordLayout(const avro::Node& record) : record_(record) {
    static const Fields kKnown = list_fields(kNewestFormatVersion);
    positions_.fill(-1);
    for (int i = 0; i < std::ssize(record.children); ++i) {
      auto id = field_id_of(record.children[i]);
      if (!id) {
        walk(kKnown, [&](const FieldPath& path) {
          if (path.back()->name == record.children[i].field_name) id = path.back()->id;
        });
      }
      if (id >= kPath && id <= kFirstRowId) positions_[*id - kPath] = i;
    }
  }

  const avro::Node* node(int id) const {
    const int position = positions_[id - kPath];
    return position < 0 ? nullptr : &record_.children[position];
  }

  const Value& get(const Value& record, int id) const {
    static const Value kNull;
    const int position = positions_[id - kPath];
    return position < 0 ? kNull : record.list().at(position);
  }

 private:
  const avro::Node& record_;
  std::array<int, kFirstRowId - kPath + 1> positions_{};
};

std::optional<std::string> optional_bytes(const Value& value) {
  return value.is_null() ? std::nullopt : std::optional(value.bytes());
}

std::vector<FieldSummary> read_summaries(const RecordLayout& layout, const Value& items) {
  std::vector<FieldSummary> summaries;
  for (const Value& item : items.list()) {
    const Value& nan = layout.get(item, kContainsNan);
    summaries.push_back({layout.get(item, kContainsNull).boolean(),
                         nan.is_null() ? std::nullopt : std::optional(nan.boolean()),
                         optional_bytes(layout.get(item, kLowerBound)),
                         optional_bytes(layout.get(item, kUpperBound))});
  }
  return summaries;
}

void recount(const Context& context, const TableMetadata& table, ManifestFile& manifest) {
  manifest.added = manifest.existing = manifest.deleted = {};
  for (ManifestReader reader(context, table, manifest); reader.next();) {
    const ManifestEntry& entry = reader.entry();
    manifest.count(entry);
    if (entry.status != EntryStatus::kExisting) manifest.added_snapshot_id = entry.snapshot_id;
  }
}

std::vector<ManifestFile> decode_list(const Context& context, const TableMetadata& table,
                                      const Snapshot& snapshot) {
  const auto key_metadata =
      snapshot.key_id ? std::optional(open_key(context, table, *snapshot.key_id)) : std::nullopt;
  const AvroRecords records =
      AvroRecords::read(*context.io, snapshot.manifest_list, {}, key_metadata);
  const RecordLayout layout(*records.schema);
  if (!layout.node(kPath) || !layout.node(kSpecId)) fail(kCorrupt, "it is not a manifest list");
  if (records.count > kMaxListedManifests) {
    fail(kCorrupt, "it is past the limit of {} manifests", kMaxListedManifests);
  }
  std::optional<RecordLayout> summary_layout;
  if (const avro::Node* node = layout.node(kPartitions); node && node->kind != avro::Kind::kNull) {
    summary_layout.emplace(node->without_null().children.at(0).without_null());
  }

  std::vector<ManifestFile> manifests;
  avro::Decoder decoder(records.bytes);
  for (int64_t i = 0; i < records.count; ++i) {
    const Value record = decode_avro(*records.schema, decoder, kMaxSchemaNodes);
    const auto get = [&](int id) -> const Value& { return layout.get(record, id); };
    const auto number = [&](int id) { return get(id).is_null() ? 0 : get(id).integer(); };
    bool complete = !get(kAddedSnapshotId).is_null();
    const auto counts = [&](int files, int rows) {
      complete &= !get(files).is_null() && !get(rows).is_null();
      if (number(files) < 0 || number(files) > INT32_MAX || number(rows) > INT64_MAX / 2) {
        fail(kCorrupt, "a manifest's counts are out of range");
      }
      return ManifestFile::Counts{number(files), std::max<int64_t>(number(rows), 0)};
    };
    ManifestFile& manifest = manifests.emplace_back(
        get(kPath).bytes(), number(kLength), static_cast<int>(number(kSpecId)),
        number(kContent) == 1, number(kSequenceNumber), number(kMinSequenceNumber),
        number(kAddedSnapshotId), counts(kAddedFiles, kAddedRows),
        counts(kExistingFiles, kExistingRows), counts(kDeletedFiles, kDeletedRows));
    if (!get(kPartitions).is_null()) {
      manifest.partitions = read_summaries(*summary_layout, get(kPartitions));
    }
    manifest.key_metadata = optional_bytes(get(kKeyMetadata));
    if (!get(kFirstRowId).is_null()) manifest.first_row_id = number(kFirstRowId);
    table.spec(manifest.spec_id);
    if (!complete) recount(context, table, manifest);
  }
  if (decoder.remaining() > 0) avro::fail_damaged("bytes follow the last entry");
  return manifests;
}

// A list cut between two Avro blocks is well formed, so only the summary can tell. Ours are exact;
// other writers' totals have drifted, and so prove nothing unless the list is empty.
void check_totals(const Context& context, const Snapshot& snapshot,
                  const std::vector<ManifestFile>& manifests) {
  for (const bool deletes : {false, true}) {
    const std::string_view key = deletes ? "total-delete-files" : "total-data-files";
    const auto stated = parse_number<int64_t>(text_property(snapshot.summary, key));
    int64_t listed = 0;
    for (const ManifestFile& manifest : manifests) {
      if (manifest.has_deletes == deletes) listed += manifest.live_files();
    }
    if (!stated || listed >= *stated) continue;
    const std::string problem =
        str("{} may be cut short: it accounts for {} files, but its snapshot's {} is {}",
            snapshot.manifest_list, listed, key, *stated);
    if (manifests.empty() || text_property(snapshot.summary, "engine-name") == kEngineName) {
      fail(kCorrupt, "{}", problem);
    }
    context.runtime->warn(problem);
  }
}

}  // namespace

std::vector<ManifestFile> read_manifest_list(const Context& context, const TableMetadata& table,
                                             const Snapshot* snapshot) {
  std::vector<ManifestFile> manifests;
  if (snapshot == nullptr) return manifests;
  // All that reads or changes a table's files comes this way. Only a scan lifts the rules, and
  // applies them itself.
  require_unrestricted(table);
  for (const std::string& path : snapshot->manifests) {
    const auto records = context.manifests->get(*context.io, path);
    const int spec_id = parse_number<int>(records->spec_id).value_or(0);
    recount(context, table,
            manifests.emplace_back(path, records->file_size, spec_id, false, 0, 0, snapshot->id));
  }
  if (snapshot->manifest_list.empty()) return manifests;
  try {
    manifests = decode_list(context, table, *snapshot);
  } catch (const std::bad_variant_access&) {
    fail(kCorrupt, "{}: a field has the wrong type", snapshot->manifest_list);
  } catch (const std::exception&) {
    rethrow_at(snapshot->manifest_list);
  }
  check_totals(context, *snapshot, manifests);
  return manifests;
}

std::optional<std::string> write_manifest_list(const Context& context, int format_version,
                                               const Snapshot& snapshot,
                                               const std::vector<ManifestFile>& manifests,
                                               const FileKey& key) {
  Properties header{
      {"snapshot-id", std::to_string(snapshot.id)},
      {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
      {"format-version", std::to_string(format_version)}};
  if (format_version > 1) header["sequence-number"] = std::to_string(snapshot.sequence_number);
  if (snapshot.first_row_id) header["first-row-id"] = std::to_string(*snapshot.first_row_id);
  const Fields fields = list_fields(format_version);
  avro::ContainerWriter file(encrypting(context.io->create(snapshot.manifest_list), key),
                             *context.runtime, to_avro_schema(fields, "manifest_file"),
                             std::move(header), Codec::kDeflate, 1);
  for (const ManifestFile& manifest : manifests) {
    for (const Field& field : fields)
      encode_avro(file.buffer(), field, list_value(manifest, field.id));
    file.end_record();
  }
  return key.metadata(size_as_stored(key, file.close()));
}

}  // namespace nunatak
