#include "kernel/commit/turn.h"

#include <algorithm>
#include <condition_variable>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/commit/retry.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

using Outcome = CommitResult::Outcome;

// A writer that is killed keeps others waiting for no longer. One that needs more renews it.
constexpr int64_t kMaxLeaseMs = 10'000;
constexpr int64_t kMaxQueueMs = 1000;
constexpr int kMinLosses = 2;
constexpr int64_t kMinLostMs = 500;
// Other engines know nothing of turns, so against them one only holds our own writers up.
constexpr int kMaxLeasesInARow = 4;

Commit commit_of(const TableState& base, Updates updates) {
  auto requirements = requirements_for(*base.metadata, updates);
  return {std::move(requirements), std::move(updates)};
}

}  // namespace

Turn::Turn(Context context, std::shared_ptr<CatalogBackend> catalog, TableName name)
    : context_(std::move(context)), catalog_(std::move(catalog)), name_(std::move(name)) {}

Turn::~Turn() {
  renewer_ = {};
  if (!may_hold_) return;
  try {
    const TableState now = load({});
    if (is_ours(*now.metadata))
      catalog_->commit(name_, now, commit_of(now, release(*now.metadata)));
  } catch (const std::exception&) {
    return;  // It lapses by itself.
  }
}

void Turn::note_loss(int64_t elapsed_ms) {
  const int64_t work_ms = std::max<int64_t>(0, elapsed_ms - std::exchange(waited_ms_, 0));
  losses_ += 1;
  lost_ms_ += work_ms;
  longest_ms_ = std::max(longest_ms_, work_ms);
}

TableState Turn::load(const TableState& known) {
  auto state = catalog_->load(name_, known);
  if (!state) fail(kNotFound, "the table {} no longer exists", name_.to_string());
  return std::move(*state);
}

bool Turn::is_ours(const TableMetadata& table) const {
  return !holder_.empty() && text_property(table.properties, kTurnProperty).starts_with(holder_);
}

bool Turn::must_wait(const TableMetadata& table) {
  const std::string lease = text_property(table.properties, kTurnProperty);
  const std::vector<std::string> parts = split(lease, ' ');
  if (parts.size() != 3 || is_ours(table)) return false;
  const int64_t now_ms = context_.runtime->now_ms();
  // The holder's clock may be ahead of ours, so its length counts too.
  if (std::exchange(seen_lease_, lease) != lease) {
    const int64_t length_ms = parse_number<int64_t>(parts[2]).value_or(0);
    seen_until_ms_ = std::min(parse_number<int64_t>(parts[1]).value_or(0),
                              now_ms + std::clamp<int64_t>(length_ms, 0, kMaxLeaseMs));
  }
  return now_ms < seen_until_ms_;
}

CommitResult Turn::write_lease(const TableState& base, int64_t length_ms) {
  const std::string lease =
      str("{} {} {}", holder_, context_.runtime->now_ms() + length_ms, length_ms);
  return catalog_->commit(name_, base,
                          commit_of(base, {update::SetProperties{{{kTurnProperty, lease}}}}));
}

bool Turn::is_slow() const { return longest_ms_ > kMaxQueueMs / 4; }

std::shared_ptr<void> Turn::queue(const TableMetadata& table) {
  if (auto held = lock_.lock()) return held;
  auto lock = std::make_shared<std::shared_ptr<void>>();
  Runtime& runtime = *context_.runtime;
  const std::string folder = metadata_folder(table);
  const int64_t started_ms = runtime.now_ms();
  while (!context_.io->try_lock(folder, *lock) && runtime.now_ms() - started_ms < kMaxQueueMs) {
    runtime.check_interrupt();
    runtime.sleep_ms(1);
  }
  waited_ms_ += runtime.now_ms() - started_ms;
  lock_ = lock;
  return lock;
}

TableState Turn::await(const TableState& known, bool may_take) {
  TableState newest = load(known);
  if (newest.metadata->uuid != known.metadata->uuid) return newest;
  const bool is_due = may_take && losses_ >= kMinLosses && lost_ms_ >= kMinLostMs &&
                      leases_in_a_row_ < kMaxLeasesInARow;
  if (!is_due && !newest.metadata->properties.contains(kTurnProperty)) return newest;
  Runtime& runtime = *context_.runtime;
  if (is_due && holder_.empty()) holder_ = runtime.random_uuid();
  bool is_first = true;
  const auto attempt = [&] {
    if (!std::exchange(is_first, false)) newest = load(newest);
    if (must_wait(*newest.metadata)) {
      // The lease's holder needs the lock.
      if (const auto lock = lock_.lock()) lock->reset();
      return false;
    }
    if (!is_due || (is_ours(*newest.metadata) && losses_at_lease_ == losses_)) return true;
    renewer_ = {};
    CommitResult result{Outcome::kUnknown};
    may_hold_ = true;
    // A catalog may let us write rows, and not properties.
    tolerating({kDenied, kInvalidArgument, kUnsupported},
               [&] { result = write_lease(newest, std::min(needed_ms(), kMaxLeaseMs)); });
    if (result.outcome == Outcome::kStale) return false;
    const bool is_written = result.outcome == Outcome::kDone;
    // A REST commit cannot require a property, so one lease may replace another. To lose that way
    // is no reason to give turns up.
    leases_in_a_row_ = is_written && !is_ours(*newest.metadata) ? 1 : leases_in_a_row_ + 1;
    newest = load(is_written ? result.state : newest);
    losses_at_lease_ = losses_;
    if (must_wait(*newest.metadata)) return false;
    if (is_ours(*newest.metadata) && needed_ms() > kMaxLeaseMs) keep_renewing();
    return true;
  };
  constexpr int64_t kMaxPauseMs = 100;
  const int64_t timeout_ms = CommitRetries::of(newest.metadata->properties).timeout_ms;
  const int64_t started_ms = runtime.now_ms();
  // Past the time limit it goes ahead, as if there were no turns.
  std::ignore =
      retry_commit(runtime, {.timeout_ms = timeout_ms, .max_wait_ms = kMaxPauseMs}, attempt);
  waited_ms_ += runtime.now_ms() - started_ms;
  return newest;
}

void Turn::keep_renewing() {
  renewer_ = std::jthread([this, length_ms = needed_ms()](const std::stop_token& stop) {
    constexpr int64_t kStepMs = kMaxLeaseMs / 4;
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    for (int64_t left_ms = length_ms; left_ms > kMaxLeaseMs; left_ms -= kStepMs) {
      never.wait_for(lock, stop, std::chrono::milliseconds(kStepMs), [] { return false; });
      try {
        if (stop.stop_requested()) return;
        const TableState now = load({});
        if (!is_ours(*now.metadata)) return;
        write_lease(now, kMaxLeaseMs);
      } catch (const std::exception&) {
        return;  // It lapses by itself.
      }
    }
  });
}

Updates Turn::release(const TableMetadata& table) {
  renewer_ = {};
  if (!table.properties.contains(kTurnProperty)) return {};
  return {update::RemoveProperties{{kTurnProperty}}};
}

}  // namespace nunatak
