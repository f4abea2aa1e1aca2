"""The connection through which dlt keeps its schemas and state, and reads a dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dlt.common.destination import DestinationCapabilitiesContext
from dlt.destinations.exceptions import (
    DatabaseTerminalException,
    DatabaseTransientException,
    DatabaseUndefinedRelation,
)
from dlt.destinations.sql_client import (
    DBApiCursorImpl,
    SqlClientBase,
    raise_database_error,
    raise_open_connection_error,
)

from nunatak import dbapi
from nunatak.dlt._configuration import Configuration
from nunatak.exceptions import NotFoundError


class _Cursor(DBApiCursorImpl):
    def iter_arrow(self, chunk_size: int) -> Any:
        if chunk_size:
            yield from super().iter_arrow(chunk_size)
        else:
            yield self.fetch_arrow_table()


class SqlClient(SqlClientBase[dbapi.Connection]):
    dbapi: Any = dbapi  # type: ignore[misc]

    def __init__(
        self, dataset: str, config: Configuration, capabilities: DestinationCapabilitiesContext
    ) -> None:
        super().__init__("", dataset, dataset, capabilities)
        self._config = config
        self._connection: Any = None

    @property
    def native_connection(self) -> Any:
        return self._connection

    @raise_open_connection_error
    def open_connection(self) -> Any:
        catalog = self._config.connect()
        self._connection = dbapi.Connection(catalog, dialect="nunatak", autocommit=True)
        return self._connection

    def close_connection(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @contextmanager
    @raise_database_error
    def begin_transaction(self) -> Iterator[Any]:
        self._connection.autocommit = False
        try:
            yield self._connection
            self._connection.commit()
        finally:
            self._connection.rollback()
            self._connection.autocommit = True

    @contextmanager
    @raise_database_error
    def execute_query(self, query: Any, *arguments: Any, **named: Any) -> Iterator[Any]:
        self._ensure_native_conn()
        if arguments:  # dlt marks them with %s.
            query %= ("?",) * len(arguments)
        with self._connection.execute(query, arguments or named) as cursor:
            yield _Cursor(cursor)

    def execute_sql(self, sql: Any, *arguments: Any, **named: Any) -> Any:
        with self.execute_query(sql, *arguments, **named) as cursor:
            return cursor.fetchall() if cursor.description else None

    def create_dataset(self) -> None:
        self.execute_sql(f"CREATE NAMESPACE IF NOT EXISTS {self.fully_qualified_dataset_name()}")

    @staticmethod
    def _make_database_exception(ex: Exception) -> Exception:
        if not isinstance(ex, dbapi.Error):
            return ex
        if isinstance(ex.__cause__, NotFoundError) and "there is no table" in str(ex):
            return DatabaseUndefinedRelation(ex)
        is_passing = isinstance(ex, dbapi.OperationalError)
        return DatabaseTransientException(ex) if is_passing else DatabaseTerminalException(ex)
