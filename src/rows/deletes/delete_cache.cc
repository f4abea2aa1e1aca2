#include "rows/deletes/delete_cache.h"

#include <ranges>

#include "kernel/base/bytes.h"
#include "kernel/io/concurrency.h"
#include "rows/deletes/delete_files.h"
#include "rows/formats/stored_file.h"

namespace nunatak {

void select_delete_keys(Fields& selection, const std::vector<EntryPtr>& deletes,
                        const Fields& schema, const TableMetadata& table) {
  for (const EntryPtr& entry : deletes) {
    for (const int id : entry->file.equality_ids) {
      FieldPath path = find_path(schema, id);
      if (!path.empty()) {
        select(selection, path);
        continue;
      }
      // Files written since the column was dropped lack it, even if it was required.
      path = table.find_in_any_schema(id);
      Fields relaxed;
      relaxed.reserve(path.size());
      for (const Field*& step : path) {
        if (find_field(schema, step->id) != nullptr) {
          step = find_field(schema, step->id);
        } else {
          relaxed.emplace_back(*step).required = false;
          step = &relaxed.back();
        }
      }
      select(selection, path);
    }
  }
}

DeleteCache::DeleteCache(Context context, MetadataPtr table, Fields schema)
    : context_(std::move(context)),
      table_(std::move(table)),
      schema_(std::move(schema)),
      keys_(*context_.runtime) {}

DeleteCache::SharedFile& DeleteCache::load_once(const std::string& name,
                                                const std::function<void(SharedFile&)>& read,
                                                bool waits) {
  std::unique_lock all(mutex_);
  SharedFile& file = files_[name];
  all.unlock();
  const std::unique_lock one =
      waits ? std::unique_lock(file.mutex) : std::unique_lock(file.mutex, std::try_to_lock);
  if (!one) return file;
  if (!file.loaded) read(file);
  file.loaded = true;
  return file;
}

// One file holds the vectors of many data files, and opening it may cost a request.
std::shared_ptr<InputFile> DeleteCache::open_puffin(const DataFile& vector) {
  constexpr size_t kMaxOpen = 16;
  std::unique_lock all(mutex_);
  const auto found = std::ranges::find(recent_puffins_, vector.path, &OpenPuffin::path);
  const std::shared_ptr<OpenPuffin> puffin =
      found != recent_puffins_.end()
          ? *found
          : recent_puffins_.emplace_back(std::make_shared<OpenPuffin>(vector.path));
  if (recent_puffins_.size() > kMaxOpen) recent_puffins_.pop_front();
  all.unlock();
  const std::lock_guard one(puffin->mutex);
  if (!puffin->file) puffin->file = open_puffin_file(context_, vector);
  return puffin->file;
}

PositionSet DeleteCache::positions(const DataFile& data, const std::vector<EntryPtr>& deletes) {
  PositionSet all;
  for (const EntryPtr& entry : deletes) {
    const DataFile& file = entry->file;
    if (file.content != Content::kPositionDeletes) continue;
    if (file.is_deletion_vector()) {
      all.add_all(read_vector(context_, file, open_puffin(file).get()));
    } else if (file.referenced_data_file) {
      read_position_deletes(context_, file, [&](std::string_view path, int64_t position) {
        if (path == data.path) all.add(position);
      });
    } else {
      const SharedFile& shared = load_once(file.path, [&](SharedFile& into) {
        auto last = into.positions.end();
        read_position_deletes(context_, file, [&](std::string_view path, int64_t position) {
          if (last == into.positions.end() || last->first != path) {
            last = into.positions.try_emplace(std::string(path)).first;
          }
          last->second.add(position);
        });
      });
      const auto found = shared.positions.find(data.path);
      if (found != shared.positions.end()) all.add_all(found->second);
    }
  }
  return all;
}

DeleteCache::Deletes::KeyGroup DeleteCache::group_of(const DataFile& file) {
  std::vector<int> ids = file.equality_ids;
  std::ranges::sort(ids);
  const bool is_global = table_->spec(file.spec_id).is_unpartitioned();
  const std::lock_guard lock(mutex_);
  std::string& prefix = prefixes_[{ids, is_global ? "" : file.partition_key()}];
  if (prefix.empty()) append_little_endian(prefix, static_cast<uint32_t>(prefixes_.size()));
  return {std::move(ids), prefix};
}

void DeleteCache::add_keys(const EntryPtr& entry, const Deletes::KeyGroup& group) {
  Fields fields;
  select_delete_keys(fields, {entry}, schema_, *table_);
  const StoredFile file(context_, entry->file, table_.get());
  for (const int id : group.ids) {
    if (find_column(file.columns(), id) == nullptr) {
      fail(kCorrupt, "{} lacks the column with id {}, which it deletes by", entry->file.path, id);
    }
  }
  file.read_all(fields, [&](const Batch& batch) {
    keys_.add(RowKeys(key_columns(batch, fields, group.ids), batch->num_rows(), group.prefix),
              [&](int64_t) { return entry->sequence_number; });
  });
}

DeleteCache::Deletes DeleteCache::load(const ManifestEntry& data,
                                       const std::vector<EntryPtr>& deletes) {
  Deletes loaded{positions(data.file, deletes), {}, data.sequence_number};
  const auto load_keys = [&](const EntryPtr& entry, bool waits) {
    Deletes::KeyGroup group = group_of(entry->file);
    load_once(
        str("{} {} {}", group.prefix, entry->sequence_number, entry->file.path),
        [&](SharedFile&) { add_keys(entry, group); }, waits);
    return group;
  };
  auto by_key = deletes | std::views::filter([](const EntryPtr& entry) {
                  return entry->file.content == Content::kEqualityDeletes;
                });
  int64_t keys = 0;
  for (const EntryPtr& entry : by_key) {
    keys += std::clamp<int64_t>(entry->file.record_count, 0, INT32_MAX);
  }
  if (keys > 0) keys_.expect(keys);
  // Many data files need the same delete files. Each thread first takes those that no other is
  // reading, so that they do not all wait for one after another.
  for (const EntryPtr& entry : by_key) load_keys(entry, false);
  for (const EntryPtr& entry : by_key) {
    Deletes::KeyGroup group = load_keys(entry, true);
    if (std::ranges::count(loaded.key_groups, group.prefix, &Deletes::KeyGroup::prefix) == 0) {
      loaded.key_groups.push_back(std::move(group));
    }
  }
  return loaded;
}

void DeleteCache::clear_deleted(const Deletes& deletes, const Batch& batch, const Fields& fields,
                                int64_t first_row, std::vector<uint8_t>& keep) const {
  deletes.positions.clear_in(keep, first_row);
  for (const auto& [ids, prefix] : deletes.key_groups) {
    const std::vector<int64_t> deleted_at =
        keys_.find(RowKeys(key_columns(batch, fields, ids), batch->num_rows(), prefix));
    for (size_t row = 0; row < keep.size(); ++row) {
      keep[row] &= deleted_at[row] <= deletes.sequence_number;
    }
  }
}

}  // namespace nunatak
