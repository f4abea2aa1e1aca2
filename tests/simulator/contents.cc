#include "simulator/contents.h"

#include <algorithm>

namespace nunatak::test {

std::set<int64_t> Contents::deleted_positions(const FileTask& task) const {
  std::set<int64_t> deleted;
  for (const EntryPtr& entry : task.deletes) {
    if (entry->file.content != Content::kPositionDeletes) continue;
    const auto& by_path = positions.at(entry->file.identity());
    const auto found = by_path.find(task.entry.file.path);
    if (found != by_path.end()) deleted.insert(found->second.begin(), found->second.end());
  }
  return deleted;
}

std::map<int64_t, Record> Contents::read(const FileTask& task) const {
  const DataFile& file = task.entry.file;
  const std::set<int64_t> deleted = deleted_positions(task);
  const std::vector<Record>& stored = rows.at(file.path);
  std::map<int64_t, Record> spared;
  if (task.deleted_by) spared = read({task.entry, *task.deleted_by});
  std::map<int64_t, Record> live;
  for (int64_t position = 0; position < std::ssize(stored); ++position) {
    Record record = stored[position];
    const auto has_key = [&](const EntryPtr& entry) {
      return entry->file.content == Content::kEqualityDeletes &&
             keys.at(entry->file.path).contains(record.key);
    };
    if (deleted.contains(position) || std::ranges::any_of(task.deletes, has_key)) continue;
    if (spared.contains(position)) continue;
    if (!record.row_id && file.first_row_id) record.row_id = *file.first_row_id + position;
    live.emplace(position, std::move(record));
  }
  return live;
}

}  // namespace nunatak::test
