"""An open catalog, which a pickle opens again from its settings."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

from nunatak import _native
from nunatak._options import texts_of

IN_MEMORY = "in-memory"
_MEMORY_URIS = ("sqlite://", "sqlite:///:memory:", "sqlite+pysqlite:///:memory:")


def _flattened(properties: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in properties.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def _remove(folder: str, process: int) -> None:
    if os.getpid() == process:
        shutil.rmtree(folder, ignore_errors=True)


class Connection:
    def __init__(self, name: str, settings: dict[str, str], *budget: int) -> None:
        self.native = _native.Catalog.connect(name, settings, *budget)
        self.kind = self.native.settings["type"]
        self._budget = budget

    @staticmethod
    def open(
        name: str | None, given: Mapping[str, Any], memory_bytes: int = 0, threads: int = 0
    ) -> "Connection":
        settings = texts_of(dict(_flattened(given)))
        kind = settings.get("type", "").lower()
        if kind == IN_MEMORY:  # As in PyIceberg, a database that is named is used, and stays.
            settings = {"uri": _MEMORY_URIS[0], **settings, "type": "sql"}
        if settings.get("uri") not in _MEMORY_URIS:
            return Connection(name or "", settings, memory_bytes, threads)
        # A file, which threads and child processes can share as they do any other catalog.
        folder = tempfile.mkdtemp(prefix="nunatak-")
        # Not before, since a stream, a task or a copy may outlast the catalog.
        atexit.register(_remove, folder, os.getpid())
        settings = {"warehouse": folder, **settings, "type": "sql"}
        settings["uri"] = f"sqlite:///{folder}/catalog.db"
        connection = Connection(name or "", settings, memory_bytes, threads)
        connection.kind = kind or connection.kind
        return connection

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self.native.name, self.native.settings, *self._budget)
        return Connection, arguments, {"kind": self.kind}
