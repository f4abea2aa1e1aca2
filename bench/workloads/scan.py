"""Reads all the events to Arrow, from one table that PyIceberg wrote."""

import polars

from bench.engines import TABLE, nunatak, nunatak_rows, pyiceberg_open
from bench.events import check_events, event_count, events_warehouse
from bench.measure import Meter, Workload
from tools.peers.duckdb import duckdb_with_iceberg


def _nunatak(meter: Meter) -> None:
    warehouse = events_warehouse(meter.settings)
    for _ in meter.runs():
        meter.command(nunatak(warehouse, "scan", TABLE, "--format", "arrow"))
    # The timed runs discard their output, so that no pipe or disk is timed with them.
    check_events(nunatak_rows(warehouse), meter.settings)


def _pyiceberg(meter: Meter) -> None:
    table = pyiceberg_open(events_warehouse(meter.settings))
    for _ in meter.runs():
        with meter.block():
            rows = table.scan().to_arrow()
        check_events(rows, meter.settings)
        del rows


def _polars(meter: Meter) -> None:
    table = pyiceberg_open(events_warehouse(meter.settings))
    for _ in meter.runs():
        with meter.block():
            frame = polars.scan_iceberg(table).collect()
        check_events(frame.to_arrow(), meter.settings)
        del frame


def _duckdb(meter: Meter) -> None:
    location = pyiceberg_open(events_warehouse(meter.settings)).metadata_location
    database = duckdb_with_iceberg()
    for _ in meter.runs():
        with meter.block():
            rows = database.execute(f"FROM iceberg_scan('{location}')").to_arrow_table()
        check_events(rows, meter.settings)
        del rows


WORKLOAD = Workload(
    lambda settings: f"{event_count(settings):,} events to Arrow",
    {"Nunatak": _nunatak, "PyIceberg": _pyiceberg, "Polars": _polars, "DuckDB": _duckdb},
)
