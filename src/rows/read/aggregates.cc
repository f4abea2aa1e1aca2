// Counts and extremes come from manifests. The spec lets a bound lie outside a file's values, so
// each extreme is believed only once the footer of its file has confirmed it.

#include "kernel/base/parallel.h"
#include "kernel/io/concurrency.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/formats/stored_file.h"
#include "rows/read/read_goal.h"

namespace nunatak {
namespace {

constexpr size_t kMaxHeld = 16 << 10;  // Groups, and files that have to be read.

struct Extreme {
  Value value;
  TaskPtr to_confirm;  // Null if all of some file has this value.
};

struct ColumnTotal {
  int64_t values = 0;
  Extreme least;
  Extreme greatest;
};

struct Group {
  int64_t rows = 0;
  std::vector<ColumnTotal> columns;
};

// Writers differ in the sign that they give to a bound of zero.
bool is_constant(const KnownColumn& known) {
  const Value& value = known.stats.lower;
  return !value.is_null() && value == known.stats.upper && !known.stats.may_have_nans &&
         (known.is_partition || !value.is<double>() || value.real() != 0);
}

class Totals {
 public:
  Totals(const TaskRead& read, const Aggregates& goal) : read_(read), goal_(goal) {
    for (const auto* ids : {&goal.keys, &goal.minima, &goal.maxima, &goal.counted})
      named_.insert(ids->begin(), ids->end());
  }

  const std::set<int>& named() const { return named_; }
  size_t groups() const { return groups_.size(); }

  // False if the file has to be read.
  bool add(const TaskPtr& task) {
    const int64_t rows = known_row_count(*task).value_or(0);
    if (rows == 0) return false;
    std::vector<ColumnTotal> columns;
    std::string key;
    for (const Field& field : read_.columns) {
      const auto column = named_.contains(field.id) ? total_of(task, field) : ColumnTotal();
      if (!column) return false;
      if (goal_.keys.contains(field.id)) append_identity(key, column->least.value);
      columns.push_back(*column);
    }
    Group& group =
        groups_.try_emplace(key, 0, std::vector<ColumnTotal>(columns.size())).first->second;
    if (__builtin_add_overflow(group.rows, rows, &group.rows))
      fail(kCorrupt, "the row counts of its files overflow");
    for (size_t i = 0; i < columns.size(); ++i) {
      group.columns[i].values += columns[i].values;
      widen(group.columns[i].least, columns[i].least, -1);
      widen(group.columns[i].greatest, columns[i].greatest, 1);
    }
    return true;
  }

  bool are_confirmed() const {
    std::map<TaskPtr, std::vector<Claim>> by_file;
    for (const auto& [key, group] : groups_) {
      for (size_t i = 0; i < group.columns.size(); ++i) {
        const Field& field = read_.columns[i];
        const auto& [values, least, greatest] = group.columns[i];
        if (goal_.minima.contains(field.id) && least.to_confirm)
          by_file[least.to_confirm].push_back({&field, least.value, &ColumnStats::lower});
        if (goal_.maxima.contains(field.id) && greatest.to_confirm)
          by_file[greatest.to_confirm].push_back({&field, greatest.value, &ColumnStats::upper});
      }
    }
    const std::vector<std::pair<TaskPtr, std::vector<Claim>>> files(by_file.begin(), by_file.end());
    const Runtime& runtime = *read_.context.runtime;
    std::atomic<bool> all_hold = true;
    parallel_for(runtime, threads_for(*read_.context.io, runtime, read_.table->location, 1 << 20),
                 files.size(), [&](size_t i) {
                   if (all_hold && !hold(*files[i].first, files[i].second)) all_hold = false;
                 });
    return all_hold;
  }

  // In each column a group has its least value once, then its greatest, then its nulls.
  Batch stand_ins() const {
    const bool counts = goal_.counts_rows || !goal_.counted.empty();
    std::vector<Value::List> rows;
    for (const auto& [key, group] : groups_) {
      std::set<int64_t> ends{1, group.rows};
      for (const ColumnTotal& column : group.columns)
        ends.insert(std::max<int64_t>(column.values, 1));
      for (int64_t start = 0; const int64_t end : ends) {
        Value::List& row = rows.emplace_back();
        for (const ColumnTotal& column : group.columns) {
          const int id = read_.columns[row.size()].id;
          const bool is_least =
              !goal_.maxima.contains(id) || (start == 0 && goal_.minima.contains(id));
          row.push_back(start >= column.values ? Value()
                                               : (is_least ? column.least : column.greatest).value);
        }
        row.emplace_back(counts ? end - start : 1);
        start = end;
      }
    }
    Fields fields = read_.columns;
    fields.push_back({.name = "repeats", .type = TypeId::kLong});
    return make_batch(to_arrow(fields), rows);
  }

 private:
  struct Claim {
    const Field* field;
    Value bound;
    Value ColumnStats::* side;
  };

  std::optional<ColumnTotal> total_of(const TaskPtr& task, const Field& field) const {
    const KnownColumn known(*read_.table, *task, field);
    const auto& [lower, upper] = std::tie(known.stats.lower, known.stats.upper);
    if (known.values == 0) return ColumnTotal();
    if (!known.values || lower.is_null() || upper.is_null()) return std::nullopt;
    const bool is_key = goal_.keys.contains(field.id);
    if (is_key && known.values != task->entry.file.record_count) return std::nullopt;
    if (is_constant(known)) return ColumnTotal{*known.values, {lower}, {upper}};
    const bool can_confirm = task->entry.file.format == FileFormat::kParquet &&
                             !is_string_or_bytes(field.type) && !known.stats.may_have_nans &&
                             !is_zero(lower) && !is_zero(upper);
    const bool is_ranged = goal_.minima.contains(field.id) || goal_.maxima.contains(field.id);
    if (is_key || (is_ranged && !can_confirm)) return std::nullopt;
    return ColumnTotal{*known.values, {lower, task}, {upper, task}};
  }

  static bool is_zero(const Value& bound) { return bound.is<double>() && bound.real() == 0; }

  static void widen(Extreme& extreme, const Extreme& other, int direction) {
    if (other.value.is_null()) return;
    if (extreme.value.is_null() || compare(other.value, extreme.value) * direction > 0)
      extreme = other;
  }

  bool hold(const FileTask& task, const std::vector<Claim>& claims) const {
    const StoredFile file(read_.context, task.entry.file, read_.table.get(), read_.uses_cache);
    return std::ranges::all_of(claims, [&](const Claim& claim) {
      const SourceColumn* column = find_column(file.columns(), claim.field->id);
      return column != nullptr &&
             file.reader().exact_range(*column, claim.field->type).*claim.side == claim.bound;
    });
  }

  const TaskRead& read_;
  const Aggregates& goal_;
  std::set<int> named_;
  std::map<std::string, Group> groups_;
};

}  // namespace

SplitSource read_for_aggregates(TaskRead read, const Planner& plan, const Aggregates& goal,
                                int readers) {
  Totals totals(read, goal);
  const TaskSource tasks = plan(totals.named());
  std::vector<TaskPtr> to_read;
  bool has_more = true;
  while (has_more && to_read.size() + totals.groups() < kMaxHeld) {
    const TaskPtr task = tasks();
    has_more = task != nullptr;
    if (task && !totals.add(task)) to_read.push_back(task);
  }
  if (!totals.are_confirmed()) return read_splits(std::move(read), plan({}), readers);
  BatchSource known = totals.groups() > 0 ? each_batch_of({totals.stand_ins()}) : each_batch_of({});
  if (to_read.empty() && !has_more) return split_for_each_batch(std::move(known));
  TaskSource rest = [first = each_of(std::move(to_read)), tasks, has_more] {
    TaskPtr task = first();
    return task || !has_more ? task : tasks();
  };
  return [known = std::move(known),
          splits = read_splits(std::move(read), std::move(rest), readers)]() mutable {
    return known ? std::exchange(known, {}) : splits();
  };
}

}  // namespace nunatak
