#include "kernel/manifest/manifest_writer.h"

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/manifest/entry_schema.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/avro_types.h"
#include "kernel/types/type_json.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

// Java binds the header's spec to the header's schema, so that must have the source columns.
const Schema& schema_for(const TableMetadata& table, const PartitionSpec& spec) {
  const auto has_sources = [&](const Schema& schema) {
    return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
      return find_field(schema.fields, field.source_id) != nullptr;
    });
  };
  if (has_sources(table.schema())) return table.schema();
  for (auto older = table.schemas.rbegin(); older != table.schemas.rend(); ++older) {
    if (has_sources(**older)) return **older;
  }
  return table.schema();
}

// Truncating a negative decimal moves it away from zero, perhaps past the bytes of its type.
bool overflows(const Type& type, const Value& value) {
  return type.id == TypeId::kDecimal &&
         std::ssize(to_big_endian(value.unscaled())) > decimal_bytes(type.precision);
}

}  // namespace

int64_t target_manifest_bytes(const TableMetadata& table) {
  return size_property(table.properties, "commit.manifest.target-size-bytes", 8 << 20);
}

ManifestWriter::ManifestWriter(Context context, const TableMetadata& table, int spec_id,
                               bool has_deletes, int64_t snapshot_id,
                               std::function<std::string()> next_path)
    : context_(std::move(context)),
      table_(table),
      blank_{.spec_id = spec_id,
             .has_deletes = has_deletes,
             .sequence_number = table.format_version == 1 ? 0 : kUnassigned,
             .added_snapshot_id = snapshot_id},
      next_path_(std::move(next_path)),
      partition_fields_(table.partition_fields(table.spec(spec_id))),
      entry_fields_(entry_fields(table.format_version,
                                 data_file_fields(table.format_version, partition_fields_))),
      target_bytes_(target_manifest_bytes(table)) {}

void ManifestWriter::open() {
  const PartitionSpec& spec = table_.spec(blank_.spec_id);
  const Schema& schema = schema_for(table_, spec);
  JsonWriter schema_json;
  write_schema(schema_json, schema);
  JsonWriter spec_json;
  write_spec_fields(spec_json, spec);
  Properties header{{"schema", schema_json.take()},
                    {"schema-id", std::to_string(schema.id)},
                    {"partition-spec", spec_json.take()},
                    {"partition-spec-id", std::to_string(spec.id)},
                    {"format-version", std::to_string(table_.format_version)}};
  if (table_.format_version > 1) header["content"] = blank_.has_deletes ? "deletes" : "data";

  const std::string& path = written_.emplace_back(blank_).path = next_path_();
  ranges_.assign(spec.fields.size(), {});
  const Codec codec = avro::codec_named(
      text_property(table_.properties, "write.manifest.compression-codec", "gzip"));
  key_ = new_file_key(table_);
  file_.emplace(encrypting(context_.io->create(path), key_), *context_.runtime,
                to_avro_schema(entry_fields_, "manifest_entry"), std::move(header), codec);
}

void ManifestWriter::add(const ManifestEntry& entry) {
  if (!file_) open();
  widen_ranges(entry.file.partition);
  ManifestFile& manifest = written_.back();
  manifest.count(entry);
  if (entry.is_live() && entry.sequence_number != kUnassigned &&
      (manifest.min_sequence_number == kUnassigned ||
       entry.sequence_number < manifest.min_sequence_number)) {
    manifest.min_sequence_number = entry.sequence_number;
  }
  for (const Field& field : entry_fields_) {
    encode_avro(file_->buffer(), field, entry_value(entry, field));
  }
  file_->end_record();
  // The header alone may pass a small target; bytes grow only as whole blocks are written.
  if (file_->buffer().empty() && (file_->bytes_written() >= target_bytes_ ||
                                  file_->inflated_bytes() >= kMaxManifestBytes / 2)) {
    close();
  }
}

void ManifestWriter::widen_ranges(const std::vector<Value>& partition) {
  if (partition.size() != ranges_.size())
    fail(kInvalidArgument, "a partition does not fit its spec");
  for (size_t i = 0; i < partition.size(); ++i) {
    const Value& value = partition[i];
    Range& range = ranges_[i];
    if (value.is_null()) {
      range.summary.contains_null = true;
    } else if (partition_fields_[i].type.id == TypeId::kUnknown) {
      fail(kUnsupported,
           "changing files under the partition field {} is not supported: its transform or its "
           "column's type is unknown",
           excerpt(partition_fields_[i].name));
    } else if (overflows(partition_fields_[i].type, value)) {
      fail(kInvalidArgument, "the partition field {} cannot hold {}; truncate to a smaller width",
           excerpt(partition_fields_[i].name), format_value(partition_fields_[i].type, value));
    } else if (is_nan(value)) {
      range.summary.contains_nan = true;
    } else {
      if (range.lower.is_null() || bound_less(value, range.lower)) range.lower = value;
      if (range.upper.is_null() || bound_less(range.upper, value)) range.upper = value;
    }
  }
}

void ManifestWriter::close() {
  ManifestFile& manifest = written_.back();
  manifest.length = size_as_stored(key_, file_->close());
  manifest.key_metadata = key_.metadata(manifest.length);
  file_.reset();
  manifest.partitions.emplace();
  for (size_t i = 0; i < ranges_.size(); ++i) {
    const Type& type = partition_fields_[i].type;
    Range& range = ranges_[i];
    // Engines order UUIDs in two ways, and a range in one would hide rows from the other.
    if (type.id == TypeId::kUuid && range.lower != range.upper) return manifest.partitions.reset();
    if (!range.lower.is_null()) {
      range.summary.lower = encode_bound(type, range.lower);
      range.summary.upper = encode_bound(type, range.upper);
    }
    manifest.partitions->push_back(std::move(range.summary));
  }
}

std::vector<ManifestFile> ManifestWriter::finish() {
  if (file_) close();
  return std::move(written_);
}

}  // namespace nunatak
