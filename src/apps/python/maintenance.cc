#include "nunatak/maintenance.h"

#include "apps/python/module.h"

namespace nunatak::python {
namespace {

void bind_rewrites(nb::module_& module) {
  bind_options<RewriteOptions>(module, "RewriteOptions")
      .def_rw("where", &RewriteOptions::where)
      .def_rw("options", &RewriteOptions::options)
      .def_rw("sort_order", &RewriteOptions::sort_order)
      .def_rw("executor", &RewriteOptions::executor);
  bind_result<RewriteResult>(module, "RewriteResult", "What a rewrite removed and added.")
      .def_ro("removed_data_files", &RewriteResult::removed_data_files)
      .def_ro("added_data_files", &RewriteResult::added_data_files)
      .def_ro("failed_data_files", &RewriteResult::failed_data_files)
      .def_ro("removed_delete_files", &RewriteResult::removed_delete_files)
      .def_ro("added_delete_files", &RewriteResult::added_delete_files)
      .def_ro("removed_bytes", &RewriteResult::removed_bytes)
      .def_ro("added_bytes", &RewriteResult::added_bytes);
  bind_result<ManifestRewriteResult>(module, "ManifestRewriteResult", "Counts of manifests.")
      .def_ro("removed_manifests", &ManifestRewriteResult::removed_manifests)
      .def_ro("added_manifests", &ManifestRewriteResult::added_manifests);
  module.def("rewrite_data_files", rewrite_data_files, kUnlocked);
  module.def("rewrite_position_delete_files", rewrite_position_delete_files, kUnlocked);
  module.def("convert_equality_deletes", convert_equality_deletes, kUnlocked);
  module.def(
      "rewrite_manifests", [](const Table& table) { return rewrite_manifests(table); }, kUnlocked);
}

void bind_removals(nb::module_& module) {
  bind_options<ExpireOptions>(module, "ExpireOptions")
      .def_rw("older_than_ms", &ExpireOptions::older_than_ms)
      .def_rw("retain_last", &ExpireOptions::retain_last)
      .def_rw("snapshot_ids", &ExpireOptions::snapshot_ids);
  bind_result<ExpireResult>(module, "ExpireResult", "The snapshots and files that went.")
      .def_ro("snapshots", &ExpireResult::snapshots)
      .def_ro("data_files", &ExpireResult::data_files)
      .def_ro("position_delete_files", &ExpireResult::position_delete_files)
      .def_ro("equality_delete_files", &ExpireResult::equality_delete_files)
      .def_ro("manifests", &ExpireResult::manifests)
      .def_ro("manifest_lists", &ExpireResult::manifest_lists)
      .def_ro("statistics_files", &ExpireResult::statistics_files)
      .def_ro("spared_files", &ExpireResult::spared_files);
  bind_options<OrphanOptions>(module, "OrphanOptions")
      .def_rw("older_than_ms", &OrphanOptions::older_than_ms)
      .def_rw("dry_run", &OrphanOptions::dry_run)
      .def_rw("allow_short_retention", &OrphanOptions::allow_short_retention);
  module.def("expire_snapshots", expire_snapshots, kUnlocked);
  module.def("remove_orphan_files", remove_orphan_files, kUnlocked);
  module.def("purge_table", [](const Table& table) { purge_table(table); }, kUnlocked);
}

void bind_reports(nb::module_& module) {
  bind_result<TableHealth>(module, "TableHealth", "What the current snapshot is made of.")
      .def_ro("data_files", &TableHealth::data_files)
      .def_ro("data_bytes", &TableHealth::data_bytes)
      .def_ro("rows", &TableHealth::rows)
      .def_ro("deleted_rows", &TableHealth::deleted_rows)
      .def_ro("equality_deletes", &TableHealth::equality_deletes)
      .def_ro("delete_files", &TableHealth::delete_files)
      .def_ro("manifests", &TableHealth::manifests)
      .def_ro("snapshots", &TableHealth::snapshots);
  bind_options<MaintainOptions>(module, "MaintainOptions")
      .def_rw("dry_run", &MaintainOptions::dry_run)
      .def_rw("allow_short_retention", &MaintainOptions::allow_short_retention)
      .def_rw("list_files", &MaintainOptions::list_files)
      .def_rw("executor", &MaintainOptions::executor);
  bind_result<MaintenanceStep>(module, "MaintenanceStep", "One thing that was done, and why.")
      .def_ro("action", &MaintenanceStep::action)
      .def_ro("reason", &MaintenanceStep::reason)
      .def_ro("outcome", &MaintenanceStep::outcome)
      .def_ro("failed", &MaintenanceStep::failed)
      .def_ro("held", &MaintenanceStep::held)
      .def_ro("files", &MaintenanceStep::files);
  bind_result<MaintenanceReport>(module, "MaintenanceReport", "It has no steps if none would pay.")
      .def_ro("before", &MaintenanceReport::before)
      .def_ro("after", &MaintenanceReport::after)
      .def_ro("steps", &MaintenanceReport::steps);
  bind_result<Finding>(module, "Finding", "Damage, or with is_error false only a warning.")
      .def_ro("is_error", &Finding::is_error)
      .def_ro("file", &Finding::file)
      .def_ro("problem", &Finding::problem);
  bind_result<CheckReport>(module, "CheckReport", "What a check of every snapshot found.")
      .def_prop_ro("is_whole", &CheckReport::is_whole)
      .def_ro("findings", &CheckReport::findings)
      .def_ro("newest_whole_snapshot", &CheckReport::newest_whole_snapshot);
  module.def("health_of", health_of, kUnlocked);
  module.def("maintain", maintain, kUnlocked);
  module.def("check_table", check_table, kUnlocked);
}

}  // namespace

void bind_maintenance(nb::module_& module) {
  bind_rewrites(module);
  bind_removals(module);
  bind_reports(module);
  module.def(
      "compute_table_stats",
      [](const Table& table, const std::vector<std::string>& columns) {
        return compute_table_stats(table, {}, columns);
      },
      kUnlocked);
  module.def("compute_partition_stats", compute_partition_stats, "table"_a,
             "snapshot_id"_a = nb::none(), kUnlocked);
  module.def("rotate_encryption_key", rotate_encryption_key, kUnlocked);
}

}  // namespace nunatak::python
