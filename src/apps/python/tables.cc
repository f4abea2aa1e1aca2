// Tables and scans.

#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "rows/table/scan_impl.h"

namespace nunatak::python {

namespace {

// In the order of the scan's columns, with "*" spelled out. Metadata columns come last.
std::vector<std::string> in_order(const Scan& scan, std::vector<std::string> names) {
  const Fields& known = scan.impl().known_columns();
  if (std::erase(names, "*") > 0) {
    for (const Field& field : scan.schema().fields) names.push_back(field.name);
  }
  std::ranges::stable_sort(names, {},
                           [&](const std::string& name) { return resolve_name(known, name); });
  return names;
}

}  // namespace

void bind_tables(nb::module_& module) {
  bind_options<ScanOptions>(module, "ScanOptions")
      .def_rw("columns", &ScanOptions::columns)
      .def_rw("filter", &ScanOptions::filter)
      .def_rw("limit", &ScanOptions::limit)
      .def_rw("snapshot_id", &ScanOptions::snapshot_id)
      .def_rw("as_of_ms", &ScanOptions::as_of_ms)
      .def_rw("ref", &ScanOptions::ref)
      .def_rw("since_snapshot_id", &ScanOptions::since_snapshot_id);

  nb::class_<Scan>(module, "Scan")
      .def("schema_json", [](const Scan& scan) { return schema_json(scan.schema()); })
      .def(
          "read", [](const Scan& scan) { return Stream(scan.read()); }, kUnlocked)
      .def("count", &Scan::count, kUnlocked)
      .def("in_order", in_order)
      // None for a column that the filter's binding will refuse.
      .def("type_of", [](const Scan& scan, const std::vector<std::string>& column) {
        std::optional<std::string> type;
        tolerating({kNotFound, kInvalidArgument}, [&] {
          type = resolve(scan.impl().known_columns(), column).back()->type.to_string();
        });
        return type;
      });

  nb::class_<Table>(module, "Table")
      .def_prop_ro("name",
                   [](const Table& table) {
                     const TableName& name = table.impl().name;
                     Namespace parts = name.space;
                     parts.push_back(table.impl().name.name.empty() ? table.name() : name.name);
                     return parts;
                   })
      .def_prop_ro("metadata_location", &Table::metadata_location)
      .def(
          "metadata_json", [](const Table& table) { return to_json(table.impl().metadata()); },
          kUnlocked)
      // Another version, with the access and the rules that came with this one.
      .def(
          "at",
          [](const Table& table, const std::string& json, const std::string& location) {
            auto version = std::make_shared<TableMetadata>(parse_metadata(json));
            version->read_rules = table.impl().metadata().read_rules;
            LoadedTable other = table.impl();
            other.state = {std::move(version), location};
            table.impl().require_same(other.state);
            return Table(std::make_shared<LoadedTable>(std::move(other)));
          },
          kUnlocked)
      .def_prop_ro("data_folder",
                   [](const Table& table) { return data_folder(table.impl().metadata()); })
      .def_prop_ro("metadata_folder",
                   [](const Table& table) { return metadata_folder(table.impl().metadata()); })
      .def("scan", &Table::scan, kUnlocked)
      .def("inspect", &Table::inspect, kUnlocked)
      .def(
          "changes",
          [](const Table& table, bool pair_updates, std::vector<std::string> key,
             const ScanOptions& scan) {
            return table.changes({scan, pair_updates, std::move(key)});
          },
          kUnlocked)
      .def("refresh", &Table::refresh, kUnlocked);
}

}  // namespace nunatak::python
