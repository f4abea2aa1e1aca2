#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "nunatak/maintenance.h"
#include "nunatak/migration.h"
#include "rows/arrow/cells.h"
#include "sql/session/relations.h"
#include "sql/statements/procedures/procedures.h"

namespace nunatak::sql {
namespace {

Table table_of(const Call& call) {
  call.statement.refuse_in_transaction("maintenance");
  const Found found = call.table();
  if (is_temporary(call.statement.session, found.name))
    fail(kUnsupported, "a temporary table takes no maintenance");
  return found.table.value();
}

RewriteOptions rewrite_options(const Call& call, const Table& table) {
  RewriteOptions options{.options = call.given.map("options")};
  const std::string where = call.given.text("where");
  if (where.empty()) return options;
  Parser parser(where, "where", call.statement.parser.quoting());
  Tokens condition = parser.take_until({}, "a condition");
  parser.expect_end();
  for (Token& token : condition) token.offset = kNowhere;  // They lie inside a string.
  Binder& binder = call.statement.binder;
  const auto filter = binder.exact_filter(
      binder.source(rows_relation(table, {}), {table.impl().name.name}), condition);
  if (!filter) fail(kInvalidArgument, "the argument where only compares columns with constants");
  options.where = *filter;
  return options;
}

RowList data_files(const Call& call) {
  const Table table = table_of(call);
  RewriteOptions options = rewrite_options(call, table);
  options.sort_order = call.given.text("sort_order");
  const std::string strategy = to_lower(call.given.text("strategy"));
  if (!strategy.empty() && strategy != "binpack" && strategy != "sort")
    fail(kInvalidArgument, "the strategy is binpack or sort");
  if (strategy == "binpack" && !options.sort_order.empty())
    fail(kInvalidArgument, "binpack takes no sort_order");
  if (strategy == "sort" && options.sort_order.empty() && table.sort_order().fields.empty()) {
    fail(kInvalidArgument, "give a sort_order, since the table has none");
  }
  if (!call.given["branch"].is_null()) options.branch = call.given.text("branch");
  if (call.statement.session.is_checking) options.where = {.op = Expression::Op::kOr};  // No file.
  const RewriteResult done = rewrite_data_files(table, options);
  return {{done.removed_data_files, done.added_data_files, done.removed_bytes,
           done.failed_data_files, done.removed_delete_files}};
}

RowList delete_rewrite_rows(const RewriteResult& done) {
  return {
      {done.removed_delete_files, done.added_delete_files, done.removed_bytes, done.added_bytes}};
}

RowList position_deletes(const Call& call) {
  const Table table = table_of(call);
  return delete_rewrite_rows(rewrite_position_delete_files(table, rewrite_options(call, table)));
}

RowList equality_deletes(const Call& call) {
  return delete_rewrite_rows(convert_equality_deletes(table_of(call)));
}

RowList manifests(const Call& call) {
  if (!call.given["sort_by"].is_null() && call.given.texts("sort_by").empty())
    fail(kInvalidArgument, "sort_by cannot be empty");
  const auto spec_id = call.given.integer("spec_id");
  const auto done = rewrite_manifests(
      table_of(call), spec_id ? std::optional(static_cast<int>(*spec_id)) : std::nullopt,
      call.given.texts("sort_by"));
  return {{done.removed_manifests, done.added_manifests}};
}

RowList snapshots(const Call& call) {
  ExpireOptions options{.older_than_ms = call.given.milliseconds("older_than"),
                        .retain_last = call.given.integer("retain_last"),
                        .clean_expired_metadata = call.given.flag("clean_expired_metadata")};
  const Value& ids = call.given["snapshot_ids"];
  for (const Value& id : ids.is_null() ? Value::List() : ids.list()) {
    if (id.is_null()) fail(kInvalidArgument, "the argument snapshot_ids cannot hold a NULL");
    options.snapshot_ids.push_back(id.integer());
  }
  const ExpireResult done = expire_snapshots(table_of(call), options);
  return {{done.data_files, done.position_delete_files, done.equality_delete_files, done.manifests,
           done.manifest_lists, done.statistics_files}};
}

std::optional<std::map<std::string, int64_t>> listed_files(const Call& call) {
  if (call.given["file_list_view"].is_null()) return std::nullopt;
  const Name view{parse_name(call.given.text("file_list_view"))};
  if (view.parts.empty()) fail(kInvalidArgument, "the argument file_list_view cannot be empty");
  const Fields columns =
      Schema::parse("file_path string not null, last_modified timestamptz not null").fields;
  const Tokens query =
      sql("SELECT file_path, last_modified FROM") + in_parentheses(select_all(view)) + "AS files";
  std::map<std::string, int64_t> files;
  for (const Rows rows = import_stream(rows_for_columns(call.statement, query, columns));
       const Batch batch = rows.next();) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      const Value path = value_at(*batch->column(0), row);
      const Value time = value_at(*batch->column(1), row);
      if (path.is_null() || time.is_null())
        fail(kInvalidArgument, "file_list_view cannot hold a NULL");
      int64_t& newest = files.try_emplace(path.bytes(), INT64_MIN).first->second;
      newest = std::max(newest, time.integer() / 1000);
    }
  }
  return files;
}

RowList orphans(const Call& call) {
  using Mismatch = OrphanOptions::Mismatch;
  const std::string given = to_lower(call.given.text("prefix_mismatch_mode"));
  if (!given.empty() && given != "error" && given != "ignore" && given != "delete") {
    fail(kInvalidArgument, "prefix_mismatch_mode is ERROR, IGNORE or DELETE");
  }
  const OrphanOptions options{call.given.milliseconds("older_than"),
                              call.given.text("location"),
                              call.given.flag("dry_run"),
                              call.given.flag("allow_short_retention"),
                              given == "ignore"   ? Mismatch::kIgnore
                              : given == "delete" ? Mismatch::kDelete
                                                  : Mismatch::kError,
                              call.given.map("equal_schemes"),
                              call.given.map("equal_authorities"),
                              listed_files(call)};
  RowList rows;
  for (const std::string& path : remove_orphan_files(table_of(call), options))
    rows.push_back({path});
  return rows;
}

RowList path_if_any(const std::string& path) { return path.empty() ? RowList() : RowList{{path}}; }

RowList table_stats(const Call& call) {
  return path_if_any(compute_table_stats(table_of(call), call.given.integer("snapshot_id"),
                                         call.given.texts("columns")));
}

RowList partition_stats(const Call& call) {
  const Table table = table_of(call);
  if (table.impl().metadata().all_partition_fields().empty())
    fail(kInvalidArgument, "{} is not partitioned", table.name());
  return path_if_any(compute_partition_stats(table, call.given.integer("snapshot_id")));
}

RowList rotation(const Call& call) {
  const Table table = table_of(call);
  rotate_encryption_key(table);
  return {{table.properties().at("encryption.key-id")}};
}

RowList adoption(const Call& call) {
  return {{adopt_table(table_of(call), {call.given.flag("force")})}};
}

RowList table_path(const Call& call) {
  const Arguments& given = call.given;
  const PathRewriteResult done = rewrite_table_path(
      table_of(call), {given.text("source_prefix"), given.text("target_prefix"),
                       given.text("start_version"), given.text("end_version"),
                       given.text("staging_location"), given.flag("create_file_list", true)});
  return {{done.latest_version, done.file_list_location, done.manifests, done.delete_files}};
}

}  // namespace

// Arguments that only tune Spark's own execution are accepted, and change nothing.
std::vector<Procedure> maintenance_procedures() {
  constexpr std::string_view kDeleteColumns =
      "rewritten_delete_files_count int, added_delete_files_count int, rewritten_bytes_count long, "
      "added_bytes_count long";
  return {
      {"rewrite_data_files",
       "table string not null, strategy string, sort_order string, options map<string, string>, "
       "where string, branch string",
       "rewritten_data_files_count int, added_data_files_count int, rewritten_bytes_count long, "
       "failed_data_files_count int, removed_delete_files_count int",
       data_files, true},
      {"rewrite_position_delete_files",
       "table string not null, options map<string, string>, where string", kDeleteColumns,
       position_deletes},
      {"convert_equality_deletes", "table string not null", kDeleteColumns, equality_deletes},
      {"rewrite_manifests",
       "table string not null, use_caching boolean, spec_id int, sort_by list<string>",
       "rewritten_manifests_count int, added_manifests_count int", manifests},
      {"expire_snapshots",
       "table string not null, older_than timestamptz, retain_last int, max_concurrent_deletes "
       "int, stream_results boolean, snapshot_ids list<long>, clean_expired_metadata boolean",
       "deleted_data_files_count long, deleted_position_delete_files_count long, "
       "deleted_equality_delete_files_count long, deleted_manifest_files_count long, "
       "deleted_manifest_lists_count long, deleted_statistics_files_count long",
       snapshots},
      {"remove_orphan_files",
       "table string not null, older_than timestamptz, location string, dry_run boolean, "
       "max_concurrent_deletes int, file_list_view string, equal_schemes map<string, string>, "
       "equal_authorities map<string, string>, prefix_mismatch_mode string, prefix_listing "
       "boolean, stream_results boolean, allow_short_retention boolean",
       "orphan_file_location string", orphans},
      {"compute_table_stats", "table string not null, snapshot_id long, columns list<string>",
       "statistics_file string", table_stats},
      {"compute_partition_stats", "table string not null, snapshot_id long",
       "partition_statistics_file string", partition_stats},
      {"rotate_encryption_key", "table string not null", "master_key_id string", rotation},
      {"adopt_table", "table string not null, force boolean", "adopted boolean", adoption},
      {"rewrite_table_path",
       "table string not null, source_prefix string not null, target_prefix string not null, "
       "start_version string, end_version string, staging_location string, create_file_list "
       "boolean",
       "latest_version string, file_list_location string, rewritten_manifest_file_paths_count int, "
       "rewritten_delete_file_paths_count int",
       table_path},
  };
}

}  // namespace nunatak::sql
