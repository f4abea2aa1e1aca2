"""Creates a table and appends one row at a time, each in its own commit."""

import os
from pathlib import Path

import pyarrow as pa

from bench.checks import check
from bench.engines import TABLE, pyiceberg_create, pyiceberg_open
from bench.measure import Meter, Settings, Workload


def _commit_count(settings: Settings) -> int:
    return settings.scaled(200)


def _check_table(warehouse: Path, count: int) -> None:
    table = pyiceberg_open(warehouse)
    check("snapshots", len(table.snapshots()), count)
    check("ids", sorted(table.scan().to_arrow()["id"].to_pylist()), list(range(count)))


def _nunatak(meter: Meter) -> None:
    count = _commit_count(meter.settings)
    commit_loop = Path(os.environ["NUNATAK"]).with_name("commit_loop")
    for warehouse in meter.runs():
        meter.command([commit_loop, warehouse, TABLE, str(count)])
        _check_table(warehouse, count)


def _pyiceberg(meter: Meter) -> None:
    count = _commit_count(meter.settings)
    for warehouse in meter.runs():
        with meter.block():
            table = pyiceberg_create(warehouse, pa.schema({"id": pa.int64()}))
            for row_id in range(count):
                table.append(pa.table({"id": [row_id]}))
        _check_table(warehouse, count)


WORKLOAD = Workload(
    lambda settings: f"{_commit_count(settings):,} commits of one row",
    {"Nunatak": _nunatak, "PyIceberg": _pyiceberg},
)
