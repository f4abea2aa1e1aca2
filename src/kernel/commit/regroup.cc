#include "kernel/commit/regroup.h"

#include <algorithm>

#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/read_ahead.h"
#include "kernel/types/values.h"

namespace nunatak {

bool partition_less(const std::vector<Value>& a, const std::vector<Value>& b) {
  return std::ranges::lexicographical_compare(a, b, [](const Value& x, const Value& y) {
    return x.is_null() || y.is_null() ? x.is_null() && !y.is_null() : bound_less(x, y);
  });
}

std::vector<ManifestFile> manifests_to_regroup(const TableMetadata& table,
                                               const std::vector<ManifestFile>& all, int spec_id,
                                               bool has_deletes) {
  std::vector<ManifestFile> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const ManifestFile& one) {
    return one.spec_id == spec_id && one.has_deletes == has_deletes && one.live_files() > 0;
  });
  if (chosen.size() == 1 && chosen[0].length / 2 <= target_manifest_bytes(table)) chosen.clear();
  return chosen;
}

void write_in_partition_order(const Context& context, const TableMetadata& table,
                              const std::vector<ManifestFile>& sources,
                              const std::vector<size_t>& fields, ManifestWriter& writer) {
  const auto key_of = [&](const ManifestEntry& entry) {
    if (fields.empty()) return entry.file.partition;
    std::vector<Value> key;
    key.reserve(fields.size());
    for (const size_t field : fields) key.push_back(entry.file.partition.at(field));
    return key;
  };
  prefetch_manifests(context, sources);
  const auto each_entry = [&](const auto& visit) {
    for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
      context.runtime->check_interrupt();
      for (ManifestReader reader(context, table, *source); reader.next();) {
        if (reader.entry().is_live()) visit(reader);
      }
    }
  };
  std::map<std::vector<Value>, size_t, decltype(&partition_less)> counts(partition_less);
  each_entry([&](const ManifestReader& reader) { ++counts[key_of(reader.entry())]; });

  const size_t entry_bytes = 1000 + sizeof(ColumnMetrics) * table.last_column_id;
  Reservation memory(context.runtime->memory, Share::kQuarter);
  memory.resize(memory.limit());
  const size_t max_held = memory.bytes() / entry_bytes;
  for (auto first = counts.begin(); first != counts.end();) {
    // The first partition of a pass need not wait, so it may be of any size.
    auto end = std::next(first);
    for (size_t held = 0; end != counts.end() && (held += end->second) <= max_held;) ++end;
    std::multimap<std::vector<Value>, ManifestEntry, decltype(&partition_less)> waiting(
        partition_less);
    each_entry([&](const ManifestReader& reader) {
      const std::vector<Value> partition = key_of(reader.entry());
      if (partition_less(partition, first->first) ||
          (end != counts.end() && !partition_less(partition, end->first)))
        return;
      ManifestEntry entry = reader.whole_entry();
      entry.status = EntryStatus::kExisting;
      if (!partition_less(first->first, partition)) return writer.add(entry);
      waiting.emplace(partition, std::move(entry));
    });
    for (const auto& [key, entry] : waiting) writer.add(entry);
    first = end;
  }
}

}  // namespace nunatak
