"""Lets scan_iceberg, sink_iceberg and write_iceberg of Polars take our tables and catalogs.

Polars knows only PyIceberg's, and has no hook for others. So each function is wrapped once Polars
is imported, and any other call goes on to Polars untouched.
"""

import sys
from collections.abc import Callable
from functools import wraps
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from nunatak.catalog import Catalog
from nunatak.exceptions import UnsupportedError, ValidationError
from nunatak.expressions import AlwaysTrue, _own_filter
from nunatak.expressions._binding import AsInSql
from nunatak.table import Table

# How Polars would do the work, which has no bearing on the rows.
_OF_POLARS = {
    *("reader_override", "use_metadata_statistics", "fast_deletion_count", "use_pyiceberg_filter"),
    *("engine", "maintain_order"),
}


def _refuse_others(options: dict[str, Any]) -> None:
    if others := sorted(k for k, v in options.items() if v is not None and k not in _OF_POLARS):
        raise UnsupportedError(
            f"{', '.join(others)}: for a Nunatak table, set its own or its catalog's properties"
        )


def _scan(
    source: Table | str,
    *,
    catalog: Catalog | None = None,
    snapshot_id: int | None = None,
    from_snapshot_id_exclusive: int | None = None,
    to_snapshot_id_inclusive: int | None = None,
    **options: Any,
) -> Any:
    from nunatak._libraries.polars import lazy_frame

    _refuse_others(options)
    table = _table(source, catalog)
    if from_snapshot_id_exclusive is None and to_snapshot_id_inclusive is None:
        return lazy_frame(table.scan(snapshot_id=snapshot_id))
    if snapshot_id is not None:
        raise ValidationError("pass snapshot_id or a range of snapshots, not both")
    appended = table.incremental_append_scan(
        from_snapshot_id_exclusive=from_snapshot_id_exclusive,
        to_snapshot_id_inclusive=to_snapshot_id_inclusive,
    )
    return lazy_frame(appended)


def _table(given: Any, catalog: Any) -> Table:
    table: Table = given if isinstance(given, Table) else catalog.load_table(given)
    return table


def _sink(
    frame: Any,
    target: Table | str,
    mode: str,
    *,
    catalog: Catalog | None = None,
    schema_mode: str | None = None,
    overwrite_filter: Any = None,
    partition_overwrite: str | None = None,
    create_if_not_exists: bool = False,
    create_namespace_if_not_exists: bool = False,
    snapshot_properties: dict[str, str] | None = None,
    **options: Any,
) -> Any:
    import polars as pl

    from nunatak._libraries.polars import same_filter

    _refuse_others(options)
    limits = [limit for limit in (overwrite_filter, partition_overwrite) if limit is not None]
    if mode not in ("append", "overwrite") or len(limits) > (mode == "overwrite"):
        raise ValidationError(
            'pass mode="append", or mode="overwrite" with at most one of overwrite_filter and '
            "partition_overwrite"
        )
    if schema_mode not in (None, "merge") or partition_overwrite not in (None, "dynamic"):
        raise UnsupportedError('pass only schema_mode="merge" and partition_overwrite="dynamic"')
    if catalog and create_if_not_exists and isinstance(target, str):
        if create_namespace_if_not_exists:
            catalog.create_namespace_if_not_exists(catalog.namespace_from(target))
        catalog.create_table_if_not_exists(target, frame)
    table = _table(target, catalog).refresh()
    if isinstance(overwrite_filter, pl.Expr):
        replaced = same_filter(overwrite_filter, table.to_polars().collect_schema())
    else:
        replaced = AsInSql(
            _own_filter(AlwaysTrue() if overwrite_filter is None else overwrite_filter)
        )
    with table.transaction() as transaction:
        if schema_mode:
            transaction.update_schema().union_by_name(frame).commit()
        if mode == "append":
            transaction.append(frame, snapshot_properties)
        elif partition_overwrite:
            transaction.dynamic_partition_overwrite(frame, snapshot_properties)
        else:
            transaction.overwrite(frame, replaced, snapshot_properties)
    return pl.DataFrame({"metadata_path": [table.metadata_location]})


def _write(*arguments: Any, **options: Any) -> None:
    _sink(*arguments, **options)


def _wrap(owner: object, name: str, ours: Callable[..., Any]) -> None:
    theirs: Any = getattr(owner, name, None)

    @wraps(theirs)
    def either(*arguments: Any, **options: Any) -> Any:
        is_ours = any(isinstance(one, Table | Catalog) for one in (*arguments, *options.values()))
        return (ours if is_ours else theirs)(*arguments, **options)

    if theirs:
        setattr(owner, name, either)


def _extend(polars: ModuleType) -> None:
    _wrap(polars, "scan_iceberg", _scan)
    _wrap(polars.LazyFrame, "sink_iceberg", _sink)
    _wrap(polars.DataFrame, "write_iceberg", _write)


class _AfterImport:
    """Finds nothing itself: it only adds a step to the loading of Polars."""

    _is_searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "polars" or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = find_spec(name)
        finally:
            self._is_searching = False
        if spec and spec.loader:
            spec.loader = _ThenExtend(spec.loader)  # type: ignore[assignment]
        return spec


class _ThenExtend:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        _extend(module)


def extend_polars() -> None:
    if hasattr(sys.modules.get("polars"), "DataFrame"):
        _extend(sys.modules["polars"])
    else:
        sys.meta_path.insert(0, _AfterImport())
