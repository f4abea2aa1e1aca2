#include "kernel/base/text.h"
#include "kernel/commit/refs.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/fields.h"
#include "sql/statements/procedures/procedures.h"

namespace nunatak::sql {
namespace {

const TableMetadata& metadata_of(const Found& found) {
  return *found.table.value().impl().state.metadata;
}

Value head_of(const Table& table, const std::string& branch = kMainBranch) {
  const auto ref = table.refs().find(branch);
  return ref == table.refs().end() ? Value() : ref->second.snapshot_id;
}

// The snapshots that main had before and after.
RowList moving_main(const Call& call, const std::function<void(Transaction&, const Found&)>& move) {
  const Found found = call.table();
  Transaction& transaction = call.change(found);
  move(transaction, found);
  return {{head_of(found.table.value()), head_of(transaction.table())}};
}

RowList rollback_to_snapshot(const Call& call) {
  return moving_main(call, [&](Transaction& transaction, const Found&) {
    transaction.rollback_to_snapshot(call.given["snapshot_id"].integer());
  });
}

RowList rollback_to_timestamp(const Call& call) {
  return moving_main(call, [&](Transaction& transaction, const Found&) {
    transaction.rollback_to_time(call.given.milliseconds("timestamp").value());
  });
}

RowList set_current_snapshot(const Call& call) {
  const auto id = call.given.integer("snapshot_id");
  if (id.has_value() != call.given["ref"].is_null())
    fail(kInvalidArgument, "give either snapshot_id or ref");
  return moving_main(call, [&](Transaction& transaction, const Found& found) {
    const int64_t target =
        id ? *id : find_ref(metadata_of(found), call.given.text("ref")).snapshot_id;
    transaction.create_branch(kMainBranch, {.snapshot_id = target, .replace = true});
  });
}

RowList picking(const Call& call, const Found& found, int64_t source) {
  Transaction& transaction = call.change(found);
  transaction.cherry_pick(source);
  return {{source, head_of(transaction.table())}};
}

RowList cherrypick_snapshot(const Call& call) {
  return picking(call, call.table(), call.given["snapshot_id"].integer());
}

RowList publish_changes(const Call& call) {
  const Found found = call.table();
  return picking(call, found, staged_snapshot(metadata_of(found), call.given.text("wap_id")).id);
}

RowList publish_branch(const Call& call) {
  return moving_main(call, [&](Transaction& transaction, const Found&) {
    transaction.publish_branch(call.given.text("branch"));
  });
}

RowList fast_forward(const Call& call) {
  const Found found = call.table();
  const std::string branch = call.given.text("branch");
  Transaction& transaction = call.change(found);
  transaction.fast_forward(branch, call.given.text("to"));
  return {{branch, head_of(found.table.value(), branch), head_of(transaction.table(), branch)}};
}

RowList ancestors_of(const Call& call) {
  const Found found = call.table();
  const TableMetadata& table = metadata_of(found);
  const auto id = call.given.integer("snapshot_id");
  RowList rows;
  for (const Snapshot* snapshot : table.ancestry(id ? &table.snapshot(*id) : table.head())) {
    rows.push_back({snapshot->id, snapshot->timestamp_ms});
  }
  return rows;
}

RowList register_table(const Call& call) {
  call.statement.refuse_in_transaction("register_table");
  const FullName name = name_for_new(call.statement.session, call.scope, call.given.table_name());
  const auto current =
      name.catalog.register_table(name.to_string(), call.given.text("metadata_file"))
          .current_snapshot();
  if (!current) return {Value::List(3)};
  const auto total = [&](const char* key) {
    const auto count = parse_number<int64_t>(text_property(current->summary, key));
    return count ? Value(*count) : Value();
  };
  return {{current->id, total("total-records"), total("total-data-files")}};
}

// The id that an option gives, or the last ancestor of main that is no newer than its time.
std::optional<int64_t> take_bound(Properties& options, const std::string& side,
                                  const TableMetadata& table) {
  const auto id = number_property(options, side + "-snapshot-id");
  const auto time = number_property(options, side + "-timestamp");
  options.erase(side + "-snapshot-id");
  options.erase(side + "-timestamp");
  if (id && time)
    fail(kInvalidArgument, "give only one of {0}-snapshot-id and {0}-timestamp", side);
  if (!time) return id;
  const auto line = table.ancestry(table.head());
  const bool is_before_all = line.empty() || line.back()->timestamp_ms > *time;
  return is_before_all && side == "start" ? std::nullopt
                                          : std::optional(ancestor_at(table, *time).id);
}

// Rows that the range both added and removed cancel out; each one left keeps its last change.
std::string net_of(const std::string& changes, const Fields& columns) {
  std::vector<std::string> names;
  for (const Field& column : columns) {
    bool has_variant = false;
    walk({column},
         [&](const FieldPath& path) { has_variant |= path.back()->type.id == TypeId::kVariant; });
    // SQL compares no variants, but one that a rewrite carried over has kept its bytes.
    const std::string name = in_quotes(column.name, '"');
    names.push_back(has_variant ? str("create_sort_key({}, 'ASC NULLS FIRST')", name) : name);
  }
  return str(
      "SELECT * FROM {0} QUALIFY row_number() OVER (PARTITION BY {1}, _change_type ORDER BY "
      "_change_ordinal DESC) "
      "<= if(_change_type = 'INSERT', 1, -1) * sum(if(_change_type = 'INSERT', 1, -1)) OVER "
      "(PARTITION BY {1})",
      changes, join(names, ", "));
}

RowList create_changelog_view(const Call& call) {
  const Found found = call.table();
  const TableMetadata& table = metadata_of(found);
  Properties options = call.given.map("options");
  const auto since = take_bound(options, "start", table);
  const auto until = take_bound(options, "end", table);
  if (!options.empty())
    fail(kInvalidArgument, "there is no option {}", excerpt(options.begin()->first));
  std::vector<std::string> key = call.given.texts("identifier_columns");
  const bool pairs = call.given.flag("compute_updates", !key.empty());
  const bool is_net = call.given.flag("net_changes");
  if (pairs && is_net) fail(kInvalidArgument, "net_changes cannot go with compute_updates");
  if (pairs && key.empty() && table.schema().identifier_field_ids.empty()) {
    fail(kInvalidArgument,
         "compute_updates needs identifier_columns, since the table has no identifier fields");
  }
  for (std::string& column : key) column = in_quotes(column, '\'');
  const auto number = [](const std::optional<int64_t>& id) {
    return id ? std::to_string(*id) : "NULL";
  };
  const std::string changes =
      str("table_changes({}, {}, {}, [{}], {})", in_quotes(found.name.to_string(), '\''),
          number(since), number(until), join(key, ", "), pairs);
  found.table.value().changes(
      {{.snapshot_id = until, .since_snapshot_id = since}});  // Checks the range.

  std::string name = call.given.text("changelog_view");
  if (name.empty()) name = found.name.name.name + "_changes";
  call.statement.session.temporary_views.insert_or_assign(
      to_lower(name),
      TemporaryView{is_net ? net_of(changes, table.schema().fields) : "SELECT * FROM " + changes,
                    {call.scope.catalog_name, found.name.catalog, found.name.name.space}});
  return {{name}};
}

}  // namespace

std::vector<Procedure> snapshot_procedures() {
  constexpr std::string_view kMoved = "previous_snapshot_id long, current_snapshot_id long";
  constexpr std::string_view kPicked = "source_snapshot_id long, current_snapshot_id long";
  return {
      {"rollback_to_snapshot", "table string not null, snapshot_id long not null", kMoved,
       rollback_to_snapshot},
      {"rollback_to_timestamp", "table string not null, timestamp timestamptz not null", kMoved,
       rollback_to_timestamp},
      {"set_current_snapshot", "table string not null, snapshot_id long, ref string", kMoved,
       set_current_snapshot},
      {"cherrypick_snapshot", "table string not null, snapshot_id long not null", kPicked,
       cherrypick_snapshot},
      {"publish_changes", "table string not null, wap_id string not null", kPicked,
       publish_changes},
      {"publish_branch", "table string not null, branch string not null", kMoved, publish_branch},
      {"fast_forward", "table string not null, branch string not null, to string not null",
       "branch_updated string, previous_ref long, updated_ref long", fast_forward},
      {"ancestors_of", "table string not null, snapshot_id long",
       "snapshot_id long, timestamp long", ancestors_of},
      {"register_table", "table string not null, metadata_file string not null",
       "current_snapshot_id long, total_records_count long, total_data_files_count long",
       register_table, true},
      {"create_changelog_view",
       "table string not null, changelog_view string, options map<string, string>, "
       "compute_updates boolean, identifier_columns list<string>, net_changes boolean",
       "changelog_view string", create_changelog_view, true},
  };
}

}  // namespace nunatak::sql
