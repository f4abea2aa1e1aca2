"""The ADBC driver that comes with this package."""

from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING

from nunatak._options import Path as PathLike
from nunatak._options import Properties, texts_of
from nunatak.sql import Dialect

if TYPE_CHECKING:
    from adbc_driver_manager.dbapi import Connection

__all__ = ["connect", "driver_path"]


def driver_path() -> str:
    """The library, for the driver manager of any language. It does not need Python."""
    return str(Path(__file__).parent.parent / "libadbc_driver_nunatak.so")


def connect(
    warehouse: PathLike | None = None,
    *,
    name: str | None = None,
    uri: str | None = None,
    properties: Properties | None = None,
    memory_bytes: int | None = None,
    threads: int | None = None,
    dialect: Dialect | None = None,
    autocommit: bool = False,
) -> "Connection":
    """A connection of the package adbc-driver-manager. The arguments are nunatak.dbapi's."""
    from adbc_driver_manager import dbapi

    options = {
        "warehouse": warehouse and fspath(warehouse),
        "name": name,
        "uri": uri,
        "memory_bytes": memory_bytes,
        "threads": threads,
        "dialect": dialect,
        **(properties or {}),
    }
    given = texts_of({key: value for key, value in options.items() if value is not None})
    return dbapi.connect(driver_path(), db_kwargs={**given}, autocommit=autocommit)
