"""Reads of a table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cache
from operator import methodcaller
from typing import TYPE_CHECKING, Any, Self

from nunatak import _display, _native
from nunatak._libraries.duckdb import DuckDbSource
from nunatak._options import filled, listed, milliseconds
from nunatak._progress import progress
from nunatak._rows import Rows, columns_of
from nunatak._workers import read_part
from nunatak.exceptions import NotFoundError, ValidationError
from nunatak.expressions import AlwaysTrue, And, BooleanExpression, Filter
from nunatak.expressions._binding import for_reading
from nunatak.schema import Schema
from nunatak.table._tasks import FileScanTask
from nunatak.table.metadata import TableMetadata
from nunatak.table.snapshots import Snapshot

if TYPE_CHECKING:
    import pyarrow as pa

    from nunatak.io import FileIO
    from nunatak.table import Table

ALWAYS_TRUE = AlwaysTrue()
# For `since_snapshot_id`.
CREATION = -1


@dataclass(frozen=True, eq=False)
class DataScan(Rows, DuckDbSource):
    """A read of one version of a table. It may be run any number of times, from any thread."""

    _table: "Table" = field(repr=False)
    row_filter: BooleanExpression = ALWAYS_TRUE
    selected_fields: tuple[str, ...] = ("*",)
    snapshot_id: int | None = None
    limit: int | None = None
    ref: str | None = None
    as_of: datetime | int | None = None
    since_snapshot_id: int | None = None
    case_sensitive: bool = True
    # A method of the native table, and its arguments before the options.
    _source: tuple[Any, ...] = field(default=("scan",), repr=False)

    def _with(self, **changes: Any) -> Self:
        return type(self)(**{one.name: getattr(self, one.name) for one in fields(self)} | changes)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, one.name) for one in fields(self))

    def _bound(self) -> _native.Scan:
        options = filled(
            _native.ScanOptions(),
            limit=self.limit,
            snapshot_id=self.snapshot_id,
            ref=self.ref,
            as_of_ms=None if self.as_of is None else milliseconds(self.as_of),
            since_snapshot_id=self.since_snapshot_id,
        )

        def opened() -> _native.Scan:
            scan: _native.Scan = methodcaller(*self._source, options)(self._table._native)
            return scan

        whole: Callable[[], _native.Scan] = cache(opened)
        test = for_reading(self.row_filter, lambda path: whole().type_of(path))
        if self.selected_fields != ("*",):
            options.columns = whole().in_order(self.selected_fields)
        options.filter = test
        return opened()

    def _stream(self) -> _native.Stream:
        return self._bound().read()

    def _first_rows(self) -> _display.Grid:
        limit = _display.ROWS + 1 if self.limit is None else min(self.limit, _display.ROWS + 1)
        return Rows._first_rows(self._with(limit=limit))

    def _arrow_schema(self) -> "pa.Schema":
        import pyarrow as pa

        return pa.schema(self._with(limit=0)._stream())

    def _narrowed_to(self, columns: Iterable[str]) -> Self:
        """Only these of its top-level columns, unless it has a part of one of them."""
        is_simple = not any("." in name for name in self.selected_fields)
        return self._with(selected_fields=tuple(columns)) if is_simple else self

    def _scan_for_duckdb(self) -> "DataScan":
        return self

    def _for_duckdb(self) -> object:
        return self

    @property
    def table_metadata(self) -> TableMetadata:
        """Of the version of the table that it reads."""
        return self._table.metadata

    @property
    def io(self) -> "FileIO":
        """The table's."""
        return self._table.io

    def select(self, *field_names: str) -> Self:
        """Only those of its columns that have these names."""
        if "*" not in self.selected_fields:
            field_names = tuple(name for name in field_names if name in self.selected_fields)
        if not field_names:
            raise ValidationError(f"pass some of the scan's columns: {self.selected_fields}")
        return self._with(selected_fields=tuple(listed(field_names)))

    def filter(self, expr: Filter) -> Self:
        """Only the rows that pass this too."""
        return self._with(row_filter=And(self.row_filter, expr))

    def use_ref(self, name: str) -> Self:
        """As of a branch or a tag."""
        self.table_metadata._ref(name)
        return self._with(ref=name)

    def with_case_sensitive(self, case_sensitive: bool = True) -> Self:
        """The same rows: letter case matters only where it tells two columns apart."""
        return self._with(case_sensitive=case_sensitive)

    def snapshot(self) -> Snapshot | None:
        """The one that it reads."""
        if self.as_of is not None:
            return self._table.snapshot_as_of_timestamp(milliseconds(self.as_of))
        if self.snapshot_id is not None:
            return self.table_metadata.snapshot_by_id(self.snapshot_id)
        return self.table_metadata.snapshot_by_name(self.ref)

    def projection(self) -> Schema:
        """The columns that it gives."""
        return columns_of(self._bound())

    def schema(self) -> Schema:
        """The same as projection()."""
        return self.projection()

    def count(self) -> int:
        """Reads no data file whose rows the metadata accounts for."""
        with progress("count"):
            return self._bound().count()

    def plan_files(self) -> list[FileScanTask]:
        """A task for each data file that may have its rows."""
        planned = _native.plan_files(self._bound())
        return [FileScanTask(task, self.table_metadata, self.row_filter) for task in planned]

    def to_dask(self, partition_bytes: int = 128 << 20) -> Any:
        """A Dask frame, with a partition for about so many stored bytes. It plans at once."""
        import dask.dataframe as dd
        import pandas as pd

        if self.limit is not None:
            return dd.from_pandas(self.to_pandas(types_mapper=pd.ArrowDtype), npartitions=1)
        parts = _native.split_scan(self._bound(), partition_bytes)
        empty = self._with(limit=0).to_pandas(types_mapper=pd.ArrowDtype)
        return dd.from_map(read_part, parts, meta=empty, label="nunatak-scan")

    def to_ray(self, partition_bytes: int = 128 << 20) -> Any:
        """A Ray dataset, with a read task for about so many stored bytes. It plans at once."""
        import ray.data

        from nunatak._libraries.ray import dataset_of

        if self.limit is not None:
            return ray.data.from_arrow(self.to_arrow())
        return dataset_of(_native.split_scan(self._bound(), partition_bytes), self._arrow_schema())


class IncrementalAppendScan(DataScan):
    """The rows that appends added between two snapshots."""

    def from_snapshot_id_exclusive(self, from_snapshot_id: int) -> Self:
        """Begins after this snapshot."""
        return self._with(since_snapshot_id=from_snapshot_id)

    def from_snapshot_id_inclusive(self, from_snapshot_id: int) -> Self:
        """Begins with this snapshot."""
        first = self.table_metadata.snapshot_by_id(from_snapshot_id)
        if first is None:
            raise NotFoundError(f"there is no snapshot {from_snapshot_id}")
        return self._with(since_snapshot_id=first.parent_snapshot_id or CREATION)

    def to_snapshot_id_inclusive(self, to_snapshot_id: int) -> Self:
        """Ends with this snapshot."""
        return self._with(snapshot_id=to_snapshot_id)
