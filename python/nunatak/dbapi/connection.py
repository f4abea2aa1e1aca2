"""Connections and cursors, over a SQL session."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from nunatak._options import Path, Properties
from nunatak._rows import columns_of
from nunatak._values import decoded
from nunatak.catalog import Catalog
from nunatak.catalog import connect as connect_to_catalog
from nunatak.dbapi.errors import InterfaceError, ProgrammingError, _translated
from nunatak.sql import Dialect, Parameters, Session, SqlResult
from nunatak.types import IcebergType, NestedField

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["Column", "Connection", "Cursor", "connect"]

_Row = tuple[Any, ...]


def connect(
    warehouse: Path | None = None,
    *,
    name: str | None = None,
    uri: str | None = None,
    properties: Properties | None = None,
    memory_bytes: int | None = None,
    threads: int | None = None,
    dialect: Dialect | None = None,
    autocommit: bool = False,
) -> "Connection":
    """Takes the arguments of nunatak.connect. Without `autocommit`, changes wait for commit()."""
    with _translated():
        catalog = connect_to_catalog(
            warehouse,
            name=name,
            uri=uri,
            properties=properties,
            memory_bytes=memory_bytes,
            threads=threads,
        )
    return Connection(catalog, dialect=dialect, autocommit=autocommit)


class Connection:
    """A SQL session. Connections that are made of one catalog share its threads and budget."""

    def __init__(
        self, catalog: Catalog, *, dialect: Dialect | None = None, autocommit: bool = False
    ) -> None:
        self.catalog = catalog
        with _translated():
            self._open: Session | None = catalog.session(dialect=dialect)
        self._session.autocommit = autocommit

    @property
    def _session(self) -> Session:
        if self._open is None:
            raise InterfaceError("the connection is closed")
        return self._open

    @property
    def closed(self) -> bool:
        """Whether close() has been called."""
        return self._open is None

    @property
    def autocommit(self) -> bool:
        """Whether each statement commits by itself. Turning it on commits what is waiting."""
        return self._session.autocommit

    @autocommit.setter
    def autocommit(self, is_on: bool) -> None:
        if is_on and not self.autocommit:
            self.commit()
        self._session.autocommit = is_on

    def cursor(self) -> "Cursor":
        """A new cursor. All of a connection's are in the same transaction."""
        return Cursor(self)

    def execute(self, operation: str, parameters: Parameters | None = None) -> "Cursor":
        """Runs a statement on a new cursor."""
        return self.cursor().execute(operation, parameters)

    def commit(self) -> None:
        """Changes all the tables or none. Either way, the transaction is over."""
        if self._session.in_transaction:
            self.execute("COMMIT")

    def rollback(self) -> None:
        """Discards the transaction's changes."""
        if self._session.in_transaction:
            self.execute("ROLLBACK")

    def close(self) -> None:
        """Rolls back what was not committed."""
        if not self.closed:
            self.rollback()
        self._open = None

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Commits unless the block raised, and closes."""
        try:
            if failure is None and not self.closed:
                self.commit()
        finally:
            self.close()


class Column(NamedTuple):
    """An item of a cursor's description. Its type code is the name of an Iceberg type."""

    name: str
    type_code: str
    display_size: None
    internal_size: None
    precision: int | None
    scale: int | None
    null_ok: bool


def _described(field: NestedField) -> Column:
    kind = field.field_type
    precision, scale = getattr(kind, "precision", None), getattr(kind, "scale", None)
    return Column(field.name, str(kind), None, None, precision, scale, not field.required)


def _decoded_column(kind: IcebergType, values: tuple[Any, ...]) -> Iterable[Any]:
    if str(kind) in ("boolean", "int", "long", "float", "double"):
        return values
    if str(kind) == "string":
        return [value if value is None else value.decode() for value in values]
    return [decoded(kind, value) for value in values]


def _tuples(result: SqlResult) -> Iterator[_Row]:
    stream = result._stream()
    kinds = [field.field_type for field in columns_of(stream).fields]
    while batch := stream.next_batch():
        if rows := batch.first_rows(2**62):
            yield from zip(*map(_decoded_column, kinds, zip(*rows, strict=True)), strict=True)


class Cursor:
    """Runs statements. A query's rows stream, so its errors may come when they are fetched."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        self._is_closed = False
        self._begin()

    def _check_open(self) -> None:
        if self._is_closed or self.connection.closed:
            raise InterfaceError(f"the {'cursor' if self._is_closed else 'connection'} is closed")

    def _begin(self) -> None:
        self._check_open()
        self.description: list[Column] | None = None
        self.rowcount = -1
        self._result: SqlResult | None = None
        self._rows: Iterator[_Row] | None = None

    def _keep(self, result: SqlResult) -> "Cursor":
        if result._rows is None:
            self.rowcount = result.rows_inserted + result.rows_updated + result.rows_deleted
        else:
            self.description = [_described(field) for field in columns_of(result._rows).fields]
            self._result = result
        return self

    def execute(self, operation: str, parameters: Parameters | None = None) -> "Cursor":
        """`parameters` is a list for ? or $1, or a mapping for :name. A script takes none."""
        self._begin()
        with _translated():
            given = () if parameters is None else parameters
            return self._keep(self.connection._session.sql(operation, given))

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> "Cursor":
        """Makes one commit. An INSERT whose VALUES are parameters also makes one snapshot."""
        self._begin()
        with _translated():
            return self._keep(self.connection._session.sql_many(operation, seq_of_parameters))

    def _query(self) -> SqlResult:
        self._check_open()
        if self._result is None:
            raise ProgrammingError("there are no rows to fetch: no query came last, or it failed")
        return self._result

    def _fetch(self, count: int | None) -> list[_Row]:
        result = self._query()
        self._rows = self._rows or _tuples(result)
        try:
            with _translated():
                return list(islice(self._rows, count))
        except BaseException:
            self._result = None  # Or else the rows would seem to have ended.
            raise

    def fetchone(self) -> _Row | None:
        """The next row, or None at the end."""
        rows = self._fetch(1)
        return rows[0] if rows else None

    def fetchmany(self, size: int | None = None) -> list[_Row]:
        """Up to so many rows, by default `arraysize`."""
        return self._fetch(self.arraysize if size is None else size)

    def fetchall(self) -> list[_Row]:
        """The rows that are left."""
        return self._fetch(None)

    def fetch_arrow_table(self) -> "pa.Table":
        """All the rows, far faster than as tuples. None may have been fetched."""
        with _translated():
            return self._query().to_arrow()

    def __iter__(self) -> Iterator[_Row]:
        return iter(self.fetchone, None)

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing."""

    def setoutputsize(self, size: object, column: object = None) -> None:
        """Does nothing."""

    def close(self) -> None:
        """Stops its query."""
        self._is_closed = True
        self._result = self._rows = None

    def __enter__(self) -> "Cursor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
