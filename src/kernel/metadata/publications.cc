#include "kernel/metadata/publications.h"

#include <algorithm>
#include <unordered_set>

#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"

namespace nunatak {

std::vector<const Snapshot*> lineage_of_main(const TableMetadata& table) {
  std::vector<const Snapshot*> line = table.ancestry(table.head());
  std::unordered_set<const Snapshot*> known(line.begin(), line.end());
  bool is_linked = false;
  for (const std::string& id : split(text_property(table.properties, kAncestorsProperty), ' ')) {
    const Snapshot* snapshot = table.find_snapshot(parse_number<int64_t>(id).value_or(-1));
    if (!std::exchange(is_linked, true) && !known.contains(snapshot)) break;
    if (snapshot != nullptr && known.insert(snapshot).second) line.push_back(snapshot);
  }
  return line;
}

const Snapshot* fork_from_main(const TableMetadata& table, const Snapshot* snapshot) {
  const std::vector<const Snapshot*> line = lineage_of_main(table);
  const std::unordered_set<const Snapshot*> of_main(line.begin(), line.end());
  for (const Snapshot* ancestor : table.ancestry(snapshot)) {
    if (of_main.contains(ancestor)) return ancestor;
  }
  return nullptr;
}

std::set<int64_t> repeated_by(const TableMetadata& table, const Properties& summary) {
  const auto id_at = [](const Properties& properties, std::string_view key) {
    return parse_number<int64_t>(text_property(properties, key));
  };
  std::set<int64_t> ids;
  std::vector<const Properties*> pending{&summary};
  const auto add = [&](int64_t id) {
    const Snapshot* snapshot = table.find_snapshot(id);
    if (ids.insert(id).second && snapshot != nullptr) pending.push_back(&snapshot->summary);
  };
  while (!pending.empty()) {
    const Properties& next = *pending.back();
    pending.pop_back();
    if (const auto source = id_at(next, "source-snapshot-id")) add(*source);
    const auto first = id_at(next, kPublishedFirstKey);
    if (!first) continue;
    add(*first);
    const Snapshot* last = table.find_snapshot(id_at(next, kPublishedLastKey).value_or(-1));
    for (const Snapshot* snapshot : table.ancestry(last)) {
      if (snapshot->id == *first) break;
      add(snapshot->id);
    }
  }
  return ids;
}

}  // namespace nunatak
