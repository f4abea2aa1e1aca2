#include "kernel/plan/planner.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "kernel/io/concurrency.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/read_ahead.h"
#include "kernel/metadata/properties.h"
#include "kernel/plan/delete_index.h"

namespace nunatak {
namespace {

using TaskChunks = OrderedStream<std::vector<TaskPtr>>;

bool is_worth_reading(const PlanRequest& request, const ManifestFile& manifest) {
  const bool skip = manifest.live_files() == 0 ||
                    match_manifest(request.filter, *request.table, manifest) == Match::kNone;
  if (request.stats) request.stats->manifests.record(skip, manifest.length);
  return !skip;
}

bool is_needed(const PlanRequest& request, const DataFile& deletes) {
  if (request.reads_only_matching_rows) return may_match(request.filter, *request.table, deletes);
  const PartitionSpec& spec = request.table->spec(deletes.spec_id);
  const Judge by_partition = [&](const Condition& c) { return judge_partition(c, spec, deletes); };
  return evaluate(request.filter, by_partition) != Match::kNone;
}

std::shared_ptr<const DeleteIndex> index_deletes(const PlanRequest& request,
                                                 std::vector<ManifestFile> manifests) {
  std::erase_if(manifests, [&](const ManifestFile& manifest) {
    return !manifest.has_deletes || !is_worth_reading(request, manifest);
  });
  std::vector<std::vector<ManifestEntry>> entries(manifests.size());
  parallel_for(*request.context.runtime, threads_for(request.context, manifests), manifests.size(),
               [&](size_t i) { entries[i] = read_deletes(request, manifests[i]); });
  auto index = std::make_shared<DeleteIndex>(request.table);
  for (size_t i = 0; i < manifests.size(); ++i) {
    at_place(manifests[i].path, [&] {
      for (ManifestEntry& entry : std::exchange(entries[i], {})) index->add(std::move(entry));
    });
  }
  return index;
}

ManifestEntry wanted_entry(const PlanRequest& request, const ManifestReader& reader) {
  if (request.wants_whole_entries) return reader.whole_entry();
  ManifestEntry entry = reader.entry();
  for (const int id : request.metrics_wanted) entry.file.metrics.push_back(reader.metrics_of(id));
  return entry;
}

void plan_manifest(const PlanRequest& request, const ManifestFile& manifest,
                   const DeleteIndex& deletes, bool only_added, const TaskChunks::Emit& emit) {
  constexpr size_t kChunkTasks = 256;
  ManifestReader reader(request.context, *request.table, manifest);
  const PartitionSpec& spec = request.table->spec(manifest.spec_id);
  const DataFile& file = reader.entry().file;
  const MetricsLookup metrics = [&](int id) { return reader.metrics_of(id); };
  const Judge by_partition = [&](const Condition& c) { return judge_partition(c, spec, file); };
  const Judge by_file = [&](const Condition& c) { return judge_file(c, spec, file, metrics); };

  std::vector<TaskPtr> chunk;
  std::vector<int> ids;
  std::shared_ptr<const std::vector<int>> counted;
  const auto flush = [&] {
    const size_t bytes = chunk.size() * kTaskBytes;
    emit(std::make_shared<std::vector<TaskPtr>>(std::exchange(chunk, {})), bytes);
  };
  while (reader.next()) {
    const ManifestEntry& entry = reader.entry();
    if (!entry.is_live() || (only_added && (entry.status != EntryStatus::kAdded ||
                                            entry.snapshot_id != manifest.added_snapshot_id))) {
      continue;
    }
    const bool wrong_partition = evaluate(request.filter, by_partition) == Match::kNone;
    if (request.stats) request.stats->partitions.record(wrong_partition, file.size_bytes);
    if (wrong_partition) continue;
    const Match match = evaluate(request.filter, by_file);
    if (request.stats) request.stats->files.record(match == Match::kNone, file.size_bytes);
    if (match == Match::kNone) continue;
    // Most files have the same ones, so tasks share the list.
    reader.find_counted_columns(ids);
    if (!counted || *counted != ids) counted = std::make_shared<std::vector<int>>(ids);
    chunk.push_back(std::make_shared<FileTask>(
        wanted_entry(request, reader),
        deletes.empty() ? std::vector<EntryPtr>() : deletes.deletes_for(entry, metrics),
        match == Match::kAll ? Predicate() : residual(request.filter, by_file), std::nullopt,
        counted));
    if (chunk.size() == kChunkTasks) flush();
  }
  if (!chunk.empty()) flush();
}

// Gives null at the end.
using ChunkSource = std::function<std::shared_ptr<std::vector<TaskPtr>>()>;

// With one thread to spend, handing the work to another would only add cost.
ChunkSource run_on_this_thread(std::function<TaskChunks::Job()> next_job) {
  struct Gather final : OrderedWork::Output {
    void emit(std::shared_ptr<void> chunk, size_t) override {
      std::ranges::move(*std::static_pointer_cast<std::vector<TaskPtr>>(chunk),
                        std::back_inserter(*tasks));
    }
    void reserve(int64_t) override {}

    ChunkSource::result_type tasks = std::make_shared<std::vector<TaskPtr>>();
  };
  return [next_job = std::move(next_job)]() -> ChunkSource::result_type {
    const TaskChunks::Job job = next_job();
    if (!job) return nullptr;
    Gather all;
    job({all});
    return all.tasks;
  };
}

TaskSource plan_manifests(const PlanRequest& request, std::vector<ManifestFile> manifests,
                          std::shared_ptr<const DeleteIndex> deletes, bool only_added) {
  std::erase_if(manifests, [&](const ManifestFile& manifest) {
    return manifest.has_deletes || !is_worth_reading(request, manifest);
  });
  // Lists put the newest first, but people expect rows in the order that they were added.
  std::ranges::stable_sort(manifests, {}, &ManifestFile::sequence_number);
  const auto next_job = [=, index = size_t{0}]() mutable -> TaskChunks::Job {
    request.context.runtime->check_interrupt();
    if (index == manifests.size()) return {};
    // The source keeps this closure for as long as its jobs run.
    return [&, &manifest = manifests[index++]](const TaskChunks::Emit& emit) {
      at_place(manifest.path,
               [&] { plan_manifest(request, manifest, *deletes, only_added, emit); });
    };
  };
  ChunkSource chunks;
  if (const int threads = threads_for(request.context, manifests); threads == 1) {
    chunks = run_on_this_thread(next_job);
  } else {
    constexpr int64_t kAheadBytes = 32 << 20;
    chunks = [stream = std::make_shared<TaskChunks>(next_job, *request.context.runtime,
                                                    StreamOptions{threads, kAheadBytes})] {
      return stream->next();
    };
  }
  return [chunks = std::move(chunks), chunk = each_of({})]() mutable -> TaskPtr {
    for (;;) {
      if (TaskPtr task = chunk()) return task;
      const auto more = chunks();
      if (!more) return nullptr;
      chunk = each_of(std::move(*more));
    }
  };
}

}  // namespace

TaskSource each_of(std::vector<TaskPtr> tasks) {
  return [tasks = std::move(tasks), index = size_t{0}]() mutable {
    return index < tasks.size() ? std::move(tasks[index++]) : nullptr;
  };
}

std::vector<TaskPtr> collect(const TaskSource& source, size_t max_count) {
  std::vector<TaskPtr> tasks;
  for (TaskPtr task; tasks.size() < max_count && (task = source());) tasks.push_back(task);
  return tasks;
}

TaskSource plan_snapshot(const PlanRequest& request, const Snapshot* snapshot) {
  auto manifests = read_manifest_list(request.context, *request.table, snapshot);
  auto deletes = index_deletes(request, manifests);
  return plan_manifests(request, std::move(manifests), std::move(deletes), false);
}

TaskSource plan_appends(const PlanRequest& request, const std::vector<const Snapshot*>& snapshots) {
  std::vector<const Snapshot*> appends = snapshots;
  std::erase_if(appends, [](const Snapshot* snapshot) { return snapshot->operation != "append"; });
  ListsAhead lists(request.context, *request.table, appends, false);
  std::vector<ManifestFile> added;
  for (const Snapshot* snapshot : appends) {
    const size_t earlier = added.size();
    for (ManifestFile& manifest : lists.next()) {
      if (manifest.added_snapshot_id == snapshot->id) added.push_back(std::move(manifest));
    }
    if (added.size() == earlier &&
        text_property(snapshot->summary, "added-data-files", "0") != "0") {
      fail(kCorrupt, "{}: snapshot {} added files, but no manifest is listed as its own",
           snapshot->manifest_list, snapshot->id);
    }
  }
  return plan_manifests(request, std::move(added), index_deletes(request, {}), true);
}

TaskSource plan_files(const PlanRequest& request, std::vector<ManifestFile> manifests) {
  return plan_manifests(request, std::move(manifests), index_deletes(request, {}), false);
}

std::vector<ManifestEntry> read_deletes(const PlanRequest& request, const ManifestFile& manifest) {
  std::vector<ManifestEntry> entries;
  for (ManifestReader reader(request.context, *request.table, manifest); reader.next();) {
    if (!reader.entry().is_live()) continue;
    ManifestEntry entry = reader.whole_entry();
    if (is_needed(request, entry.file)) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace nunatak
