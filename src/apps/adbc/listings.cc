#include "apps/adbc/listings.h"

#include <arrow-adbc/adbc.h>

#include "kernel/expr/predicate.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/cells.h"
#include "sql/session/naming/information_schema.h"
#include "sql/statements/driver_calls.h"
#include "sql/statements/statement.h"

namespace nunatak::adbc {
namespace {

using arrow::field;
using arrow::int16;
using arrow::int32;
using arrow::utf8;

constexpr const char* kTable = "TABLE";
constexpr const char* kView = "VIEW";

std::shared_ptr<arrow::DataType> list_of(const arrow::FieldVector& members) {
  return arrow::list(arrow::struct_(members));
}

std::shared_ptr<arrow::Schema> objects_schema() {
  const auto columns =
      list_of({field("column_name", utf8(), false), field("ordinal_position", int32()),
               field("remarks", utf8()), field("xdbc_data_type", int16()),
               field("xdbc_type_name", utf8()), field("xdbc_column_size", int32()),
               field("xdbc_decimal_digits", int16()), field("xdbc_num_prec_radix", int16()),
               field("xdbc_nullable", int16()), field("xdbc_column_def", utf8()),
               field("xdbc_sql_data_type", int16()), field("xdbc_datetime_sub", int16()),
               field("xdbc_char_octet_length", int32()), field("xdbc_is_nullable", utf8()),
               field("xdbc_scope_catalog", utf8()), field("xdbc_scope_schema", utf8()),
               field("xdbc_scope_table", utf8()), field("xdbc_is_autoincrement", arrow::boolean()),
               field("xdbc_is_generatedcolumn", arrow::boolean())});
  const auto usages =
      list_of({field("fk_catalog", utf8()), field("fk_db_schema", utf8()),
               field("fk_table", utf8(), false), field("fk_column_name", utf8(), false)});
  const auto constraints =
      list_of({field("constraint_name", utf8()), field("constraint_type", utf8(), false),
               field("constraint_column_names", arrow::list(utf8()), false),
               field("constraint_column_usage", usages)});
  const auto tables =
      list_of({field("table_name", utf8(), false), field("table_type", utf8(), false),
               field("table_columns", columns), field("table_constraints", constraints)});
  const auto spaces = list_of({field("db_schema_name", utf8()), field("db_schema_tables", tables)});
  return arrow::schema({field("catalog_name", utf8()), field("catalog_db_schemas", spaces)});
}

Rows rows_of(const Batch& batch) { return {batch->schema(), each_batch_of({batch})}; }

bool matches(std::string_view name, const std::optional<std::string>& pattern) {
  return !pattern || matches_like(name, *pattern);
}

class ObjectLister {
 public:
  ObjectLister(sql::Session& session, const ObjectFilter& filter)
      : session_(session), filter_(filter) {}

  Value spaces_of(const Catalog& catalog) const {
    if (filter_.depth == ADBC_OBJECT_DEPTH_CATALOGS) return {};
    Value::List spaces;
    for (const Namespace& space : sql::namespaces_of(catalog)) {
      if (matches(format_name(space), filter_.space))
        spaces.emplace_back(Value::List{format_name(space), tables_in(catalog, space)});
    }
    return Value(std::move(spaces));
  }

 private:
  Value tables_in(const Catalog& catalog, const Namespace& space) const {
    if (filter_.depth == ADBC_OBJECT_DEPTH_DB_SCHEMAS) return {};
    const bool has_columns = filter_.depth != ADBC_OBJECT_DEPTH_TABLES;
    Value::List tables;
    for (const bool views : {false, true}) {
      const std::string type = views ? kView : kTable;
      if (filter_.table_types && !filter_.table_types->contains(type)) continue;
      for (const std::string& name : session_.workspace.names_in(catalog, space, views)) {
        if (!matches(name, filter_.table)) continue;
        // Iceberg enforces no constraints.
        tables.emplace_back(Value::List{
            name, type, has_columns ? columns_of({catalog, {space, name, views}}) : Value(),
            has_columns ? Value(Value::List()) : Value()});
      }
    }
    return Value(std::move(tables));
  }

  Value columns_of(const sql::FullName& table) const {
    Value::List columns;
    int64_t position = 0;
    for (const Field& column : session_.workspace.columns_later(table)()) {
      ++position;
      if (!matches(column.name, filter_.column)) continue;
      Value::List row(19);
      row[0] = column.name;
      row[1] = position;
      if (!column.doc.empty()) row[2] = column.doc;
      row[4] = sql::spell_type(column.type, session_.quoting());
      if (!column.write_default.is_null()) row[9] = format_value(column.type, column.write_default);
      row[13] = std::string(column.required ? "NO" : "YES");
      columns.emplace_back(std::move(row));
    }
    return Value(std::move(columns));
  }

  sql::Session& session_;
  const ObjectFilter& filter_;
};

}  // namespace

Rows list_objects(sql::Session& session, const ObjectFilter& filter) {
  std::vector<Value::List> rows;
  for (const auto& [name, catalog] : session.catalogs) {
    if (matches(name, filter.catalog))
      rows.push_back({name, ObjectLister(session, filter).spaces_of(catalog)});
  }
  return rows_of(make_batch(objects_schema(), rows));
}

Rows list_table_types() {
  return rows_of(make_batch(arrow::schema({field("table_type", utf8(), false)}),
                            {{std::string(kTable)}, {std::string(kView)}}));
}

Rows list_info(const std::optional<std::set<uint32_t>>& codes) {
  const auto schema = arrow::schema(
      {field("info_name", arrow::uint32(), false),
       field("info_value",
             arrow::dense_union(
                 {field("string_value", utf8()), field("bool_value", arrow::boolean()),
                  field("int64_value", arrow::int64()), field("int32_bitmask", int32()),
                  field("string_list", arrow::list(utf8())),
                  field("int32_to_int32_list_map", arrow::map(int32(), arrow::list(int32())))}))});
  const std::map<uint32_t, Value> known{
      {ADBC_INFO_VENDOR_NAME, std::string("Nunatak")},
      {ADBC_INFO_VENDOR_VERSION, std::string(NUNATAK_VERSION)},
      {ADBC_INFO_VENDOR_SQL, true},
      {ADBC_INFO_VENDOR_SUBSTRAIT, false},
      {ADBC_INFO_DRIVER_NAME, std::string("ADBC Nunatak driver")},
      {ADBC_INFO_DRIVER_VERSION, std::string(NUNATAK_VERSION)},
      {ADBC_INFO_DRIVER_ARROW_VERSION, std::string(ARROW_VERSION_STRING)},
      {ADBC_INFO_DRIVER_ADBC_VERSION, int64_t{ADBC_VERSION_1_1_0}}};

  const auto batch = unwrap(arrow::RecordBatchBuilder::Make(schema, arrow::default_memory_pool()));
  auto& values = *batch->GetFieldAs<arrow::DenseUnionBuilder>(1);
  for (const auto& [code, value] : known) {
    if (codes && !codes->contains(code)) continue;
    const int member = value.is<std::string>() ? 0 : value.is<bool>() ? 1 : 2;
    check(batch->GetFieldAs<arrow::UInt32Builder>(0)->Append(code));
    check(values.Append(static_cast<int8_t>(member)));
    append_value(*values.child(member), value);
  }
  return rows_of(unwrap(batch->Flush()));
}

Fields columns_of_table(sql::Session& session, const sql::Parts& name) {
  Fields fields;
  sql::as_one_statement(session, [&] {
    const sql::Found found = sql::require_object(session, session.scope, name);
    if (!found.suffix.empty()) fail(kNotFound, "there is no table {}", format_name(name));
    fields = session.workspace.columns_later(found.name)();
  });
  return fields;
}

}  // namespace nunatak::adbc
