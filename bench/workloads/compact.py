"""Compacts the events: from many small files, and into a sort order in little memory."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from bench.checks import check
from bench.engines import TABLE, nunatak, nunatak_json, nunatak_load, nunatak_rows, pyiceberg_create
from bench.events import SCHEMA, SCHEMA_TEXT, check_events, event_count, events_csv, read_events
from bench.measure import Meter, Settings, Workload
from tools.cache import cached_folder
from tools.peers.spark import running_spark, session_on
from tools.process import output

_BINPACK = f"CALL system.rewrite_data_files('{TABLE}')"
_SORT = f"""CALL system.rewrite_data_files(
    '{TABLE}', 'sort', 'account, id', map('rewrite-all', 'true'))"""
_MEMORY = "96MB"  # The events take 410 MB as Arrow.
_ROWS_PER_FILE = 2500
_FILES_PER_COMMIT = 100


def _file_count(settings: Settings) -> int:
    return -(-event_count(settings) // _ROWS_PER_FILE)


def _small_files(settings: Settings) -> Path:
    """A table, not to be changed, that PyIceberg has written."""
    csv = events_csv(settings)

    def write(folder: Path) -> None:
        table, events = pyiceberg_create(folder, SCHEMA), read_events(csv)
        schema = table.schema().as_arrow()
        paths = []
        for first in range(0, len(events), _ROWS_PER_FILE):
            paths.append(str(folder / f"{first}.parquet"))
            rows = events.slice(first, _ROWS_PER_FILE).cast(schema)
            pq.write_table(rows, paths[-1], compression="zstd", store_schema=False)
        for first in range(0, len(paths), _FILES_PER_COMMIT):
            table.add_files(paths[first : first + _FILES_PER_COMMIT], check_duplicate_files=False)

    return cached_folder("bench-small-files", str(csv), write)


def _copy_small_files(warehouse: Path, settings: Settings) -> None:
    [original] = nunatak_json(_small_files(settings), "describe", TABLE)
    output(nunatak(warehouse, "copy", original["metadata_location"], TABLE))
    check("files", len(nunatak_json(warehouse, "plan", TABLE)), _file_count(settings))


def _check_compacted(warehouse: Path, settings: Settings) -> None:
    files = [row["file_path"] for row in nunatak_json(warehouse, "plan", TABLE)]
    check("the files are few", len(files) <= 1 + _file_count(settings) // 1000, True)
    stored = pq.read_metadata(files[0].removeprefix("file://"))
    check("the codec", stored.row_group(0).column(0).compression, "ZSTD")
    check_events(nunatak_rows(warehouse), settings)


def _nunatak(meter: Meter) -> None:
    for warehouse in meter.runs():
        _copy_small_files(warehouse, meter.settings)
        meter.command(nunatak(warehouse, "sql", "--quiet", _BINPACK))
        _check_compacted(warehouse, meter.settings)


def _spark(meter: Meter) -> None:
    with running_spark(small_data=False) as spark:
        jvm: Any = spark._jvm
        pid = jvm.java.lang.management.ManagementFactory.getRuntimeMXBean().getPid()
        for number, folder in enumerate(meter.runs()):
            if number == 0:
                _copy_small_files(folder / "warm-up", meter.settings)
                session_on(spark, folder / "warm-up").sql(_BINPACK).collect()
            _copy_small_files(folder / "timed", meter.settings)
            session = session_on(spark, folder / "timed")
            with meter.block(pid=pid):
                session.sql(_BINPACK).collect()
            _check_compacted(folder / "timed", meter.settings)


def _nunatak_sort(meter: Meter) -> None:
    for warehouse in meter.runs():
        output(nunatak_load(warehouse, events_csv(meter.settings), "--schema", SCHEMA_TEXT))
        meter.command(nunatak(warehouse, "--memory", _MEMORY, "sql", "--quiet", _SORT))
        check_events(nunatak_rows(warehouse), meter.settings)
        for file in nunatak_json(warehouse, "plan", TABLE):
            keys = pq.read_table(
                file["file_path"].removeprefix("file://"), columns=["account", "id"]
            )
            in_order = keys.sort_by([("account", "ascending"), ("id", "ascending")])
            check("the rows are in order", keys.equals(in_order), True)


BINPACK = Workload(
    lambda settings: f"{event_count(settings):,} events in {_file_count(settings):,} files",
    {"Nunatak": _nunatak, "Spark, warm": _spark},
)
SORT = Workload(
    lambda settings: f"{event_count(settings):,} events by a random column, in {_MEMORY}",
    {"Nunatak": _nunatak_sort},
)
