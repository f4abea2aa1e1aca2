"""Changes to the list of a table's statistics files."""

from typing import Self

from nunatak import _native
from nunatak._model import own
from nunatak.table.statistics import StatisticsFile
from nunatak.table.update._base import _Update

__all__ = ["UpdateStatistics"]


class UpdateStatistics(_Update):
    """For files that you wrote. Table.maintenance.compute_table_stats() writes one itself."""

    def _apply(self, transaction: _native.Transaction) -> None:
        for method, argument in self._steps:
            method(transaction, argument)

    def set_statistics(self, statistics_file: StatisticsFile) -> Self:
        """Replaces the one that its snapshot has."""
        text = own(StatisticsFile, statistics_file).model_dump_json()
        return self._add((_native.Transaction.set_statistics, text))

    def remove_statistics(self, snapshot_id: int) -> Self:
        """Forgets the snapshot's file, and does not delete it."""
        return self._add((_native.Transaction.remove_statistics, snapshot_id))
