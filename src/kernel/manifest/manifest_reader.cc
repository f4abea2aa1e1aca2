#include "kernel/manifest/manifest_reader.h"

#include <algorithm>
#include <map>

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/manifest/entry_schema.h"
#include "kernel/manifest/loose_manifest.h"
#include "kernel/types/avro_types.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using namespace entry_id;
using avro::Kind;

// The counts come first, then the bounds.
constexpr int kMetricIds[] = {kColumnSizes, kValueCounts, kNullCounts,
                              kNanCounts,   kLowerBounds, kUpperBounds};
constexpr size_t kFirstBound = 4;
constexpr int kEssentialIds[] = {kStatus, kFilePath, kFileFormat, kRecordCount, kFileSize};

size_t metric_index(int id) { return std::ranges::find(kMetricIds, id) - std::begin(kMetricIds); }

void read_metric(size_t index, avro::Decoder& decoder, ColumnMetrics& column) {
  constexpr std::array kCounts{&ColumnMetrics::size, &ColumnMetrics::values, &ColumnMetrics::nulls,
                               &ColumnMetrics::nans};
  if (index < kFirstBound) {
    column.*kCounts[index] = decoder.read_long();
  } else {
    (index == kFirstBound ? column.lower : column.upper) = decoder.read_bytes();
  }
}

bool has_geometry(const avro::Node& node, const Type& type) {
  switch (type.id) {
    case TypeId::kInt:
    case TypeId::kLong: return node.kind == Kind::kInt || node.kind == Kind::kLong;
    case TypeId::kStruct: return node.kind == Kind::kRecord;
    case TypeId::kList:
      return node.kind == Kind::kArray && has_geometry(node.children[0], type.fields[0].type);
    case TypeId::kMap: {
      if (node.kind != Kind::kArray || node.children[0].kind != Kind::kRecord) return false;
      const auto& pair = node.children[0].children;
      return pair.size() == 2 && has_geometry(pair[0], type.fields[0].type) &&
             has_geometry(pair[1], type.fields[1].type);
    }
    default: return node.kind == Kind::kString || node.kind == Kind::kBytes;
  }
}

const Field* match_field(const avro::Node& written, const Fields& known) {
  const auto id = field_id_of(written);
  const auto found = id ? std::ranges::find(known, *id, &Field::id)
                        : std::ranges::find(known, written.field_name, &Field::name);
  return found != known.end() ? &*found : nullptr;
}

bool has_kind_for(const Value& value, const Type& type) {
  if (value.is_null() || type.id == TypeId::kUnknown) return !value.is<Value::List>();
  if (type.id == TypeId::kBoolean) return value.is<bool>();
  if (type.id == TypeId::kDecimal) return value.is<Int128>();
  if (is_floating(type)) return value.is<double>();
  if (is_stored_as_number(type)) return value.is<int64_t>();
  return value.is<std::string>() && (type.length == 0 || std::ssize(value.bytes()) == type.length);
}

// Ticks in a second, if the manifest declares a time in another unit than its type has; else 0.
int64_t other_unit(const avro::Node& written, const Type& type) {
  if (type.id != TypeId::kTime && !is_timestamp(type)) return 0;
  const std::string_view logical = written.attribute("logicalType");
  const int64_t ticks = logical.ends_with("-millis")   ? 1'000
                        : logical.ends_with("-micros") ? 1'000'000
                        : logical.ends_with("-nanos")  ? 1'000'000'000
                                                       : 0;
  return ticks == ticks_per_second(type) ? 0 : ticks;
}

std::shared_ptr<const AvroRecords> records_of(const Context& context,
                                              const ManifestFile& manifest) {
  const auto records =
      context.manifests->get(*context.io, manifest.path, manifest.length, manifest.key_metadata);
  return at_place(manifest.path, [&] { return tightened(records); });
}

}  // namespace

ManifestReader::ManifestReader(const Context& context, const TableMetadata& table,
                               const ManifestFile& listed)
    : records_(records_of(context, listed)),
      listed_(listed),
      decoder_(records_->bytes),
      entries_left_(records_->count),
      next_row_id_(listed.first_row_id) {
  at_place(listed.path, [&] {
    const int64_t expected = listed.live_files() + listed.deleted.files;
    if (records_->count < expected) {
      fail(kCorrupt, "the manifest is cut short: it has {} entries, but its list says {}",
           records_->count, expected);
    }
    if (listed.length != records_->file_size) {
      context.runtime->warn(str("{} has {} bytes, but its manifest list says {}", listed.path,
                                records_->file_size, listed.length));
    }
    partition_fields_ = table.partition_fields(table.spec(listed.spec_id));
    static const Fields kKnown =
        entry_fields(kNewestFormatVersion, data_file_fields(kNewestFormatVersion, {}));
    compile(*records_->schema, kKnown);
    for (const int id : kEssentialIds) {
      if (std::ranges::count(steps_, id, &Step::id) == 1) continue;
      fail(kCorrupt, "it is not a manifest: it has no field {}", find_field(kKnown, id)->name);
    }
    for (size_t i = 0; i < partition_fields_.size(); ++i) {
      const bool is_void =
          table.spec(listed.spec_id).fields[i].transform.kind == Transform::Kind::kVoid;
      if (is_void || std::ranges::count(steps_, i, &Step::partition_index) > 0) continue;
      fail(kCorrupt, "it has no partition field {}", excerpt(partition_fields_[i].name));
    }
  });
  entry_.file.spec_id = listed.spec_id;
  entry_.file.partition.resize(partition_fields_.size());
  fixed_is_prefixed_ = fits_prefixed_fixed();
}

// Against the Avro specification, Iceberg Java 1.12 puts a length before each fixed partition
// value. Some manifests parse either way, but only the right way gives the listed row counts.
bool ManifestReader::fits_prefixed_fixed() const {
  const auto is_fixed = [](const Field& field) { return field.type.id == TypeId::kFixed; };
  if (std::ranges::none_of(partition_fields_, is_fixed)) return false;
  ManifestReader trial = *this;
  trial.fixed_is_prefixed_ = true;
  ManifestFile found;
  try {
    while (trial.next()) found.count(trial.entry());
  } catch (const Error&) {
    return false;
  }
  return found.added == listed_.added && found.existing == listed_.existing &&
         found.deleted == listed_.deleted;
}

void ManifestReader::compile(const avro::Node& record, const Fields& known) {
  for (const avro::Node& node : record.children) {
    const Field* field = match_field(node, known);
    if (field == nullptr || node.kind == Kind::kNull) {
      steps_.push_back({-1, &node});
      continue;
    }
    if (!has_geometry(field->type.id == TypeId::kStruct ? node : node.without_null(),
                      field->type)) {
      fail(kCorrupt, "its field {} has the wrong type", field->name);
    }
    if (field->id == kDataFile) {
      compile(node, field->type.fields);
    } else if (field->id == kPartition) {
      compile_partition(node);
    } else {
      const bool is_essential = std::ranges::count(kEssentialIds, field->id) > 0;
      steps_.push_back({.id = field->id, .node = &node, .is_essential = is_essential});
    }
  }
}

void ManifestReader::compile_partition(const avro::Node& record) {
  for (const avro::Node& node : record.children) {
    const Field* field = match_field(node, partition_fields_);
    steps_.push_back(field == nullptr ? Step{-1, &node}
                                      : Step{kPartition, &node,
                                             static_cast<int>(field - partition_fields_.data()),
                                             false, other_unit(node.without_null(), field->type)});
  }
}

bool ManifestReader::next() {
  return at_place(listed_.path, [&] {
    if (entries_left_ == 0) {
      if (decoder_.remaining() > 0) avro::fail_damaged("bytes follow the last entry");
      return false;
    }
    --entries_left_;
    DataFile& file = entry_.file;
    has_snapshot_id_ = false;
    entry_.sequence_number = kUnassigned;
    entry_.file_sequence_number = file.first_row_id = std::nullopt;
    file.content_offset = file.content_size = std::nullopt;
    file.key_metadata = file.referenced_data_file = std::nullopt;
    file.sort_order_id.reset();
    file.equality_ids.clear();
    file.content = Content::kData;
    metric_maps_ = {};
    split_offsets_ = {};
    for (const Step& step : steps_) run(step);
    inherit();
    return true;
  });
}

void ManifestReader::run(const Step& step) {
  const avro::Node& node = step.node->resolve(decoder_);
  if (step.id == kPartition) return read_partition_value(step, node);
  if (node.kind == Kind::kNull) {
    if (!step.is_essential) return;
    fail(kCorrupt, "an entry's {} is null", printable(step.node->field_name));
  }
  DataFile& file = entry_.file;
  const auto read_choice = [&] {
    const int64_t choice = decoder_.read_long();
    if (choice < 0 || choice > 2) fail(kCorrupt, "an entry has the status or content {}", choice);
    return choice;
  };
  switch (step.id) {
    case kStatus: entry_.status = static_cast<EntryStatus>(read_choice()); return;
    case kContent: file.content = static_cast<Content>(read_choice()); return;
    case kSnapshotId:
      entry_.snapshot_id = decoder_.read_long();
      has_snapshot_id_ = true;
      return;
    case kSequenceNumber: entry_.sequence_number = decoder_.read_long(); return;
    case kFileSequenceNumber: entry_.file_sequence_number = decoder_.read_long(); return;
    case kFilePath: file.path = decoder_.read_bytes(); return;
    case kFileFormat: file.format = parse_file_format(decoder_.read_bytes()); return;
    case kRecordCount: file.record_count = decoder_.read_long(); return;
    case kFileSize: file.size_bytes = decoder_.read_long(); return;
    case kKeyMetadata: file.key_metadata = decoder_.read_bytes(); return;
    case kSortOrderId: file.sort_order_id = decoder_.read_int(); return;
    case kFirstRowId: file.first_row_id = decoder_.read_long(); return;
    case kReferencedDataFile: file.referenced_data_file = decoder_.read_bytes(); return;
    case kContentOffset: file.content_offset = decoder_.read_long(); return;
    case kContentSize: file.content_size = decoder_.read_long(); return;
    case kEqualityIds:
      return decoder_.read_items([&] { file.equality_ids.push_back(decoder_.read_int()); });
    case kSplitOffsets:
      split_offsets_ = decoder_;
      while (const int64_t count = decoder_.read_item_count()) decoder_.skip_longs(count);
      return;
    case kColumnSizes:
    case kValueCounts:
    case kNullCounts:
    case kNanCounts:
      metric_maps_[metric_index(step.id)] = decoder_;
      while (const int64_t count = decoder_.read_item_count()) decoder_.skip_longs(2 * count);
      return;
    case kLowerBounds:
    case kUpperBounds: {
      // A local copy stays in registers.
      avro::Decoder bounds = metric_maps_[metric_index(step.id)] = decoder_;
      bounds.read_items([&] {
        bounds.read_long();
        bounds.read_bytes();
      });
      decoder_ = bounds;
      return;
    }
    default: avro::skip(node, decoder_);
  }
}

void ManifestReader::read_partition_value(const Step& step, const avro::Node& node) {
  const Field& field = partition_fields_[step.partition_index];
  const bool is_prefixed =
      fixed_is_prefixed_ && field.type.id == TypeId::kFixed && node.kind == Kind::kFixed;
  Value& value = entry_.file.partition[step.partition_index] =
      is_prefixed ? std::string(decoder_.read_bytes()) : decode_avro(node, decoder_, 1);
  if (field.type.id == TypeId::kDecimal && value.is<std::string>()) {
    value = from_big_endian(value.bytes());
  }
  if (!has_kind_for(value, field.type)) {
    fail(kCorrupt, "a value of the partition field {} is not a {}", excerpt(field.name),
         field.type.to_string());
  }
  if (step.ticks_per_second != 0 && !value.is_null()) {
    const Int128 scaled = Int128{value.integer()} * ticks_per_second(field.type);
    const Int128 ticks = scaled / step.ticks_per_second;
    if (scaled % step.ticks_per_second != 0 || ticks != static_cast<int64_t>(ticks)) {
      fail(kCorrupt, "a value of the partition field {} does not fit a {}", excerpt(field.name),
           field.type.to_string());
    }
    value = static_cast<int64_t>(ticks);
  }
}

void ManifestReader::inherit() {
  DataFile& file = entry_.file;
  if (listed_.has_deletes == (file.content == Content::kData)) {
    fail(kCorrupt, "it mixes data files and delete files: {}", printable(file.path));
  }
  if (!has_snapshot_id_) entry_.snapshot_id = listed_.added_snapshot_id;
  if (entry_.status == EntryStatus::kAdded || listed_.sequence_number == 0) {
    if (entry_.sequence_number == kUnassigned) entry_.sequence_number = listed_.sequence_number;
    if (!entry_.file_sequence_number) entry_.file_sequence_number = listed_.sequence_number;
  } else if (entry_.sequence_number == kUnassigned && entry_.is_live()) {
    fail(kCorrupt, "the entry for {} has no sequence number", printable(file.path));
  }
  if (!next_row_id_) {
    // A manifest that is still being staged has no row ids of its own yet, but its entries may.
    if (listed_.sequence_number != kUnassigned) file.first_row_id.reset();
  } else if (!file.first_row_id && entry_.is_live()) {
    file.first_row_id = next_row_id_;
    if (__builtin_add_overflow(*next_row_id_, file.record_count, &*next_row_id_)) {
      fail(kCorrupt, "its row ids overflow");
    }
  }
}

ColumnMetrics ManifestReader::metrics_of(int field_id) const {
  ColumnMetrics column{field_id};
  for (size_t index = 1; index < kMetricCount; ++index) {
    [&] {
      avro::Decoder map = metric_maps_[index];
      if (map.remaining() == 0) return;
      while (int64_t count = map.read_item_count()) {
        while (count-- > 0) {
          if (map.read_long() == field_id) return read_metric(index, map, column);
          index < kFirstBound ? void(map.read_long()) : void(map.read_bytes());
        }
      }
    }();
  }
  return column;
}

void ManifestReader::find_counted_columns(std::vector<int>& ids) const {
  thread_local std::vector<std::pair<int64_t, int64_t>> nulls;
  nulls.clear();
  ids.clear();
  const auto for_each_above_zero = [&](int metric, const auto& visit) {
    avro::Decoder map = metric_maps_[metric_index(metric)];
    if (map.remaining() == 0) return;
    map.read_items([&] {
      const int64_t id = map.read_long();
      if (const int64_t count = map.read_long(); count > 0) visit(id, count);
    });
  };
  for_each_above_zero(kNullCounts,
                      [](int64_t id, int64_t count) { nulls.emplace_back(id, count); });
  std::ranges::sort(nulls);
  for_each_above_zero(kValueCounts, [&](int64_t id, int64_t count) {
    if (!std::ranges::binary_search(nulls, std::pair(id, count)))
      ids.push_back(static_cast<int>(id));
  });
}

ManifestEntry ManifestReader::whole_entry() const {
  ManifestEntry entry = entry_;
  std::vector<ColumnMetrics>& metrics = entry.file.metrics;
  at_place(listed_.path, [&] {
    std::map<int, ColumnMetrics> columns;
    for (size_t index = 0; index < kMetricCount; ++index) {
      avro::Decoder map = metric_maps_[index];
      if (map.remaining() == 0) continue;
      map.read_items([&] {
        const int id = map.read_int();
        read_metric(index, map, columns.try_emplace(id, id).first->second);
        if (columns.size() > kMaxSchemaNodes) {
          fail(kCorrupt, "an entry is past the limit of {} columns", kMaxSchemaNodes);
        }
      });
    }
    metrics.reserve(columns.size());
    for (auto& [id, column] : columns) metrics.push_back(std::move(column));
    if (avro::Decoder offsets = split_offsets_; offsets.remaining() > 0) {
      offsets.read_items([&] { entry.file.split_offsets.push_back(offsets.read_long()); });
    }
  });
  return entry;
}

}  // namespace nunatak
