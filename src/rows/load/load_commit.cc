#include "rows/load/load_commit.h"

#include "kernel/base/text.h"
#include "kernel/commit/redo.h"
#include "rows/load/load_task.h"
#include "rows/load/namespaces.h"
#include "rows/load/rewrites.h"
#include "rows/table/edits/column_rewrite.h"

namespace nunatak {
namespace {

std::function<void(int64_t)> progress_of_pass(const LoadCommit& load) {
  if (!load.on_progress) return {};
  return [&load, done = std::make_shared<std::atomic<int64_t>>()](int64_t bytes) {
    load.on_progress(std::min(*done += bytes, load.sources.bytes()));
  };
}

// One try, with one choice of columns.
class Attempt {
 public:
  Attempt(const LoadCommit& load, Target target, Redo& redo)
      : load_(load),
        plan_(load.plan),
        transaction_(plan_.begin(target.fields)),
        target_(std::move(target)) {
    redo.enlist(transaction_.impl().pending);
    Rewrites rewrites(plan_, target_);
    advice_ = std::move(rewrites.advice);
    for (const Field& column : rewrites.columns) {
      plan_.notes.warn("rewrite " + column.name,
                       str("the table's rows are written anew, so that column {} can be a {}",
                           excerpt(column.name), column.type.to_string()));
      try {
        rewrite_column(transaction_, column.name, column.type);
      } catch (const Error& error) {
        if (error.code() != kInvalidArgument) throw;
        fail(kInvalidArgument, "{}. Run this, and load again: {}", error.what(),
             rewrite_statement(
                 *plan_.table,
                 {.id = column.id, .name = column.name, .type = Type::decimal(38, 18)}));
      }
    }
    target_.fields = transaction_.table().schema().fields;
    target_.needs_every_column = plan_.options.mode == LoadMode::kUpsert && plan_.table;
    if (plan_.options.partial)
      target_.fields = columns_given(plan_.reading(&target_), load.sources);
    if (load.rejects != nullptr) load.rejects->forget_waiting();
    if (load.record != nullptr)
      entry_.emplace(*load.record, transaction_.impl().pending, load.sources);
  }

  // Whether write() failed at something that other columns might hold.
  bool may_need_other_columns() const {
    return met_bad_row_ && (target_.is_guess || target_.may_widen);
  }
  // The statement that makes a column hold the row that write() failed at, if there is one.
  std::string advice() const { return met_bad_row_ ? advice_ : ""; }

  bool was_overtaken() const { return entry_ && entry_->was_overtaken(); }

  void write() {
    WriteOptions options = plan_.options.write;
    if (entry_) options.summary["nunatak.loaded-files"] = std::to_string(load_.sources.count());
    // An upsert into a new table still checks that no key comes twice.
    const LoadMode mode = plan_.options.mode;
    const bool overwrites = mode == LoadMode::kOverwrite && plan_.table;
    Reading reading = plan_.reading(&target_);
    reading.on_read = progress_of_pass(load_);
    bool has_content = false;
    const ReadEvents events{[&](const std::string& lines) { load_.rejects->add(lines); },
                            [&] { has_content = true; }};
    if (plan_.options.executor) {
      RowChange change(transaction_.impl(), options);
      if (overwrites)
        change.delete_files(collect(change.plan(Command::kOverwrite, Predicate::always(true))));
      noting_bad_rows([&] { load_remotely(change, reading, load_.sources, events); });
      rows_ = change.finish();
    } else {
      ArrowStream rows = watched(read_sources(reading, load_.sources, events));
      rows_ = overwrites                  ? transaction_.overwrite({}, std::move(rows), options)
              : mode == LoadMode::kUpsert ? transaction_.upsert(std::move(rows), plan_.options.key,
                                                                options, {plan_.options.partial})
                                          : transaction_.append(std::move(rows), options);
    }
    // A failed export must not pass for a table with no rows, least of all in an overwrite.
    if (!has_content && !entry_)
      fail(kInvalidArgument, "{} is empty", load_.sources.read()()->name);
  }

  void commit(LoadResult& result) {
    if (entry_) entry_->pin();
    const int64_t rejected = load_.rejects != nullptr ? load_.rejects->waiting_rows() : 0;
    if (load_.rejects != nullptr) load_.rejects->write_waiting();
    if (rejected > 0 && rows_.rows_added == 0 && plan_.options.mode == LoadMode::kOverwrite) {
      fail(kInvalidArgument, "every row was rejected, so nothing was overwritten; see {}",
           plan_.options.rejects);
    }
    const bool creates = !plan_.table;
    if (creates) ensure_namespace_of(plan_.catalog, plan_.name);
    const bool changes = !transaction_.impl().pending.is_empty();
    try {
      result.table = plan_.table = transaction_.commit();
    } catch (...) {
      if (entry_ && transaction_.impl().pending.may_have_landed()) entry_->keep();
      throw;
    }
    if (entry_) entry_->keep();
    result.created |= creates;
    result.rows.rows_added += rows_.rows_added;
    result.rows.rows_deleted += rows_.rows_deleted;
    result.rows_rejected += rejected;
    result.files_loaded += load_.sources.count();
    result.commits += changes;
  }

 private:
  template <typename Body>
  auto noting_bad_rows(const Body& body) -> decltype(body()) {
    try {
      return body();
    } catch (const Error& error) {
      met_bad_row_ = error.code() == kInvalidArgument;
      throw;
    }
  }

  ArrowStream watched(Rows rows) {
    rows.next = [this, next = std::move(rows.next)] { return noting_bad_rows(next); };
    return export_stream(std::move(rows));
  }

  const LoadCommit& load_;
  LoadPlan& plan_;
  Transaction transaction_;
  Target target_;
  std::optional<RecordEntry> entry_;
  WriteResult rows_;
  std::string advice_;
  bool met_bad_row_ = false;
};

bool is_lost_race(LoadPlan& plan, const Error& error, const Attempt* attempt) {
  if (error.code() != kAlreadyExists && error.code() != kConflict) return false;
  const std::optional<Table> before = plan.table;
  plan.find_table();
  if (!plan.table) return false;
  if (!before || (attempt != nullptr && attempt->was_overtaken())) return true;
  return plan.options.evolve && plan.options.mode == LoadMode::kAppend &&
         plan.table->uuid() == before->uuid() && plan.table->schema().id != before->schema().id;
}

bool try_once(LoadCommit& load, Redo& redo, LoadResult& result) {
  LoadPlan& plan = load.plan;
  const auto look_at_every_row = [&] {
    return plan.target(load.sources, Extent::kEveryRow, progress_of_pass(load));
  };
  std::optional<Attempt> attempt;
  try {
    // A row must not be rejected for what only a guess, or a column's old type, cannot hold.
    attempt.emplace(
        load, load.rejects != nullptr ? look_at_every_row() : plan.target(load.sources, {}), redo);
    try {
      attempt->write();
    } catch (const Error&) {
      if (!attempt->may_need_other_columns()) throw;
      // Looking at every row, and not only at the one that did not fit, makes this the last try.
      attempt.reset();
      attempt.emplace(load, look_at_every_row(), redo).write();
    }
    attempt->commit(result);
    return true;
  } catch (const Error& error) {
    if (attempt && !attempt->advice().empty())
      fail(error.code(), "{}. To change the column, run this, and load again: {}", error.what(),
           attempt->advice());
    if (!is_lost_race(plan, error, attempt ? &*attempt : nullptr)) throw;
    return false;
  }
}

// Whether another load has taken one of the files since they were chosen.
bool is_overtaken(const LoadCommit& load) {
  if (load.record == nullptr) return false;
  load.record->move_to(load.plan.table.value().impl().state.metadata);
  for (const auto next = load.sources.read(); const auto source = next();) {
    if (load.record->status_of(*source) != LoadRecord::Status::kNew) return true;
  }
  return false;
}

}  // namespace

bool LoadCommit::run(LoadResult& result) {
  Redo redo;
  bool is_done = false;
  redo.run([&] {
    if (redo.newest()) {
      for (const auto next = sources.read(); const auto source = next();) check_unchanged(*source);
      plan.find_table();
      if (!plan.table || is_overtaken(*this)) return;
    }
    is_done = try_once(*this, redo, result);
  });
  return is_done;
}

}  // namespace nunatak
