#include "sql/session/read_set.h"

#include "rows/read/task_reader.h"

namespace nunatak::sql {

void ReadSet::add(const TableMetadata& table, const std::string& ref, const Expression& filter) {
  const std::string branch = ref.empty() ? kMainBranch : ref;
  if (const auto found = table.refs.find(branch); found != table.refs.end() && found->second.is_tag)
    return;
  Predicate bound = Predicate::always(true);
  if (table.current_schema_id == first_seen_->current_schema_id) {
    Fields known = table.schema().fields;
    std::ranges::move(metadata_columns(table), std::back_inserter(known));
    bound = without_metadata_columns(bind_filter(filter, known));
  }
  const std::lock_guard lock(mutex_);
  filters_[branch].push_back(std::move(bound));
}

void ReadSet::guard(Transaction::Impl& transaction) {
  const std::lock_guard lock(mutex_);
  for (auto& [branch, filters] : std::exchange(filters_, {}))
    transaction.guard_reads(first_seen_, branch, Predicate::combine(true, std::move(filters)));
}

}  // namespace nunatak::sql
