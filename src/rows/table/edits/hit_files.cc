#include "rows/table/edits/hit_files.h"

#include "kernel/io/concurrency.h"
#include "kernel/types/reserved_fields.h"
#include "rows/spill/spool.h"

namespace nunatak {
namespace {

using Indices = std::vector<size_t>;

BatchSource batches_at(const std::shared_ptr<Spool>& spool, Indices indices) {
  return [spool, indices = std::move(indices), next = size_t{0}]() mutable {
    return next < indices.size() ? spool->at(indices[next++]) : nullptr;
  };
}

// Takes the files that it writes, and their updated rows, out of `hits`.
void rewrite_large_files(HitFiles& hits, NewFiles& files, std::vector<DataFile>& written) {
  const GroupRewriter rewriter(files, hits.fields);
  std::vector<FileEdit> edits;
  int64_t bytes = 0;
  for (const auto& [place, hit] : hits.in_order) {
    if (!rewriter.may_copy_from(*hit->task)) continue;
    edits.push_back({hit, place});
    bytes += hit->task->entry.file.size_bytes;
  }
  if (edits.empty()) return;

  const Context& context = files.context();
  const auto spool = std::make_shared<Spool>(*context.runtime);
  PlaceCursor updated(hits.updated ? hits.updated : each_batch_of({}));
  std::vector<FilePlace> places;  // Of each batch.
  for (auto edit = edits.begin(); const auto& [place, hit] : hits.in_order) {
    const bool is_large = edit != edits.end() && edit->place == place;
    Indices own;
    for (const BatchSource rows = updated.before({place.sequence_number, place.number + 1}, 0);
         const Batch batch = rows();) {
      if (is_large) add_positions(batch, edit->replaced);
      own.push_back(spool->size());
      places.push_back(place);
      spool->add(batch);
    }
    if (is_large) (edit++)->new_rows = [spool, own] { return batches_at(spool, own); };
  }

  // A few files are better written one after another, each on all cores.
  const bool alone = std::cmp_less(edits.size(), 2 * context.runtime->threads());
  std::vector<std::optional<std::vector<DataFile>>> results(edits.size());
  const auto rewrite = [&](size_t i) {
    results[i] = rewriter.rewrite(edits[i], hits.may_differ, alone);
  };
  parallel_for(*context.runtime,
               alone ? 1
                     : threads_for(*context.io, *context.runtime, files.table().location,
                                   4 * bytes / std::ssize(edits)),
               edits.size(), rewrite);
  for (size_t i = 0; i < edits.size(); ++i) {
    if (!results[i]) continue;
    std::ranges::move(*results[i], std::back_inserter(written));
    hits.in_order.erase(edits[i].place);
  }
  Indices left;
  for (size_t i = 0; i < places.size(); ++i) {
    if (hits.in_order.contains(places[i])) left.push_back(i);
  }
  if (hits.updated) hits.updated = batches_at(spool, std::move(left));
}

}  // namespace

BatchSource rewrite_or_read(HitFiles hits, NewFiles& files, std::vector<DataFile>& written) {
  if (hits.in_order.empty()) return each_batch_of({});
  rewrite_large_files(hits, files, written);
  std::vector<TaskPtr> tasks;
  std::map<std::string, std::pair<const PositionSet*, std::optional<FilePlace>>> by_path;
  for (const auto& [place, hit] : hits.in_order) {
    tasks.push_back(hit->task);
    by_path[hit->task->entry.file.path] = {&hit->positions,
                                           hits.updated ? std::optional(place) : std::nullopt};
  }
  TaskRead read{files.context(), files.shared_table(), files.table().schema().fields, hits.fields};
  read.columns.push_back(reserved::position());
  read.packed_pages = files.packed_pages();
  read.then = [by_path = std::move(by_path)](const TaskPtr& task, const Batch& batch) {
    const auto& [gone, place] = by_path.at(task->entry.file.path);
    return rows_by_position(batch, *gone, false, place);
  };
  BatchSource kept = read_tasks(std::move(read), with_residual(each_of(std::move(tasks)), {}));
  return hits.updated ? merged_by_place(std::move(kept), hits.updated, *files.context().runtime)
                      : kept;
}

}  // namespace nunatak
