"""Tables."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from os import fspath
from typing import TYPE_CHECKING, Any, Self

from nunatak import _display, _native
from nunatak._frames import rows_if_in_memory
from nunatak._libraries.duckdb import DuckDbSource
from nunatak._native import WriteResult
from nunatak._options import Path, Properties, listed, milliseconds, name_of
from nunatak._progress import Meter
from nunatak._reexports import reexport_all
from nunatak.expressions import Filter, _own_filter
from nunatak.io import FileIO
from nunatak.manifest import DataFile
from nunatak.partitioning import PartitionSpec
from nunatak.schema import Schema
from nunatak.table._properties import TableProperties
from nunatak.table._scan import ALWAYS_TRUE, CREATION, DataScan, IncrementalAppendScan
from nunatak.table._tasks import FileScanTask
from nunatak.table._transaction import Transaction
from nunatak.table._writes import Result, UpsertResult, Writes
from nunatak.table.inspect import InspectTable
from nunatak.table.locations import LocationProvider
from nunatak.table.maintenance import MaintenanceTable
from nunatak.table.metadata import TableMetadata
from nunatak.table.name_mapping import NameMapping
from nunatak.table.refs import SnapshotRef
from nunatak.table.snapshots import Snapshot, SnapshotLogEntry
from nunatak.table.sorting import SortOrder

if TYPE_CHECKING:
    import polars as pl

    from nunatak.catalog import Catalog

__all__ = [
    "ALWAYS_TRUE",
    "DOWNCAST_NS_TIMESTAMP_TO_US_ON_WRITE",
    "CreateTableTransaction",
    "DataFile",
    "DataScan",
    "FileScanTask",
    "IncrementalAppendScan",
    "StaticTable",
    "Table",
    "TableProperties",
    "TableScan",
    "Transaction",
    "UpsertResult",
    "WriteResult",
]
reexport_all(__name__)

DOWNCAST_NS_TIMESTAMP_TO_US_ON_WRITE = "downcast-ns-timestamp-to-us-on-write"
CreateTableTransaction = Transaction
TableScan = DataScan


def _table_at(catalog: "Catalog", name: tuple[str, ...], stored: str, location: str) -> "Table":
    """The catalog gives access again, since what it gave before may have expired."""
    return Table(catalog.load_table(name)._native.at(stored, location), catalog)


class Table(Writes, DuckDbSource):
    """One version of a table. Its own commits, and refresh(), move it to the newest.

    Each change commits by itself; transaction() joins several. If another writer changes the
    same rows first, a change of rows is made again; a transaction raises CommitFailedException.
    """

    def __init__(self, native: _native.Table, catalog: "Catalog") -> None:
        self._native = native
        self._parsed: tuple[_native.Table, TableMetadata] | None = None
        self.catalog = catalog

    def transaction(self) -> Transaction:
        """Begins changes that commit all at once."""
        return Transaction(_native.Transaction.begin(self._native), self)

    @contextmanager
    def _opened(self) -> Iterator[_native.Transaction]:
        with self.transaction() as transaction, transaction._opened() as native:
            yield native

    def _run(self, change: Callable[[_native.Transaction], Result]) -> Result:
        results: list[Result] = []
        self._native = _native.Transaction.run(self._native, lambda t: results.append(change(t)))
        return results[-1]

    def _rows_again(self, df: Any, meter: Meter) -> Callable[[], _native.Stream]:
        if rows_if_in_memory(df) is not None:
            return super()._rows_again(df, meter)
        return _native.KeptRows.of(self._stream(df, meter), self.catalog._native).read

    def _version(self) -> _native.Table:
        return self._native

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        native = self._native
        return _table_at, (
            self.catalog,
            self.name(),
            native.metadata_json(),
            native.metadata_location,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._identity() == other._identity()

    def _identity(self) -> object:
        return self.name(), self.metadata_location, self.metadata

    def __hash__(self) -> int:
        return hash(self.name())

    def _scan_for_duckdb(self) -> DataScan:
        return self.scan()

    def _changeable_types(self) -> dict[str, str]:
        return {column.name: str(column.field_type) for column in self.schema().fields}

    def _metadata(self) -> TableMetadata:
        native, parsed = self._native, self._parsed
        if parsed is None or parsed[0] is not native:
            parsed = self._parsed = native, TableMetadata._of(native)
        return parsed[1]

    def refresh(self) -> Self:
        """Moves to the newest version."""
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
        return DataScan(
            self.__copy__(),
            _own_filter(row_filter),
            tuple(listed(selected_fields)),
            snapshot_id,
            limit,
            ref,
            as_of,
            case_sensitive=case_sensitive,
        )

    def incremental_append_scan(
        self,
        *,
        from_snapshot_id_exclusive: int | None = None,
        to_snapshot_id_inclusive: int | None = None,
        row_filter: Filter = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        case_sensitive: bool = True,
        options: Properties | None = None,
        limit: int | None = None,
    ) -> IncrementalAppendScan:
        """The rows that appends added between two snapshots, by default the first and the last."""
        since = from_snapshot_id_exclusive
        return IncrementalAppendScan(
            self.__copy__(),
            _own_filter(row_filter),
            tuple(listed(selected_fields)),
            to_snapshot_id_inclusive,
            limit,
            since_snapshot_id=CREATION if since is None else since,
            case_sensitive=case_sensitive,
        )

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
        return DataScan(
            self.__copy__(),
            _source=("changes", pair_updates, listed(key)),
            snapshot_id=to_snapshot_id_inclusive,
            since_snapshot_id=from_snapshot_id_exclusive,
        )

    def to_polars(self) -> "pl.LazyFrame":
        """A lazy frame, which pushes its columns and filter down."""
        from nunatak._libraries.polars import lazy_frame

        return lazy_frame(self.scan())

    def to_dask(self) -> Any:
        """A Dask frame of all its rows."""
        return self.scan().to_dask()

    def to_ray(self) -> Any:
        """A Ray dataset of all its rows."""
        return self.scan().to_ray()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan().__arrow_c_stream__()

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
        """Its metadata, as tables."""
        return InspectTable(self.__copy__())

    @property
    def maintenance(self) -> MaintenanceTable:
        """Compaction, expiry, statistics and checks."""
        return MaintenanceTable(self)

    @property
    def io(self) -> FileIO:
        """Reaches its files, with the access that the catalog gave."""
        return FileIO._of(self)

    @property
    def metadata(self) -> TableMetadata:
        """All that this version's metadata file has."""
        return self._metadata()

    @property
    def metadata_location(self) -> str:
        """Of this version's metadata file."""
        return self._native.metadata_location

    @property
    def format_version(self) -> int:
        """1, 2 or 3."""
        return self.metadata.format_version

    @property
    def properties(self) -> dict[str, str]:
        """A copy. A transaction sets them."""
        return dict(self.metadata.properties)

    @property
    def last_sequence_number(self) -> int:
        """The highest that a snapshot has had."""
        return self.metadata.last_sequence_number

    def name(self) -> tuple[str, ...]:
        """Its namespace's parts, and then its own name."""
        return tuple(self._native.name)

    def location(self) -> str:
        """Its folder."""
        return self.metadata.location

    def location_provider(self) -> LocationProvider:
        """Where its new files go."""
        return LocationProvider(
            self.location(), self._native.data_folder, self._native.metadata_folder
        )

    def schema(self) -> Schema:
        """Its columns."""
        return self.metadata.schema()

    def schemas(self) -> dict[int, Schema]:
        """Every one that it has had, by id."""
        return {schema.schema_id: schema for schema in self.metadata.schemas}

    def spec(self) -> PartitionSpec:
        """The partitioning of new files."""
        return self.metadata.spec()

    def specs(self) -> dict[int, PartitionSpec]:
        """Every partitioning that it has had, by id."""
        return self.metadata.specs()

    def sort_order(self) -> SortOrder:
        """The order of new files."""
        return self.metadata.sort_order()

    def sort_orders(self) -> dict[int, SortOrder]:
        """Every one that it has had, by id."""
        return {order.order_id: order for order in self.metadata.sort_orders}

    def last_partition_id(self) -> int:
        """The highest id that a partition field has had, or 999."""
        return self.metadata.last_partition_id

    def name_mapping(self) -> NameMapping | None:
        """What finds the columns of files that were added in place."""
        return self.metadata.name_mapping()

    def snapshots(self) -> list[Snapshot]:
        """Those that have not expired."""
        return list(self.metadata.snapshots)

    def history(self) -> list[SnapshotLogEntry]:
        """Each move of the main branch, oldest first."""
        return list(self.metadata.snapshot_log)

    def refs(self) -> dict[str, SnapshotRef]:
        """Branches and tags, by name."""
        return dict(self.metadata.refs)

    def current_snapshot(self) -> Snapshot | None:
        """That of the main branch; None before the first write."""
        return self.snapshot_by_name("main")

    def snapshot_by_id(self, snapshot_id: int) -> Snapshot | None:
        """None if there is no such snapshot."""
        return self.metadata.snapshot_by_id(snapshot_id)

    def snapshot_by_name(self, name: str) -> Snapshot | None:
        """Of a branch or a tag."""
        return self.metadata.snapshot_by_name(name)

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

    _moved = False

    @classmethod
    def from_metadata(
        cls, metadata_location: Path, properties: Properties | None = None, *, moved: bool = False
    ) -> Self:
        """Opens a *.metadata.json or a table's folder; with `moved`, one that was copied there."""
        from nunatak.catalog import connect

        catalog = connect(properties=properties)
        return cls._open(catalog, fspath(metadata_location), moved)

    @classmethod
    def _open(cls, catalog: "Catalog", location: str, moved: bool) -> Self:
        table = cls(catalog._native.open_path(location, moved), catalog)
        table._moved = moved
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._open, (self.catalog, self.metadata_location, self._moved)
