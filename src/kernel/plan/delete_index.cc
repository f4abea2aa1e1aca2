#include "kernel/plan/delete_index.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/types/reserved_fields.h"

namespace nunatak {

void DeleteIndex::add(ManifestEntry entry) {
  DataFile& file = entry.file;
  file.referenced_data_file = file.target();
  if (file.is_deletion_vector() &&
      (!file.referenced_data_file || !file.content_offset || !file.content_size)) {
    fail(kCorrupt, "the entry for the deletion vector in {} is incomplete", file.path);
  }
  Shared shared{.paths = file.metrics_of(reserved::kDeletedPath)};
  if (file.content == Content::kEqualityDeletes) {
    if (file.equality_ids.empty())
      fail(kCorrupt, "the entry for {} has no equality_ids", file.path);
    for (const int id : file.equality_ids) {
      const FieldPath path = table_->find_in_any_schema(id);
      if (path.empty())
        fail(kCorrupt, "{} deletes by field {}, which no schema has", file.path, id);
      // Writers have recorded wrong row counts for delete files.
      const bool in_struct = path.size() > 1;
      shared.keys.emplace_back(
          path.back(), in_struct,
          stats_from_metrics(path.back()->type, in_struct, -1, file.metrics_of(id)));
    }
  }
  file.metrics = {};
  shared.entry = std::make_shared<const ManifestEntry>(std::move(entry));

  const DataFile& kept = shared.entry->file;
  if (kept.referenced_data_file) {
    by_path_[*kept.referenced_data_file].push_back(shared.entry);
  } else if (!shared.keys.empty() && table_->spec(kept.spec_id).is_unpartitioned()) {
    global_.push_back(std::move(shared));
  } else {
    by_partition_[kept.partition_key()].push_back(std::move(shared));
  }
}

std::vector<EntryPtr> DeleteIndex::deletes_for(const ManifestEntry& data,
                                               const MetricsLookup& metrics) const {
  std::vector<EntryPtr> found;
  const std::string& path = data.file.path;
  if (const auto tied = by_path_.find(path); tied != by_path_.end()) {
    std::ranges::copy_if(tied->second, std::back_inserter(found), [&](const EntryPtr& entry) {
      return entry->sequence_number >= data.sequence_number;
    });
  }
  const auto is_vector = [](const EntryPtr& entry) { return entry->file.is_deletion_vector(); };
  const auto vectors = std::ranges::count_if(found, is_vector);
  if (vectors > 1) fail(kCorrupt, "{} has more than one deletion vector", path);
  if (vectors == 1) std::erase_if(found, std::not_fn(is_vector));

  std::map<int, ColumnStats> data_stats;
  const auto may_overlap = [&](const KeyColumn& key) {
    const auto [known, is_new] = data_stats.try_emplace(key.field->id);
    if (is_new) {
      known->second = stats_from_metrics(key.field->type, key.in_struct, data.file.record_count,
                                         metrics(key.field->id));
    }
    return may_share_a_value(key.field->type, key.stats, known->second);
  };
  const auto consider = [&](const std::vector<Shared>& candidates) {
    for (const auto& [entry, keys, paths] : candidates) {
      const bool applies = keys.empty()
                               ? vectors == 0 && entry->sequence_number >= data.sequence_number &&
                                     !(paths.lower && path < *paths.lower) &&
                                     !(paths.upper && path > *paths.upper)
                               : entry->sequence_number > data.sequence_number &&
                                     std::ranges::all_of(keys, may_overlap);
      if (applies) found.push_back(entry);
    }
  };
  consider(global_);
  if (!by_partition_.empty()) {
    const auto local = by_partition_.find(data.file.partition_key());
    if (local != by_partition_.end()) consider(local->second);
  }
  return found;
}

}  // namespace nunatak
