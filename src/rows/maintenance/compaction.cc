#include "rows/maintenance/compaction.h"

#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/commit/refs.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/properties.h"
#include "kernel/plan/wire.h"
#include "kernel/retention/commits.h"
#include "kernel/types/reserved_fields.h"
#include "rows/formats/page_marks.h"
#include "rows/maintenance/z_order.h"
#include "rows/read/task_reader.h"
#include "rows/table/edits/group_rewriter.h"
#include "rows/table/edits/row_change.h"
#include "rows/table/edits/stored_rows.h"

namespace nunatak {
namespace {

// Either the columns of a curve, or an ordinary order; neither for the table's own.
struct SortRequest {
  SortRequest(const TableMetadata& table, const std::string& text) {
    Lexer lexer(text, "sort order");
    if (lexer.at_end()) return;
    if (lexer.accept("hilbert")) curve = Curve::kHilbert;
    if ((curve == Curve::kHilbert || lexer.accept("zorder")) && lexer.accept("(")) {
      take_curve_columns(lexer, table.schema().fields);
      return;
    }
    const SortOrder order = parse_sort_order(table.schema(), text);
    // Applying it checks it, and finds the id if the table knows this order.
    const int id =
        apply_updates(table, "", {update::AddSortOrder{order}, update::SetDefaultSortOrder{}}, 0)
            .default_sort_order_id;
    plain =
        Ordering::of(order, std::ranges::count(table.sort_orders, id, &SortOrder::id) > 0 ? id : 0);
  }

  void take_curve_columns(Lexer& lexer, const Fields& fields) {
    constexpr size_t kMaxColumns = 32;
    do {
      const size_t offset = lexer.peek().offset;
      const FieldPath path = resolve(fields, lexer.take_path());
      if (is_repeated(path) || !is_scalar(path.back()->type) || curve_ids.size() == kMaxColumns) {
        lexer.fail_at(offset, str("a {} takes up to {} columns, each of single values",
                                  curve == Curve::kZ ? "z-order" : "Hilbert order", kMaxColumns));
      }
      curve_ids.push_back(path.back()->id);
      select(curve_fields, path);
    } while (lexer.accept(","));
    lexer.expect(")");
    lexer.expect_end();
  }

  std::optional<Ordering> plain;
  Curve curve = Curve::kZ;
  std::vector<int> curve_ids;
  Fields curve_fields;
};

// The table of `files` says how the new ones are to be written.
std::vector<DataFile> rewrite(NewFiles& files, std::vector<TaskPtr> tasks,
                              const SortRequest& sort) {
  const TableMetadata& table = files.table();
  const Fields& columns = table.schema().fields;
  TaskRead read{files.context(), files.shared_table(), columns, sort.curve_fields};
  const auto ordering = sort.curve_ids.empty()
                            ? sort.plain
                            : curve_ordering(sort.curve, sort.curve_ids, sort.curve_fields,
                                             read_tasks(read, each_of(tasks)));
  read.columns = columns;
  if (table.format_version > 2)
    read.columns.insert(read.columns.end(), {reserved::row_id(), reserved::last_updated()});
  std::vector<DataFile> written;
  if (!ordering && table.sort_order().fields.empty()) {
    read.columns.push_back(page_marks());
    read.packed_pages = files.packed_pages();
    written = GroupRewriter(files, read.columns).join(tasks);
  }
  std::ranges::move(write_data(files, read.columns, read_tasks(read, each_of(tasks)), ordering),
                    std::back_inserter(written));
  return written;
}

// Runs of files that are rewritten in one go. Small groups go together until they have `least`
// bytes, so that their partitions are written on all threads; a group is cut at `most`.
std::vector<std::vector<TaskPtr>> runs_of(std::span<const FileGroup> groups, int64_t least,
                                          int64_t most) {
  std::vector<std::vector<TaskPtr>> runs;
  int64_t bytes = 0;
  for (const FileGroup& group : groups) {
    bool is_full = runs.empty() || bytes + group.bytes >= least;
    for (const TaskPtr& task : group.tasks) {
      if (is_full) runs.emplace_back();
      bytes = (is_full ? 0 : bytes) + task->entry.file.size_bytes;
      runs.back().push_back(task);
      is_full = bytes >= most;
    }
  }
  return runs;
}

// The groups' files that the inventory still has, with their deletes of now.
std::vector<FileGroup> still_worth_rewriting(std::span<const FileGroup> groups,
                                             const Inventory& inventory) {
  std::unordered_map<std::string, size_t> numbers;
  for (size_t i = 0; i < groups.size(); ++i) {
    for (const TaskPtr& task : groups[i].tasks) numbers[task->entry.file.path] = i;
  }
  std::vector<FileGroup> left(groups.size());
  std::unordered_set<std::string> paths;
  for (const TaskSource tasks = inventory.data(); const TaskPtr task = tasks();) {
    const auto found = numbers.find(task->entry.file.path);
    if (found == numbers.end()) continue;
    if (!paths.insert(found->first).second) fail_listed_twice(task->entry.file);
    left[found->second].tasks.push_back(task);
    left[found->second].bytes += task->entry.file.size_bytes;
  }
  for (size_t i = 0; i < groups.size(); ++i) {
    std::vector<TaskPtr>& tasks = left[i].tasks;
    if (tasks.size() == 1 && groups[i].tasks.size() > 1 && tasks[0]->deletes.empty()) tasks.clear();
    sort_oldest_first(tasks);
  }
  std::erase_if(left, [](const FileGroup& group) { return group.tasks.empty(); });
  return left;
}

const Snapshot* head_of(const TableMetadata& table, const std::string& branch) {
  if (branch != kMainBranch && find_ref(table, branch).is_tag)
    fail(kInvalidArgument, "{} is a tag, not a branch", excerpt(branch));
  return table.head(branch);
}

class Compaction {
 public:
  Compaction(const LoadedTable& table, const Inventory& inventory, const CompactionPolicy& policy,
             const std::string& sort_order, const Executor& executor, const std::string& branch)
      : table_(table),
        inventory_(inventory),
        policy_(policy),
        sort_order_(sort_order),
        executor_(executor),
        branch_(branch) {
    std::ignore = SortRequest(*inventory.table, sort_order);  // Refused before any work.
  }

  RewriteResult run(std::span<const FileGroup> groups) {
    const size_t per_commit =
        groups.size() / policy_.max_commits + (groups.size() % policy_.max_commits != 0);
    int64_t failures = 0;
    do {
      const auto part = groups.first(std::min(per_commit, groups.size()));
      groups = groups.subspan(part.size());
      try {
        rewrite_what_is_left(part);
      } catch (const Error& error) {
        if (error.code() != kConflict || !policy_.has_partial_progress ||
            ++failures > policy_.max_failed_commits)
          throw;
        table_.context.runtime->warn(error.what());
        for (const FileGroup& group : part) result_.failed_data_files += std::ssize(group.tasks);
      }
    } while (!groups.empty());
    if (commits_ > 1 && policy_.drops_dangling && !inventory_.deletes.empty())
      drop_shared_deletes();
    return result_;
  }

 private:
  // A part cannot count on those before it, which may have been rolled back. So the deletes that
  // several parts shared go only after a new look at the table.
  void drop_shared_deletes() {
    const LoadedTable now = table_.newest();
    const Inventory left(now.context, now.state.metadata, head_of(now.metadata(), branch_));
    result_.removed_delete_files +=
        compact(now, left, {}, policy_, "", {}, branch_).removed_delete_files;
  }

  // The table, as the new files are to be written.
  MetadataPtr layout_of(const TableMetadata& table) const {
    auto layout = std::make_shared<TableMetadata>(table);
    layout->default_spec_id = policy_.spec_id;
    layout->properties["write.target-file-size-bytes"] = std::to_string(policy_.target_bytes);
    return layout;
  }

  std::vector<DataFile> rewrite_here(NewFiles& files, std::span<const FileGroup> groups) const {
    std::vector<DataFile> written;
    const SortRequest sort(files.table(), sort_order_);
    const int64_t least = 4 * table_.context.runtime->memory->batch_bytes();
    for (const std::vector<TaskPtr>& run : runs_of(groups, least, INT64_MAX)) {
      std::ranges::move(rewrite(files, run, sort), std::back_inserter(written));
    }
    return written;
  }

  std::vector<DataFile> rewrite_on_workers(NewFiles& files,
                                           std::span<const FileGroup> groups) const {
    int64_t bytes = 0;
    for (const FileGroup& group : groups) bytes += group.bytes;
    const int64_t share = bytes / std::max(1, executor_.workers);
    // A sort needs its whole group. Anything else is cut, into whole files' worth of input.
    const bool sorts = !sort_order_.empty() || !files.table().sort_order().fields.empty();
    const int64_t most =
        sorts ? INT64_MAX
              : std::max<int64_t>(1, share / policy_.target_bytes) * policy_.target_bytes;
    std::vector<std::string> payloads;
    for (const std::vector<TaskPtr>& run :
         runs_of(groups, std::min(share, policy_.target_bytes) / 2, most)) {
      payloads.push_back(wire::pack(sort_order_, run));
    }
    std::vector<DataFile> written;
    for (RemoteAnswer& answer : run_remotely(executor_, TaskKind::kCompact, files, payloads)) {
      std::ranges::move(answer.files, std::back_inserter(written));
    }
    return written;
  }

  // Files that another writer has replaced drop out, so that they do not hold back their groups.
  void rewrite_what_is_left(std::span<const FileGroup> groups) {
    try_on_newest(table_, [&](const LoadedTable& now, bool is_first) {
      if (is_first) return rewrite_and_commit(now, inventory_, groups);
      if (now.metadata().default_spec_id != inventory_.table->default_spec_id)
        fail_conflict("the partitioning changed");
      const Inventory left(now.context, now.state.metadata, head_of(now.metadata(), branch_));
      rewrite_and_commit(now, left, still_worth_rewriting(groups, left));
    });
  }

  void rewrite_and_commit(const LoadedTable& table, const Inventory& inventory,
                          std::span<const FileGroup> groups) {
    FileChange change{.read = inventory.table,
                      .branch = branch_,
                      .guard = {rules_for({})},
                      .is_compaction = true};
    // So that equality deletes that come meanwhile apply to the new files, and are no conflict.
    if (policy_.keeps_sequence_number && change.read->format_version > 1 && !groups.empty()) {
      change.data_sequence_number = inventory.snapshot->sequence_number;
    }
    NewFiles files(table_.context, layout_of(*change.read));
    std::unordered_set<std::string> gone;
    std::vector<TaskPtr> tasks;
    RewriteResult sum = result_;
    for (const FileGroup& group : groups) {
      for (const TaskPtr& task : group.tasks) {
        gone.insert(task->entry.file.path);
        tasks.push_back(task);
        change.removed.emplace_back(task, &task->entry);
        sum.removed_data_files += 1;
        sum.removed_bytes += task->entry.file.size_bytes;
      }
    }
    change.added = executor_ ? rewrite_on_workers(files, groups) : rewrite_here(files, groups);
    for (const DataFile& file : change.added) {
      sum.added_data_files += 1;
      sum.added_bytes += file.size_bytes;
    }
    std::unordered_set<std::string> dropped = dropped_;
    for (const EntryPtr& entry :
         policy_.drops_dangling ? inventory.dangling_without(gone) : std::vector<EntryPtr>()) {
      if (dropped.insert(entry->file.identity()).second) change.removed.push_back(entry);
    }
    if (change.removed.empty()) return;
    if (!tasks.empty()) change.resolver = make_resolver(table_.context, {}, tasks);
    files.keep();  // From here the commit answers for them.
    const Snapshot made = commit_change(table, {}, std::move(change));
    sum.removed_delete_files += number_property(made.summary, "removed-delete-files").value_or(0);
    result_ = sum;
    commits_ += 1;
    dropped_ = std::move(dropped);
  }

  const LoadedTable& table_;
  const Inventory& inventory_;
  const CompactionPolicy& policy_;
  const std::string& sort_order_;
  const Executor& executor_;
  const std::string& branch_;
  RewriteResult result_;
  int commits_ = 0;
  std::unordered_set<std::string> dropped_;  // Delete files that earlier commits removed.
};

}  // namespace

void refuse_twins(const Inventory& inventory, const std::unordered_set<std::string>& paths) {
  if (paths.empty()) return;
  std::unordered_set<std::string> seen;
  for (const TaskSource tasks = inventory.data(); const TaskPtr task = tasks();) {
    const std::string& path = task->entry.file.path;
    if (paths.contains(path) && !seen.insert(path).second) fail_listed_twice(task->entry.file);
  }
}

RewriteResult compact(const LoadedTable& table, const Inventory& inventory,
                      const std::vector<FileGroup>& groups, const CompactionPolicy& policy,
                      const std::string& sort_order, const Executor& executor,
                      const std::string& branch) {
  std::unordered_set<std::string> paths;
  for (const FileGroup& group : groups) {
    for (const TaskPtr& task : group.tasks) paths.insert(task->entry.file.path);
  }
  refuse_twins(inventory, std::exchange(paths, {}));
  return Compaction(table, inventory, policy, sort_order, executor, branch).run(groups);
}

std::vector<DataFile> compact_part(std::string_view payload, NewFiles& files) {
  std::string sort_order;
  std::vector<TaskPtr> tasks;
  wire::unpack(payload, sort_order, tasks);
  return rewrite(files, tasks, SortRequest(files.table(), sort_order));
}

RewriteResult rewrite_data_files(const Table& given, const RewriteOptions& options) {
  const LoadedTable table = given.impl().newest();
  const CompactionPolicy policy(table.metadata(), options.options);
  const Inventory inventory(table.context, table.state.metadata,
                            head_of(table.metadata(), options.branch));
  const MemoryLedger& ledger = *table.context.runtime->memory;
  const CompactionPlan plan = plan_compaction([&] { return inventory.data(options.where); }, policy,
                                              ledger.max_bytes() / kTaskBytes);
  if (plan.files_put_off > 0 && policy.max_files > ledger.max_bytes() / kTaskBytes) {
    ledger.require(ledger.max_bytes() + plan.files_put_off * kTaskBytes,
                   "rewriting so many files at once, and not in passes as maintain does,");
  }
  return compact(table, inventory, plan.groups, policy, options.sort_order, options.executor,
                 options.branch);
}

}  // namespace nunatak
