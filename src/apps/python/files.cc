// A table's files: their descriptions, the manifests that list them, and their bytes.

#include <nanobind/stl/tuple.h>

#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "kernel/io/path.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/plan/wire.h"
#include "kernel/types/values.h"
#include "remote/stores/storage.h"
#include "rows/table/scan_impl.h"
#include "rows/workers/scan_parts.h"

namespace nunatak::python {
namespace {

using Text = const std::string&;

struct PlannedTask {
  Scan scan;
  TaskPtr task;
};

nb::object optional_bytes(const std::optional<std::string>& bytes) {
  return bytes ? nb::object(to_bytes(*bytes)) : nb::none();
}

template <auto kMetric>
nb::dict metric_of(const DataFile& file) {
  nb::dict by_id;
  for (const ColumnMetrics& column : file.metrics) {
    if (const auto& metric = column.*kMetric)
      by_id[nb::int_(column.field_id)] = to_python(Value(*metric));
  }
  return by_id;
}

void bind_data_file(nb::module_& module) {
  nb::class_<DataFile>(module, "DataFile")
      .def_prop_ro("content", [](const DataFile& file) { return static_cast<int>(file.content); })
      .def_ro("file_path", &DataFile::path)
      .def_prop_ro("file_format", [](const DataFile& file) { return name_of(file.format); })
      .def_ro("spec_id", &DataFile::spec_id)
      .def_prop_ro("partition",
                   [](const DataFile& file) { return to_python(Value(file.partition)); })
      .def_ro("record_count", &DataFile::record_count)
      .def_ro("file_size_in_bytes", &DataFile::size_bytes)
      .def_prop_ro("column_sizes", metric_of<&ColumnMetrics::size>)
      .def_prop_ro("value_counts", metric_of<&ColumnMetrics::values>)
      .def_prop_ro("null_value_counts", metric_of<&ColumnMetrics::nulls>)
      .def_prop_ro("nan_value_counts", metric_of<&ColumnMetrics::nans>)
      .def_prop_ro("lower_bounds", metric_of<&ColumnMetrics::lower>)
      .def_prop_ro("upper_bounds", metric_of<&ColumnMetrics::upper>)
      .def_prop_ro("key_metadata",
                   [](const DataFile& file) { return optional_bytes(file.key_metadata); })
      .def_ro("split_offsets", &DataFile::split_offsets)
      .def_ro("equality_ids", &DataFile::equality_ids)
      .def_ro("sort_order_id", &DataFile::sort_order_id)
      .def("__getstate__", [](const DataFile& file) { return to_bytes(wire::pack(file)); })
      .def("__setstate__", [](DataFile& file, const nb::bytes& state) {
        wire::unpack(view_of(state), *new (&file) DataFile());
      });
}

nb::object value_of_bound(Text type, const nb::bytes& bound) {
  return to_python(decode_bound(Type::parse(type), view_of(bound)));
}

void bind_tasks(nb::module_& module) {
  nb::class_<PlannedTask>(module, "PlannedTask")
      .def_prop_ro("file", [](const PlannedTask& self) { return self.task->entry.file; })
      .def_prop_ro("deletes",
                   [](const PlannedTask& self) {
                     std::vector<DataFile> files;
                     for (const EntryPtr& entry : self.task->deletes) files.push_back(entry->file);
                     return files;
                   })
      .def_prop_ro("has_residual",
                   [](const PlannedTask& self) { return !self.task->residual.is_true(); })
      .def("part", [](const PlannedTask& self) {
        return to_bytes(unlocked([&] { return part_of(self.scan, self.task); }));
      });
  module.def(
      "plan_files",
      [](const Scan& scan) {
        std::vector<PlannedTask> planned;
        for (TaskPtr& task : collect(scan.impl().tasks_with_metrics()))
          planned.push_back({scan, std::move(task)});
        return planned;
      },
      kUnlocked);
  module.def("read_part_anew",
             [](const nb::bytes& part, const std::vector<int>& ids, const Expression& filter) {
               const std::string_view bytes = view_of(part);
               const Unlocked unlocked;
               return Stream(read_part_anew(bytes, ids, filter, {.interrupted = interrupted}));
             });
}

void bind_manifests(nb::module_& module) {
  nb::class_<ManifestFile>(module, "ManifestFile").def("fields", [](const ManifestFile& self) {
    nb::list summaries;
    for (const FieldSummary& one : self.partitions.value_or(std::vector<FieldSummary>())) {
      summaries.append(nb::make_tuple(one.contains_null, one.contains_nan,
                                      optional_bytes(one.lower), optional_bytes(one.upper)));
    }
    return nb::make_tuple(self.path, self.length, self.spec_id, self.has_deletes,
                          self.sequence_number, self.min_sequence_number, self.added_snapshot_id,
                          self.added.files, self.existing.files, self.deleted.files,
                          self.added.rows, self.existing.rows, self.deleted.rows, summaries);
  });
  module.def(
      "read_manifest_list",
      [](const Table& table, int64_t snapshot_id) {
        const TableMetadata& metadata = table.impl().metadata();
        return read_manifest_list(table.impl().context, metadata, &metadata.snapshot(snapshot_id));
      },
      kUnlocked);
  module.def(
      "read_manifest",
      [](const Table& table, const ManifestFile& manifest) {
        std::vector<std::tuple<int, int64_t, int64_t, std::optional<int64_t>, DataFile>> entries;
        for (ManifestReader reader(table.impl().context, table.impl().metadata(), manifest);
             reader.next();) {
          ManifestEntry entry = reader.whole_entry();
          entries.emplace_back(static_cast<int>(entry.status), entry.snapshot_id,
                               entry.sequence_number, entry.file_sequence_number,
                               std::move(entry.file));
        }
        return entries;
      },
      kUnlocked);
}

void bind_storage(nb::module_& module) {
  struct Input {
    std::shared_ptr<InputFile> file;
    int64_t size;
  };
  nb::class_<Input>(module, "InputFile")
      .def_ro("size", &Input::size)
      .def("read", [](const Input& self, int64_t offset, int64_t length) {
        return to_bytes(unlocked([&] { return self.file->read(offset, length); }));
      });

  struct Store {
    std::shared_ptr<FileIO> io;
  };
  nb::class_<Store>(module, "Storage")
      .def_static("of_table", [](const Table& table) { return Store{table.impl().context.io}; })
      .def_static(
          "of_settings",
          [](const Properties& settings) {
            return Store{make_storage(settings, std::make_shared<Runtime>(ResourceOptions()))};
          })
      .def(
          "open",
          [](const Store& self, Text path) {
            auto file = self.io->open(absolute_location(path));
            return Input{file, file->size()};
          },
          kUnlocked)
      .def(
          "read_metadata",
          [](const Store& self, Text path) {
            return to_json(*read_metadata(*self.io, absolute_location(path)));
          },
          kUnlocked)
      .def("write",
           [](const Store& self, Text path, const nb::bytes& content) {
             const std::string_view bytes = view_of(content);
             const Unlocked unlocked;
             self.io->write_file(absolute_location(path), bytes);
           })
      .def(
          "remove", [](const Store& self, Text path) { self.io->remove(absolute_location(path)); },
          kUnlocked)
      .def(
          "settings_for", [](const Store& self, Text path) { return self.io->settings_for(path); },
          kUnlocked);
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_data_file(module);
  module.def("value_of_bound", value_of_bound);
  bind_tasks(module);
  bind_manifests(module);
  bind_storage(module);
}

}  // namespace nunatak::python
