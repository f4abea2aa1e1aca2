#include "kernel/base/error.h"
#include "kernel/catalog/loaded_table.h"

namespace nunatak {

std::string Table::name() const { return impl_->title(); }
const std::string& Table::uuid() const { return impl_->state.metadata->uuid; }
const std::string& Table::location() const { return impl_->state.metadata->location; }
const std::string& Table::metadata_location() const { return impl_->state.location; }
int Table::format_version() const { return impl_->state.metadata->format_version; }
const Schema& Table::schema() const { return impl_->state.metadata->schema(); }
const PartitionSpec& Table::spec() const { return impl_->state.metadata->spec(); }
const SortOrder& Table::sort_order() const { return impl_->state.metadata->sort_order(); }
const Properties& Table::properties() const { return impl_->state.metadata->properties; }

std::optional<Snapshot> Table::current_snapshot() const {
  const Snapshot* head = impl_->state.metadata->head();
  return head != nullptr ? std::optional(*head) : std::nullopt;
}

std::vector<Snapshot> Table::snapshots() const {
  std::vector<Snapshot> all;
  for (const auto& snapshot : impl_->state.metadata->snapshots) all.push_back(*snapshot);
  return all;
}

const std::map<std::string, SnapshotRef, std::less<>>& Table::refs() const {
  return impl_->state.metadata->refs;
}

Table Table::refresh() const { return Table(std::make_shared<Impl>(impl_->newest())); }

}  // namespace nunatak
