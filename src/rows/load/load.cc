#include "nunatak/load.h"

#include <deque>

#include "kernel/base/text.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/commit/retry.h"
#include "rows/arrow/arrow_types.h"
#include "rows/load/load_commit.h"
#include "rows/load/once/arrivals.h"
#include "rows/load/rewrites.h"
#include "rows/maintenance/upkeep.h"

namespace nunatak {
namespace {

MetadataPtr metadata_of(const std::optional<Table>& table) {
  return table ? table->impl().state.metadata : nullptr;
}

class Loader {
 public:
  explicit Loader(LoadPlan& plan)
      : plan_(plan),
        options_(plan.options),
        runtime_(*plan.context.runtime),
        record_(plan.context, options_.write.branch) {
    if (!options_.rejects.empty()) rejects_.emplace(options_.rejects, options_.once);
  }

  LoadResult run(const std::vector<std::string>& paths) {
    look(paths);
    while (options_.watch_ms > 0 && wait()) {
      try {
        look(paths);
      } catch (const Error& error) {
        // The record makes it safe to try again, even after a commit whose outcome is unknown.
        const ErrorCode code = error.code();
        if (code != kIo && code != kNotFound && code != kConflict && code != kCommitUnknown) throw;
        runtime_.warn(str("{}; the load will try again", error.what()));
      }
    }
    result_.table = plan_.table;
    return result_;
  }

 private:
  bool should_stop() const { return options_.stop && options_.stop(); }

  bool wait() {
    constexpr int64_t kStepMs = 50;
    for (int64_t left = options_.watch_ms; !should_stop(); left -= kStepMs) {
      runtime_.check_interrupt();
      if (left <= 0) return true;
      runtime_.sleep_ms(std::min(left, kStepMs));
    }
    return false;
  }

  void look(const std::vector<std::string>& paths) {
    plan_.find_table();
    const SourceList sources = plan_.list(paths);
    total_bytes_ = sources.bytes();
    done_bytes_ = 0;
    if (options_.once) return load_new(sources);
    retrying([&] { return commit(sources); });
  }

  // The whole load is done again if another has created the table, evolved it or taken its files.
  void retrying(const std::function<bool()>& attempt) {
    const auto limits = CommitRetries::of(plan_.table ? plan_.table->properties() : Properties());
    if (!retry_commit(runtime_, {.timeout_ms = limits.timeout_ms}, attempt))
      fail(kConflict, "gave up on the load: other writers kept coming first");
  }

  bool commit(const SourceList& sources) {
    LoadCommit load{plan_, sources, options_.once ? &record_ : nullptr,
                    rejects_ ? &*rejects_ : nullptr};
    if (options_.on_progress) {
      load.on_progress = [&](int64_t done) {
        options_.on_progress(done_bytes_ + done, total_bytes_);
      };
    }
    const int64_t commits_before = result_.commits;
    if (!load.run(result_)) return false;
    done_bytes_ += sources.bytes();
    if (result_.commits == commits_before) return true;
    if (options_.on_commit) options_.on_commit(result_);
    if (options_.watch_ms > 0 && options_.write.branch == kMainBranch) look_after_table();
    return true;
  }

  void look_after_table() {
    const Table& table = plan_.table.value();
    if (const std::string policy = result_.commits == 1 ? Upkeep::policy_of(table) : "";
        !policy.empty())
      runtime_.warn(str("the watch looks after {}: {}", table.name(), policy));
    upkeep_.after_commit(table);
  }

  void load_new(const SourceList& sources) {
    // Each look of a watch meets the same files again.
    result_.files_skipped = result_.files_changed = 0;
    arrivals_.begin_look();
    const SourceList::Cursor unseen = sources.read();
    std::deque<Source> returned;  // Of a batch that lost a race.
    const auto next = [&]() -> std::optional<Source> {
      if (returned.empty()) return unseen();
      Source source = std::move(returned.front());
      returned.pop_front();
      return source;
    };
    bool is_first = true;
    bool has_more = true;
    const auto load_batch = [&] {
      record_.move_to(metadata_of(plan_.table));
      const SourceList batch = next_batch(next);
      has_more = batch.count() > 0;
      if (!has_more && plan_.table) record_.migrate(plan_.table->impl());
      if (!has_more) return true;
      if (std::exchange(is_first, false)) record_.check_none_moved(sources);
      if (commit(batch)) return true;
      for (const auto again = batch.read(); auto source = again();)
        returned.push_back(std::move(*source));
      return should_stop();
    };
    while (has_more && !should_stop()) retrying(load_batch);
  }

  SourceList next_batch(const SourceList::Cursor& next) {
    const int64_t workers = options_.executor ? std::max(1, options_.executor.workers) : 1;
    SourceList batch(plan_.context);
    while (batch.count() / workers < options_.batch_files &&
           batch.bytes() / workers < options_.batch_bytes) {
      runtime_.check_interrupt();
      std::optional<Source> source = next();
      if (!source) break;
      const LoadRecord::Status status = record_.status_of(*source);
      if (status == LoadRecord::Status::kNew) {
        if (options_.watch_ms == 0 || arrivals_.is_finished(*source)) batch.add(std::move(*source));
        continue;
      }
      ++result_.files_skipped;
      done_bytes_ += source->size;
      if (status == LoadRecord::Status::kChanged) report_change(*source);
    }
    return batch;
  }

  void report_change(const Source& source) {
    constexpr int64_t kMaxNamed = 100;
    if (++result_.files_changed > kMaxNamed) {
      return plan_.notes.warn("changed", str("over {} loaded files have changed", kMaxNamed));
    }
    plan_.notes.warn("changed " + source.key,
                     source.name + " has changed since it was loaded, and is not loaded again");
  }

  LoadPlan& plan_;
  const LoadOptions& options_;
  Runtime& runtime_;
  LoadRecord record_;
  std::optional<RejectsFile> rejects_;
  Arrivals arrivals_;
  Upkeep upkeep_;
  LoadResult result_;
  int64_t total_bytes_ = 0;
  int64_t done_bytes_ = 0;
};

ArrowStream first_rows(const Rows& rows) {
  constexpr int64_t kShown = 10;
  std::vector<Batch> batches;
  for (int64_t left = kShown; left > 0; left -= batches.back()->num_rows()) {
    const Batch batch = rows.next();
    if (!batch) break;
    batches.push_back(batch->Slice(0, left));
  }
  return export_stream({rows.schema, each_batch_of(std::move(batches))});
}

}  // namespace

LoadResult load(const Catalog& catalog, std::string_view table,
                const std::vector<std::string>& paths, const LoadOptions& options) {
  LoadPlan plan(catalog, table, options);
  return Loader(plan).run(paths);
}

LoadPreview preview_load(const Catalog& catalog, std::string_view table,
                         const std::vector<std::string>& paths, const LoadOptions& options) {
  LoadPlan plan(catalog, table, options);
  plan.options.watch_ms = 0;
  plan.find_table();
  LoadRecord record(plan.context, options.write.branch);
  if (plan.options.once) record.move_to(metadata_of(plan.table));
  const SourceList listed = plan.list(paths);
  record.check_none_moved(listed);
  SourceList sources(plan.context);
  for (const auto next = listed.read(); auto source = next();) {
    if (record.status_of(*source) == LoadRecord::Status::kNew) sources.add(std::move(*source));
  }
  LoadPreview preview{sources.count(), sources.bytes(), listed.count() - sources.count()};
  if (sources.count() == 0) {
    if (plan.table) preview.schema = plan.table->schema();
    preview.rows = export_stream({to_arrow(preview.schema.fields), each_batch_of({})});
    return preview;
  }
  preview.creates = !plan.table;
  const auto read_with = [&](Extent extent) {
    Target target = plan.target(sources, extent);
    preview.schema = plan.schema_with(target.fields);
    for (const Field& column : Rewrites(plan, target).columns)
      std::ranges::find(preview.schema.fields, column.id, &Field::id)->type = column.type;
    target.fields = preview.schema.fields;
    preview.dialect = dialect_of(plan.reading(&target), *sources.read()());
    preview.rows = first_rows(read_sources(plan.reading(&target), sources, {}));
  };
  try {
    read_with(Extent::kSample);
  } catch (const Error& error) {
    const bool is_inferred = plan.options.evolve || (!plan.table && !plan.options.schema);
    if (!is_inferred || error.code() != kInvalidArgument) throw;
    read_with(Extent::kEveryRow);
  }
  return preview;
}

}  // namespace nunatak
