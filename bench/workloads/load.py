"""Loads the events from CSV into a new table."""

import polars

from bench.engines import nunatak_load, pyiceberg_create, pyiceberg_open
from bench.events import SCHEMA, SCHEMA_TEXT, check_events, event_count, events_csv, read_events
from bench.measure import Meter, Workload


def _nunatak(meter: Meter) -> None:
    csv = events_csv(meter.settings)
    for warehouse in meter.runs():
        meter.command(nunatak_load(warehouse, csv, "--schema", SCHEMA_TEXT))
        check_events(pyiceberg_open(warehouse).scan().to_arrow(), meter.settings)


def _pyiceberg(meter: Meter) -> None:
    csv = events_csv(meter.settings)
    for warehouse in meter.runs():
        with meter.block():
            pyiceberg_create(warehouse, SCHEMA).append(read_events(csv))
        check_events(pyiceberg_open(warehouse).scan().to_arrow(), meter.settings)


def _polars(meter: Meter) -> None:
    csv = events_csv(meter.settings)
    for warehouse in meter.runs():
        with meter.block():
            rows = polars.scan_csv(csv, schema=polars.Schema(SCHEMA))
            rows.sink_iceberg(pyiceberg_create(warehouse, SCHEMA), mode="append")
        check_events(pyiceberg_open(warehouse).scan().to_arrow(), meter.settings)


WORKLOAD = Workload(
    lambda settings: f"{event_count(settings):,} events from CSV",
    {"Nunatak": _nunatak, "PyIceberg": _pyiceberg, "Polars": _polars},
)
