"""Changes to one table that commit all at once, or not at all."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from nunatak import _native
from nunatak._forks import keep_from_children
from nunatak._options import Properties, texts_of
from nunatak.exceptions import ValidationError
from nunatak.table._writes import Writes
from nunatak.table.metadata import TableMetadata

if TYPE_CHECKING:
    from nunatak.table import Table


class Transaction(Writes):
    """Each change sees those before it. A `with` commits them, unless an exception leaves it."""

    def __init__(self, native: _native.Transaction, table: "Table") -> None:
        self._native: _native.Transaction | None = native
        self._table = table
        self._lock = threading.RLock()
        keep_from_children(self)

    def _disown(self) -> object:
        native, self._native, self._lock = self._native, None, threading.RLock()
        return native

    @contextmanager
    def _opened(self) -> Iterator[_native.Transaction]:
        with self._lock:
            if self._native is None:
                raise ValidationError(
                    "the transaction is over; begin another with table.transaction()"
                )
            yield self._native

    def _metadata(self) -> TableMetadata:
        return TableMetadata._of(self._version())

    def _version(self) -> _native.Table:
        with self._opened() as transaction:
            return transaction.table()

    @property
    def table_metadata(self) -> TableMetadata:
        """With the changes so far."""
        return self._metadata()

    def set_properties(self, properties: Properties | None = None, **more: object) -> Self:
        """Adds or replaces table properties, given as a dict or as keywords."""
        with self._opened() as transaction:
            transaction.set_properties(texts_of({**(properties or {}), **more}))
        return self

    def remove_properties(self, *removals: str) -> Self:
        """Removes the table properties with these keys."""
        with self._opened() as transaction:
            transaction.remove_properties(removals)
        return self

    def upgrade_table_version(self, format_version: int) -> Self:
        """Raises the format version, which can never be lowered."""
        return self.set_properties({"format-version": format_version})

    def commit_transaction(self) -> "Table":
        """Retries lost races. Whatever it raises, the transaction is over."""
        with self._opened() as transaction:
            try:
                self._table._native = transaction.commit()
            finally:
                self.rollback()
        return self._table

    def rollback(self) -> None:
        """Ends the transaction, and removes the files that it wrote and did not commit."""
        with self._lock:
            if self._native is not None:
                self._native.end()
            self._native = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None and self._native is not None:
            self.commit_transaction()
        self.rollback()
