import os

import pytest

import nunatak

# Also when pytest is run by hand.
os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "lake"


@pytest.fixture
def lake(warehouse):
    """A second client, which sees only what was committed."""
    catalog = nunatak.connect(warehouse=warehouse)
    catalog.create_namespace("db")
    return catalog


@pytest.fixture
def stored(lake):
    """Gives a table's committed rows, as sorted tuples."""

    def rows(table, columns="*"):
        result = lake.sql(f"SELECT {columns} FROM {table} ORDER BY ALL")
        return [tuple(row.values()) for row in result]

    return rows


@pytest.fixture
def versions(lake):
    """Gives how many snapshots a table has, and how many commits."""

    def count(name):
        commits = lake.sql(f"SELECT count(*) AS n FROM {name}.metadata_log_entries").to_pylist()
        return len(lake.load_table(name).snapshots()), commits[0]["n"]

    return count
