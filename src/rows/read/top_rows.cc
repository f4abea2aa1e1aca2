// The first rows in a column's order are found by reading only that column, from the most promising
// file on, and their other columns are then read by position.

#include <mutex>
#include <queue>

#include "kernel/plan/file_stats.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/values.h"
#include "rows/arrow/visit_column.h"
#include "rows/read/read_goal.h"

namespace nunatak {
namespace {

using Op = Expression::Op;

constexpr size_t kTasksSortedTogether = 16 << 10;
constexpr size_t kMaxTies = 16 << 10;
constexpr size_t kMaxKeyBytes = 16 << 20;

Predicate condition_on(const Field& field, Op op, bool negated, std::vector<Value> values) {
  return {std::make_shared<Condition>(op, negated, field.id, field.type, false, std::move(values))};
}

TaskPtr narrowed(const TaskPtr& task, Predicate also) {
  const auto copy = std::make_shared<FileTask>(*task);
  copy->residual = Predicate::combine(false, {task->residual, std::move(also)});
  return copy;
}

// The rows of a column that come no later than `bar`, nor than the count-th among them.
template <typename Get>
std::vector<int64_t> first_in_column(const arrow::Array& keys, Get get, const TopRows& top,
                                     const Value& bar) {
  using T = decltype(get(0));
  const auto before = [is_descending = top.is_descending](T a, T b) {
    return is_descending ? sql_less(b, a) : sql_less(a, b);
  };
  bool has_last = !bar.is_null();
  T last = has_last ? from_value<T>(bar) : T();
  std::priority_queue<T, std::vector<T>, decltype(before)> heap(before);
  std::vector<int64_t> rows;
  const int64_t length = keys.length();
  const bool has_nulls = keys.null_count() > 0;
  // Rows in the opposite order would each displace the one before.
  const bool backwards = before(get(length - 1), get(0));
  for (int64_t i = 0; i < length; ++i) {
    const int64_t row = backwards ? length - 1 - i : i;
    const T key = get(row);
    if ((has_last && before(last, key)) || (has_nulls && keys.IsNull(row))) continue;
    rows.push_back(row);
    heap.push(key);
    if (std::ssize(heap) > top.count) heap.pop();
    if (std::ssize(heap) < top.count) continue;
    has_last = true;
    last = heap.top();
  }
  std::erase_if(rows, [&](int64_t row) { return has_last && before(last, get(row)); });
  for (int64_t row = 0; row < length && has_nulls && (top.has_nulls_first || !has_last); ++row) {
    if (keys.IsNull(row)) rows.push_back(row);
  }
  return rows;
}

// Any thread may call any method.
class Leaders {
 public:
  Leaders(MetadataPtr table, Field key, const TopRows& top)
      : table_(std::move(table)), key_(std::move(key)), top_(top) {}

  // Sorts them so that the bar rises early, and raises it by what their metadata promises.
  void put_best_first(std::vector<TaskPtr>& tasks) {
    std::vector<std::pair<Value, TaskPtr>> ranked;
    const std::lock_guard lock(mutex_);
    for (TaskPtr& task : tasks) {
      const KnownColumn known(*table_, *task, key_);
      const auto& [near, far] = top_.is_descending ? std::tie(known.stats.upper, known.stats.lower)
                                                   : std::tie(known.stats.lower, known.stats.upper);
      const bool is_bounded = !far.is_null() && (top_.is_descending || !known.stats.may_have_nans);
      if (known_row_count(*task) && known.values >= top_.count && is_bounded && !is_nan(far))
        raise_bar(far);
      ranked.emplace_back(near, std::move(task));
    }
    std::ranges::stable_sort(
        ranked, [&](const auto& a, const auto& b) { return before(a.first, b.first); });
    for (size_t i = 0; i < tasks.size(); ++i) tasks[i] = std::move(ranked[i].second);
  }

  Predicate bar_as_filter() const {
    const std::lock_guard lock(mutex_);
    if (!bar_ || (bar_->is_null() && !top_.has_nulls_first)) return Predicate::always(true);
    std::vector<Predicate> either;
    if (top_.has_nulls_first) either.push_back(condition_on(key_, Op::kIsNull, false, {}));
    if (!bar_->is_null()) {
      const Op op = top_.is_descending ? Op::kLess : Op::kLessOrEqual;
      either.push_back(condition_on(key_, op, top_.is_descending, {*bar_}));
    }
    return Predicate::combine(true, std::move(either));
  }

  // Null if no row of its file can pass the bar.
  TaskPtr within_bar(const TaskPtr& task) const {
    const Predicate passes = bar_as_filter();
    return may_match(passes, *table_, task->entry.file) ? narrowed(task, passes) : nullptr;
  }

  // The batch has keys and positions.
  void add(const TaskPtr& task, const Batch& batch) {
    const ArrayPtr keys = batch->column(0);
    const auto* positions = batch->column_data(1)->GetValues<int64_t>(1);
    std::unique_lock lock(mutex_);
    const Value bar = bar_.value_or(Value());
    lock.unlock();
    visit_column(*keys, [&](auto get) {
      const std::vector<int64_t> rows = first_in_column(*keys, get, top_, bar);
      lock.lock();
      for (const int64_t row : rows)
        rows_.push_back({keys->IsNull(row) ? Value() : to_value(get(row)), task, positions[row]});
      if (!rows.empty()) drop_the_rest();
    });
  }

  bool are_too_many() const {
    const std::lock_guard lock(mutex_);
    return are_too_many_;
  }

  // For reading them, in an order that does not depend on which thread found which.
  std::vector<TaskPtr> tasks() const {
    std::map<std::pair<int64_t, std::string>, std::pair<TaskPtr, std::vector<Value>>> files;
    for (const Row& row : rows_) {
      auto& [task, positions] = files[{row.task->entry.sequence_number, row.task->entry.file.path}];
      task = row.task;
      positions.emplace_back(row.position);
    }
    const Field position = reserved::position();
    std::vector<TaskPtr> tasks;
    for (auto& [order, file] : files) {
      tasks.push_back(std::make_shared<FileTask>(file.first->entry, std::vector<EntryPtr>(),
                                                 is_one_of({&position}, std::move(file.second)),
                                                 std::nullopt, file.first->counted_columns));
    }
    return tasks;
  }

 private:
  struct Row {
    Value key;
    TaskPtr task;
    int64_t position = 0;
  };

  bool before(const Value& a, const Value& b) const {
    if (a.is_null() || b.is_null())
      return a.is_null() != b.is_null() && a.is_null() == top_.has_nulls_first;
    return top_.is_descending ? compare(a, b) > 0 : compare(a, b) < 0;
  }

  void raise_bar(const Value& key) {
    if (!bar_ || before(key, *bar_)) bar_ = key;
  }

  void drop_the_rest() {
    if (std::ssize(rows_) >= top_.count) {
      const auto last = rows_.begin() + (top_.count - 1);
      std::ranges::nth_element(rows_, last,
                               [&](const Row& a, const Row& b) { return before(a.key, b.key); });
      raise_bar(last->key);
    }
    std::erase_if(rows_, [&](const Row& row) { return bar_ && before(*bar_, row.key); });
    size_t bytes = 0;
    for (const Row& row : rows_) bytes += row.key.is<std::string>() ? row.key.bytes().size() : 0;
    are_too_many_ |= rows_.size() > top_.count + kMaxTies || bytes > kMaxKeyBytes;
    if (are_too_many_) rows_.clear();
  }

  const MetadataPtr table_;
  const Field key_;
  const TopRows top_;
  mutable std::mutex mutex_;
  std::optional<Value> bar_;  // Enough rows are known to come no later than this key.
  std::vector<Row> rows_;
  bool are_too_many_ = false;
};

TaskSource promising(TaskSource tasks, const std::shared_ptr<Leaders>& leaders) {
  return [tasks = std::move(tasks), leaders, sorted = each_of({})]() mutable -> TaskPtr {
    for (;;) {
      while (const TaskPtr task = sorted()) {
        if (TaskPtr kept = leaders->within_bar(task)) return kept;
      }
      std::vector<TaskPtr> some = collect(tasks, kTasksSortedTogether);
      if (some.empty()) return nullptr;
      leaders->put_best_first(some);
      sorted = each_of(std::move(some));
    }
  };
}

}  // namespace

BatchSource read_top_rows(TaskRead read, const Planner& plan, const TopRows& top) {
  const Field key = *find_field(read.schema, top.field_id);
  const auto leaders = std::make_shared<Leaders>(read.table, key, top);
  TaskRead keys{read.context, read.table, read.schema, {key, reserved::position()}};
  keys.uses_cache = read.uses_cache;
  keys.then = [leaders](const TaskPtr& task, const Batch& batch) {
    leaders->add(task, batch);
    return leaders->are_too_many() ? batch : nullptr;
  };
  // Where a column has an order in a file, it mostly ascends.
  keys.search = Search{[leaders] { return leaders->bar_as_filter(); }, top.is_descending};
  read.filter_is_hint = false;
  if (!read_tasks(std::move(keys), promising(plan({key.id}), leaders))())
    return read_tasks(std::move(read), each_of(leaders->tasks()));
  return read_tasks(std::move(read), promising(plan({key.id}), leaders));
}

}  // namespace nunatak
