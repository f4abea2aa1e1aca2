"""ADBC beside our own Python calls, and DuckDB's driver on its own database file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from adbc_driver_duckdb import dbapi as duckdb_adbc

import nunatak
import nunatak.adbc
from bench.checks import check
from bench.drivers.orders import check_orders, orders
from bench.measure import Meter, Settings, Workload

_LOOKUPS = 200


class _Python:
    def __init__(self, folder: Path) -> None:
        self._lake = nunatak.connect(warehouse=folder)
        self._lake.create_namespace("default")

    def create(self, rows: pa.Table) -> None:
        with self._lake.create_table_transaction("default.orders", rows.schema) as transaction:
            transaction.append(rows)

    def query(self, text: str, *parameters: object) -> pa.Table:
        return self._lake.sql(text, parameters).to_arrow()


class _Adbc:
    def __init__(self, connect: Callable[..., Any], folder: Path) -> None:
        self._connection = connect(str(folder / "lake"), autocommit=True)
        self._cursor = self._connection.cursor()

    def create(self, rows: pa.Table) -> None:
        with self._connection.cursor() as cursor:
            cursor.adbc_ingest("orders", rows)

    def query(self, text: str, *parameters: object) -> pa.Table:
        return self._cursor.execute(text, parameters).fetch_arrow_table()


_Connect = Callable[[Path], _Python | _Adbc]
_ENGINES: dict[str, _Connect] = {
    "Nunatak, ADBC": partial(_Adbc, nunatak.adbc.connect),
    "Our Python calls": _Python,
    "DuckDB, ADBC": partial(_Adbc, duckdb_adbc.connect),
}


def _count(settings: Settings) -> int:
    return settings.scaled(3_000_000)


def _ingest(connect: _Connect, meter: Meter) -> None:
    rows = orders(f"range({_count(meter.settings)})")
    for folder in meter.runs():
        engine = connect(folder)
        with meter.block():
            engine.create(rows)
        check_orders(engine.query("FROM orders"), rows)


def _read(connect: _Connect, meter: Meter) -> None:
    rows = orders(f"range({_count(meter.settings)})")
    engine = connect(meter.folder)
    engine.create(rows)
    for _ in meter.runs():
        with meter.block():
            result = engine.query("FROM orders")
        check_orders(result, rows)
        del result


def _look_up(connect: _Connect, meter: Meter) -> None:
    count = _count(meter.settings)
    engine = connect(meter.folder)
    engine.create(orders(f"range({count})"))
    ids = [turn * 7919 % count for turn in range(_LOOKUPS)]
    for _ in meter.runs():
        with meter.block():
            found = [engine.query("FROM orders WHERE id = ?", one) for one in ids]
        check("the ids", pa.concat_tables(found)["id"].to_pylist(), ids)


def _workload(trial: Callable[[_Connect, Meter], None], what: str) -> Workload:
    trials = {name: partial(trial, connect) for name, connect in _ENGINES.items()}
    return Workload(lambda settings: what.format(f"{_count(settings):,}"), {**trials})


WORKLOADS = {
    "adbc-ingest": _workload(_ingest, "{} rows into a new table"),
    "adbc-read": _workload(_read, "{} rows to Arrow"),
    "adbc-lookup": _workload(_look_up, f"{_LOOKUPS} queries for one of {{}} rows"),
}
