"""A MERGE of a tenth as many rows as there are events: half are scattered updates, half are new."""

from functools import partial
from pathlib import Path

from bench.engines import TABLE, nunatak
from bench.events import SCHEMA_TEXT, check_events, event_count, nunatak_events, revisions_csv
from bench.measure import Meter, Settings, Workload
from bench.spark import time_statement
from tools.process import output

MERGE = f"""
    MERGE INTO {TABLE} t USING bench.source s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""


def _source(settings: Settings) -> Path:
    return revisions_csv(f"range(0, {2 * event_count(settings)}, 20)")


def _prepare(mode: str, settings: Settings, warehouse: Path) -> None:
    nunatak_events(settings, warehouse, mode)
    source: list[str | Path] = ["bench.source", _source(settings), "--schema", SCHEMA_TEXT]
    output(nunatak(warehouse, "load", "--quiet", *source))


def _check(settings: Settings, warehouse: Path) -> None:
    check_events(warehouse, settings, revisions=_source(settings))


def _nunatak(mode: str, meter: Meter) -> None:
    for warehouse in meter.runs():
        _prepare(mode, meter.settings, warehouse)
        meter.command(nunatak(warehouse, "sql", "--quiet", MERGE))
        _check(meter.settings, warehouse)


def _spark(mode: str, meter: Meter) -> None:
    settings = meter.settings
    time_statement(meter, MERGE, partial(_prepare, mode, settings), partial(_check, settings))


def _workload(mode: str) -> Workload:
    return Workload(
        lambda settings: f"{event_count(settings) // 10:,} rows into the events, {mode}",
        {"Nunatak": partial(_nunatak, mode), "Spark, warm": partial(_spark, mode)},
    )


COPY_ON_WRITE = _workload("copy-on-write")
MERGE_ON_READ = _workload("merge-on-read")
