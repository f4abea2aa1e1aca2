"""Reads the events under equality deletes of every fifth id, which a hundred commits made."""

from functools import partial
from pathlib import Path

import pyarrow as pa

import nunatak as package
from bench.checks import check, expected_answer
from bench.engines import TABLE, nunatak_json, nunatak_scan
from bench.events import check_events, event_count, events_csv, nunatak_events
from bench.measure import Meter, Settings, Workload, child_processes
from bench.readers import PEERS, Reader, with_nunatak
from bench.spark import spark_and_pid
from tools.peers.spark import session_on
from tools.peers.trino import run_once_announced, running_trino

_FILES = 100
_EVERY = 5
_KEPT = f"id % {_EVERY} <> 0"
# Spark and Trino decode every column for this, and need not send the rows anywhere.
_SUMMARY = """SELECT count(*), sum(id), count(ts), sum(account), sum(quantity), max(amount),
    sum(length(city)), sum(length(status)), sum(length(token))"""


def _warehouse(meter: Meter) -> Path:
    warehouse = nunatak_events(meter.settings, meter.folder)
    table = package.connect(warehouse=str(warehouse)).load_table(TABLE)
    for file in range(_FILES):
        ids = range(file * _EVERY, event_count(meter.settings), _FILES * _EVERY)
        table.apply_changes(
            pa.table({"id": ids, "_change_type": ["DELETE"] * len(ids)}),
            ["id"],
            equality_deletes=True,
        )
    deletes = nunatak_json(warehouse, "sql", f"FROM {TABLE}.delete_files WHERE content = 2")
    check("files of equality deletes", len(deletes), _FILES)
    return warehouse


def _nunatak(meter: Meter, *, clean: bool) -> None:
    warehouse = nunatak_events(meter.settings, meter.folder) if clean else _warehouse(meter)
    for _ in meter.runs():
        meter.command(nunatak_scan(warehouse))
    check_events(warehouse, meter.settings, where="true" if clean else _KEPT)


def _check_summary(rows: list[tuple[object, ...]], settings: Settings) -> None:
    query = f"{_SUMMARY} FROM '{events_csv(settings)}' WHERE {_KEPT}"
    check("the summary", str(rows), expected_answer(query))


def _spark(meter: Meter) -> None:
    with spark_and_pid() as (spark, pid):
        session = session_on(spark, _warehouse(meter))
        session.sql(f"{_SUMMARY} FROM {TABLE}").collect()
        for _ in meter.runs():
            with meter.block(pid=pid):
                rows = session.sql(f"{_SUMMARY} FROM {TABLE}").collect()
            _check_summary([*map(tuple, rows)], meter.settings)


def _trino(meter: Meter) -> None:
    with running_trino(_warehouse(meter), is_measured=True) as connection:
        cursor = connection.cursor()
        run_once_announced(connection, f"{_SUMMARY} FROM {TABLE}")
        [pid] = child_processes()
        for _ in meter.runs():
            with meter.block(pid=pid):
                rows = cursor.execute(f"{_SUMMARY} FROM {TABLE}").fetchall()
            _check_summary([*map(tuple, rows)], meter.settings)


def _to_arrow(reader: Reader, meter: Meter) -> None:
    check_rows = partial(check_events, settings=meter.settings, where=_KEPT)
    reader(meter, _warehouse(meter), [None], check_rows)


WORKLOAD = Workload(
    lambda settings: f"{event_count(settings):,} events, a fifth deleted by {_FILES} files",
    {
        "Nunatak": partial(_nunatak, clean=False),
        "Nunatak, in Python": partial(_to_arrow, with_nunatak),
        "Spark, warm": _spark,
        "Trino, warm": _trino,
        # DuckDB is left out, since it takes over half a minute.
        "iceberg-go": partial(_to_arrow, PEERS["iceberg-go"]),
        "Floor: our clean scan": partial(_nunatak, clean=True),
    },
)
