"""What every change of a table's definition or refs has."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Self, TypeAlias

from nunatak import _native
from nunatak.table.metadata import TableMetadata

_Opener: TypeAlias = Callable[[], AbstractContextManager[_native.Transaction]]


def _metadata_of(transaction: _native.Transaction) -> TableMetadata:
    return TableMetadata._of(transaction.table())


class _Update:
    def __init__(self, opened: _Opener, metadata: TableMetadata) -> None:
        self._opened = opened
        self._metadata = metadata
        self._steps: list[Any] = []

    def _add(self, *steps: Any) -> Self:
        self._steps += steps
        return self

    def _apply(self, transaction: _native.Transaction) -> None:
        raise NotImplementedError

    def commit(self) -> None:
        """Makes the changes: in the transaction if there is one, or else in the table."""
        with self._opened() as transaction:
            self._apply(transaction)
        self._steps = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.commit()
