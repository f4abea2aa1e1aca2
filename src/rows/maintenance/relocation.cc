#include "rows/maintenance/relocation.h"

#include "kernel/base/compression.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/io/concurrency.h"
#include "kernel/io/path.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/manifest_writer.h"
#include "kernel/manifest/read_ahead.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "kernel/puffin/deletion_vector.h"
#include "kernel/retention/load_record.h"
#include "kernel/retention/reachable.h"
#include "kernel/retention/retention.h"
#include "kernel/types/reserved_fields.h"
#include "rows/deletes/delete_files.h"

namespace nunatak {
namespace {

// A snapshot from before an upgrade keeps the form that it had.
int version_of(const TableMetadata& table, const Snapshot& snapshot) {
  return snapshot.first_row_id ? table.format_version : std::min(table.format_version, 2);
}

}  // namespace

Relocation::Relocation(LoadedTable table, Context output, Map target_of, Map place_of, Amend amend)
    : table_(std::move(table)),
      output_(std::move(output)),
      target_of_(std::move(target_of)),
      place_of_(std::move(place_of)),
      amend_(std::move(amend)) {}

Relocation::~Relocation() { remove_all_quietly(*output_.io, written_); }

std::string Relocation::begin_rewritten(const std::string& original) {
  const std::string target = target_of_(original);
  std::string place = place_of_(target);
  const std::lock_guard lock(mutex_);
  items.push_back({original, place, target});
  return place;
}

void Relocation::own(const std::string& place) {
  const std::lock_guard lock(mutex_);
  written_.push_back(place);
}

void Relocation::add_plain(const std::string& original) {
  std::string target = target_of_(original);
  if (plain_.insert(target).second) items.push_back({original, original, std::move(target)});
}

void Relocation::find_files() {
  const TableMetadata& table = table_.metadata();
  ListsAhead lists(table_.context, table, all_snapshots(table), true);
  for (size_t i = 0; i < table.snapshots.size(); ++i) {
    for (const ManifestFile& manifest : lists.next()) {
      // One from before row ids must go on inheriting them, from whichever list gives it some.
      const auto [known, is_new] = manifests_.try_emplace(manifest.path, manifest);
      if (!manifest.first_row_id) known->second.first_row_id.reset();
      if (!is_new) continue;
      for (ManifestReader reader(table_.context, table, manifest); reader.next();) {
        const DataFile& file = reader.entry().file;
        if (!reader.entry().is_live()) continue;
        if (file.content != Content::kPositionDeletes) {
          add_plain(file.path);
        } else {
          deletes_[file.path].try_emplace(file.content_offset.value_or(0),
                                          reader.whole_entry().file);
        }
      }
    }
  }
  for (const StatisticsFile& file : statistics_of(table)) add_plain(file.path);
  for (const std::string& run : needed_runs(table_.context, table_.state.metadata)) {
    // A service's cleanup may have left only the copy in the table's properties.
    if (tolerating({kNotFound}, [&] { table_.context.io->open(run)->size(); })) add_plain(run);
  }
}

void Relocation::rewrite_vectors(const std::string& path,
                                 const std::map<int64_t, DataFile>& vectors) {
  const FileKey key = new_file_key(table_.metadata());
  const std::string new_path = begin_rewritten(path);
  DeletionVectorWriter writer(encrypting(output_.io->create(new_path), key));
  std::map<std::string, DataFile> made;
  for (const auto& [offset, vector] : vectors) {
    PositionSet positions = read_vector(table_.context, vector);
    DataFile& file = made[vector.identity()] = relocated(vector);
    const BlobPlace place = writer.add(file.referenced_data_file.value_or(""), positions);
    file.content_offset = place.offset;
    file.content_size = place.size;
  }
  const int64_t size = size_as_stored(key, writer.close());
  own(new_path);
  for (auto& [identity, file] : made) {
    file.size_bytes = size;
    file.key_metadata = key.metadata(size);
  }
  const std::lock_guard lock(mutex_);
  rewritten_deletes_.merge(made);
}

void Relocation::rewrite_positions(const DataFile& original) {
  std::map<std::string, PositionSet> by_target;
  std::string last_path;
  PositionSet* last = nullptr;
  read_position_deletes(table_.context, original, [&](std::string_view path, int64_t position) {
    if (last == nullptr || path != last_path) last = &by_target[target_of_(last_path = path)];
    last->add(position);
  });
  const FileKey key = new_file_key(table_.metadata());
  const std::string place = begin_rewritten(original.path);
  const auto writer = create_file(original.format, output_.io->create(place),
                                  {reserved::position_delete(), {}, output_.runtime, false, key});
  DataFile file = relocated(original);
  file.record_count = 0;
  for (auto& [path, positions] : by_target) {
    const DataFile data_file{.path = path};
    for (const BatchSource rows = position_delete_rows({&data_file, &positions});
         const Batch batch = rows();)
      writer->write(batch);
    file.record_count += positions.size();
  }
  const WrittenFile written = writer->close();
  own(place);
  file.size_bytes = written.size_bytes;
  file.key_metadata = key.metadata(file.size_bytes);
  file.split_offsets = written.split_offsets;
  if (!by_target.empty()) {
    file.metrics = {{.field_id = reserved::kDeletedPath,
                     .lower = by_target.begin()->first,
                     .upper = by_target.rbegin()->first}};
  }
  const std::lock_guard lock(mutex_);
  rewritten_deletes_[original.identity()] = std::move(file);
}

DataFile Relocation::relocated(DataFile file) const {
  if (const auto target = file.target()) file.referenced_data_file = target_of_(*target);
  if (file.content == Content::kPositionDeletes) file.metrics.clear();
  file.path = target_of_(file.path);
  return file;
}

void Relocation::rewrite_manifest(ManifestFile& manifest) {
  TableMetadata layout = table_.metadata();
  layout.properties["commit.manifest.target-size-bytes"] = std::to_string(INT64_MAX);
  std::string place;
  const auto next_path = [&] {
    if (place.empty()) return place = begin_rewritten(manifest.path);
    own(place);
    fail(kUnsupported, "{} is too large to be rewritten as one manifest", manifest.path);
  };
  ManifestWriter writer(output_, layout, manifest.spec_id, manifest.has_deletes,
                        manifest.added_snapshot_id, next_path);
  for (ManifestReader reader(table_.context, table_.metadata(), manifest); reader.next();) {
    ManifestEntry entry = reader.whole_entry();
    const auto rewritten = rewritten_deletes_.find(entry.file.identity());
    entry.file = rewritten != rewritten_deletes_.end() ? rewritten->second
                                                       : relocated(std::move(entry.file));
    writer.add(entry);
  }
  const std::vector<ManifestFile> made = writer.finish();
  if (!made.empty()) own(place);
  manifest = made.empty() ? ManifestFile() : made[0];
}

void Relocation::rewrite_list(const Snapshot& original) {
  std::vector<ManifestFile> listed;
  for (ManifestFile manifest : read_manifest_list(table_.context, table_.metadata(), &original)) {
    const ManifestFile& made = manifests_.at(manifest.path);
    if (made.path.empty()) continue;  // It had no entries.
    manifest.path = target_of_(manifest.path);
    manifest.length = made.length;
    manifest.key_metadata = made.key_metadata;
    manifest.added = made.added;
    manifest.existing = made.existing;
    manifest.deleted = made.deleted;
    listed.push_back(std::move(manifest));
  }
  Snapshot snapshot = original;
  snapshot.manifest_list = begin_rewritten(original.manifest_list);
  const TableMetadata& table = table_.metadata();
  const auto key_metadata =
      write_manifest_list(output_, version_of(table, snapshot), snapshot, listed,
                          snapshot.key_id ? new_file_key(table) : FileKey());
  own(snapshot.manifest_list);
  if (!key_metadata) return;
  Json key = replace_key(table_.context, table, *snapshot.key_id, *key_metadata);
  const std::lock_guard lock(mutex_);
  if (!list_keys_.emplace(*snapshot.key_id, std::move(key)).second)
    fail(kUnsupported, "copying snapshots that share a key is not supported");
}

void Relocation::rewrite_metadata(const std::string& path, TableMetadata metadata) {
  metadata.location = target_of_(metadata.location);
  for (const char* key : kFolderProperties) {
    if (metadata.properties.contains(key))
      metadata.properties[key] = target_of_(metadata.properties[key]);
  }
  for (MetadataLogEntry& entry : metadata.metadata_log) entry.file = target_of_(entry.file);
  for (auto& snapshot : metadata.snapshots) {
    Snapshot moved = *snapshot;
    if (!moved.manifest_list.empty()) moved.manifest_list = target_of_(moved.manifest_list);
    for (std::string& manifest : moved.manifests) manifest = target_of_(manifest);
    snapshot = std::make_shared<Snapshot>(std::move(moved));
  }
  std::vector<StatisticsFile> statistics = statistics_of(metadata);
  for (StatisticsFile& file : statistics) file.path = target_of_(file.path);
  if (!statistics.empty()) set_statistics(metadata, statistics);
  std::vector<Json> keys = encryption_keys(metadata);
  for (Json& key : keys) {
    if (const auto made = list_keys_.find(key["key-id"].string()); made != list_keys_.end())
      key = made->second;
  }
  if (!keys.empty()) set_encryption_keys(metadata, keys);
  if (amend_) amend_(metadata);

  const bool is_gzipped = path.ends_with(".gz.metadata.json") || path.ends_with(".gz");
  const std::string place = begin_rewritten(path);
  output_.io->write_file(
      place, is_gzipped ? compress(Codec::kGzip, to_json(metadata)) : to_json(metadata));
  own(place);
}

int Relocation::threads() const {
  constexpr int64_t kBytesEach = 8 << 20;
  const std::string& from = table_.metadata().location;
  const std::string to = items.empty() ? "" : items[0].target;
  return std::max(threads_for(*table_.context.io, *output_.runtime, from, kBytesEach),
                  threads_for(*output_.io, *output_.runtime, to, kBytesEach));
}

void Relocation::run() {
  const auto for_each = [&](auto& all, const auto& rewrite) {
    std::vector<decltype(&*all.begin())> each;
    each.reserve(all.size());
    for (auto& one : all) each.push_back(&one);
    parallel_for(*output_.runtime, threads(), each.size(), [&](size_t i) { rewrite(*each[i]); });
  };
  find_files();
  for_each(deletes_, [&](const auto& one) {
    const DataFile& first = one.second.begin()->second;
    first.is_deletion_vector() ? rewrite_vectors(one.first, one.second) : rewrite_positions(first);
  });
  for_each(manifests_, [&](auto& one) { rewrite_manifest(one.second); });
  for_each(table_.metadata().snapshots, [&](const auto& snapshot) {
    if (!snapshot->manifest_list.empty()) rewrite_list(*snapshot);
  });
  for_each(table_.metadata().metadata_log, [&](const MetadataLogEntry& entry) {
    // Writers may delete old versions.
    tolerating({kNotFound}, [&] {
      rewrite_metadata(entry.file, *read_metadata(*table_.context.io, entry.file));
    });
  });
  rewrite_metadata(table_.state.location, table_.metadata());
  manifests = std::ssize(manifests_);
  delete_files = std::ssize(deletes_);
}

void Relocation::copy_the_rest(bool skips_present) {
  constexpr int64_t kBlockBytes = 4 << 20;
  parallel_for(*output_.runtime, threads(), items.size(), [&](size_t i) {
    if (!plain_.contains(items[i].target)) return;
    if (skips_present && (items[i].target == items[i].original || tolerating({kNotFound}, [&] {
                            output_.io->open(items[i].target)->size();
                          })))
      return;
    const auto input = table_.context.io->open(items[i].source);
    const auto output = output_.io->create(items[i].target);
    for (int64_t at = 0; at < input->size(); at += kBlockBytes) {
      output_.runtime->check_interrupt();
      output->write(input->read(at, std::min(kBlockBytes, input->size() - at)));
    }
    output->close();
    own(items[i].target);
  });
}

std::string external_path(const std::string& location, const std::string& path) {
  const NormalPath normal(path);
  const std::string origin = normal.authority.empty() ? "" : "/" + normal.authority;
  // Made absolute first, so that no ".." leads out of the copy.
  return str("{}/external{}{}", location, origin, NormalPath("/" + normal.path).path);
}

std::optional<std::string> part_below(const std::string& path, const NormalPath& prefix) {
  const NormalPath normal(path);
  return normal.is_at_or_below(prefix) ? std::optional(normal.path.substr(prefix.path.size()))
                                       : std::nullopt;
}

Properties ownership_of_copy(const LoadedTable& original, const std::string& owner) {
  Properties properties;
  if (!owner.empty()) properties[kOwnerProperty] = owner;
  if (was_created_by_nunatak(original))
    properties[kCreatedAtProperty] = std::to_string(known_since_ms(original.metadata()));
  return properties;
}

}  // namespace nunatak
