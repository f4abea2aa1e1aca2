"""Keeping a table fast, small and sound. Each call works on the newest version, and commits."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self, TypeVar

from nunatak import _native
from nunatak._native import (
    CheckReport,
    ExpireResult,
    Finding,
    MaintenanceReport,
    MaintenanceStep,
    ManifestRewriteResult,
    RewriteResult,
    TableHealth,
)
from nunatak._options import Properties, filled, listed, milliseconds, texts_of
from nunatak._progress import progress
from nunatak._workers import Executor, callbacks
from nunatak.expressions import Filter
from nunatak.expressions._binding import for_reading
from nunatak.table._scan import ALWAYS_TRUE

if TYPE_CHECKING:
    from nunatak.table import Table

__all__ = [
    "CheckReport",
    "ExpireResult",
    "ExpireSnapshots",
    "Finding",
    "MaintenanceReport",
    "MaintenanceStep",
    "MaintenanceTable",
    "ManifestRewriteResult",
    "RewriteResult",
    "TableHealth",
]

_Result = TypeVar("_Result")


class MaintenanceTable:
    """Nothing here changes the rows of a snapshot that stays."""

    def __init__(self, table: "Table") -> None:
        self._table = table

    def _run(self, procedure: Callable[..., _Result], *arguments: Any) -> _Result:
        with progress(procedure.__name__.replace("_", " ")):
            result = procedure(self._table._native, *arguments)
        self._table.refresh()
        return result

    def run(
        self,
        *,
        dry_run: bool = False,
        allow_short_retention: bool = False,
        executor: Executor | None = None,
    ) -> MaintenanceReport:
        """Does what pays, as `nunatak maintain` does. A step that fails is in the report.

        In a dry run, each step has the files that it would delete.
        """
        with callbacks() as watch:
            options = filled(
                _native.MaintainOptions(),
                dry_run=dry_run,
                list_files=dry_run,
                allow_short_retention=allow_short_retention,
                executor=watch.executor(executor),
            )
            return self._run(_native.maintain, options)

    def rewrite_data_files(
        self,
        where: Filter = ALWAYS_TRUE,
        *,
        sort_order: str = "",
        options: Properties | None = None,
        executor: Executor | None = None,
    ) -> RewriteResult:
        """Compacts. `sort_order` may be "zorder(…)" or "hilbert(…)"; `options` are Spark's."""
        with callbacks() as watch:
            request = filled(
                _native.RewriteOptions(),
                where=for_reading(where, self._table.scan()._bound().type_of),
                sort_order=sort_order,
                options=texts_of(options),
                executor=watch.executor(executor),
            )
            return self._run(_native.rewrite_data_files, request)

    def rewrite_position_delete_files(self, *, options: Properties | None = None) -> RewriteResult:
        """Compacts delete files. `options` are Spark's."""
        request = filled(_native.RewriteOptions(), options=texts_of(options))
        return self._run(_native.rewrite_position_delete_files, request)

    def convert_equality_deletes(self) -> RewriteResult:
        """Replaces them by position deletes or vectors, which are cheaper to read."""
        return self._run(_native.convert_equality_deletes)

    def rewrite_manifests(self) -> ManifestRewriteResult:
        """Groups the entries anew, by partition."""
        return self._run(_native.rewrite_manifests)

    def expire_snapshots(self) -> "ExpireSnapshots":
        """Begins an expiry, which commit() runs."""
        return ExpireSnapshots(self)

    def remove_orphan_files(
        self,
        older_than: datetime | None = None,
        *,
        dry_run: bool = False,
        allow_short_retention: bool = False,
    ) -> list[str]:
        """Deletes files that no snapshot names, by default once they are three days old."""
        options = filled(
            _native.OrphanOptions(),
            older_than_ms=None if older_than is None else milliseconds(older_than),
            dry_run=dry_run,
            allow_short_retention=allow_short_retention,
        )
        return self._run(_native.remove_orphan_files, options)

    def compute_table_stats(self, columns: Iterable[str] | None = None) -> str:
        """Estimates each column's distinct values, and gives the new file's path."""
        return self._run(_native.compute_table_stats, listed(columns))

    def compute_partition_stats(self) -> str:
        """Gives the new file's path, or "" for a table without snapshots or partitions."""
        return self._run(_native.compute_partition_stats)

    def rotate_encryption_key(self) -> None:
        """Wraps the table's keys with the master key's current version. It rewrites no data."""
        self._run(_native.rotate_encryption_key)

    def health(self) -> TableHealth:
        """Counts small files, deletes and snapshots."""
        return _native.health_of(self._table._native)

    def check(self, *, deep: bool = False) -> CheckReport:
        """Looks for damage in every snapshot. `deep` also reads every row."""
        with progress("check"):
            return _native.check_table(self._table._native, deep)


class ExpireSnapshots:
    """Expires snapshots and deletes their files. With no choice, the table's properties decide."""

    def __init__(self, maintenance: MaintenanceTable) -> None:
        self._maintenance = maintenance
        self._options = _native.ExpireOptions()

    def by_id(self, snapshot_id: int) -> Self:
        """Expires this snapshot."""
        return self.by_ids([snapshot_id])

    def by_ids(self, snapshot_ids: Iterable[int]) -> Self:
        """Expires these snapshots."""
        self._options.snapshot_ids = [*self._options.snapshot_ids, *snapshot_ids]
        if self._options.older_than_ms is None:
            self._options.older_than_ms = 0  # So that age alone expires no other.
        return self

    def older_than(self, dt: datetime) -> Self:
        """Expires those from before this time. One with no zone is in UTC."""
        self._options.older_than_ms = milliseconds(dt)
        return self

    def retain_last(self, count: int) -> Self:
        """Keeps at least so many of each branch's newest."""
        self._options.retain_last = count
        return self

    def commit(self) -> ExpireResult:
        """Expires them, and deletes the files that only they had."""
        return self._maintenance._run(_native.expire_snapshots, self._options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.commit()
