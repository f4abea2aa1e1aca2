#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "kernel/metadata/statistics.h"
#include "remote/rest_protocol/accept.h"
#include "rows/maintenance/add_files.h"
#include "rows/table/edits/keyed_writes.h"
#include "rows/table/impl.h"
#include "rows/table/transaction_impl.h"

namespace nunatak::python {
namespace {

using Names = std::vector<std::string>;
using Options = const WriteOptions&;
using Text = const std::string&;

// So that nanobind does not take the variant apart.
struct Change {
  SchemaChange change;
};

// A type travels as a schema of one column.
Type type_in(Text schema) { return parse_schema(schema).fields.at(0).type; }

void bind_schema_changes(nb::module_& module) {
  nb::class_<Change>(module, "SchemaChange")
      .def_static(
          "add",
          [](Text name, Text type, Text parent, bool required, Text doc, const Literal& value) {
            return Change{AddColumn{name, type_in(type), parent, required, doc, value}};
          })
      .def_static("drop", [](Text column) { return Change{DropColumn{column}}; })
      .def_static("rename",
                  [](Text column, Text name) { return Change{RenameColumn{column, name}}; })
      .def_static("move", [](Text column, Text after) { return Change{MoveColumn{column, after}}; })
      .def_static("widen",
                  [](Text column, Text type) { return Change{WidenColumn{column, type_in(type)}}; })
      .def_static("require",
                  [](Text column, bool flag) { return Change{SetColumnRequired{column, flag}}; })
      .def_static(
          "default",
          [](Text column, const Literal& value) { return Change{SetColumnDefault{column, value}}; })
      .def_static("describe",
                  [](Text column, Text doc) { return Change{SetColumnDoc{column, doc}}; })
      .def_static("identify",
                  [](const Names& columns) { return Change{SetIdentifierFields{columns}}; })
      .def_static("unite", [](Text schema) { return Change{UnionByName{parse_schema(schema)}}; });
}

void bind_writes(nb::class_<Transaction>& type) {
  type.def(
          "append",
          [](Transaction& self, const Stream& rows, Options options) {
            return self.append(rows.reader(), options);
          },
          kUnlocked)
      .def(
          "overwrite",
          [](Transaction& self, const Expression& filter, const Stream& rows, Options options) {
            return self.overwrite(filter, rows.reader(), options);
          },
          kUnlocked)
      .def(
          "overwrite_partitions",
          [](Transaction& self, const Stream& rows, Options options) {
            return self.overwrite_partitions(rows.reader(), options);
          },
          kUnlocked)
      .def_prop_rw(
          "appends_apart", [](Transaction& self) { return self.impl().appends_apart; },
          [](Transaction& self, bool flag) { self.impl().appends_apart = flag; })
      .def(
          "add_files",
          [](Transaction& self, const Names& paths, Text format, bool checks, Options options) {
            stage_added_files(self.impl().pending, paths, {format, {}, checks}, options);
          },
          kUnlocked)
      .def("delete_where", &Transaction::delete_where, kUnlocked)
      .def(
          "update",
          [](Transaction& self, const Expression& filter,
             const std::vector<std::pair<std::string, Literal>>& values, Options options) {
            std::vector<Assignment> assignments;
            assignments.reserve(values.size());
            for (const auto& [column, value] : values) assignments.push_back({column, value});
            return self.update(filter, assignments, options);
          },
          kUnlocked)
      .def(
          "upsert",
          [](Transaction& self, const Stream& rows, const Names& key, bool updates, bool inserts,
             bool partial, Options options) {
            return upsert_by_rules(self, rows.reader(), key, {updates, inserts, partial, true},
                                   options);
          },
          kUnlocked)
      .def(
          "apply_changes",
          [](Transaction& self, const Stream& rows, const Names& key, Options options,
             bool by_equality) {
            return self.apply_changes(rows.reader(), key, options, {by_equality});
          },
          kUnlocked);
}

// `changes` must not keep the transaction.
Table run_transaction(const Table& table, nb::handle changes) {
  return table.run_transaction([&](Transaction& transaction) {
    const nb::gil_scoped_acquire locked;
    try {
      changes(nb::cast(&transaction, nb::rv_policy::reference));
    } catch (const nb::python_error& error) {
      rethrow_if_worth_a_redo(error);
      throw;
    }
  });
}

void bind_refs(nb::module_& module, nb::class_<Transaction>& type) {
  bind_options<Retention>(module, "Retention")
      .def_rw("max_ref_age_ms", &Retention::max_ref_age_ms)
      .def_rw("max_snapshot_age_ms", &Retention::max_snapshot_age_ms)
      .def_rw("min_snapshots_to_keep", &Retention::min_snapshots_to_keep);
  type.def("set_ref",
           [](Transaction& self, Text name, bool is_tag, int64_t snapshot_id,
              const Retention& retention) {
             const RefOptions options{snapshot_id, retention, true};
             is_tag ? self.create_tag(name, options) : self.create_branch(name, options);
           })
      .def("drop_branch", &Transaction::drop_branch)
      .def("drop_tag", &Transaction::drop_tag)
      .def("rollback_to_snapshot", &Transaction::rollback_to_snapshot)
      .def("rollback_to_time", &Transaction::rollback_to_time)
      .def(
          "restore",
          [](Transaction& self, std::optional<int64_t> snapshot_id,
             std::optional<int64_t> as_of_ms) { self.restore({snapshot_id, as_of_ms}); },
          kUnlocked)
      .def("fast_forward", &Transaction::fast_forward)
      .def("publish_branch", &Transaction::publish_branch, kUnlocked)
      .def("cherry_pick", &Transaction::cherry_pick, kUnlocked);
}

}  // namespace

void bind_transactions(nb::module_& module) {
  bind_options<WriteOptions>(module, "WriteOptions")
      .def_rw("branch", &WriteOptions::branch)
      .def_rw("wap_id", &WriteOptions::wap_id)
      .def_rw("summary", &WriteOptions::summary);
  bind_result<WriteResult>(module, "WriteResult", "An updated row counts as deleted and added.")
      .def_ro("rows_added", &WriteResult::rows_added)
      .def_ro("rows_deleted", &WriteResult::rows_deleted);
  nb::class_<UpsertCounts>(module, "UpsertCounts")
      .def_ro("rows_updated", &UpsertCounts::updated)
      .def_ro("rows_inserted", &UpsertCounts::inserted);
  bind_schema_changes(module);

  nb::class_<Transaction> type(module, "Transaction");
  type.def_static("begin", [](const Table& table) { return table.begin(); })
      .def_static("run", &run_transaction, kUnlocked)
      .def("update_schema",
           [](Transaction& self, const std::vector<Change>& given, bool allow_incompatible) {
             std::vector<SchemaChange> changes;
             changes.reserve(given.size());
             for (const Change& one : given) changes.push_back(one.change);
             self.update_schema(changes, allow_incompatible);
           })
      .def("set_partitioning", &Transaction::set_partitioning)
      .def("set_sort_order", &Transaction::set_sort_order)
      .def("set_properties", &Transaction::set_properties)
      .def("remove_properties", &Transaction::remove_properties)
      .def("set_statistics",
           [](Transaction& self, Text json) {
             self.impl().pending.add(
                 {update::SetStatistics{StatisticsFile::parse(Json::parse(json), false)}});
           })
      .def("remove_statistics",
           [](Transaction& self, int64_t snapshot_id) {
             self.impl().pending.add({update::RemoveStatistics{snapshot_id}});
           })
      // A commit request of the REST spec, whose requirements each attempt checks again.
      .def(
          "add_request",
          [](Transaction& self, Text json) {
            self.impl().pending.add_recipe(
                [asked = rest::CommitRequest::read(Json::parse(json)).commit,
                 now = self.table().impl().context.runtime->now_ms()](const MetadataPtr& table) {
                  return rest::accept_commit(*table, asked, now).updates;
                });
          },
          kUnlocked)
      .def("table", &Transaction::table)
      .def("commit", &Transaction::commit, kUnlocked)
      // At once, since a traceback may keep the object for long. Nothing may be called after it.
      .def("end", [](Transaction& self) { const Transaction ended = std::move(self); }, kUnlocked);
  bind_writes(type);
  bind_refs(module, type);
}

}  // namespace nunatak::python
