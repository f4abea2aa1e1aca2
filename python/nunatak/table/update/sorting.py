"""A table's new sort order."""

from typing import Self

from nunatak import _native
from nunatak.table.sorting import NullOrder, SortDirection, _sort_term
from nunatak.table.update._base import _Update
from nunatak.transforms import Transform, _term

__all__ = ["UpdateSortOrder"]


class UpdateSortOrder(_Update):
    """States the whole order, in place of the one that the table has."""

    def _apply(self, transaction: _native.Transaction) -> None:
        transaction.set_sort_order(", ".join(self._steps))

    def asc(
        self,
        source_column_name: str,
        transform: Transform | str = "identity",
        null_order: NullOrder = NullOrder.NULLS_LAST,
    ) -> Self:
        """Adds a key, with the least values first."""
        term = _term(transform, [source_column_name])
        return self._add(_sort_term(term, SortDirection.ASC, null_order))

    def desc(
        self,
        source_column_name: str,
        transform: Transform | str = "identity",
        null_order: NullOrder = NullOrder.NULLS_LAST,
    ) -> Self:
        """Adds a key, with the greatest values first."""
        term = _term(transform, [source_column_name])
        return self._add(_sort_term(term, SortDirection.DESC, null_order))
