#include "kernel/manifest/read_ahead.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/io/concurrency.h"
#include "kernel/manifest/manifest_list.h"

namespace nunatak {
namespace {

// A guess. The start of a manifest is its header, which is not kept.
int64_t inflated_bytes(const ManifestFile& manifest) {
  constexpr int64_t kHeaderBytes = 6 << 10;
  constexpr int64_t kInflation = 8;
  const int64_t length = std::clamp<int64_t>(manifest.length, kHeaderBytes, INT32_MAX);
  return kHeaderBytes + kInflation * (length - kHeaderBytes);
}

}  // namespace

int threads_for(const Context& context, const std::vector<ManifestFile>& manifests) {
  if (manifests.empty()) return context.runtime->threads();
  const ManifestFile& largest = *std::ranges::max_element(manifests, {}, &ManifestFile::length);
  return threads_for(*context.io, *context.runtime, largest.path, inflated_bytes(largest));
}

int threads_for_lists(const Context& context, const std::vector<const Snapshot*>& snapshots) {
  constexpr int64_t kListBytes = 2 << 20;
  const std::string any = snapshots.empty() ? "" : snapshots[0]->manifest_list;
  return threads_for(*context.io, *context.runtime, any, kListBytes);
}

void prefetch_manifests(const Context& context, std::vector<ManifestFile> manifests) {
  int64_t room = Reservation(context.runtime->memory, Share::kEighth).limit();
  std::erase_if(manifests, [&](const ManifestFile& manifest) {
    return context.io->requests_at_once(manifest.path) == 0 ||
           (room -= inflated_bytes(manifest)) < 0;
  });
  if (manifests.size() < 2) return;
  try {
    parallel_for(*context.runtime, threads_for(context, manifests), manifests.size(),
                 [&](size_t i) {
                   context.manifests->get(*context.io, manifests[i].path, manifests[i].length,
                                          manifests[i].key_metadata);
                 });
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
  }
}

ListsAhead::ListsAhead(Context context, const TableMetadata& table,
                       std::vector<const Snapshot*> snapshots, bool with_manifests)
    : context_(std::move(context)),
      table_(table),
      snapshots_(std::move(snapshots)),
      with_manifests_(with_manifests),
      threads_(threads_for_lists(context_, snapshots_)) {
  if (threads_ == context_.runtime->threads()) threads_ = 1;  // There is no waiting to hide.
}

void ListsAhead::read_more() {
  waiting_.resize(std::min<size_t>(threads_, snapshots_.size() - read_));
  const size_t first = std::exchange(read_, read_ + waiting_.size());
  parallel_for(*context_.runtime, threads_, waiting_.size(), [&](size_t i) {
    try {
      waiting_[i].manifests = read_manifest_list(context_, table_, snapshots_[first + i]);
    } catch (const Error&) {
      waiting_[i].failure = std::current_exception();
    }
  });
  if (!with_manifests_ || threads_ == 1) return;
  std::vector<ManifestFile> unseen;
  for (const List& list : waiting_) {
    for (const ManifestFile& manifest : list.manifests) {
      if (seen_.insert(manifest.path).second) unseen.push_back(manifest);
    }
  }
  prefetch_manifests(context_, std::move(unseen));
}

std::vector<ManifestFile> ListsAhead::next() {
  if (waiting_.empty()) read_more();
  List list = std::move(waiting_.at(0));
  waiting_.pop_front();
  if (list.failure) std::rethrow_exception(list.failure);
  return std::move(list.manifests);
}

}  // namespace nunatak
