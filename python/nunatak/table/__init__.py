"""Tables."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from os import fspath
from typing import TYPE_CHECKING, Any, Self

from nunatak import _display, _native
from nunatak._frames import rows_if_in_memory, stream_of
from nunatak._native import DataFile, UpsertResult, WriteResult
from nunatak._options import Path, Properties, listed, milliseconds, name_of, paths_of
from nunatak.expressions import Filter
from nunatak.partitioning import PartitionSpec
from nunatak.schema import Schema
from nunatak.table._scan import ALWAYS_TRUE, DataScan, FileScanTask
from nunatak.table._transaction import Transaction
from nunatak.table._writes import Result, Writes
from nunatak.table.inspect import InspectTable
from nunatak.table.maintenance import MaintenanceTable
from nunatak.table.metadata import TableMetadata
from nunatak.table.snapshots import Snapshot, SnapshotLogEntry, SnapshotRef
from nunatak.table.sorting import SortOrder

if TYPE_CHECKING:
    import polars as pl

    from nunatak.catalog import Catalog

__all__ = [
    "ALWAYS_TRUE",
    "DataFile",
    "DataScan",
    "FileScanTask",
    "StaticTable",
    "Table",
    "Transaction",
    "UpsertResult",
    "WriteResult",
]


class Table(Writes):
    """One version of a table. Its own commits, and refresh(), move it to the newest.

    Each change commits by itself; transaction() joins several. If another writer changes the
    same rows first, a change of rows is made again; a transaction raises CommitFailedException.
    """

    def __init__(self, native: _native.Table, catalog: "Catalog") -> None:
        self._native = native
        self._parsed: tuple[_native.Table, TableMetadata] | None = None
        self.catalog = catalog

    def transaction(self) -> Transaction:
        return Transaction(_native.Transaction.begin(self._native), self)

    @contextmanager
    def _opened(self) -> Iterator[_native.Transaction]:
        with self.transaction() as transaction, transaction._opened() as native:
            yield native

    def _run(self, change: Callable[[_native.Transaction], Result]) -> Result:
        results: list[Result] = []
        self._native = _native.Transaction.run(self._native, lambda t: results.append(change(t)))
        return results[-1]

    def _rows(self, df: Any) -> Callable[[], _native.Stream]:
        if rows_if_in_memory(df) is not None:
            return super()._rows(df)
        return _native.KeptRows.of(stream_of(df), self._native).read

    def _metadata(self) -> TableMetadata:
        native, parsed = self._native, self._parsed
        if parsed is None or parsed[0] is not native:
            parsed = self._parsed = native, TableMetadata(native)
        return parsed[1]

    def refresh(self) -> Self:
        self._native = self._native.refresh()
        return self

    def scan(
        self,
        row_filter: Filter = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        case_sensitive: bool = True,
        snapshot_id: int | None = None,
        options: Properties | None = None,
        limit: int | None = None,
        *,
        ref: str | None = None,
        as_of: datetime | int | None = None,
    ) -> DataScan:
        """The rows now, or as of a snapshot, a branch or tag, or a time.

        Letter case matters only where it tells two columns apart, whatever `case_sensitive` says.
        """
        columns = tuple(listed(selected_fields))
        return DataScan(self._native.scan, row_filter, columns, snapshot_id, limit, ref, as_of)

    def incremental_append_scan(
        self,
        *,
        from_snapshot_id_exclusive: int,
        to_snapshot_id_inclusive: int | None = None,
        row_filter: Filter = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        limit: int | None = None,
    ) -> DataScan:
        """The rows that appends added between two snapshots."""
        scan = self.scan(row_filter, selected_fields, True, to_snapshot_id_inclusive, None, limit)
        return scan._with(since_snapshot_id=from_snapshot_id_exclusive)

    def changes(
        self,
        from_snapshot_id_exclusive: int | None = None,
        to_snapshot_id_inclusive: int | None = None,
        *,
        key: Iterable[str] | None = None,
        pair_updates: bool = True,
    ) -> DataScan:
        """The rows that each snapshot changed, with a column _change_type.

        A delete and an insert of one key are an update. The default key is the identifier fields.
        """
        native, names = self._native, listed(key)
        return DataScan(
            lambda options: native.changes(options, pair_updates, names),
            snapshot_id=to_snapshot_id_inclusive,
            since_snapshot_id=from_snapshot_id_exclusive,
        )

    def to_polars(self) -> "pl.LazyFrame":
        """A lazy frame, which pushes its columns and filter down."""
        from nunatak._polars import lazy_frame

        return lazy_frame(self.scan())

    def to_dask(self) -> Any:
        return self.scan().to_dask()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan().__arrow_c_stream__()

    def add_files(
        self,
        file_paths: Path | Iterable[Path],
        *,
        check_duplicate_files: bool = True,
        format: str = "parquet",
    ) -> None:
        """Adds files, or those below folders, where they lie. No upkeep deletes them."""
        _native.add_files(self._native, paths_of(file_paths), format, check_duplicate_files)
        self.refresh()

    def restore(
        self, *, snapshot_id: int | None = None, as_of: datetime | int | None = None
    ) -> Self:
        """Goes back to a snapshot or a time, with the columns and partitioning of then."""
        with self._opened() as native:
            native.restore(snapshot_id, None if as_of is None else milliseconds(as_of))
        return self

    def describe(self) -> Any:
        """What `nunatak describe --format json` says of it."""
        return json.loads(_native.describe_table(self._native))

    @property
    def inspect(self) -> InspectTable:
        return InspectTable(self._native)

    @property
    def maintenance(self) -> MaintenanceTable:
        return MaintenanceTable(self)

    @property
    def metadata(self) -> TableMetadata:
        return self._metadata()

    @property
    def metadata_location(self) -> str:
        return self._native.metadata_location

    @property
    def format_version(self) -> int:
        return self.metadata.format_version

    @property
    def properties(self) -> dict[str, str]:
        return dict(self.metadata.properties)

    @property
    def last_sequence_number(self) -> int:
        return self.metadata.last_sequence_number

    def name(self) -> tuple[str, ...]:
        return tuple(self._native.name)

    def location(self) -> str:
        return self.metadata.location

    def schema(self) -> Schema:
        return self.metadata.schema()

    def schemas(self) -> dict[int, Schema]:
        return {schema.schema_id: schema for schema in self.metadata.schemas}

    def spec(self) -> PartitionSpec:
        return self.metadata.spec()

    def specs(self) -> dict[int, PartitionSpec]:
        return self.metadata.specs()

    def sort_order(self) -> SortOrder:
        return self.metadata.sort_order()

    def snapshots(self) -> list[Snapshot]:
        return list(self.metadata.snapshots)

    def history(self) -> list[SnapshotLogEntry]:
        return list(self.metadata.snapshot_log)

    def refs(self) -> dict[str, SnapshotRef]:
        return dict(self.metadata.refs)

    def current_snapshot(self) -> Snapshot | None:
        return self.snapshot_by_name("main")

    def snapshot_by_id(self, snapshot_id: int) -> Snapshot | None:
        return self.metadata.snapshot_by_id(snapshot_id)

    def snapshot_by_name(self, name: str) -> Snapshot | None:
        """Of a branch or a tag."""
        ref = self.metadata.refs.get(name)
        return self.snapshot_by_id(ref.snapshot_id) if ref else None

    def snapshot_as_of_timestamp(
        self, timestamp_ms: int, inclusive: bool = True
    ) -> Snapshot | None:
        """What main pointed at then."""
        end = timestamp_ms + inclusive
        earlier = [entry for entry in self.history() if entry.timestamp_ms < end]
        return self.snapshot_by_id(earlier[-1].snapshot_id) if earlier else None

    def _facts(self) -> dict[str, object]:
        snapshot = self.current_snapshot()
        return {
            "format": f"v{self.format_version}",
            "partitioned by": ", ".join(field.name for field in self.spec().fields) or None,
            "snapshot": snapshot and snapshot.snapshot_id,
            "data files": snapshot and snapshot.summary.get("total-data-files"),
        }

    def __repr__(self) -> str:
        columns = "".join(f"  {column}\n" for column in self.schema().fields)
        facts = (f"{name} {value}" for name, value in self._facts().items() if value is not None)
        return f"{name_of(self.name())}(\n{columns}) {', '.join(facts)}"

    def _repr_html_(self) -> str:
        return _display.facts_html(name_of(self.name()), self._facts()) + self.scan()._repr_html_()


class StaticTable(Table):
    """A table that no catalog holds. It can only be read."""

    @classmethod
    def from_metadata(
        cls, metadata_location: Path, properties: Properties | None = None, *, moved: bool = False
    ) -> Self:
        """Opens a *.metadata.json or a table's folder; with `moved`, one that was copied there."""
        from nunatak.catalog import connect

        catalog = connect(properties=properties)
        return cls(catalog._native.open_path(fspath(metadata_location), moved), catalog)
