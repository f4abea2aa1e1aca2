"""The dialect that SQLAlchemy finds for URLs such as nunatak:///lake.

As with SQLite, three slashes begin a relative path and four an absolute one. The URL's query has
the other arguments of nunatak.connect, and the catalog's properties.
"""

from types import ModuleType
from typing import Any

from sqlalchemy import URL, Table
from sqlalchemy.engine.interfaces import ConnectArgsType, IsolationLevel
from sqlalchemy.exc import ArgumentError

from nunatak import catalog, dbapi
from nunatak.dbapi.errors import _translated
from nunatak.sqlalchemy._compiler import DDLCompiler, Preparer, StatementCompiler, TypeCompiler
from nunatak.sqlalchemy._reflection import IcebergType, ReflectingDialect

__all__ = ["IcebergType", "NunatakDialect"]


class NunatakDialect(ReflectingDialect):
    """An engine's connections share one catalog, with its threads and its memory budget."""

    name = "nunatak"
    driver = "nunatak"
    preparer = Preparer
    statement_compiler = StatementCompiler
    ddl_compiler = DDLCompiler
    type_compiler_cls = TypeCompiler
    construct_arguments = [(Table, {"partition_by": None})]  # noqa: RUF012

    supports_statement_cache = True
    supports_native_boolean = True
    supports_native_decimal = True
    supports_native_uuid = True
    supports_multivalues_insert = True
    supports_empty_insert = False
    supports_comments = True
    inline_comments = True
    postfetch_lastrowid = False
    div_is_floordiv = False
    _json_serializer = _json_deserializer = None

    _catalog: catalog.Catalog | None = None

    @classmethod
    def import_dbapi(cls) -> ModuleType:
        """nunatak.dbapi."""
        return dbapi

    def create_connect_args(self, url: URL) -> ConnectArgsType:
        """The arguments of nunatak.connect."""
        if url.host or url.username or url.password or url.port:
            raise ArgumentError("write nunatak:///folder, or nunatak://?uri=... for a server")
        properties: dict[str, Any] = dict(url.query)
        if "dialect" in properties:
            raise ArgumentError("SQLAlchemy writes only Nunatak's own dialect")
        arguments: dict[str, Any] = {
            key: kind(properties.pop(key))
            for key, kind in {"name": str, "memory_bytes": int, "threads": int}.items()
            if key in properties
        }
        return [], {"warehouse": url.database or None, "properties": properties, **arguments}

    def connect(self, *arguments: Any, **options: Any) -> Any:
        """A new session."""
        with _translated():
            self._catalog = self._catalog or catalog.connect(*arguments, **options)
        return dbapi.Connection(self._catalog, dialect="nunatak")

    def get_isolation_level_values(self, dbapi_conn: Any) -> list[IsolationLevel]:
        """In a transaction, each table stays as it was first read."""
        return ["AUTOCOMMIT", "REPEATABLE READ"]

    def get_isolation_level(self, dbapi_connection: Any) -> IsolationLevel:
        """One of those two."""
        return "AUTOCOMMIT" if dbapi_connection.autocommit else "REPEATABLE READ"

    def set_isolation_level(self, dbapi_connection: Any, level: IsolationLevel) -> None:
        """Turns autocommit on or off."""
        dbapi_connection.autocommit = level == "AUTOCOMMIT"

    def is_disconnect(self, e: Exception, connection: Any, cursor: Any) -> bool:
        """Only close() ends a connection."""
        return connection is not None and bool(connection.closed)
