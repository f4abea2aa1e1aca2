// Files that exist already become a table's, where they lie.

#include "kernel/base/text.h"
#include "kernel/catalog/foreign_tables.h"
#include "kernel/io/path.h"
#include "rows/maintenance/add_files.h"
#include "rows/table/transaction_impl.h"
#include "sql/statements/procedures/procedures.h"

namespace nunatak::sql {
namespace {

struct Source {
  std::string format;
  std::vector<std::string> folders;
  TableDefinition definition;  // Empty for mere files.
  std::optional<FullName> name;
  bool is_external = false;
};

// As Spark reads them. Only ORC's files say that they have no zone.
void give_zones(Type& type) {
  if (type.id == TypeId::kTimestamp) type = TypeId::kTimestampTz;
  for (Field& field : type.fields) give_zones(field.type);
}

bool has_files(FileIO& io, const std::string& folder) {
  bool has = false;
  io.walk(folder, [&](const ListedFile& file) {
    has |= !is_hidden(std::string_view(file.path).substr(folder.size()));
  });
  return has;
}

Source source_for(const FullName& name, const ForeignTable& table) {
  Source source{table.format,
                {},
                {.location = table.location, .properties = table.properties},
                name,
                table.is_external};
  std::vector<std::string> terms;
  for (const auto* columns : {&table.columns, &table.partition_columns}) {
    for (const auto& [column, spelled, comment] : *columns) {
      Type type = at_place("the column " + excerpt(column), [&] { return Type::parse(spelled); });
      if (table.format != "orc") give_zones(type);
      source.definition.schema.fields.push_back({.name = column, .type = type, .doc = comment});
      if (columns == &table.partition_columns) terms.push_back(quote_name(column));
    }
  }
  source.definition.partition_by = join(terms, ", ");
  if (terms.empty()) source.folders = {table.location};
  for (const auto& [values, location] : table.partitions) {
    Properties named = folder_values(location + "/");
    for (size_t i = 0; i < terms.size(); ++i) {
      if (i < values.size() && named[to_lower(table.partition_columns[i].name)] == values[i])
        continue;
      fail(kUnsupported,
           "the partition in {} does not lie in a folder that is named after its values, as in "
           "{}=...",
           location, terms[i]);
    }
    source.folders.push_back(location);
  }
  std::erase_if(source.folders, [&](const std::string& folder) {
    return !has_files(*name.catalog.impl().context.io, absolute_location(folder));
  });
  return source;
}

Source source_named(const Call& call, const std::string& text) {
  Parser parser(text, "source table");
  Parts parts = parser.take_path();
  parser.expect_end();
  const std::string format = to_lower(parts[0]);
  if (parts.size() == 2 && (format == "parquet" || format == "orc" || format == "avro"))
    return {format, {parts[1]}};
  const Session& session = call.statement.session;
  if (parts.size() == 3 && parts[0] == "spark_catalog" && !session.catalogs.contains(parts[0]))
    parts.erase(parts.begin());
  for (const FullName& name : readings(session, call.scope, parts)) {
    if (name.backend().names().has_table(name.name))
      fail(kInvalidArgument, "{} is an Iceberg table already", name.to_string());
    ForeignTables* foreign = ForeignTables::of(name.backend());
    if (const auto table = foreign != nullptr ? foreign->foreign_table(name.name) : std::nullopt)
      return source_for(name, *table);
  }
  fail(kNotFound,
       "{} names no table of a Hive metastore; for files, write '`parquet`.`path/to/folder`'",
       excerpt(text));
}

RowList files(const Call& call) {
  call.statement.refuse_in_transaction("add_files");
  const Found found = call.table();
  const Source source = source_named(call, call.given.text("source_table"));
  if (call.statement.session.is_checking) return {};
  const AddFilesResult done = add_files(found.table.value(), source.folders,
                                        {source.format, call.given.map("partition_filter"),
                                         call.given.flag("check_duplicate_files", true)});
  return {{done.files, done.partitions}};
}

// The table is staged, with all its files, and appears only when this commits.
std::pair<Transaction, int64_t> begin_import(const Call& call, const FullName& name, Source source,
                                             const Properties& marks) {
  Properties& properties = source.definition.properties;
  properties.try_emplace("write.format.default", source.format);
  for (const auto& [key, value] : call.given.map("properties")) properties[key] = value;
  for (const auto& [key, value] : marks) properties[key] = value;
  Transaction transaction = name.catalog.begin_create(name.to_string(), source.definition);
  if (call.statement.session.is_checking) add_empty_snapshot(transaction);
  const int64_t count =
      call.statement.session.is_checking
          ? 0
          : stage_added_files(transaction.impl().pending, source.folders, {source.format}).files;
  return {std::move(transaction), count};
}

RowList snapshot(const Call& call) {
  call.statement.refuse_in_transaction("snapshot");
  const FullName name = name_for_new(call.statement.session, call.scope, call.given.table_name());
  Source source = source_named(call, call.given.text("source_table"));
  if (!source.name && source.format != "parquet")
    fail(kUnsupported,
         "only Parquet files give a table its columns. Create the table, and then call add_files");
  const std::string origin =
      absolute_location(source.name ? source.definition.location : source.folders[0]);
  if (!source.name) source.definition = definition_for_parquet(name.catalog.impl().context, origin);
  source.definition.location = call.given.text("location");
  if (const std::string& own = source.definition.location;
      !own.empty() &&
      (lies_in(absolute_location(own), origin) || lies_in(origin, absolute_location(own))))
    fail(kInvalidArgument, "a snapshot needs a location apart from its source's");
  auto [transaction, count] =
      begin_import(call, name, std::move(source), {{"gc.enabled", "false"}, {"snapshot", "true"}});
  transaction.commit();
  return {{count}};
}

RowList migrate(const Call& call) {
  call.statement.refuse_in_transaction("migrate");
  const Source source = source_named(call, call.given.text("table"));
  if (!source.name)
    fail(
        kInvalidArgument,
        "migrate replaces a table of a Hive metastore. For mere files, call snapshot or add_files");
  const FullName& name = *source.name;
  if (!source.is_external)
    fail(kDenied,
         "{} is not an external table, so the metastore would move its files with its backup. Set "
         "its property EXTERNAL to TRUE first",
         name.to_string());
  const std::string given = call.given.text("backup_table_name");
  const TableName backup{name.name.space,
                         to_lower(given.empty() ? name.name.name + "_backup_" : given)};
  auto [transaction, count] = begin_import(call, name, source, {{"migrated", "true"}});
  ForeignTables& foreign = *ForeignTables::of(name.backend());
  foreign.rename_foreign(name.name, backup);
  try {
    transaction.commit();
  } catch (const Error& error) {
    const auto undo = [&] { foreign.rename_foreign(backup, name.name); };
    if (error.code() != kCommitUnknown &&
        tolerating({kIo, kCommitUnknown, kAlreadyExists, kDenied, kCancelled}, undo))
      throw;
    fail(error.code(), "{}. The Hive table is now called {}", error.what(), backup.to_string());
  }
  if (call.given.flag("drop_backup"))
    at_place(str("{} is migrated, but its backup stays", name.to_string()),
             [&] { foreign.drop_foreign(backup); });
  return {{count}};
}

}  // namespace

// `parallelism` only tunes Spark. The files are those that a listing finds, so none is missing.
std::vector<Procedure> import_procedures() {
  return {
      {"add_files",
       "table string not null, source_table string not null, partition_filter map<string, string>, "
       "check_duplicate_files boolean, parallelism int",
       "added_files_count long, changed_partition_count long", files, true},
      {"snapshot",
       "source_table string not null, table string not null, location string, properties "
       "map<string, string>, parallelism int, ignore_missing_files boolean",
       "imported_files_count long", snapshot, true},
      {"migrate",
       "table string not null, properties map<string, string>, drop_backup boolean, "
       "backup_table_name string, parallelism int, ignore_missing_files boolean",
       "migrated_files_count long", migrate, true},
  };
}

}  // namespace nunatak::sql
