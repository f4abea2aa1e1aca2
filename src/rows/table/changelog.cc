// A snapshot's changes are the rows that it brought in and took out, less those that are in both
// because a rewrite only copied them. Within a snapshot, a key's delete comes before its insert.

#include "kernel/expr/evaluator.h"
#include "kernel/types/reserved_fields.h"
#include "rows/read/task_reader.h"
#include "rows/table/net_changes.h"
#include "rows/table/scan_impl.h"

namespace nunatak {
namespace {

Fields with_change_columns(Fields fields) {
  fields.insert(fields.end(), {reserved::change_type(), reserved::change_ordinal(),
                               reserved::commit_snapshot_id()});
  return fields;
}

// Whether main was at the one snapshot before it last came to the other.
bool came_before(const TableMetadata& table, int64_t earlier, int64_t later) {
  const auto& log = table.snapshot_log;
  const auto first = std::ranges::find(log, earlier, &HistoryEntry::snapshot_id);
  return std::ranges::find(first, log.end(), later, &HistoryEntry::snapshot_id) != log.end();
}

class Changelog : public Scan::Impl {
 public:
  Changelog(const Table& table, const ChangesOptions& options, Version version)
      : Impl(table, options.scan, with_change_columns(version.schema->fields)),
        net_{context(), table.impl().state.metadata, version.schema->fields, known_,
             version.schema->fields.size()} {
    find_steps(options.scan, version.snapshot);
    if (!options.pair_updates) return;
    if (options.key.empty()) net_.key = version.schema->identifier_field_ids;
    for (const std::string& name : options.key) {
      const FieldPath path = resolve_name(net_.schema, name);
      if (is_repeated(path)) fail(kInvalidArgument, "a key cannot lie inside a list or a map");
      net_.key.push_back(path.back()->id);
    }
  }

 private:
  struct Step {
    const Snapshot* snapshot;
    const Snapshot* undone = nullptr;  // For a rollback: where it came from.
  };

  // A follower whose last snapshot was rolled back first gets the changes that undo it.
  void find_steps(const ScanOptions& options, const Snapshot* end) {
    std::optional<int64_t> since = options.since_snapshot_id;
    const Snapshot* start = since ? metadata().find_snapshot(*since) : nullptr;
    const Snapshot* fork = common_ancestor(metadata(), start, end);
    if (fork != nullptr && fork != start &&
        (!options.ref.empty() || came_before(metadata(), start->id, end->id))) {
      snapshots_between(metadata(), fork->id, start);  // Refuses a rewritten column.
      steps_.push_back({fork, start});
      since = fork->id;
    }
    for (const Snapshot* snapshot : snapshots_between(metadata(), since, end)) {
      if (snapshot->operation != "replace") steps_.push_back({snapshot});
    }
  }

  BatchSource rows() const override {
    const auto planner = std::make_shared<ChangePlanner>(PlanRequest{
        .context = context(),
        .table = net_.table,
        .filter = pruning_filter(),
        .reads_only_matching_rows = true,
    });
    const auto next_step = [this, planner, ordinal = 0]() mutable -> BatchSource {
      if (ordinal == std::ssize(steps_)) return {};
      const auto& [snapshot, undone] = steps_[ordinal];
      return net_.read(
          undone != nullptr ? planner->difference(undone, snapshot)
                            : planner->changes_of(*snapshot),
          {{reserved::kChangeOrdinal, ordinal++}, {reserved::kCommitSnapshotId, snapshot->id}});
    };
    return in_usual_sizes(narrow(chain(next_step), known_));
  }

  // Both halves of an update must be read, even if only one passes the filter.
  Predicate pruning_filter() const {
    return residual(without_metadata_columns(filter_), [&](const Condition& condition) {
      const bool usable = net_.key.empty() || std::ranges::count(net_.key, condition.field_id) > 0;
      return usable ? Match::kSome : Match::kAll;
    });
  }

  NetChanges net_;
  std::vector<Step> steps_;
};

}  // namespace

Scan Table::changes(const ChangesOptions& options) const {
  const Version version = Version::of(*impl_->state.metadata, options.scan);
  return Scan(std::make_shared<Changelog>(*this, options, version));
}

}  // namespace nunatak
