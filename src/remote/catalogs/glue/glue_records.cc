#include "remote/catalogs/glue/glue_records.h"

#include <set>

#include "kernel/base/text.h"
#include "remote/catalogs/metastore.h"

namespace nunatak::glue {

namespace {

const std::map<std::string, std::string> kDatabaseFields{{"comment", "Description"},
                                                         {"location", "LocationUri"}};

const Json& member_of(const Json& record, std::string_view key) {
  static const Json kEmpty = Json::parse("{}");
  const Json* found = record.find(key);
  return found == nullptr ? kEmpty : *found;
}

// What Glue gives holds more than it takes back.
void carry(JsonWriter& out, const Json& record, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const Json* value = record.find(key)) out.member(key, *value);
  }
}

// As Java lists them: the current columns, and then those of older schemas.
void write_columns(JsonWriter& out, const TableMetadata& table, const Json& stored) {
  std::map<std::string, const Json*> before;
  for (const Json& column : stored.optional_items("Columns"))
    before.emplace(to_lower(column["Name"].string()), &column);
  std::set<std::string> seen;
  const auto add = [&](const Schema& schema) {
    for (const Field& field : schema.fields) {
      const std::string name = to_lower(field.name);
      if (!seen.insert(name).second) continue;
      const Json& old = before.contains(name) ? *before[name] : member_of(stored, "");
      Properties parameters = parameters_in(old);
      parameters["iceberg.field.id"] = std::to_string(field.id);
      parameters["iceberg.field.optional"] = field.required ? "false" : "true";
      parameters["iceberg.field.current"] = schema.id == table.current_schema_id ? "true" : "false";
      out.begin_object()
          .member("Name", field.name)
          .member("Type", hive_type(field.type))
          .member("Comment",
                  field.doc.empty() ? old.optional_string("Comment") : column_comment(field))
          .member("Parameters", parameters)
          .end_object();
    }
  };
  out.key("Columns").begin_array();
  add(table.schema());
  for (const auto& schema : table.schemas) add(*schema);
  out.end_array();
}

void write_storage(JsonWriter& out, const TableMetadata& table, const Json& stored) {
  out.key("StorageDescriptor").begin_object().member("Location", table.location);
  write_columns(out, table, stored);
  std::vector<std::string> elsewhere;
  for (const char* key : {"write.data.path", "write.metadata.path"}) {
    if (table.properties.contains(key)) elsewhere.push_back(table.properties.at(key));
  }
  if (!elsewhere.empty()) out.member("AdditionalLocations", elsewhere);
  for (const Json& other : stored.members()) {
    const std::string& key = other.key();
    if (key != "Location" && key != "Columns" && key != "AdditionalLocations")
      out.member(key, other);
  }
  out.end_object();
}

}  // namespace

Properties parameters_in(const Json& record) {
  return member_of(record, "Parameters").properties();
}

GlueClient::Request table_input(const TableName& name, const Json& stored,
                                const Properties& parameters, const TableMetadata* shown) {
  return [=](JsonWriter& out) {
    out.member("DatabaseName", name.space[0]).key("TableInput").begin_object();
    out.member("Name", name.name).member("TableType", "EXTERNAL_TABLE");
    out.member("Parameters", parameters);
    carry(out, stored, {"Owner", "Retention", "PartitionKeys", "LastAnalyzedTime"});
    if (shown != nullptr && shown->properties.contains("comment")) {
      out.member("Description", first_code_points(shown->properties.at("comment"), 1024));
    } else {
      carry(out, stored, {"Description"});
    }
    shown == nullptr ? carry(out, stored, {"StorageDescriptor"})
                     : write_storage(out, *shown, member_of(stored, "StorageDescriptor"));
    out.end_object();
  };
}

Properties properties_of_database(const Json& database) {
  Properties properties = parameters_in(database);
  for (const auto& [key, field] : kDatabaseFields) {
    const std::string value = database.optional_string(field).value_or("");
    if (!value.empty()) properties[key] = value;
  }
  return properties;
}

void write_database(JsonWriter& out, const std::string& name, Properties properties,
                    const Json& stored) {
  out.key("DatabaseInput").begin_object().member("Name", name);
  for (const auto& [key, field] : kDatabaseFields) {
    if (const auto given = properties.extract(key)) out.member(field, given.mapped());
  }
  carry(out, stored, {"CreateTableDefaultPermissions", "TargetDatabase", "FederatedDatabase"});
  out.member("Parameters", properties).end_object();
}

GlueClient::Request naming(const TableName& name) {
  return
      [=](JsonWriter& out) { out.member("DatabaseName", name.space[0]).member("Name", name.name); };
}

}  // namespace nunatak::glue
