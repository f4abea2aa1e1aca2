#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/properties.h"
#include "kernel/metadata/updates.h"
#include "kernel/types/transforms.h"

namespace nunatak {
namespace {

template <typename LayoutField>
void check_source(const Schema& schema, const LayoutField& field, std::string_view role) {
  const Transform::Kind kind = field.transform.kind;
  if (kind == Transform::Kind::kVoid || kind == Transform::Kind::kUnknown) return;
  const FieldPath source = find_path(schema.fields, field.source_id);
  if (source.empty()) {
    fail(kInvalidArgument, "the {} uses column {}, which the schema lacks", role, field.source_id);
  }
  if (is_repeated(source) || !applies_to(field.transform, source.back()->type)) {
    fail(kInvalidArgument, "the {} cannot use {} on column {}, {}", role,
         field.transform.to_string(), excerpt(dotted_name(source)),
         is_repeated(source) ? "which is inside a list or map"
                             : "which has type " + source.back()->type.to_string());
  }
}

void check_layout(const TableMetadata& table) {
  const Schema& schema = table.schema();
  std::set<std::string_view> names;
  for (const PartitionField& field : table.spec().fields) {
    check_source(schema, field, "partitioning");
    const auto column = std::ranges::find(schema.fields, field.name, &Field::name);
    const bool may_share = field.transform.kind == Transform::Kind::kIdentity ||
                           field.transform.kind == Transform::Kind::kVoid;
    if (!names.insert(field.name).second ||
        (column != schema.fields.end() && !(may_share && column->id == field.source_id))) {
      fail(kInvalidArgument, "the partition field {} has the name of another field or a column",
           excerpt(field.name));
    }
  }
  for (const SortField& field : table.sort_order().fields)
    check_source(schema, field, "sort order");
}

class Applier {
 public:
  // Java will not load a table whose times step back, so a slow clock is moved up.
  Applier(const TableMetadata& base, int64_t now_ms)
      : table_(base), now_ms_(std::max(now_ms, base.last_updated_ms)) {
    if (!base.snapshot_log.empty()) {
      now_ms_ = std::max(now_ms_, base.snapshot_log.back().timestamp_ms);
    }
  }

  void operator()(const update::AssignUuid& change) { table_.uuid = change.uuid; }

  void operator()(const update::UpgradeFormatVersion& change) {
    check_format_version(change.version);
    if (change.version < table_.format_version) {
      fail(kInvalidArgument, "a table cannot go back from format version {} to {}",
           table_.format_version, change.version);
    }
    table_.format_version = change.version;
  }

  void operator()(const update::SetLocation& change) {
    table_.location = without_trailing_slash(change.location);
  }

  void operator()(const update::AddSchema& change) {
    Schema schema = change.schema;
    validate_schema(schema, table_.format_version);
    table_.last_column_id = std::max(table_.last_column_id, highest_id(schema.fields));
    int next_id = 0;
    for (const auto& known : table_.schemas) {
      schema.id = last_schema_ = known->id;
      if (schema == *known) return;
      next_id = std::max(next_id, known->id + 1);
    }
    schema.id = last_schema_ = next_id;
    table_.schemas.push_back(std::make_shared<Schema>(std::move(schema)));
  }

  void operator()(const update::AddSpec& change) {
    for (const PartitionField& field : change.spec.fields) {
      table_.last_partition_id = std::max(table_.last_partition_id, field.field_id);
    }
    last_spec_ = add_or_reuse(table_.specs, change.spec, 0);
  }

  void operator()(const update::AddSortOrder& change) {
    if (!change.order.fields.empty()) {
      last_order_ = add_or_reuse(table_.sort_orders, change.order, 1);
      return;
    }
    last_order_ = 0;  // Reserved for "unsorted".
    if (std::ranges::count(table_.sort_orders, 0, &SortOrder::id) == 0) {
      table_.sort_orders.emplace_back();
    }
  }

  void operator()(const update::SetCurrentSchema& change) {
    table_.current_schema_id = table_.schema(change.id == kLastAdded ? last_schema_ : change.id).id;
    layout_changed_ = true;
  }

  void operator()(const update::SetDefaultSpec& change) {
    table_.default_spec_id = table_.spec(change.id == kLastAdded ? last_spec_ : change.id).id;
    layout_changed_ = true;
  }

  void operator()(const update::SetDefaultSortOrder& change) {
    table_.default_sort_order_id =
        table_.sort_order(change.id == kLastAdded ? last_order_ : change.id).id;
    layout_changed_ = true;
  }

  void operator()(const update::AddSnapshot& change) {
    const Snapshot& snapshot = *change.snapshot;
    if (table_.find_snapshot(snapshot.id) != nullptr) {
      fail(kInvalidArgument, "the table already has snapshot {}", snapshot.id);
    }
    if (is_encrypted(table_.properties) && !snapshot.key_id) {
      fail(kInvalidArgument,
           "the table is encrypted, but snapshot {} is in clear: its writer does not encrypt",
           snapshot.id);
    }
    // Java's replacement of a table keeps its number whatever came between. With no parent, it
    // inherits no file that the number would have to follow.
    const int64_t last_taken = snapshot.parent_id ? table_.last_sequence_number : 0;
    if ((table_.format_version > 1 && snapshot.sequence_number <= last_taken) ||
        (table_.format_version > 2 && snapshot.first_row_id.value_or(-1) < table_.next_row_id)) {
      fail(kConflict, "snapshot {} reuses a sequence number or row ids", snapshot.id);
    }
    table_.last_sequence_number = std::max(table_.last_sequence_number, snapshot.sequence_number);
    if (table_.format_version > 2) {
      table_.next_row_id = *snapshot.first_row_id + snapshot.added_rows.value_or(0);
    }
    now_ms_ = std::max(now_ms_, snapshot.timestamp_ms);
    table_.snapshots.push_back(change.snapshot);
  }

  void operator()(const update::SetRef& change) {
    table_.snapshot(change.ref.snapshot_id);
    const Retention& kept = change.ref.retention;
    if (change.name.empty() || !is_utf8(change.name)) fail(kInvalidArgument, "a ref needs a name");
    if (change.ref.is_tag && change.name == kMainBranch) {
      fail(kInvalidArgument, "main cannot be a tag");
    }
    if (change.ref.is_tag && (kept.max_snapshot_age_ms || kept.min_snapshots_to_keep)) {
      fail(kInvalidArgument, "a tag keeps one snapshot, so only its own age can be limited");
    }
    for (const auto& limit :
         {kept.max_ref_age_ms, kept.max_snapshot_age_ms, kept.min_snapshots_to_keep}) {
      if (limit && *limit <= 0) fail(kInvalidArgument, "a ref's retention must be above 0");
    }
    if (kept.min_snapshots_to_keep > INT32_MAX) {
      fail(kInvalidArgument, "a branch can be told to keep at most {} snapshots", INT32_MAX);
    }
    table_.refs[change.name] = change.ref;
  }

  void operator()(const update::RemoveRef& change) { table_.refs.erase(change.name); }

  void operator()(const update::SetProperties& change) {
    validate_properties(change.properties);
    for (const auto& [key, value] : change.properties) table_.properties[key] = value;
  }

  void operator()(const update::RemoveProperties& change) {
    for (const std::string& key : change.keys) table_.properties.erase(key);
  }

  void operator()(const update::RemoveSnapshots& change) {
    removed_snapshots_.insert(change.ids.begin(), change.ids.end());
    std::erase_if(table_.snapshots,
                  [&](const auto& snapshot) { return change.ids.contains(snapshot->id); });
    // With a gap in the log, travel to a time would find a snapshot that was not current then.
    auto& log = table_.snapshot_log;
    const auto is_gone = [&](const HistoryEntry& entry) {
      return change.ids.contains(entry.snapshot_id);
    };
    log.erase(log.begin(), std::find_if(log.rbegin(), log.rend(), is_gone).base());
    std::vector<StatisticsFile> files = statistics_of(table_);
    if (std::erase_if(
            files, [&](const auto& file) { return change.ids.contains(file.snapshot_id); }) > 0) {
      set_statistics(table_, files);
    }
  }

  void operator()(const update::RemoveSchemas& change) {
    if (change.ids.contains(table_.current_schema_id))
      fail(kInvalidArgument, "the current schema cannot be removed");
    std::erase_if(table_.schemas,
                  [&](const auto& schema) { return change.ids.contains(schema->id); });
  }

  void operator()(const update::RemoveSpecs& change) {
    if (change.ids.contains(table_.default_spec_id))
      fail(kInvalidArgument, "the current partitioning cannot be removed");
    std::erase_if(table_.specs,
                  [&](const PartitionSpec& spec) { return change.ids.contains(spec.id); });
  }

  void operator()(const update::SetStatistics& change) {
    table_.snapshot(change.file.snapshot_id);
    std::vector<StatisticsFile> files =
        statistics_without(change.file.snapshot_id, change.file.of_partitions);
    files.push_back(change.file);
    set_statistics(table_, files);
  }

  void operator()(const update::RemoveStatistics& change) {
    set_statistics(table_, statistics_without(change.snapshot_id, change.of_partitions));
  }

  void operator()(const update::AddEncryptionKey& change) {
    const std::string& id = change.key["key-id"].string();
    if (std::ranges::none_of(keys(), [&](const Json& key) { return key["key-id"].string() == id; }))
      keys().push_back(change.key);
  }

  void operator()(const update::RemoveEncryptionKey& change) { removed_keys_.insert(change.id); }

  TableMetadata finish(const TableMetadata& base, const std::string& base_location) {
    // Only now, since Java removes a ref after its snapshot.
    for (const auto& [name, ref] : table_.refs) {
      if (!removed_snapshots_.contains(ref.snapshot_id)) continue;
      fail(kInvalidArgument, "snapshot {} cannot expire while {} points at it", ref.snapshot_id,
           excerpt(name));
    }
    if (layout_changed_ || base.format_version == 0) check_layout(table_);
    check_encryption_settings(base, table_);
    if (keys_ || (!removed_keys_.empty() && !encryption_keys(table_).empty()))
      set_encryption_keys(table_, keys());
    table_.last_updated_ms = now_ms_;
    log_main(base);
    if (!base_location.empty()) {
      auto& log = table_.metadata_log;
      log.push_back({base.last_updated_ms, base_location});
      const auto kept = number_property(table_.properties, "write.metadata.previous-versions-max");
      log.erase(log.begin(),
                log.end() - std::clamp<int64_t>(kept.value_or(100), 1, std::ssize(log)));
    }
    return std::move(table_);
  }

 private:
  std::vector<StatisticsFile> statistics_without(int64_t snapshot_id, bool of_partitions) const {
    std::vector<StatisticsFile> files = statistics_of(table_);
    std::erase_if(files, [&](const StatisticsFile& file) {
      return file.snapshot_id == snapshot_id && file.of_partitions == of_partitions;
    });
    return files;
  }

  // Expiry removes thousands at once, so they go in one pass and are written back once.
  std::vector<Json>& keys() {
    if (!keys_) keys_ = encryption_keys(table_);
    std::erase_if(*keys_,
                  [&](const Json& key) { return removed_keys_.contains(key["key-id"].string()); });
    removed_keys_.clear();
    return *keys_;
  }

  template <typename Layout>
  static int add_or_reuse(std::vector<Layout>& all, Layout layout, int first_id) {
    layout.id = first_id;
    for (const Layout& known : all) {
      if (known.fields == layout.fields) return known.id;
      layout.id = std::max(layout.id, known.id + 1);
    }
    return all.emplace_back(std::move(layout)).id;
  }

  // Only where main ends up is logged: no reader ever saw a transaction's earlier snapshots.
  void log_main(const TableMetadata& base) {
    const Snapshot* head = table_.head();
    if (head == nullptr || head == base.head()) return;
    auto& log = table_.snapshot_log;
    const int64_t time = base.find_snapshot(head->id) == nullptr ? head->timestamp_ms : now_ms_;
    log.push_back({log.empty() ? time : std::max(time, log.back().timestamp_ms), head->id});
  }

  TableMetadata table_;
  int64_t now_ms_;
  int last_schema_ = kLastAdded;
  int last_spec_ = kLastAdded;
  int last_order_ = kLastAdded;
  bool layout_changed_ = false;
  std::set<int64_t> removed_snapshots_;
  std::optional<std::vector<Json>> keys_;
  std::set<std::string> removed_keys_;
};

}  // namespace

TableMetadata apply_updates(const TableMetadata& base, const std::string& base_location,
                            const Updates& updates, int64_t now_ms) {
  Applier applier(base, now_ms);
  for (const Update& each : updates) std::visit(applier, each);
  return applier.finish(base, base_location);
}

}  // namespace nunatak
