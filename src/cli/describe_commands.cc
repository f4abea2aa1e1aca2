// The commands that read only the catalog and a table's metadata.
#include "base/text.h"
#include "cli/output.h"
#include "cli/target.h"
#include "cli/terminal.h"
#include "metadata/evolution.h"
#include "table/impl.h"

namespace nunatak::cli {
namespace {

void list_below(const Catalog& catalog, const std::string& space, std::vector<Value::List>& rows) {
  if (!space.empty()) {
    for (const std::string& table : catalog.list_tables(space)) rows.push_back({table, "table"});
  }
  for (const std::string& inner : catalog.list_namespaces(space)) {
    rows.push_back({inner, "namespace"});
    list_below(catalog, inner, rows);
  }
}

Value summary_count(const Snapshot& snapshot, std::string_view key, Value absent = {}) {
  const auto found = snapshot.summary.find(key);
  if (found == snapshot.summary.end()) return absent;
  const auto count = parse_number<int64_t>(found->second);
  return count ? Value(*count) : Value();
}

Value microseconds_of(const Snapshot& snapshot) {
  return std::clamp(snapshot.timestamp_ms, INT64_MIN / 1000, INT64_MAX / 1000) * 1000;
}

std::vector<Value::List> column_rows(const Schema& schema) {
  std::vector<Value::List> rows;
  for (const Field& field : schema.fields) {
    rows.push_back({field.id, field.name, field.type.to_string(), field.required, field.doc});
  }
  return rows;
}

std::vector<std::string> identifier_names(const Schema& schema) {
  std::vector<std::string> names;
  for (const int id : schema.identifier_field_ids) {
    names.push_back(dotted_name(find_path(schema.fields, id)));
  }
  return names;
}

// The summary's totals count rows that delete files have since removed, and say so.
std::string contents_of(const Snapshot& snapshot) {
  const Value rows = summary_count(snapshot, "total-records");
  const Value files = summary_count(snapshot, "total-data-files");
  if (rows.is_null() || files.is_null()) return "";
  std::string text =
      str("{} in {}", counted(rows.integer(), "row"), counted(files.integer(), "file"));
  if (const Value bytes = summary_count(snapshot, "total-files-size"); !bytes.is_null()) {
    text += ", " + format_bytes(bytes.integer());
  }
  if (summary_count(snapshot, "total-delete-files", 0) != 0) text += ", before delete files apply";
  return text;
}

struct Fitness {
  TableHealth health;
  std::vector<std::string> advice;
};

// A table whose manifests cannot be read can still be described.
std::optional<Fitness> fitness_of(const Table& table) {
  try {
    const MaintenanceReport report = maintain(table, {.dry_run = true, .looks_for_orphans = false});
    Fitness fitness{report.before};
    for (const MaintenanceStep& step : report.steps) {
      fitness.advice.push_back(step.failed ? step.outcome
                                           : str("{}, for {}", step.action, step.reason));
    }
    return fitness;
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    note(str("nunatak: warning: its health is unknown: {}", error.what()));
    return std::nullopt;
  }
}

void add_health(const Fitness& fitness,
                const std::function<void(std::string_view, const std::string&)>& add) {
  constexpr int64_t kBarWidth = 30;
  const TableHealth& health = fitness.health;
  add("History", str("{}; the current one has {}", counted(health.snapshots, "snapshot"),
                     counted(health.manifests, "manifest")));
  if (health.rows > 0) {
    add("Deleted rows",
        str("{:.1f}% by position{}, in {}", 100.0 * health.deleted_rows / health.rows,
            health.equality_deletes == 0
                ? ""
                : " and " + counted(health.equality_deletes, "key") + " by equality",
            counted(health.delete_files, "delete file")));
  }
  int64_t from = 0;
  const char* label = "File sizes";
  for (const auto& [below, files] : health.file_sizes) {
    const std::string range = below == INT64_MAX ? str("{} MiB or more", from >> 20)
                                                 : str("{} to {} MiB", from >> 20, below >> 20);
    from = below;
    if (files == 0) continue;
    const std::string bar((files * kBarWidth + health.data_files - 1) / health.data_files, '#');
    add(std::exchange(label, ""), str("{:<17}{} {}", range, bar, files));
  }
  for (const std::string& advice : fitness.advice) add("Advice", advice);
  add("Advice",
      fitness.advice.empty() ? "nothing needs doing" : "nunatak maintain does all of this");
}

Value health_value(const std::optional<Fitness>& fitness) {
  if (!fitness) return {};
  const TableHealth& health = fitness->health;
  Value::List sizes;
  for (const auto& [below, files] : health.file_sizes)
    sizes.emplace_back(Value::List{below == INT64_MAX ? Value() : below, files});
  return Value(Value::List{health.data_files, health.data_bytes, health.rows, health.deleted_rows,
                           health.equality_deletes, health.delete_files, health.manifests,
                           health.snapshots, Value(sizes),
                           Value(Value::List(fitness->advice.begin(), fitness->advice.end()))});
}

void describe_for_people(const Table& table) {
  std::string text;
  const auto add = [&](std::string_view label, const std::string& fact) {
    if (!fact.empty()) text += str("{:<16}{}\n", label, printable(fact));
  };
  const Schema& schema = table.schema();
  add("Table", table.name());
  add("Location", table.location());
  add("Metadata", table.metadata_location());
  add("Format version", std::to_string(table.format_version()));
  add("Partitioned by", describe_spec(schema, table.spec()));
  add("Sorted by", describe_sort_order(schema, table.sort_order()));
  add("Identified by", join(identifier_names(schema), ", "));
  if (const auto current = table.current_snapshot()) {
    add("Snapshot", str("{} at {}", current->id, format_time_ms(current->timestamp_ms)));
    add("Data", contents_of(*current));
  }
  if (const auto fitness = fitness_of(table)) add_health(*fitness, add);
  for (const auto& [name, ref] : table.refs()) {
    if (name != kMainBranch)
      add(ref.is_tag ? "Tag" : "Branch", str("{} at {}", name, ref.snapshot_id));
  }
  for (const auto& [key, value] : table.properties()) add("Property", str("{}={}", key, value));
  write_output(text + '\n');
  print_table(make_rows("id int, column string, type string, required boolean, doc string",
                        column_rows(schema)));
}

}  // namespace

void run_list(const Catalog& catalog, const std::string& space, Format format) {
  std::vector<Value::List> rows;
  list_below(catalog, space, rows);
  print_rows(make_rows("name string, type string", rows), format, catalog);
}

void run_describe(const Catalog& catalog, const TargetRequest& request) {
  const Table table = open_target(catalog, request);
  if (request.format == Format::kTable) return describe_for_people(table);
  const Schema& schema = table.schema();
  Value::List columns;
  for (Value::List& row : column_rows(schema)) columns.emplace_back(std::move(row));
  Value::List identifiers;
  for (const std::string& name : identifier_names(schema)) identifiers.emplace_back(name);
  Value::List properties;
  for (const auto& [key, value] : table.properties())
    properties.insert(properties.end(), {key, value});
  const auto current = table.current_snapshot();
  print_rows(
      make_rows(
          "name string, uuid string, location string, metadata_location string, "
          "format_version int, current_snapshot_id long, partition_by string, sort_by string, "
          "columns list<struct<id int, name string, type string, required boolean, doc string>>, "
          "identifier_fields list<string>, properties map<string, string>, "
          "health struct<data_files long, data_bytes long, rows long, deleted_rows long, "
          "equality_deletes long, delete_files long, manifests long, snapshots long, "
          "file_sizes list<struct<below_bytes long, files long>>, advice list<string>>",
          {{table.name(), table.uuid(), table.location(), table.metadata_location(),
            table.format_version(), current ? Value(current->id) : Value(),
            describe_spec(schema, table.spec()), describe_sort_order(schema, table.sort_order()),
            Value(columns), Value(identifiers), Value(properties),
            health_value(fitness_of(table))}}),
      request.format, catalog);
}

void run_history(const Catalog& catalog, const TargetRequest& request) {
  const Table table = open_target(catalog, request);
  std::vector<Snapshot> snapshots = table.snapshots();
  std::ranges::stable_sort(snapshots, {}, [](const Snapshot& snapshot) {
    return std::pair(snapshot.sequence_number, snapshot.timestamp_ms);
  });
  std::map<int64_t, std::vector<std::string>> refs;
  for (const auto& [name, ref] : table.refs()) refs[ref.snapshot_id].push_back(name);
  std::vector<Value::List> rows;
  for (const Snapshot& snapshot : snapshots) {
    // A summary leaves out the counts that are 0.
    const Value none = snapshot.summary.contains("total-records") ? Value(0) : Value();
    rows.push_back(
        {snapshot.id, microseconds_of(snapshot), snapshot.operation,
         summary_count(snapshot, "added-records", none),
         summary_count(snapshot, "deleted-records", none), summary_count(snapshot, "total-records"),
         snapshot.parent_id ? Value(*snapshot.parent_id) : Value(), join(refs[snapshot.id], ", ")});
  }
  print_rows(make_rows("snapshot_id long, committed_at timestamptz, operation string, "
                       "added_records long, deleted_records long, total_records long, "
                       "parent_id long, refs string",
                       rows),
             request.format, catalog);
}

}  // namespace nunatak::cli
