#include "remote/catalogs/hive/hive_records.h"

#include <algorithm>
#include <set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/type_json.h"
#include "remote/catalogs/metadata_vouchers.h"
#include "remote/catalogs/metastore.h"

namespace nunatak {
namespace {

struct Storage {
  enum { kColumns = 1, kLocation, kInputFormat, kOutputFormat, kCompressed, kBuckets, kSerde };
};
struct HivePartition {
  enum { kValues = 1, kStorage = 6 };
};
struct HiveDatabase {
  enum { kName = 1, kDescription, kLocation, kParameters, kOwner = 6, kOwnerType };
};

constexpr size_t kMaxKeyBytes = 256;
const std::string kOwnerKey = "hive.metastore.table.owner";
const std::string kOwnerTypeKey = "hive.metastore.database.owner-type";
const std::vector<std::string> kOwnerTypes{"", "USER", "ROLE", "GROUP"};
const std::map<std::string, int> kDatabaseFields{
    {"comment", HiveDatabase::kDescription},
    {"location", HiveDatabase::kLocation},
    {"hive.metastore.database.owner", HiveDatabase::kOwner}};

const Properties& properties_of(const PointerSwap& swap) {
  return swap.table ? swap.table->properties : swap.view->properties;
}

const Schema& schema_of(const PointerSwap& swap) {
  return swap.table ? swap.table->schema() : swap.view->schema();
}

template <typename T>
std::string json_of(void (*write)(JsonWriter&, const T&), const T& value) {
  JsonWriter out;
  write(out, value);
  return out.take();
}

std::string parameter_for(const std::string& property) {
  return property == "gc.enabled" ? "external.table.purge" : property;
}

// An empty value stands for none.
Properties facts_of(const TableMetadata& table) {
  const Snapshot* head = table.head();
  const Snapshot& snapshot = head == nullptr ? Snapshot() : *head;
  const auto if_any = [&](const std::string& text) { return head == nullptr ? "" : text; };
  return {
      {"EXTERNAL", "TRUE"},
      {"uuid", table.uuid},
      {"snapshot-count", std::to_string(table.snapshots.size())},
      {"current-snapshot-id", if_any(std::to_string(snapshot.id))},
      {"current-snapshot-timestamp-ms", if_any(std::to_string(snapshot.timestamp_ms))},
      {"current-snapshot-summary", if_any(JsonWriter().value(snapshot.summary).take())},
      {"default-partition-spec",
       table.spec().fields.empty() ? "" : json_of(write_spec, table.spec())},
      {"default-sort-order",
       table.sort_order().fields.empty() ? "" : json_of(write_sort_order, table.sort_order())},
      {"numFiles", text_property(snapshot.summary, "total-data-files")},
      {"numRows", text_property(snapshot.summary, "total-records")},
      {"totalSize", text_property(snapshot.summary, "total-files-size")},
      // Or the metastore would list the table's folder, to count for itself.
      {"DO_NOT_UPDATE_STATS", "true"},
      {"COLUMN_STATS_ACCURATE", ""},
  };
}

bool is_for_hive_engine(const PointerSwap& swap) {
  return swap.table &&
         equals_ignoring_case(text_property(swap.table->properties, "engine.hive.enabled"), "true");
}

Properties parameters_for(Properties parameters, const PointerSwap& swap, size_t max_value_bytes) {
  if (swap.replaced_table) {
    for (const auto& [key, value] : swap.replaced_table->properties)
      parameters.erase(parameter_for(key));
  }
  Properties shown = swap.table ? facts_of(*swap.table) : Properties{{"uuid", swap.view->uuid}};
  shown["current-schema"] = json_of(write_schema, schema_of(swap));
  if (is_for_hive_engine(swap))
    shown["storage_handler"] = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler";
  for (const auto& [key, value] : properties_of(swap)) {
    if (key != kOwnerKey) shown.emplace(parameter_for(key), value);
  }
  for (const auto& [key, value] : shown) {
    parameters.erase(key);
    if (!value.empty() && key.size() <= kMaxKeyBytes && value.size() <= max_value_bytes)
      parameters[key] = value;
  }
  point_parameters(parameters, swap);
  record_vouchers(parameters, swap);
  return parameters;
}

Thrift columns_for(const Schema& schema) {
  Thrift columns = Thrift::list(Thrift::kStruct);
  std::set<std::string> seen;  // It cannot hold two names that differ only in case.
  for (const Field& field : schema.fields) {
    if (!seen.insert(to_lower(field.name)).second) continue;
    Thrift column = Thrift::of({Thrift::string(field.name), Thrift::string(hive_type(field.type))});
    if (!field.doc.empty()) column.set(3, Thrift::string(column_comment(field)));
    columns.items.push_back(std::move(column));
  }
  return columns;
}

void set_formats(Thrift& storage, const char* input, const char* output, const char* serde) {
  storage.set(Storage::kInputFormat, Thrift::string(input))
      .set(Storage::kOutputFormat, Thrift::string(output))
      .set(Storage::kSerde, Thrift().set(2, Thrift::string(serde)).set(3, Thrift::map({})));
}

std::string text_of(const ViewVersion& version) {
  for (const ViewText& text : version.texts) {
    if (equals_ignoring_case(text.dialect, "hive")) return text.sql;
  }
  return version.texts.empty() ? "" : version.texts[0].sql;
}

// Other formats, such as Hudi's, have classes of their own.
std::string format_in(const Thrift& storage) {
  const Properties known{
      {"org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat", "parquet"},
      {"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat", "orc"},
      {"org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat", "avro"}};
  return text_property(known, storage[Storage::kInputFormat].text);
}

std::vector<ForeignTable::Column> columns_in(const Thrift& list) {
  std::vector<ForeignTable::Column> columns;
  for (const Thrift& column : list.items)
    columns.push_back({column[1].text, column[2].text, column[3].text});
  return columns;
}

bool is_bookkeeping(const std::string& key) {
  return std::ranges::any_of(
      std::array{"EXTERNAL", "external.", "TRANSLATED_", "transient_", "transactional", "spark.",
                 "num", "totalSize", "rawDataSize", "COLUMN_STATS", "DO_NOT_", "bucketing_",
                 "last_modified_", "discover."},
      [&](const char* start) { return key.starts_with(start); });
}

}  // namespace

ForeignTable foreign_table_of(const Thrift& table, const std::vector<Thrift>& partitions) {
  const Thrift& storage = table[HiveTable::kStorage];
  Properties parameters = table[HiveTable::kParameters].properties();
  const auto refuse_if = [&](bool holds, std::string_view why) {
    if (holds)
      fail(kUnsupported, "the Hive table {}.{} {}", table[HiveTable::kDatabase].text,
           table[HiveTable::kName].text, why);
  };
  const auto is_true = [&](const char* key) {
    return equals_ignoring_case(text_property(parameters, key), "true");
  };
  constexpr int kSerdeParameters = 3;  // Spark's own tables have their path there.
  ForeignTable foreign{format_in(storage),
                       text_property(storage[Storage::kSerde][kSerdeParameters].properties(),
                                     "path", storage[Storage::kLocation].text),
                       columns_in(storage[Storage::kColumns]),
                       columns_in(table[HiveTable::kPartitionKeys])};
  const std::string provider =
      to_lower(text_property(parameters, "spark.sql.sources.provider", "hive"));
  refuse_if(foreign.format.empty() || (provider != "hive" && provider != foreign.format),
            "is not of plain Parquet, ORC or Avro files");
  refuse_if(is_true("transactional"), "is transactional, so its files are not simply its rows");
  refuse_if(storage[Storage::kBuckets].number > 0 ||
                parameters.contains("spark.sql.sources.schema.numBuckets"),
            "is bucketed, which an Iceberg table cannot keep");
  refuse_if(provider != "hive" && !foreign.partition_columns.empty() &&
                text_property(parameters, "spark.sql.partitionProvider") != "catalog",
            "has partitions that the metastore does not list");
  for (const Thrift& partition : partitions) {
    const Thrift& own = partition[HivePartition::kStorage];
    refuse_if(format_in(own) != foreign.format, "has partitions in more than one format");
    ForeignTable::Partition& made = foreign.partitions.emplace_back();
    made.location = own[Storage::kLocation].text;
    for (const Thrift& value : partition[HivePartition::kValues].items)
      made.values.push_back(value.text);
  }
  foreign.is_external = is_true("EXTERNAL") && !is_true("TRANSLATED_TO_EXTERNAL");
  std::erase_if(parameters, [](const auto& one) { return is_bookkeeping(one.first); });
  foreign.properties = std::move(parameters);
  return foreign;
}

Thrift new_hive_table(const PointerSwap& swap, const std::string& user, int64_t now_ms,
                      size_t max_value_bytes) {
  Thrift storage;
  storage.set(Storage::kCompressed, Thrift::boolean(false)).set(Storage::kBuckets, Thrift::i32(0));
  set_formats(storage, "org.apache.hadoop.mapred.FileInputFormat",
              "org.apache.hadoop.mapred.FileOutputFormat",
              "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe");
  const Thrift now = Thrift::i32(static_cast<int32_t>(now_ms / 1000));
  Thrift table =
      Thrift::of({Thrift::string(swap.name.name), Thrift::string(swap.name.space[0]),
                  Thrift::string(text_property(properties_of(swap), kOwnerKey, user)), now, now,
                  Thrift::i32(INT32_MAX), storage, Thrift::list(Thrift::kStruct)});
  table.set(HiveTable::kType, Thrift::string(swap.table ? "EXTERNAL_TABLE" : "VIRTUAL_VIEW"));
  show_in_hive_table(table, swap, max_value_bytes);
  return table;
}

void show_in_hive_table(Thrift& table, const PointerSwap& swap, size_t max_value_bytes,
                        bool with_columns) {
  table.set(HiveTable::kParameters,
            Thrift::map(
                parameters_for(table[HiveTable::kParameters].properties(), swap, max_value_bytes)));
  Thrift storage = table[HiveTable::kStorage];
  storage.set(Storage::kLocation,
              Thrift::string(swap.table ? swap.table->location : swap.view->location));
  // Engines spell some types differently, and each change is checked and logged.
  const TableMetadata* before = swap.expected.empty() ? nullptr : swap.replaced_table.get();
  if (with_columns && (before == nullptr || before->schema() != schema_of(swap)))
    storage.set(Storage::kColumns, columns_for(schema_of(swap)));
  if (is_for_hive_engine(swap)) {
    set_formats(storage, "org.apache.iceberg.mr.hive.HiveIcebergInputFormat",
                "org.apache.iceberg.mr.hive.HiveIcebergOutputFormat",
                "org.apache.iceberg.mr.hive.HiveIcebergSerDe");
  }
  table.set(HiveTable::kStorage, std::move(storage));
  if (swap.view == nullptr) return;
  const Thrift text = Thrift::string(text_of(swap.view->version()));
  table.set(HiveTable::kViewText, text).set(HiveTable::kExpandedViewText, text);
}

Properties properties_of_database(const Thrift& database) {
  Properties properties = database[HiveDatabase::kParameters].properties();
  for (const auto& [key, field] : kDatabaseFields) {
    if (!database[field].text.empty()) properties[key] = database[field].text;
  }
  const size_t owner_type = database[HiveDatabase::kOwnerType].number;
  if (owner_type > 0 && owner_type < kOwnerTypes.size())
    properties[kOwnerTypeKey] = kOwnerTypes[owner_type];
  return properties;
}

void set_database_properties(Thrift& database, Properties properties) {
  for (const auto& [key, field] : kDatabaseFields) {
    const auto given = properties.extract(key);
    // It takes an absent description for one that is not to change.
    if (given || (field == HiveDatabase::kDescription && database.find(field) != nullptr))
      database.set(field, Thrift::string(given ? given.mapped() : ""));
  }
  const auto given = properties.extract(kOwnerTypeKey);
  const auto owner_type = std::ranges::find(kOwnerTypes, given ? given.mapped() : "USER");
  if (owner_type == kOwnerTypes.end() || owner_type->empty())
    fail(kInvalidArgument, "{} must be USER, ROLE or GROUP", kOwnerTypeKey);
  database.set(HiveDatabase::kOwnerType, Thrift::i32(int(owner_type - kOwnerTypes.begin())))
      .set(HiveDatabase::kParameters, Thrift::map(properties));
}

}  // namespace nunatak
