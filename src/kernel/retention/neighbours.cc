#include "kernel/retention/neighbours.h"

#include <algorithm>
#include <mutex>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/catalog/forwarding_backend.h"
#include "kernel/io/concurrency.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/ownership.h"

namespace nunatak {
namespace {

constexpr int64_t kMemoryMs = 600'000;
constexpr int64_t kLargeMetadataBytes = 32 << 20;

struct Neighbour {
  TableName name;
  std::optional<NormalPath> location;
  std::vector<NormalPath> folders;  // Where it puts its files, or did.
  std::optional<Error> failure;
};
using Neighbours = std::shared_ptr<const std::vector<Neighbour>>;

struct RememberingBackend : ForwardingBackend {
  using ForwardingBackend::ForwardingBackend;

  std::mutex mutex;
  Neighbours seen;
  int64_t seen_ms = 0;
};

bool is_closed_to_us(ErrorCode code) { return code == kDenied || code == kUnsupported; }

void look_at(CatalogBackend& catalog, Neighbour& one) {
  try {
    if (one.name.is_view) {
      if (const auto view = catalog.load_view(one.name))
        one.location = real_path(view->metadata.location);
    } else if (const auto state = catalog.load(one.name)) {
      const TableMetadata& table = *state->metadata;
      one.location = real_path(table.location);
      one.folders = {real_path(data_folder(table)), real_path(metadata_folder(table))};
      for (const std::string& folder : former_folders(table))
        one.folders.push_back(real_path(folder));
    }
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    if (error.code() != kNotFound) one.failure = error;  // What is gone has nothing to lose.
  }
}

Neighbours read_neighbours(const LoadedTable& table) {
  NameStore& store = table.backend->names();
  std::vector<Neighbour> all;
  std::vector<Namespace> spaces;
  // One whose rights cover a single namespace sees no neighbour outside it.
  if (!tolerating({kDenied}, [&] { spaces = store.namespaces(); }))
    spaces = store.namespaces_within(table.name.space);
  for (const Namespace& space : spaces) {
    for (const bool is_view : {false, true}) {
      tolerating({kNotFound, kDenied, kUnsupported}, [&] {
        for (std::string& name : is_view ? store.views(space) : store.tables(space))
          all.push_back({{space, std::move(name), is_view}});
      });
    }
  }
  const Runtime& runtime = *table.context.runtime;
  parallel_for(runtime,
               threads_for(*table.context.io, runtime, table.state.location, kLargeMetadataBytes),
               all.size(), [&](size_t i) {
                 runtime.check_interrupt();
                 look_at(*table.backend, all[i]);
               });
  return std::make_shared<std::vector<Neighbour>>(std::move(all));
}

Neighbours recall_or_read_neighbours(const LoadedTable& table) {
  auto* memory = dynamic_cast<RememberingBackend*>(table.backend.get());
  if (memory == nullptr) return read_neighbours(table);
  const std::lock_guard lock(memory->mutex);
  const int64_t now_ms = table.context.runtime->now_ms();
  if (!memory->seen || now_ms - memory->seen_ms >= kMemoryMs) {
    memory->seen = read_neighbours(table);
    memory->seen_ms = now_ms;
  }
  return memory->seen;
}

}  // namespace

std::optional<std::string> neighbour_sharing(const LoadedTable& table, const std::string& folder,
                                             bool counts_inner) {
  const NormalPath ours = real_path(folder);
  const auto overlaps = [&](const NormalPath& one) {
    return (counts_inner && one.may_be_in(ours)) || ours.may_be_in(one);
  };
  std::vector<std::string> closed;
  const Neighbours all = recall_or_read_neighbours(table);
  for (const Neighbour& other : *all) {
    if (other.name == table.name) continue;
    if (other.failure && !is_closed_to_us(other.failure->code())) {
      fail(other.failure->code(), "cannot tell whether {} shares files with {}: {}",
           other.name.to_string(), table.title(), other.failure->what());
    }
    if (other.failure) closed.push_back(other.name.to_string());
    if ((counts_inner && other.location && other.location->may_be_in(ours)) ||
        std::ranges::any_of(other.folders, overlaps))
      return other.name.to_string();
  }
  if (!closed.empty()) {
    table.context.runtime->warn(
        str("{} is taken to share no files with {} that cannot be read, such as {}", table.title(),
            counted(std::ssize(closed), "table"), closed[0]));
  }
  return std::nullopt;
}

std::shared_ptr<CatalogBackend> remembering_neighbours(std::shared_ptr<CatalogBackend> catalog) {
  return std::make_shared<RememberingBackend>(std::move(catalog));
}

}  // namespace nunatak
