"""The files that a scan reads."""

from functools import cached_property
from typing import Any

from nunatak import _native
from nunatak._rows import Rows
from nunatak.expressions import AlwaysTrue, BooleanExpression
from nunatak.manifest import DataFile
from nunatak.table.metadata import TableMetadata


class FileScanTask(Rows):
    """A data `file`, its `delete_files`, and the `residual` filter that its rows must pass.

    It gives the scan's rows of that file, in any process: pickled, it has the access that it needs.
    """

    def __init__(
        self, planned: _native.PlannedTask, metadata: TableMetadata, row_filter: BooleanExpression
    ) -> None:
        self._planned = planned
        self.file = DataFile(planned.file, metadata)
        self.delete_files = {DataFile(file, metadata) for file in planned.deletes}
        self.residual = row_filter if planned.has_residual else AlwaysTrue()

    @cached_property
    def _part(self) -> bytes:
        return self._planned.part()

    def _stream(self) -> _native.Stream:
        return _native.read_part(self._part, [])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_part": self._part, "_planned": None}

    def __repr__(self) -> str:
        return f"FileScanTask({self.file}, {len(self.delete_files)} delete files)"
