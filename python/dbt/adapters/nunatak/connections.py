"""A profile's settings, and a SQL session for each model that runs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dbt.adapters.contracts.connection import (
    AdapterResponse,
    Connection,
    ConnectionState,
    Credentials,
)
from dbt.adapters.sql import SQLConnectionManager
from dbt_common.exceptions import DbtDatabaseError, DbtRuntimeError

import nunatak
from nunatak import dbapi


@lru_cache(maxsize=1)
def _shared_catalog(settings: str) -> nunatak.Catalog:
    """All of dbt's threads share one catalog, so that they share its cores and its memory."""
    return nunatak.connect(**json.loads(settings))


@dataclass
class NunatakCredentials(Credentials):
    """The arguments of nunatak.connect. dbt's database is the catalog, and a schema a namespace."""

    database: str = ""
    schema: str = "default"
    warehouse: str | None = None
    name: str | None = None
    uri: str | None = field(default=None, repr=False)
    properties: dict[str, Any] | None = field(default=None, repr=False)
    memory_bytes: int | None = None
    dialect: str = "nunatak"

    def __post_init__(self) -> None:
        if self.dialect not in ("nunatak", "spark"):
            raise DbtRuntimeError(f"the dialect is nunatak or spark, not {self.dialect!r}")
        try:
            own = self.catalog().name
        except nunatak.NunatakError as error:
            raise DbtRuntimeError(str(error)) from None
        if self.database not in ("", own):
            raise DbtRuntimeError(
                f"choose the catalog with `name: {self.database}`, not `database`"
            )
        self.database = own

    def catalog(self) -> nunatak.Catalog:
        """Nothing is opened until it is used."""
        keys = ("warehouse", "name", "uri", "properties", "memory_bytes")
        return _shared_catalog(json.dumps({key: getattr(self, key) for key in keys}))

    @property
    def type(self) -> str:
        """The adapter's name."""
        return "nunatak"

    @property
    def unique_field(self) -> str:
        """What dbt tells one database from another by."""
        return self.database

    def _connection_keys(self) -> tuple[str, ...]:
        # dbt shows these, so those that may hold secrets are left out.
        return ("database", "schema", "warehouse", "dialect")


class NunatakConnections(SQLConnectionManager):
    """dbt begins a transaction before nearly anything, so here that only turns autocommit off.

    What no transaction can hold, such as DROP, then still runs while no change is waiting.
    """

    TYPE = "nunatak"

    @classmethod
    def open(cls, connection: Connection) -> Connection:
        """Starts a session."""
        if connection.state != ConnectionState.OPEN:
            profile: Any = connection.credentials
            connection.handle = dbapi.Connection(
                profile.catalog(), dialect=profile.dialect, autocommit=True
            )
            connection.state = ConnectionState.OPEN
        return connection

    def cleanup_all(self) -> None:
        """Closes the sessions and the catalog."""
        super().cleanup_all()
        _shared_catalog.cache_clear()

    @contextmanager
    def exception_handler(self, sql: str) -> Iterator[None]:
        """A failure rolls the transaction back."""
        try:
            yield
        except dbapi.Error as error:
            self.rollback_if_open()
            raise DbtDatabaseError(str(error)) from error

    def add_begin_query(self) -> None:
        """Changes wait from now on."""
        self.get_thread_connection().handle.autocommit = False

    def add_commit_query(self) -> None:
        """Commits them."""
        with self.exception_handler("COMMIT"):
            self.get_thread_connection().handle.autocommit = True

    @classmethod
    def _rollback_handle(cls, connection: Connection) -> None:
        connection.handle.rollback()
        connection.handle.autocommit = True

    def execute(
        self, sql: str, auto_begin: bool = False, fetch: bool = False, limit: int | None = None
    ) -> Any:
        """A query that dbt does not fetch still runs to its end, so that its errors are seen."""
        from dbt_common.clients.agate_helper import empty_table

        # dbt sends this before a hook that is to run outside a transaction, even if none is open.
        if sql.strip().rstrip(";").lower() == "commit":
            connection = self.get_thread_connection()
            self.commit() if connection.transaction_open else connection.handle.commit()
            return AdapterResponse("OK"), empty_table()
        _, cursor = self.add_query(self._add_query_comment(sql), auto_begin)
        with self.exception_handler(sql), cursor:
            table = self.get_result_from_cursor(cursor, limit) if fetch else empty_table()
            while not fetch and cursor.description and cursor.fetchmany(10_000):
                pass
        return self.get_response(cursor), table

    @classmethod
    def get_response(cls, cursor: dbapi.Cursor) -> AdapterResponse:
        """With the number of rows that were changed."""
        if cursor.rowcount <= 0:
            return AdapterResponse("OK")
        return AdapterResponse(f"OK {cursor.rowcount}", rows_affected=cursor.rowcount)

    def cancel(self, connection: Connection) -> None:
        """Never called: the adapter says that it cannot cancel."""
