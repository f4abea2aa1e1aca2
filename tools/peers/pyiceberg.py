"""PyIceberg on a warehouse's SQLite catalog."""

from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog


def pyiceberg_catalog(warehouse: Path) -> SqlCatalog:
    warehouse.mkdir(parents=True, exist_ok=True)
    uri = f"sqlite:///{warehouse}/catalog.db"
    return SqlCatalog("default", uri=uri, warehouse=f"file://{warehouse}")
