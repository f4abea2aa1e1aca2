#include "kernel/metadata/json_parts.h"
#include "kernel/types/type_json.h"
#include "remote/rest_protocol/update_json.h"

namespace nunatak::rest {
namespace {

using namespace update;

template <typename Id>
std::vector<Id> listed(const std::set<Id>& ids) {
  return {ids.begin(), ids.end()};
}

class MemberWriter {
 public:
  explicit MemberWriter(JsonWriter& out) : out_(out) {}

  void operator()(const AssignUuid& change) { start("assign-uuid", "uuid").value(change.uuid); }
  void operator()(const UpgradeFormatVersion& change) {
    start("upgrade-format-version", "format-version").value(change.version);
  }
  void operator()(const SetLocation& change) {
    start("set-location", "location").value(change.location);
  }
  void operator()(const AddSchema& change) {
    write_schema(start("add-schema", "schema"), change.schema);
    out_.member("last-column-id",
                std::max(change.last_column_id, highest_id(change.schema.fields)));
  }
  void operator()(const AddSpec& change) { write_spec(start("add-spec", "spec"), change.spec); }
  void operator()(const AddSortOrder& change) {
    write_sort_order(start("add-sort-order", "sort-order"), change.order);
  }
  void operator()(const SetCurrentSchema& change) {
    start("set-current-schema", "schema-id").value(change.id);
  }
  void operator()(const SetDefaultSpec& change) {
    start("set-default-spec", "spec-id").value(change.id);
  }
  void operator()(const SetDefaultSortOrder& change) {
    start("set-default-sort-order", "sort-order-id").value(change.id);
  }
  void operator()(const AddSnapshot& change) {
    const Snapshot& snapshot = *change.snapshot;
    write_snapshot(start("add-snapshot", "snapshot"), snapshot, snapshot.sequence_number > 0);
  }
  void operator()(const SetRef& change) {
    write_ref_members(start("set-snapshot-ref", "ref-name").value(change.name), change.ref);
  }
  void operator()(const RemoveRef& change) {
    start("remove-snapshot-ref", "ref-name").value(change.name);
  }
  void operator()(const SetProperties& change) {
    start("set-properties", "updates").value(change.properties);
  }
  void operator()(const RemoveProperties& change) {
    start("remove-properties", "removals").value(change.keys);
  }
  void operator()(const RemoveSnapshots& change) {
    start("remove-snapshots", "snapshot-ids").value(listed(change.ids));
  }
  void operator()(const RemoveSchemas& change) {
    start("remove-schemas", "schema-ids").value(listed(change.ids));
  }
  void operator()(const RemoveSpecs& change) {
    start("remove-partition-specs", "spec-ids").value(listed(change.ids));
  }
  void operator()(const SetStatistics& change) {
    const StatisticsFile& file = change.file;
    if (file.of_partitions) {
      return file.write(start("set-partition-statistics", "partition-statistics"));
    }
    file.write(start("set-statistics", "snapshot-id").value(file.snapshot_id).key("statistics"));
  }
  void operator()(const RemoveStatistics& change) {
    start(change.of_partitions ? "remove-partition-statistics" : "remove-statistics", "snapshot-id")
        .value(change.snapshot_id);
  }
  void operator()(const AddEncryptionKey& change) {
    start("add-encryption-key", "encryption-key").value(change.key);
  }
  void operator()(const RemoveEncryptionKey& change) {
    start("remove-encryption-key", "key-id").value(change.id);
  }
  void operator()(const AddViewVersion& change) {
    write_view_version(start("add-view-version", "view-version"), change.version);
  }
  void operator()(const SetCurrentViewVersion& change) {
    start("set-current-view-version", "view-version-id").value(change.id);
  }

 private:
  JsonWriter& start(const char* action, std::string_view first_key) {
    return out_.member("action", action).key(first_key);
  }

  JsonWriter& out_;
};

}  // namespace

void write_update(JsonWriter& out, const Update& change) {
  std::visit(MemberWriter(out.begin_object()), change);
  out.end_object();
}

void write_view_update(JsonWriter& out, const ViewUpdate& change) {
  std::visit(MemberWriter(out.begin_object()), change);
  out.end_object();
}

}  // namespace nunatak::rest
