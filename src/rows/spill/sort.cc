// Rows are sorted in runs that are small enough for the processor's cache, and the runs are merged
// by sorting one stretch of keys after another. So little memory is needed beside the rows' own.

#include "rows/spill/sort.h"

#include <algorithm>

#include "kernel/base/parallel.h"
#include "rows/spill/key_order.h"
#include "rows/spill/run_merge.h"
#include "rows/spill/spool.h"

namespace nunatak {
namespace {

constexpr int64_t kLeastStepBytes = 8 << 20;
constexpr int64_t kMostStepBytes = 256 << 20;  // Its strings must fit 32-bit offsets.
// Two steps are sorted at once, each with its keys or its copy, and others are read or handed on.
constexpr int64_t kStepsInMemory = 6;

struct Run {
  std::vector<Batch> held;
  int64_t held_bytes = 0;
  std::vector<SpillFile::Place> spilled;
};

class Sorter : public std::enable_shared_from_this<Sorter> {
 public:
  Sorter(KeysOf keys_of, const Runtime& runtime)
      : keys_of_(std::move(keys_of)), memory_(runtime.memory, Share::kHalf), runtime_(runtime) {}

  BatchSource sort(const BatchSource& given) {
    const BatchSource rows = in_larger_batches(in_usual_sizes(given));
    step_bytes_ = std::min(kLeastStepBytes, most_step_bytes());
    std::vector<Batch> first = take_step(rows);
    if (has_ended_) {
      const std::shared_ptr<Run> run = run_of(std::move(first));
      memory_.resize(run->held_bytes);
      return handed_on(each_batch_of(std::move(run->held)));
    }
    // A piece of a run must be worth the arrays of its columns.
    piece_bytes_ = std::clamp<int64_t>(first[0]->num_columns() * (16 << 10), 128 << 10, 1 << 20);
    make_runs(std::move(first), rows);

    // With more runs than one merge takes, neighbours are merged first, so that ties stay in order.
    const auto most = std::clamp<int64_t>(most_step_bytes() / piece_bytes_, 8, 512);
    set_step(std::min(most, std::ssize(runs_)) * piece_bytes_);
    for (int64_t at = 0; std::ssize(runs_) > most; ++at) {
      if (at + 1 >= std::ssize(runs_)) at = 0;
      const int64_t count = std::min({most, std::ssize(runs_) - most + 1, std::ssize(runs_) - at});
      Run merged{.spilled = spill(merge(at, count))};
      runs_.insert(runs_.begin() + at, std::move(merged));
    }
    return handed_on(merge(0, std::ssize(runs_)));
  }

 private:
  int64_t most_step_bytes() const {
    return std::min(memory_.limit() / kStepsInMemory, kMostStepBytes);
  }

  // Says how much is sorted at a time, and spills runs until there is room for that.
  void set_step(int64_t bytes) {
    step_bytes_ = std::min(std::max(bytes, kLeastStepBytes), most_step_bytes());
    const auto needed = [&] { return held_bytes_ + kStepsInMemory * step_bytes_; };
    for (Run& run : runs_) {
      if (needed() <= memory_.limit()) break;
      if (run.held.empty()) continue;
      run.spilled = spill(each_batch_of(std::exchange(run.held, {})));
      held_bytes_ -= std::exchange(run.held_bytes, 0);
    }
    memory_.resize(needed());
  }

  std::vector<Batch> take_step(const BatchSource& rows) {
    constexpr int64_t kSortBytesPerRow = 32;
    std::vector<Batch> batches;
    for (int64_t bytes = 0; !has_ended_ && (batches.empty() || bytes < step_bytes_);) {
      Batch batch = rows();
      has_ended_ = !batch;
      if (has_ended_) break;
      bytes += static_cast<int64_t>(bytes_of(batch)) + kSortBytesPerRow * batch->num_rows();
      batches.push_back(std::move(batch));
    }
    return batches;
  }

  std::shared_ptr<Run> run_of(std::vector<Batch> batches) const {
    auto run = std::make_shared<Run>(sorted_in_memory(std::move(batches), keys_of_, runtime_));
    for (const Batch& batch : run->held) run->held_bytes += static_cast<int64_t>(bytes_of(batch));
    return run;
  }

  // Each step uses idle cores itself. The second keeps them busy between its stages.
  StreamOptions two_at_once() const {
    return {.threads = std::min(2, runtime_.threads()), .max_ahead_bytes = 0};
  }

  void make_runs(std::vector<Batch> first, const BatchSource& rows) {
    using Stream = OrderedStream<Run>;
    const auto next_job = [&]() -> Stream::Job {
      std::vector<Batch> step = first.empty() ? take_step(rows) : std::exchange(first, {});
      if (step.empty()) return {};
      return [this, step = std::make_shared<std::vector<Batch>>(std::move(step))](
                 const Stream::Emit& emit) {
        const std::shared_ptr<Run> run = run_of(std::move(*step));
        emit(run, run->held_bytes);
      };
    };
    Stream sorted(next_job, runtime_, two_at_once());
    for (int64_t bytes = 0; const std::shared_ptr<Run> run = sorted.next();) {
      bytes += run->held_bytes;
      held_bytes_ += run->held_bytes;
      runs_.push_back(std::move(*run));
      set_step(bytes / 16);  // Runs grow with the rows, so that they stay few.
    }
  }

  std::vector<SpillFile::Place> spill(BatchSource sorted) {
    std::vector<SpillFile::Place> places;
    for (const BatchSource pieces = in_usual_sizes(std::move(sorted), piece_bytes_);
         const Batch piece = pieces();) {
      runtime_.check_interrupt();
      places.push_back(file_.write(piece));
    }
    return places;
  }

  // Takes the runs off the list.
  BatchSource merge(int64_t first, int64_t count) {
    using Stream = OrderedStream<arrow::RecordBatch>;
    std::vector<BatchSource> sources;
    for (Run& run : std::span(runs_).subspan(first, count)) {
      sources.push_back(run.held.empty()
                            ? file_.drain(std::move(run.spilled))
                            : in_usual_sizes(each_batch_of(std::move(run.held)), piece_bytes_));
    }
    runs_.erase(runs_.begin() + first, runs_.begin() + first + count);
    const auto next_job =
        [this, runs = std::make_shared<RunMerge>(std::move(sources), keys_of_)]() -> Stream::Job {
      const auto stretch = std::make_shared<RunMerge::Stretch>(runs->next(step_bytes_));
      if (stretch->batches.empty()) return {};
      return [this, stretch](const Stream::Emit& emit) {
        std::vector<Batch> batches = std::move(stretch->batches);
        if (stretch->runs > 1) batches = sorted_in_memory(std::move(batches), keys_of_, runtime_);
        for (const Batch& batch : batches) emit(batch, bytes_of(batch));
      };
    };
    return [stream = std::make_shared<Stream>(next_job, runtime_, two_at_once())] {
      return stream->next();
    };
  }

  BatchSource handed_on(BatchSource sorted) {
    struct Reading {
      std::shared_ptr<Sorter> sorter;  // It outlives the threads of the rows.
      BatchSource rows;
    };
    return [reading = Reading{shared_from_this(),
                              in_larger_batches(in_usual_sizes(std::move(sorted),
                                                               runtime_.memory->batch_bytes()))}] {
      return reading.rows();
    };
  }

  KeysOf keys_of_;
  Reservation memory_;
  const Runtime& runtime_;
  std::atomic<int64_t> step_bytes_ = 0;
  int64_t piece_bytes_ = 0;
  bool has_ended_ = false;
  SpillFile file_;
  std::vector<Run> runs_;  // In the order in which their rows came.
  int64_t held_bytes_ = 0;
};

}  // namespace

BatchSource sort_rows(const BatchSource& rows, const KeysOf& keys_of, const Runtime& runtime) {
  return std::make_shared<Sorter>(keys_of, runtime)->sort(rows);
}

}  // namespace nunatak
