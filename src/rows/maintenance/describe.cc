#include "rows/maintenance/describe.h"

#include "kernel/base/error.h"
#include "kernel/metadata/evolution.h"
#include "kernel/retention/load_record.h"
#include "rows/table/impl.h"

namespace nunatak {
namespace {

Value list_of(const std::vector<std::string>& items) {
  return Value(Value::List(items.begin(), items.end()));
}

Value map_of(const Properties& properties) {
  Value::List entries;
  for (const auto& [key, value] : properties) entries.insert(entries.end(), {key, value});
  return Value(entries);
}

Value columns_of(const Schema& schema) {
  Value::List columns;
  for (Value::List& facts : column_facts(schema)) columns.emplace_back(std::move(facts));
  return Value(columns);
}

Value health_value(const std::optional<Fitness>& fitness) {
  if (!fitness) return {};
  const TableHealth& health = fitness->health;
  Value::List sizes;
  for (const auto& [below, files] : health.file_sizes)
    sizes.emplace_back(Value::List{below == INT64_MAX ? Value() : below, files});
  return Value(Value::List{health.data_files, health.data_bytes, health.rows, health.deleted_rows,
                           health.equality_deletes, health.delete_files, health.manifests,
                           health.snapshots, Value(sizes), list_of(fitness->advice)});
}

// Descriptions hold only text, integers and flags.
void write_json(JsonWriter& out, const Type& type, const Value& value) {
  if (!value.is<Value::List>()) {
    value.is_null()       ? out.raw("null")
    : value.is<bool>()    ? out.value(value.boolean())
    : value.is<int64_t>() ? out.value(value.integer())
                          : out.value(value.bytes());
    return;
  }
  const Value::List& items = value.list();
  type.id == TypeId::kList ? out.begin_array() : out.begin_object();
  for (size_t i = 0; i < items.size(); ++i) {
    if (type.id == TypeId::kMap) out.key(items[i++].bytes());
    const Field& field = type.fields[i % type.fields.size()];
    if (type.id == TypeId::kStruct) out.key(field.name);
    write_json(out, field.type, items[i]);
  }
  type.id == TypeId::kList ? out.end_array() : out.end_object();
}

}  // namespace

std::string Description::to_json() const {
  JsonWriter out;
  write_json(out, Type::struct_of(Schema::parse(columns).fields), Value(values));
  return out.take();
}

std::vector<Value::List> column_facts(const Schema& schema) {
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

std::optional<Fitness> fitness_of(const Table& table) {
  try {
    const MaintenanceReport report = maintain(table, {.dry_run = true, .remove_orphans = false});
    Fitness fitness{report.before};
    for (const MaintenanceStep& step : report.steps) {
      fitness.advice.push_back(step.failed ? step.outcome
                                           : str("{}, for {}", step.action, step.reason));
    }
    return fitness;
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    table.impl().context.runtime->warn(str("its health is unknown: {}", error.what()));
    return std::nullopt;
  }
}

Description describe_catalog(const Catalog& catalog) {
  Properties settings = catalog.properties();
  const auto type = settings.extract("type");
  return {"name string, type string, properties map<string, string>",
          {catalog.name(), type ? type.mapped() : "", map_of(settings)}};
}

Description describe_namespace(const Catalog& catalog, std::string_view name) {
  return {
      "name string, properties map<string, string>, namespaces list<string>, "
      "tables list<string>, views list<string>",
      {format_name(parse_name(name)), map_of(catalog.namespace_properties(name)),
       list_of(catalog.list_namespaces(name)), list_of(catalog.list_tables(name)),
       list_of(catalog.list_views(name))}};
}

Description describe_table(const Table& table) {
  const Schema& schema = table.schema();
  const auto current = table.current_snapshot();
  return {str("name string, uuid string, location string, metadata_location string, "
              "format_version int, current_snapshot_id long, partition_by string, sort_by string, "
              "columns list<struct<{}>>, "
              "identifier_fields list<string>, properties map<string, string>, "
              "health struct<data_files long, data_bytes long, rows long, deleted_rows long, "
              "equality_deletes long, delete_files long, manifests long, snapshots long, "
              "file_sizes list<struct<below_bytes long, files long>>, advice list<string>>",
              kColumnFacts),
          {table.name(), table.uuid(), table.location(), table.metadata_location(),
           table.format_version(), current ? Value(current->id) : Value(),
           describe_spec(schema, table.spec()), describe_sort_order(schema, table.sort_order()),
           columns_of(schema), list_of(identifier_names(schema)),
           map_of(without_copies_of_runs(table.properties())), health_value(fitness_of(table))}};
}

std::optional<Description> describe_view(const Catalog& catalog, std::string_view name) {
  TableName parsed = TableName::parse(name);
  parsed.is_view = true;
  const auto state = catalog.impl().backend->load_view(parsed);
  if (!state) return std::nullopt;
  const ViewMetadata& view = state->metadata;
  Properties texts;
  for (const ViewText& text : view.version().texts) texts[text.dialect] = text.sql;
  return Description{str("name string, uuid string, location string, metadata_location string, "
                         "sql map<string, string>, columns list<struct<{}>>, "
                         "properties map<string, string>",
                         kColumnFacts),
                     {parsed.to_string(), view.uuid, view.location, state->location, map_of(texts),
                      columns_of(view.schema()), map_of(view.properties)}};
}

}  // namespace nunatak
