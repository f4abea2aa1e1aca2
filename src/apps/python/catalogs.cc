// Catalogs, and SQL on them.

#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "kernel/base/text.h"
#include "kernel/metadata/evolution.h"
#include "nunatak/migration.h"
#include "nunatak/sql.h"
#include "remote/connect/configuration.h"
#include "rows/maintenance/describe.h"
#include "rows/table/impl.h"
#include "sql/session/session.h"
#include "sql/statements/driver_calls.h"

namespace nunatak::python {
namespace {

using Text = const std::string&;

Catalog connect_to(Text name, const Properties& properties, int64_t memory_bytes, int threads) {
  return connect({.name = name,
                  .properties = properties,
                  .memory_bytes = memory_bytes,
                  .threads = threads,
                  .on_warning = log_warning,
                  .interrupted = interrupted});
}

// `find` takes a name, and gives None, or what a Frame has.
auto frames_of(nb::callable find) {
  return [callback = Callback(std::move(find), kInvalidArgument)](Text name) {
    return callback.with([&](const nb::callable& function) -> std::optional<Frame> {
      const nb::object found = function(name);
      if (found.is_none()) return std::nullopt;
      return Frame{
          [read = reader_of(nb::cast<nb::callable>(found[0])), name] { return read(name); },
          nb::cast<std::optional<int64_t>>(found[1]), nb::cast<bool>(found[2])};
    });
  };
}

struct Outcome {
  std::optional<Stream> rows;
  int64_t rows_inserted, rows_updated, rows_deleted;
  std::string message;
};

Outcome outcome_of(SqlResult result) {
  return {result.has_rows() ? std::optional(Stream(std::move(result.rows))) : std::nullopt,
          result.rows_inserted, result.rows_updated, result.rows_deleted, result.message};
}

// Of a script, gives the last statement's outcome.
Outcome run_sql(SqlSession& session, Text text, const std::vector<Literal>& parameters,
                const std::map<std::string, Literal>& named, nb::callable find_frame) {
  session.impl().find_frame = frames_of(std::move(find_frame));
  const Unlocked unlocked;
  return outcome_of(!named.empty()       ? session.execute_named(text, named)
                    : parameters.empty() ? sql::last_result_of(session.impl(), text)
                                         : session.execute(text, parameters));
}

Outcome run_many(SqlSession& session, Text text, std::vector<std::string> names,
                 std::vector<std::vector<Literal>> rows, nb::callable find_frame) {
  session.impl().find_frame = frames_of(std::move(find_frame));
  const Unlocked unlocked;
  return outcome_of(sql::execute_many(session.impl(), text, {std::move(names), std::move(rows)}));
}

std::vector<SqlRefusal> check_sql(SqlSession& session, Text text, nb::callable find_frame) {
  session.impl().find_frame = frames_of(std::move(find_frame));
  const Unlocked unlocked;
  return session.check(text);
}

void bind_sql(nb::module_& module) {
  nb::class_<Outcome>(module, "SqlOutcome")
      .def_ro("rows", &Outcome::rows)
      .def_ro("rows_inserted", &Outcome::rows_inserted)
      .def_ro("rows_updated", &Outcome::rows_updated)
      .def_ro("rows_deleted", &Outcome::rows_deleted)
      .def_ro("message", &Outcome::message);
  nb::class_<SqlRefusal>(module, "SqlRefusal")
      .def_ro("line", &SqlRefusal::line)
      .def_ro("column", &SqlRefusal::column)
      .def_ro("message", &SqlRefusal::message);
  nb::class_<SqlSession>(module, "SqlSession")
      .def(
          "__init__",
          [](SqlSession* self, const Catalog& catalog, const std::optional<std::string>& dialect,
             const Properties& variables) {
            new (self) SqlSession(
                catalog,
                {dialect ? std::optional(sql::parse_dialect(*dialect)) : std::nullopt, variables});
          },
          nb::arg(), nb::arg().none(), nb::arg())
      .def_prop_rw(
          "dialect", [](SqlSession& self) { return self.impl().settings.dialect; },
          [](SqlSession& self, const std::string& name) {
            if (!name.empty()) sql::parse_dialect(name);
            self.impl().settings.dialect = to_lower(name);
          })
      .def_prop_rw(
          "autocommit", [](SqlSession& self) { return self.impl().autocommit; },
          [](SqlSession& self, bool is_on) { self.impl().autocommit = is_on; })
      .def_prop_ro("in_transaction", &SqlSession::in_transaction)
      .def("attach", &SqlSession::attach)
      .def("run_many", run_many)
      .def("check", check_sql)
      .def("run", run_sql);
}

void bind_inspection(nb::module_& module) {
  module.def("describe_catalog",
             [](const Catalog& catalog) { return describe_catalog(catalog).to_json(); });
  module.def(
      "describe_namespace",
      [](const Catalog& catalog, Text name) { return describe_namespace(catalog, name).to_json(); },
      kUnlocked);
  module.def(
      "describe_table", [](const Table& table) { return describe_table(table).to_json(); },
      kUnlocked);
  bind_result<Registration>(module, "Registration", "What became of a namespace, table or view.")
      .def_ro("name", &Registration::name)
      .def_ro("type", &Registration::type)
      .def_prop_ro("outcome",
                   [](const Registration& self) {
                     constexpr std::array kNames{"added", "present", "failed"};
                     return kNames.at(static_cast<size_t>(self.outcome));
                   })
      .def_ro("detail", &Registration::detail);
  module.def(
      "register_all",
      [](const Catalog& source, const Catalog& target, Text space, bool dry_run) {
        return register_all(source, target, {space, dry_run});
      },
      kUnlocked);
  module.def(
      "adopt_table", [](const Table& table, bool force) { return adopt_table(table, {force}); },
      kUnlocked);
  module.def(
      "adopt_all",
      [](const Catalog& catalog, std::string_view space, bool force) {
        return adopt_all(catalog, space, {force});
      },
      kUnlocked);
  module.def("relocate_warehouse", relocate_warehouse, kUnlocked);
}

}  // namespace

void bind_catalogs(nb::module_& module) {
  module.def("downcasts_nanoseconds", [] { return Configuration::read().downcasts_nanoseconds; });
  module.def("parse_name", parse_name);
  module.def("format_name", format_name);
  module.def("version_of_new_table", version_of_new_table);

  bind_options<TableDefinition>(module, "TableDefinition")
      .def_prop_rw(
          "schema", [](const TableDefinition& self) { return schema_json(self.schema); },
          [](TableDefinition& self, Text json) { self.schema = parse_schema(json); })
      .def_rw("partition_by", &TableDefinition::partition_by)
      .def_rw("sort_by", &TableDefinition::sort_by)
      .def_rw("identifier_fields", &TableDefinition::identifier_fields)
      .def_rw("location", &TableDefinition::location)
      .def_rw("properties", &TableDefinition::properties);

  nb::class_<Catalog>(module, "Catalog")
      .def_static("connect", connect_to, kUnlocked)
      .def_prop_ro("name", &Catalog::name)
      .def_prop_ro("properties", &Catalog::properties)
      .def_prop_ro("settings", [](const Catalog& self) { return self.impl().settings; })
      .def("create_namespace", &Catalog::create_namespace, kUnlocked)
      .def("drop_namespace", &Catalog::drop_namespace, kUnlocked)
      .def("has_namespace", &Catalog::has_namespace, kUnlocked)
      .def("list_namespaces", &Catalog::list_namespaces, kUnlocked)
      .def("namespace_properties", &Catalog::namespace_properties, kUnlocked)
      .def("update_namespace", &Catalog::update_namespace, kUnlocked)
      .def("table", &Catalog::table, kUnlocked)
      .def("has_table", &Catalog::has_table, kUnlocked)
      .def("list_tables", &Catalog::list_tables, kUnlocked)
      .def("list_views", &Catalog::list_views, kUnlocked)
      .def("begin_create", &Catalog::begin_create, kUnlocked)
      .def("register_table", &Catalog::register_table, kUnlocked)
      .def("rename_table", &Catalog::rename_table, kUnlocked)
      .def("drop_table", &Catalog::drop_table, kUnlocked)
      .def("restore_table", &Catalog::restore_table, kUnlocked)
      .def("open_path", &Catalog::open_path, kUnlocked);
  bind_sql(module);
  bind_inspection(module);
}

}  // namespace nunatak::python
