"""The class of catalogs whose type is "in-memory"."""

from typing import Any

from nunatak._options import Path
from nunatak.catalog.sql import SqlCatalog

__all__ = ["InMemoryCatalog"]


class InMemoryCatalog(SqlCatalog):
    """For tests. It ends with the process unless it has a `uri`, and so do its files unless it
    has that or a warehouse.
    """

    _type = "in-memory"

    def __init__(
        self, name: str | None = None, warehouse: Path | None = None, **properties: Any
    ) -> None:
        super().__init__(name, warehouse=warehouse, **properties)
