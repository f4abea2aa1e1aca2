// Walks the metadata tree, and notes every fault instead of stopping at the first.

#include <unordered_set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/io/concurrency.h"
#include "kernel/io/path.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/read_ahead.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/properties.h"
#include "kernel/retention/inventory.h"
#include "kernel/retention/load_record.h"
#include "kernel/retention/loaded_runs.h"
#include "kernel/retention/reachable.h"
#include "kernel/types/values.h"
#include "rows/maintenance/checks/check_consistency.h"
#include "rows/maintenance/checks/check_files.h"

namespace nunatak {
namespace {

// With nothing cached, and no warning but our own findings.
Context fresh_context(const Context& given) {
  const auto quiet = std::make_shared<Runtime>(*given.runtime);
  quiet->on_warning = [](const std::string&) {};
  return {given.io, quiet, given.keys};
}

bool summary_covers(const FieldSummary& summary, const Type& type, const Value& value) {
  if (value.is_null()) return summary.contains_null;
  if (is_nan(value)) return summary.contains_nan != false;
  if (type.id == TypeId::kUuid || type.id == TypeId::kUnknown) return true;  // No order is agreed.
  const Value lower = summary.lower ? decode_bound(type, *summary.lower) : Value();
  const Value upper = summary.upper ? decode_bound(type, *summary.upper) : Value();
  return (lower.is_null() || is_nan(lower) || compare(lower, value) <= 0) &&
         (upper.is_null() || compare(value, upper) <= 0);
}

class Checker {
 public:
  Checker(const LoadedTable& table, bool deep)
      : context_(fresh_context(table.context)),
        table_(table.metadata()),
        state_(table.state),
        deep_(deep) {}

  CheckReport run() {
    // A key that we lack says nothing of damage.
    if (!encryption_keys(table_).empty() && is_encrypted(table_.properties))
      require_key_access(context_, table_);
    list_sizes();
    check_metadata();
    check_load_record();
    // Newest first, so that each file is read with the newest schema that it has had.
    std::vector<const Snapshot*> snapshots = all_snapshots(table_);
    std::ranges::reverse(snapshots);
    ListsAhead lists(context_, table_, snapshots, true);
    for (const Snapshot* snapshot : snapshots) {
      if (check_snapshot(*snapshot, lists)) whole_.insert(snapshot->id);
    }
    std::vector<const Snapshot*> candidates = table_.ancestry(table_.head());
    candidates.insert(candidates.end(), snapshots.begin(), snapshots.end());
    const auto newest = std::ranges::find_if(
        candidates, [&](const Snapshot* one) { return whole_.contains(one->id); });
    if (newest != candidates.end()) report_.newest_whole_snapshot = (*newest)->id;
    report_.snapshots = std::ssize(table_.snapshots);
    report_.files = std::ssize(files_);
    std::ranges::sort(report_.findings, {}, [](const Finding& one) {
      return std::tuple(!one.is_error, one.file, one.problem);
    });
    return std::move(report_);
  }

 private:
  // An object store lists a thousand sizes in one request, if we may ask.
  void list_sizes() {
    if (context_.io->requests_at_once(table_.location) == 0) return;
    tolerating({kDenied, kNotFound}, [&] {
      context_.io->walk(std::string(without_trailing_slash(table_.location)),
                        [&](ListedFile file) { listed_.emplace(std::move(file.path), file.size); });
    });
  }

  int64_t size_of(const std::string& path, int64_t recorded) const {
    const auto found = listed_.find(path);
    return found != listed_.end() ? found->second
                                  : context_.io->open_expecting(path, recorded)->size();
  }

  void note(bool is_error, const std::string& file, std::string_view problem) {
    if (problem.starts_with(file + ": ")) problem.remove_prefix(file.size() + 2);
    const std::lock_guard lock(mutex_);
    if (noted_.emplace(file, problem).second)
      report_.findings.push_back({is_error, file, std::string(problem)});
  }

  // False if `body` throws.
  bool passes(const std::string& file, const std::function<void()>& body, bool is_error = true) {
    try {
      at_place(file, body);
      return true;
    } catch (const Error& error) {
      // A store that does not answer says nothing about the table.
      if (error.code() == kCancelled || (error.code() == kIo && !is_local(file))) throw;
      note(is_error, file, error.what());
      return false;
    }
  }

  void check_metadata() {
    const auto expect = [&](bool holds, const std::string& problem, bool is_error) {
      if (!holds) note(is_error, state_.location, problem);
    };
    // We count on from the highest ids whatever these say, but other writers would reuse ids.
    passes(state_.location, [&] {
      const Json stored = Json::parse(read_metadata_text(*context_.io, state_.location));
      for (const auto& [key, highest] : {std::pair("last-column-id", table_.last_column_id),
                                         {"last-partition-id", table_.last_partition_id}}) {
        const int recorded = stored.optional_int32(key).value_or(highest);
        expect(recorded >= highest, str("{} is below the id {}", key, highest), false);
      }
    });
    check_consistency(table_, expect);
    passes(
        state_.location,
        [&] {
          for (const StatisticsFile& file : statistics_of(table_)) {
            passes(
                file.path,
                [&] {
                  const int64_t size = size_of(file.path, file.size_bytes);
                  if (size != file.size_bytes)
                    fail(kCorrupt, "it has {} bytes, but the table says {}", size, file.size_bytes);
                  if (deep_) authenticate(file);
                },
                false);
          }
        },
        false);
  }

  // Nothing else reads it.
  void authenticate(const StatisticsFile& file) const {
    if (!file.key_metadata || !is_encrypted(table_.properties)) return;
    constexpr int64_t kStepBytes = 1 << 20;
    const auto plain = decrypting(context_.io->open(file.path),
                                  FileKey::parse(open_key(context_, table_, *file.key_metadata)));
    for (int64_t at = 0; at < plain->size(); at += kStepBytes)
      plain->read(at, std::min(kStepBytes, plain->size() - at));
  }

  // Only warnings, since every row is still there.
  void check_load_record() {
    std::set<std::string> runs;
    for (const auto& [name, ref] : table_.refs) {
      const Snapshot* head = table_.find_snapshot(ref.snapshot_id);
      passes(
          state_.location,
          [&] {
            std::ranges::move(runs_at(context_, state_.metadata, head),
                              std::inserter(runs, runs.end()));
          },
          false);
    }
    for (const std::string& name : runs) {
      passes(
          run_path(table_, name), [&] { check_run(open_run(*context_.io, table_, name), deep_); },
          false);
    }
  }

  bool check_snapshot(const Snapshot& snapshot, ListsAhead& lists) {
    const std::string& list =
        snapshot.manifest_list.empty() ? state_.location : snapshot.manifest_list;
    std::vector<ManifestFile> manifests;
    if (!passes(list, [&] { manifests = lists.next(); })) return false;
    bool is_whole = true;
    int64_t rows = 0;
    std::unordered_set<std::string_view> paths;
    for (const ManifestFile& manifest : manifests) {
      context_.runtime->check_interrupt();
      if (!manifest.has_deletes) rows += manifest.live_rows();
      is_whole &= passes(list, [&] {
        if (!paths.insert(manifest.path).second) fail(kCorrupt, "it lists {} twice", manifest.path);
        if (manifest.sequence_number > snapshot.sequence_number)
          fail(kCorrupt, "{} has a higher sequence number than its snapshot", manifest.path);
      });
      const auto [known, is_new] = manifests_.try_emplace(manifest.path);
      if (is_new) known->second = check_manifest(manifest, snapshot);
      is_whole &= known->second;
    }
    const auto total = parse_number<int64_t>(text_property(snapshot.summary, "total-records"));
    if (total.value_or(rows) != rows)
      note(
          false, list,
          str("it has {} rows, but the summary of snapshot {} says {}", rows, snapshot.id, *total));
    const auto points_here = [&](const auto& ref) { return ref.second.snapshot_id == snapshot.id; };
    return is_whole && (std::ranges::none_of(table_.refs, points_here) ||
                        passes(list, [&] { check_together(snapshot); }));
  }

  // What holds between the files of one snapshot. Planning refuses two vectors for a file.
  void check_together(const Snapshot& snapshot) {
    std::unordered_set<std::string> paths;
    std::map<int64_t, TaskPtr> by_row_id;
    for (const TaskSource tasks = plan_snapshot({context_, state_.metadata}, &snapshot);
         const TaskPtr task = tasks();) {
      const DataFile& file = task->entry.file;
      if (!paths.insert(file.path).second)
        note(false, file.path,
             str("snapshot {} has it twice, and so each of its rows", snapshot.id));
      if (!file.first_row_id || file.record_count <= 0) continue;
      const auto [place, is_new] = by_row_id.try_emplace(*file.first_row_id, task);
      const auto overlaps = [](const TaskPtr& low, const TaskPtr& high) {
        return *high->entry.file.first_row_id - *low->entry.file.first_row_id <
               low->entry.file.record_count;
      };
      if (!is_new || (place != by_row_id.begin() && overlaps(std::prev(place)->second, task)) ||
          (std::next(place) != by_row_id.end() && overlaps(task, std::next(place)->second))) {
        fail(kCorrupt, "{} has row ids that another file has too", file.path);
      }
    }
  }

  void check_entry(const ManifestFile& manifest, const Fields& partition,
                   const ManifestEntry& entry) const {
    const DataFile& file = entry.file;
    if (entry.sequence_number > manifest.sequence_number)
      fail(kCorrupt, "{} has a higher sequence number than its manifest", file.path);
    if (table_.format_version == 1 && file.content != Content::kData)
      fail(kCorrupt, "format version 1 has no delete files");
    for (size_t i = 0;
         manifest.partitions && i < std::min(manifest.partitions->size(), partition.size()); ++i) {
      if (summary_covers((*manifest.partitions)[i], partition[i].type, file.partition[i])) continue;
      fail(kCorrupt, "the partition of {} lies outside the range in its manifest list", file.path);
    }
  }

  bool check_manifest(const ManifestFile& manifest, const Snapshot& snapshot) {
    std::vector<ManifestEntry> unseen;
    std::vector<std::string> all;
    const bool is_readable = passes(manifest.path, [&] {
      const int64_t size = size_of(manifest.path, manifest.length);
      const Fields partition = table_.partition_fields(table_.spec(manifest.spec_id));
      ManifestFile counted;
      for (ManifestReader reader(context_, table_, manifest); reader.next();) {
        const ManifestEntry& entry = reader.entry();
        counted.count(entry);
        if (!entry.is_live()) continue;
        check_entry(manifest, partition, entry);
        all.push_back(entry.file.identity());
        if (!files_.contains(all.back())) unseen.push_back(reader.whole_entry());
      }
      if (size != manifest.length)
        note(false, manifest.path,
             str("it has {} bytes, but its manifest list says {}", size, manifest.length));
      if (counted.live_files() != manifest.live_files() ||
          counted.live_rows() != manifest.live_rows()) {
        note(false, manifest.path,
             str("it has {} files of {} rows, but its manifest list says {} of {}",
                 counted.live_files(), counted.live_rows(), manifest.live_files(),
                 manifest.live_rows()));
      }
    });
    std::vector<uint8_t> sound(unseen.size());
    int64_t largest = 0;
    for (const ManifestEntry& entry : unseen)
      largest = std::max(largest, deep_ ? entry.file.size_bytes : 0);
    const int threads = threads_for(*context_.io, *context_.runtime, table_.location, largest);
    parallel_for(*context_.runtime, threads, unseen.size(), [&](size_t i) {
      const DataFile& file = unseen[i].file;
      sound[i] = passes(file.path, [&] {
        for (const std::string& warning :
             check_file(context_, table_, table_.schema_of(snapshot), unseen[i],
                        size_of(file.path, file.size_bytes), deep_))
          note(false, file.path, warning);
      });
    });
    for (size_t i = 0; i < unseen.size(); ++i) files_[unseen[i].file.identity()] = sound[i] != 0;
    return is_readable && std::ranges::all_of(all, [&](const std::string& identity) {
             return files_.at(identity);
           });
  }

  Context context_;
  const TableMetadata& table_;
  const TableState& state_;
  bool deep_;

  std::unordered_map<std::string, int64_t> listed_;
  std::unordered_map<std::string, bool> manifests_;  // Whether each is whole, with all its files.
  std::unordered_map<std::string, bool> files_;
  std::unordered_set<int64_t> whole_;
  std::mutex mutex_;
  std::set<std::pair<std::string, std::string>> noted_;
  CheckReport report_;
};

}  // namespace

bool CheckReport::is_whole() const { return std::ranges::none_of(findings, &Finding::is_error); }

CheckReport check_table(const Table& table, bool deep) { return Checker(table.impl(), deep).run(); }

}  // namespace nunatak
