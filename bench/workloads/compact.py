"""Compacts the events: from many small files, and into a sort order in little memory."""

from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from bench import floors
from bench.checks import check
from bench.engines import TABLE, copy_table, data_files, nunatak, pyiceberg_create
from bench.events import SCHEMA, check_events, event_count, events_csv, nunatak_events, read_events
from bench.measure import Meter, Settings, Workload
from bench.spark import time_statement
from tools.cache import cached_folder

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
    copy_table(_small_files(settings), warehouse)
    check("files", len(data_files(warehouse)), _file_count(settings))


def _check_compacted(warehouse: Path, settings: Settings) -> None:
    files = data_files(warehouse)
    check("the files are few", len(files) <= 1 + _file_count(settings) // 1000, True)
    check("the codec", pq.read_metadata(files[0]).row_group(0).column(0).compression, "ZSTD")
    check_events(warehouse, settings)


def _nunatak(meter: Meter) -> None:
    for warehouse in meter.runs():
        _copy_small_files(warehouse, meter.settings)
        meter.command(nunatak(warehouse, "sql", "--quiet", _BINPACK))
        _check_compacted(warehouse, meter.settings)


def _spark(meter: Meter) -> None:
    prepare = partial(_copy_small_files, settings=meter.settings)
    time_statement(meter, _BINPACK, prepare, partial(_check_compacted, settings=meter.settings))


def _bare_parquet(meter: Meter) -> None:
    floors.parquet_read(meter, _small_files(meter.settings))


def _nunatak_sort(meter: Meter) -> None:
    for warehouse in meter.runs():
        nunatak_events(meter.settings, warehouse)
        meter.command(nunatak(warehouse, "--memory", _MEMORY, "sql", "--quiet", _SORT))
        check_events(warehouse, meter.settings)
        for file in data_files(warehouse):
            keys = pq.read_table(file, columns=["account", "id"])
            in_order = keys.sort_by([("account", "ascending"), ("id", "ascending")])
            check("the rows are in order", keys.equals(in_order), True)


BINPACK = Workload(
    lambda settings: f"{event_count(settings):,} events in {_file_count(settings):,} files",
    {"Nunatak": _nunatak, "Spark, warm": _spark, "Floor: pyarrow's read": _bare_parquet},
)
SORT = Workload(
    lambda settings: f"{event_count(settings):,} events by a random column, in {_MEMORY}",
    {"Nunatak": _nunatak_sort},
)
