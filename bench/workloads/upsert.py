"""Replaces scattered events by key. PyIceberg has only copy-on-write."""

from functools import partial
from pathlib import Path

from bench.engines import nunatak_load, pyiceberg_create
from bench.events import (
    SCHEMA,
    check_events,
    event_count,
    events_csv,
    nunatak_events,
    read_events,
    revisions_csv,
)
from bench.measure import Meter, Settings, Workload


def _corrections(settings: Settings) -> Path:
    return revisions_csv(f"range(0, {event_count(settings)}, 100)")


def _nunatak(mode: str, meter: Meter) -> None:
    corrections = _corrections(meter.settings)
    for warehouse in meter.runs():
        nunatak_events(meter.settings, warehouse, mode)
        meter.command(nunatak_load(warehouse, corrections, "--mode", "upsert", "--key", "id"))
        check_events(warehouse, meter.settings, revisions=corrections)


def _pyiceberg(meter: Meter) -> None:
    events, corrections = events_csv(meter.settings), _corrections(meter.settings)
    for warehouse in meter.runs():
        table = pyiceberg_create(warehouse, SCHEMA)
        table.append(read_events(events))
        with meter.block():
            table.upsert(read_events(corrections), join_cols=["id"])
        check_events(table.scan().to_arrow(), meter.settings, revisions=corrections)


WORKLOAD = Workload(
    lambda settings: f"every hundredth of {event_count(settings):,} events",
    {
        "Nunatak, copy-on-write": partial(_nunatak, "copy-on-write"),
        "Nunatak, merge-on-read": partial(_nunatak, "merge-on-read"),
        "PyIceberg": _pyiceberg,
    },
)
