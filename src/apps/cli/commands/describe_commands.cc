// The commands that read only the catalog and a table's metadata.
#include "apps/cli/output/output.h"
#include "apps/cli/target.h"
#include "apps/cli/terminal.h"
#include "kernel/base/text.h"
#include "kernel/metadata/evolution.h"
#include "kernel/retention/load_record.h"
#include "rows/maintenance/describe.h"
#include "rows/table/impl.h"

namespace nunatak::cli {
namespace {

void list_below(const Catalog& catalog, const std::string& space, std::vector<Value::List>& rows) {
  if (!space.empty()) {
    for (const std::string& table : catalog.list_tables(space)) rows.push_back({table, "table"});
    for (const std::string& view : catalog.list_views(space)) rows.push_back({view, "view"});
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
  for (const auto& [key, value] : without_copies_of_runs(table.properties()))
    add("Property", str("{}={}", key, value));
  write_output(text + '\n');
  print_table(make_rows("id int, column string, type string, required boolean, doc string",
                        column_facts(schema)));
}

// A line for each fact, and for each item of a list or a map.
void describe_for_people(const Description& description) {
  const Fields fields = Schema::parse(description.columns).fields;
  std::string text;
  for (size_t i = 0; i < fields.size(); ++i) {
    const Value& value = description.values[i];
    const Value::List items = value.is<Value::List>() ? value.list() : Value::List{value};
    std::string label = fields[i].name;
    label[0] = static_cast<char>(std::toupper(label[0]));
    std::ranges::replace(label, '_', ' ');
    for (auto item = items.begin(); item != items.end(); ++item) {
      // Of records there are only columns.
      std::string fact = item->is<Value::List>()
                             ? item->list()[1].bytes() + " " + item->list()[2].bytes()
                             : item->bytes();
      if (fields[i].type.id == TypeId::kMap) fact += "=" + (++item)->bytes();
      text += str("{:<19}{}\n", std::exchange(label, ""), printable(fact));
    }
  }
  write_output(text);
}

// Empty if it is a table's name or path, or nothing's.
std::optional<Description> describe_other(const Catalog& catalog, const TargetRequest& request) {
  if (request.target.empty()) return describe_catalog(catalog);
  if (request.moved || is_path(catalog, request.target)) return std::nullopt;
  const bool has_levels = parse_name(request.target).size() > 1;
  if (has_levels && catalog.has_table(request.target)) return std::nullopt;
  if (catalog.has_namespace(request.target)) return describe_namespace(catalog, request.target);
  return has_levels ? describe_view(catalog, request.target) : std::nullopt;
}

}  // namespace

void run_list(const Catalog& catalog, const std::string& space, Format format) {
  std::vector<Value::List> rows;
  list_below(catalog, space, rows);
  print_rows(make_rows("name string, type string", rows), format, catalog);
}

void run_describe(const Catalog& catalog, const TargetRequest& request) {
  std::optional<Description> description = describe_other(catalog, request);
  if (request.format == Format::kTable) {
    return description ? describe_for_people(*description)
                       : describe_for_people(open_target(catalog, request));
  }
  if (!description) description = describe_table(open_target(catalog, request));
  print_rows(make_rows(description->columns, {description->values}), request.format, catalog);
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
