// Lends the library's public API to the Python tests: interop_driver WAREHOUSE.
//
// Each line of input is a JSON command for the open transaction. Each is answered by one line:
// "ok ROWS_ADDED ROWS_DELETED", "conflict MESSAGE" or "error MESSAGE". The command "sql"
// is for one session instead, and writes any rows to the file that it names.

#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <simdjson.h>

#include <algorithm>
#include <iostream>

#include "nunatak/nunatak.h"

namespace {

using namespace nunatak;
using Json = simdjson::dom::element;

bool has(Json command, std::string_view key) { return !command[key].error(); }

std::string text(Json command, std::string_view key, std::string_view fallback = "") {
  return std::string(has(command, key) ? std::string_view(command[key]) : fallback);
}

bool flag(Json command, std::string_view key) { return has(command, key) && bool(command[key]); }

std::optional<int64_t> number(Json command, std::string_view key) {
  return has(command, key) ? std::optional(int64_t(command[key])) : std::nullopt;
}

std::vector<std::string> texts(Json command, std::string_view key) {
  std::vector<std::string> items;
  if (!has(command, key)) return items;
  for (const Json item : command[key].get_array()) items.emplace_back(std::string_view(item));
  return items;
}

Properties properties(Json command, std::string_view key) {
  Properties found;
  if (!has(command, key)) return found;
  for (const auto [name, value] : command[key].get_object()) {
    found.emplace(name, std::string_view(value));
  }
  return found;
}

Literal literal(Json value) {
  if (value.is_null()) return {};
  if (value.is_int64()) return int64_t(value);
  return std::string(std::string_view(value));
}

Expression filter(Json command) {
  return has(command, "where") ? Expression::parse(text(command, "where")) : Expression();
}

// "rows" names a file that holds an Arrow IPC stream.
ArrowStream rows(Json command) {
  const auto file = arrow::io::ReadableFile::Open(text(command, "rows")).ValueOrDie();
  const auto reader = arrow::ipc::RecordBatchStreamReader::Open(file).ValueOrDie();
  ArrowStream stream;
  const arrow::Status status = arrow::ExportRecordBatchReader(reader, stream.get());
  if (!status.ok()) status.Abort();
  return stream;
}

std::vector<Assignment> assignments(Json command) {
  std::vector<Assignment> all;
  for (const auto [column, value] : command["set"].get_object()) {
    all.push_back({std::string(column), literal(value)});
  }
  return all;
}

TableDefinition definition(Json command) {
  return {.schema = Schema::parse(text(command, "schema")),
          .partition_by = text(command, "partition_by"),
          .sort_by = text(command, "sort_by"),
          .identifier_fields = texts(command, "identifier_fields"),
          .properties = properties(command, "properties")};
}

WriteOptions write_options(Json command) {
  WriteOptions options{.branch = text(command, "branch", "main"),
                       .wap_id = text(command, "wap_id"),
                       .summary = properties(command, "summary")};
  if (text(command, "isolation") == "snapshot") options.isolation = Isolation::kSnapshot;
  return options;
}

RefOptions ref_options(Json command) {
  return {.snapshot_id = number(command, "snapshot_id"),
          .retention = {.max_ref_age_ms = number(command, "max_ref_age_ms"),
                        .max_snapshot_age_ms = number(command, "max_snapshot_age_ms"),
                        .min_snapshots_to_keep = number(command, "min_snapshots_to_keep")},
          .replace = flag(command, "replace")};
}

std::optional<WriteResult> change_rows(Transaction& tx, const std::string& verb, Json command) {
  const WriteOptions options = write_options(command);
  if (verb == "append") return tx.append(rows(command), options);
  if (verb == "overwrite") return tx.overwrite(filter(command), rows(command), options);
  if (verb == "overwrite_partitions") return tx.overwrite_partitions(rows(command), options);
  if (verb == "delete_where") return tx.delete_where(filter(command), options);
  if (verb == "truncate") return tx.truncate(options);
  if (verb == "update") return tx.update(filter(command), assignments(command), options);
  const std::vector<std::string> key = texts(command, "key");
  if (verb == "upsert") return tx.upsert(rows(command), key, options);
  if (verb == "apply_changes") return tx.apply_changes(rows(command), key, options);
  if (verb == "apply_by_equality")
    return tx.apply_changes(rows(command), key, options, {.equality_deletes = true});
  return std::nullopt;
}

std::optional<SchemaChange> schema_change(const std::string& verb, Json command) {
  const std::string column = text(command, "column");
  const Literal value = has(command, "default") ? literal(command["default"]) : Literal();
  if (verb == "add_column") {
    return AddColumn{.name = column,
                     .type = Type::parse(text(command, "type")),
                     .parent = text(command, "parent"),
                     .required = flag(command, "required"),
                     .doc = text(command, "doc"),
                     .default_value = value};
  }
  if (verb == "drop_column") return DropColumn{column};
  if (verb == "rename_column") return RenameColumn{column, text(command, "name")};
  if (verb == "move_column") return MoveColumn{column, text(command, "after")};
  if (verb == "widen_column") return WidenColumn{column, Type::parse(text(command, "type"))};
  if (verb == "set_required") return SetColumnRequired{column, flag(command, "required")};
  if (verb == "set_default") return SetColumnDefault{column, value};
  if (verb == "set_doc") return SetColumnDoc{column, text(command, "doc")};
  if (verb == "set_identifier_fields") return SetIdentifierFields{texts(command, "columns")};
  if (verb == "union_by_name") return UnionByName{Schema::parse(text(command, "schema"))};
  return std::nullopt;
}

void change_metadata(Transaction& tx, const std::string& verb, Json command) {
  if (const auto change = schema_change(verb, command)) {
    return tx.update_schema({*change}, flag(command, "allow_incompatible"));
  }
  if (verb == "set_partitioning") return tx.set_partitioning(text(command, "terms"));
  if (verb == "set_sort_order") return tx.set_sort_order(text(command, "terms"));
  if (verb == "set_properties") return tx.set_properties(properties(command, "properties"));
  if (verb == "remove_properties") return tx.remove_properties(texts(command, "keys"));
  const std::string name = text(command, "name");
  if (verb == "create_branch") return tx.create_branch(name, ref_options(command));
  if (verb == "create_tag") return tx.create_tag(name, ref_options(command));
  if (verb == "drop_branch") return tx.drop_branch(name);
  if (verb == "drop_tag") return tx.drop_tag(name);
  if (verb == "fast_forward") return tx.fast_forward(name, text(command, "to"));
  if (verb == "rollback_to_snapshot") return tx.rollback_to_snapshot(command["snapshot_id"]);
  if (verb == "rollback_to_time") return tx.rollback_to_time(command["timestamp_ms"]);
  if (verb == "cherry_pick") return tx.cherry_pick(command["snapshot_id"]);
  if (verb == "publish") return tx.publish(text(command, "wap_id"));
  throw std::invalid_argument("the driver has no command " + verb);
}

WriteResult run(const Catalog& catalog, std::optional<Transaction>& tx, Json command) {
  const std::string verb = text(command, "do");
  const std::string table = text(command, "table");
  if (verb == "begin") {
    tx = catalog.table(table).begin();
  } else if (verb == "begin_create") {
    tx = catalog.begin_create(table, definition(command));
  } else if (verb == "begin_create_or_replace") {
    tx = catalog.begin_create_or_replace(table, definition(command));
  } else if (verb == "commit") {
    tx.value().commit();
  } else if (verb == "abandon") {
    tx.reset();
  } else if (const auto result = change_rows(tx.value(), verb, command)) {
    return *result;
  } else {
    change_metadata(tx.value(), verb, command);
  }
  return {};
}

WriteResult run_sql(SqlSession& session, Json command) {
  SqlResult result = session.execute(text(command, "text"));
  if (!result.has_rows()) return {};
  const auto rows = arrow::ImportRecordBatchReader(result.rows.get()).ValueOrDie();
  const auto file = arrow::io::FileOutputStream::Open(text(command, "into")).ValueOrDie();
  const auto writer = arrow::ipc::MakeStreamWriter(file, rows->schema()).ValueOrDie();
  for (const auto& batch : *rows) {
    const arrow::Status status = batch.ok() ? writer->WriteRecordBatch(**batch) : batch.status();
    if (!status.ok()) throw Error(ErrorCode::kInvalidArgument, status.message());
  }
  if (!writer->Close().ok()) throw std::runtime_error("the rows cannot be written");
  return {};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: interop_driver WAREHOUSE");
  const Catalog catalog = connect({.warehouse = argv[1]});
  std::optional<Transaction> tx;
  SqlSession session(catalog);
  simdjson::dom::parser parser;
  for (std::string line; std::getline(std::cin, line); std::cout.flush()) {
    try {
      const Json command = parser.parse(line);
      const WriteResult result =
          text(command, "do") == "sql" ? run_sql(session, command) : run(catalog, tx, command);
      std::cout << "ok " << result.rows_added << ' ' << result.rows_deleted << '\n';
    } catch (const Error& error) {
      std::string message = error.what();
      std::ranges::replace(message, '\n', ' ');
      std::cout << (error.code() == ErrorCode::kConflict ? "conflict " : "error ") << message
                << '\n';
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
