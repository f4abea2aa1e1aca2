#include "rows/table/governed_scan.h"

#include "kernel/crypto/aes.h"
#include "kernel/plan/changes.h"
#include "rows/read/masks.h"
#include "rows/read/task_reader.h"
#include "rows/table/scan_impl.h"

namespace nunatak {
namespace {

// A reader judges equality deletes by sequence numbers, which a catalog's plan lacks. Within a
// group, every such delete applies to every file.
std::vector<std::vector<TaskPtr>> by_equality_deletes(std::vector<TaskPtr> tasks) {
  std::map<std::set<std::string>, size_t> places;
  std::vector<std::vector<TaskPtr>> groups;
  for (TaskPtr& task : tasks) {
    std::set<std::string> paths;
    for (const EntryPtr& entry : task->deletes) {
      if (entry->file.content == Content::kEqualityDeletes) paths.insert(entry->file.path);
    }
    const auto [place, is_new] = places.try_emplace(std::move(paths), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(std::move(task));
  }
  return groups;
}

// The catalog's filter sees values as they are stored, and the user's sees them masked. No
// statistic answers for a row, and no metadata column is offered.
class GovernedScan : public Scan::Impl {
 public:
  GovernedScan(const Table& table, const ScanOptions& options, Version version,
               const std::string& salt)
      : Impl(table, options, version.schema->fields),
        rules_(*metadata().read_rules),
        version_(version),
        since_(options.since_snapshot_id) {
    at_place(str("cannot apply the catalog's read-restrictions to {}", table.name()), [&] {
      if (!rules_.refusal.empty()) fail(kUnsupported, "{}", rules_.refusal);
      for (const int id : rules_.row_filter.field_ids()) {
        const Field* then = find_field(known_, id);
        if (then == nullptr || then->type != find_field(metadata().schema().fields, id)->type)
          fail(kUnsupported, "its row filter is on a column that has changed since that snapshot");
      }
      read_ = schema_.fields;
      for (const int id : filter_.field_ids()) select(read_, find_path(known_, id));
      mask_ = masking(read_, rules_.masks, salt);
    });
    if (since_) appends_ = snapshots_between(metadata(), since_, version_.snapshot);
  }

  TaskSource tasks() const override {
    if (rules_.restricts()) {
      fail(kDenied,
           "the catalog restricts what you may read of {} (read-restrictions), so its files cannot "
           "be handed out",
           table_.name());
    }
    std::vector<TaskPtr> all = plan();
    if (rules_.plan && by_equality_deletes(all).size() > 1) {
      fail(kUnsupported,
           "the catalog's plan of {} has equality deletes, so its files cannot be handed out",
           table_.name());
    }
    return each_of(std::move(all));
  }

 private:
  BatchSource rows() const override {
    const TaskRead read{.context = context(),
                        .table = unrestricted(),
                        .schema = known_,
                        .columns = read_,
                        .uses_cache = true};
    auto groups = rules_.plan ? by_equality_deletes(plan()) : std::vector(1, plan());
    const auto next_group = [read, groups = std::move(groups), at = size_t{0}]() mutable {
      return at < groups.size() ? read_tasks(read, each_of(std::move(groups[at++])))
                                : BatchSource();
    };
    return narrow(map_batches(chain(next_group), mask_), read_);
  }

  MetadataPtr unrestricted() const {
    auto table = std::make_shared<TableMetadata>(metadata());
    table->read_rules = nullptr;
    return table;
  }

  bool is_masked(int id) const {
    return std::ranges::any_of(find_path(known_, id), [&](const Field* step) {
      return std::ranges::count(rules_.masks, step->id, &ColumnMask::field_id) > 0;
    });
  }

  std::vector<TaskPtr> plan() const {
    if (version_.snapshot == nullptr) return {};
    const bool sees_masks =
        std::ranges::any_of(filter_.field_ids(), [&](int id) { return is_masked(id); });
    const Predicate filter =
        Predicate::combine(false, {rules_.row_filter, sees_masks ? Predicate() : filter_});
    // The catalog knows nothing of a transaction's own snapshots.
    if (!rules_.plan || !rules_.known_snapshots.contains(version_.snapshot->id)) {
      const PlanRequest request{context(), unrestricted(), filter};
      return collect(since_ ? plan_appends(request, appends_)
                            : plan_snapshot(request, version_.snapshot));
    }
    if (since_ && appends_.empty()) return {};
    std::vector<TaskPtr> tasks =
        rules_.plan({version_.snapshot->id, since_, version_.schema, filter});
    for (TaskPtr& task : tasks) {
      FileTask narrowed = *task;
      narrowed.residual = Predicate::combine(false, {task->residual, filter});
      task = std::make_shared<FileTask>(std::move(narrowed));
    }
    return tasks;
  }

  const ReadRules& rules_;
  Version version_;
  std::optional<int64_t> since_;
  std::vector<const Snapshot*> appends_;
  Fields read_;
  std::function<Batch(const Batch&)> mask_;
};

}  // namespace

std::string new_salt() { return secure_random(16); }

Scan governed_scan(const Table& table, const ScanOptions& options, const std::string& salt) {
  const Version version = Version::of(table.impl().metadata(), options);
  return Scan(std::make_shared<GovernedScan>(table, options, version, salt));
}

}  // namespace nunatak
