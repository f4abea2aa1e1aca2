// Filters, tables and scans.

#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "kernel/base/text.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/types/value_text.h"
#include "rows/table/scan_impl.h"

namespace nunatak::python {
namespace {

Literal typed_literal(std::string_view type_name, std::string_view text) {
  const Type type = Type::parse(type_name);
  if (auto value = parse_value(type, text)) return {type, std::move(*value)};
  fail(kInvalidArgument, "{} is not a valid {}", excerpt(text), type_name);
}

void bind_files(nb::module_& module) {
  bind_result<DataFile>(module, "DataFile", "A data file or a delete file.")
      .def_ro("file_path", &DataFile::path)
      .def_prop_ro("file_format", [](const DataFile& file) { return name_of(file.format); })
      .def_ro("spec_id", &DataFile::spec_id)
      .def_ro("record_count", &DataFile::record_count)
      .def_ro("file_size_in_bytes", &DataFile::size_bytes);
  module.def(
      "plan_files",
      [](const Scan& scan) {
        std::vector<std::pair<DataFile, std::vector<DataFile>>> planned;
        for (const TaskSource tasks = scan.impl().tasks(); const TaskPtr task = tasks();) {
          auto& deletes = planned.emplace_back(task->entry.file, std::vector<DataFile>()).second;
          for (const EntryPtr& entry : task->deletes) deletes.push_back(entry->file);
        }
        return planned;
      },
      kUnlocked);
}

}  // namespace

void bind_filters(nb::module_& module) {
  nb::class_<Literal>(module, "Literal")
      .def(nb::init<>())
      .def_static("text", [](std::string text) { return Literal(std::move(text)); })
      .def_static("boolean", [](bool flag) { return Literal(flag); })
      .def_static("number",
                  [](std::string digits) {
                    Literal number(std::move(digits));
                    number.kind = Literal::Kind::kNumber;
                    return number;
                  })
      .def_static("typed", typed_literal);

  using Op = Expression::Op;
  nb::enum_<Op>(module, "Op")
      .value("AND", Op::kAnd)
      .value("OR", Op::kOr)
      .value("NOT", Op::kNot)
      .value("IS_NULL", Op::kIsNull)
      .value("LESS", Op::kLess)
      .value("LESS_OR_EQUAL", Op::kLessOrEqual)
      .value("IN", Op::kIn)
      .value("STARTS_WITH", Op::kStartsWith);
  nb::class_<Expression>(module, "Expression")
      .def_static("parse", Expression::parse)
      .def_static("of",
                  [](Op op, std::vector<Expression> operands) {
                    return Expression{op, std::move(operands)};
                  })
      .def_static("test",
                  [](Op op, std::vector<std::string> column, std::vector<Literal> literals) {
                    return Expression{op, {}, std::move(column), std::move(literals)};
                  });
}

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
      .def("count", &Scan::count, kUnlocked);
  bind_files(module);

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
      .def("scan", &Table::scan, kUnlocked)
      .def("inspect", &Table::inspect, kUnlocked)
      .def(
          "changes",
          [](const Table& table, const ScanOptions& scan, bool pair_updates,
             std::vector<std::string> key) {
            return table.changes({scan, pair_updates, std::move(key)});
          },
          kUnlocked)
      .def("refresh", &Table::refresh, kUnlocked);
}

}  // namespace nunatak::python
