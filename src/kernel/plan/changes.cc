#include "kernel/plan/changes.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/plan/delete_index.h"

namespace nunatak {
namespace {

bool same_files(const std::vector<EntryPtr>& a, const std::vector<EntryPtr>& b) {
  const auto identities = [](const std::vector<EntryPtr>& entries) {
    std::set<std::string> all;
    for (const EntryPtr& entry : entries) all.insert(entry->file.identity());
    return all;
  };
  return identities(a) == identities(b);
}

// The rows that `from` reads and `to` does not.
TaskPtr lost_rows(const FileTask& from, const FileTask& to) {
  auto task = std::make_shared<FileTask>(from);
  task->deleted_by = to.deletes;
  return task;
}

std::unordered_set<std::string> paths_of(const std::vector<ManifestFile>& manifests) {
  std::unordered_set<std::string> paths;
  for (const ManifestFile& manifest : manifests) paths.insert(manifest.path);
  return paths;
}

}  // namespace

ChangePlanner::ChangePlanner(PlanRequest request) : request_(std::move(request)) {
  request_.wants_whole_entries = true;  // Their bounds rule equality deletes out.
}

const ChangePlanner::Manifest& ChangePlanner::load(const ManifestFile& file) {
  if (const auto known = loaded_.find(file.path); known != loaded_.end()) return known->second;
  Manifest manifest;
  if (!file.has_deletes) {
    manifest.files = collect(plan_files(request_, {file}));
    for (size_t i = 0; i < manifest.files.size(); ++i)
      manifest.numbers.emplace(manifest.files[i]->entry.file.path, i);
  } else if (match_manifest(request_.filter, *request_.table, file) != Match::kNone) {
    for (ManifestEntry& entry : read_deletes(request_, file)) {
      const std::string target = entry.file.target().value_or("");
      manifest.deletes.emplace(target, std::move(entry));
    }
  }
  return loaded_[file.path] = std::move(manifest);
}

std::set<std::string> ChangePlanner::targets_of_new_deletes(const Manifests& before,
                                                            const Manifests& after) {
  std::map<std::tuple<std::string, std::string, int64_t>, int> balance;
  const auto count = [&](const Manifests& side, const Manifests& other, int sign) {
    const auto shared = paths_of(other);
    for (const ManifestFile& manifest : side) {
      if (!manifest.has_deletes || shared.contains(manifest.path)) continue;
      for (const auto& [target, entry] : load(manifest).deletes)
        balance[{target, entry.file.identity(), entry.sequence_number}] += sign;
    }
  };
  count(before, after, -1);
  count(after, before, 1);
  std::set<std::string> targets;
  for (const auto& [key, left] : balance) {
    if (left != 0) targets.insert(std::get<0>(key));
  }
  return targets;
}

std::vector<TaskPtr> ChangePlanner::plan_side(const Manifests& side, const Manifests& other,
                                              const std::set<std::string>& targets) {
  const auto shared = paths_of(other);
  std::vector<TaskPtr> tasks;
  for (const ManifestFile& file : side) {
    const bool is_whole = !shared.contains(file.path) || targets.contains("");
    if (file.has_deletes || (!is_whole && targets.empty())) continue;
    const Manifest& manifest = load(file);
    if (is_whole) {
      tasks.insert(tasks.end(), manifest.files.begin(), manifest.files.end());
      continue;
    }
    std::set<size_t> numbers;
    for (const std::string& path : targets) {
      for (auto [at, end] = manifest.numbers.equal_range(path); at != end; ++at)
        numbers.insert(at->second);
    }
    for (const size_t number : numbers) tasks.push_back(manifest.files[number]);
  }

  std::set<std::string> paths{""};
  for (const TaskPtr& task : tasks) paths.insert(task->entry.file.path);
  DeleteIndex deletes(request_.table);
  for (const ManifestFile& file : side) {
    if (!file.has_deletes || tasks.empty()) continue;
    const Manifest& manifest = load(file);
    for (const std::string& path : paths) {
      for (auto [at, end] = manifest.deletes.equal_range(path); at != end; ++at)
        at_place(file.path, [&] { deletes.add(at->second); });
    }
  }
  for (TaskPtr& task : tasks) {
    auto whole = std::make_shared<FileTask>(*task);
    whole->deletes =
        deletes.deletes_for(task->entry, [&](int id) { return task->entry.file.metrics_of(id); });
    whole->entry.file.metrics = {};
    task = std::move(whole);
  }
  return tasks;
}

ChangedRows ChangePlanner::changes_of(const Snapshot& snapshot) {
  if (snapshot.operation == "replace") return {};
  if (snapshot.operation == "append") {
    PlanRequest lean = request_;
    lean.wants_whole_entries = false;
    return {collect(plan_appends(lean, {&snapshot})), {}};
  }
  const Snapshot* parent =
      snapshot.parent_id ? request_.table->find_snapshot(*snapshot.parent_id) : nullptr;
  if (snapshot.parent_id && parent == nullptr) {
    fail(kNotFound, "the changes of snapshot {} are unknown, since its parent has expired",
         snapshot.id);
  }
  return difference(parent, &snapshot);
}

ChangedRows ChangePlanner::difference(const Snapshot* from, const Snapshot* to) {
  const auto list_of = [&](const Snapshot* snapshot) {
    Manifests list = read_manifest_list(request_.context, *request_.table, snapshot);
    std::ranges::stable_sort(list, {}, &ManifestFile::sequence_number);
    return list;
  };
  const Manifests before = list_of(from);
  const Manifests after = list_of(to);
  const std::set<std::string> targets = targets_of_new_deletes(before, after);

  std::multimap<std::string, TaskPtr> old_files;
  for (const TaskPtr& task : plan_side(before, after, targets))
    old_files.emplace(task->entry.file.path, task);
  ChangedRows changes;
  for (const TaskPtr& task : plan_side(after, before, targets)) {
    const auto old = old_files.extract(task->entry.file.path);
    if (!old || old.mapped()->entry.sequence_number != task->entry.sequence_number) {
      if (old) changes.deleted.push_back(old.mapped());
      changes.inserted.push_back(task);
    } else if (!same_files(old.mapped()->deletes, task->deletes)) {
      if (!task->deletes.empty()) changes.deleted.push_back(lost_rows(*old.mapped(), *task));
      if (!old.mapped()->deletes.empty())
        changes.inserted.push_back(lost_rows(*task, *old.mapped()));
    }
  }
  for (const auto& [path, task] : old_files) changes.deleted.push_back(task);
  std::erase_if(loaded_,
                [kept = paths_of(after)](const auto& one) { return !kept.contains(one.first); });
  return changes;
}

std::vector<const Snapshot*> snapshots_between(const TableMetadata& table,
                                               std::optional<int64_t> since, const Snapshot* end) {
  std::vector<const Snapshot*> range = table.ancestry(end);
  range.erase(std::ranges::find_if(range, [&](const Snapshot* s) { return s->id == since; }),
              range.end());
  const auto reached = range.empty() ? (end != nullptr ? std::optional(end->id) : std::nullopt)
                                     : range.back()->parent_id;
  if (reached != since) {
    if (!since) {
      fail(kNotFound, "the table's first snapshots have expired; start from {} or later", *reached);
    }
    fail(kNotFound,
         "snapshot {} is not an ancestor of the end of the range, or its child has expired",
         *since);
  }
  for (const Snapshot* snapshot : range) {
    if (!snapshot->summary.contains(kRewrittenColumnKey)) continue;
    fail(kInvalidArgument,
         "snapshot {0} gave the column {1} another type, so changes can be followed only since {0}",
         snapshot->id, excerpt(snapshot->summary.at(kRewrittenColumnKey)));
  }
  std::ranges::reverse(range);
  return range;
}

const Snapshot* common_ancestor(const TableMetadata& table, const Snapshot* a, const Snapshot* b) {
  const std::vector<const Snapshot*> line = table.ancestry(a);
  const std::unordered_set<const Snapshot*> of_a(line.begin(), line.end());
  for (const Snapshot* snapshot : table.ancestry(b)) {
    if (of_a.contains(snapshot)) return snapshot;
  }
  return nullptr;
}

}  // namespace nunatak
