#include "simulator/imaginary_rows.h"

#include <algorithm>

#include "simulator/change_builder.h"

namespace nunatak::test {

std::vector<PositionSet> ImaginaryRows::deleted_positions(const MetadataPtr&,
                                                          const std::vector<TaskPtr>& tasks) {
  std::vector<PositionSet> all(tasks.size());
  for (size_t i = 0; i < tasks.size(); ++i) {
    for (const int64_t position : contents_.deleted_positions(*tasks[i])) all[i].add(position);
  }
  return all;
}

bool ImaginaryRows::differ(const MetadataPtr&, const ChangedRows& sides) {
  std::map<int64_t, int> balance;
  for (const auto& [tasks, sign] : {std::pair(sides.inserted, 1), {sides.deleted, -1}}) {
    for (const TaskPtr& task : tasks) {
      for (const auto& [position, record] : contents_.read(*task))
        balance[record.version] += is_read(record) ? sign : 0;
    }
  }
  const bool differs =
      std::ranges::any_of(balance, [](const auto& one) { return one.second != 0; });
  tally_["snapshots cleared by their rows"] += differs ? 0 : 1;
  return differs;
}

RowAccess::Copies ImaginaryRows::find_copies(const MetadataPtr&, const RowPlaces& rows,
                                             const RowPlaces& files) {
  const bool have_ids = std::ranges::all_of(
      rows, [](const auto& one) { return one.second.task->entry.file.first_row_id.has_value(); });
  const auto key_of = [&](const Record& record) {
    return have_ids ? record.row_id.value_or(-1) : record.version;
  };
  std::set<int64_t> sought;
  for (const auto& [path, one] : rows) {
    for (const auto& [position, record] : contents_.read(*one.task)) {
      if (one.positions.contains(position)) sought.insert(key_of(record));
    }
  }
  Copies copies;
  for (const auto& [path, one] : files) {
    for (const auto& [position, record] : contents_.read(*one.task)) {
      if (one.positions.contains(position) || sought.erase(key_of(record)) == 0) continue;
      copies.places.try_emplace(path, one.task).first->second.positions.add(position);
      ++tally_[have_ids ? "deletes carried over by row id" : "deletes carried over by value"];
    }
  }
  copies.missing = std::ssize(sought);
  return copies;
}

WrittenDeletes ImaginaryRows::write_deletes(const MetadataPtr& table, const RowPlaces& rows) {
  ChangeBuilder builder(contents_, dice_, context_, table, kMainBranch);
  ChangeBuilder::Positions positions;
  for (const auto& [path, one] : rows) {
    std::set<int64_t>& listed = positions.emplace_back(one.task, std::set<int64_t>()).second;
    one.positions.for_each(0, INT64_MAX, [&](int64_t position) { listed.insert(position); });
  }
  builder.delete_by_position(positions, dice_.one_in(3));
  ++tally_["changes resolved"];
  return {std::move(builder.change.added), std::move(builder.change.removed)};
}

}  // namespace nunatak::test
