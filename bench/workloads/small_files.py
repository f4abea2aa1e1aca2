"""Loads many small CSV files, each exactly once; and ten times as many, in the same memory."""

from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow.parquet as pq

from bench.checks import check
from bench.engines import TABLE, nunatak_json, nunatak_load
from bench.events import COLUMN_TYPES, SCHEMA_TEXT, check_events, event_count, events_csv
from bench.measure import Meter, Settings, Workload
from bench.spark import spark_and_pid
from tools.cache import cached_folder
from tools.peers.duckdb import duckdb_with
from tools.peers.spark import session_on
from tools.process import output

_ROWS_PER_FILE = 50
_FILES_PER_FOLDER = 1000
_SPARK_SCHEMA = SCHEMA_TEXT.replace("timestamp", "timestamp_ntz")
# A tenth of the files fills a batch, so both sizes work as a longer load would.
_BATCHES = 10


def _file_count(settings: Settings) -> int:
    return -(-event_count(settings) // _ROWS_PER_FILE)


def _files(settings: Settings) -> Path:
    csv = events_csv(settings)

    def write(folder: Path) -> None:
        with csv.open() as lines:
            header = next(lines)
            for number in range(_file_count(settings)):
                path = folder / f"{number // _FILES_PER_FOLDER:04}" / f"{number:07}.csv"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(header + "".join(islice(lines, _ROWS_PER_FILE)))

    return cached_folder("bench-small-csv", str(csv), write)


def _nunatak(meter: Meter) -> None:
    files = _files(meter.settings)
    for warehouse in meter.runs():
        meter.command(nunatak_load(warehouse, files, "--once", "--schema", SCHEMA_TEXT))
        check_events(warehouse, meter.settings)


def _nunatak_again(meter: Meter) -> None:
    files = _files(meter.settings)
    for warehouse in meter.runs():
        load = nunatak_load(warehouse, files, "--once", "--schema", SCHEMA_TEXT)
        output(load)
        history = nunatak_json(warehouse, "history", TABLE)
        meter.command(load)
        check("the history", nunatak_json(warehouse, "history", TABLE), history)


def _spark(meter: Meter) -> None:
    files = _files(meter.settings)
    with spark_and_pid() as (spark, pid):

        def load(warehouse: Path, source: Path) -> None:
            session = session_on(spark, warehouse)
            session.sql(f"CREATE NAMESPACE {TABLE.partition('.')[0]}")
            reader = session.read.schema(_SPARK_SCHEMA).option("recursiveFileLookup", True)
            reader.csv(str(source), header=True).writeTo(TABLE).using("iceberg").create()

        for number, folder in enumerate(meter.runs()):
            for name in ("warm-up", "timed"):
                (folder / name).mkdir()
            if number == 0:
                load(folder / "warm-up", files / "0000")
            with meter.block(pid=pid):
                load(folder / "timed", files)
            check_events(folder / "timed", meter.settings)


def _duckdb(meter: Meter) -> None:
    files = _files(meter.settings)
    codec = "COMPRESSION zstd, COMPRESSION_LEVEL 1"
    rows = (
        f"read_csv('{files}/*/*.csv', columns = {COLUMN_TYPES}, header = true, auto_detect = false)"
    )
    for folder in meter.runs():
        with duckdb_with() as database, meter.block():
            database.execute(f"COPY (FROM {rows}) TO '{folder}/t.parquet' ({codec})")
        check_events(pq.read_table(folder / "t.parquet"), meter.settings)


def _growing(meter: Meter, *, share: float) -> None:
    settings = Settings(meter.settings.runs, meter.settings.scale * share)
    files = _files(settings)
    batch = f"--batch-files={-(-_file_count(meter.settings) // _BATCHES)}"
    for warehouse in meter.runs():
        meter.command(nunatak_load(warehouse, files, "--once", batch, "--schema", SCHEMA_TEXT))
        check_events(warehouse, settings)


def _describe(settings: Settings) -> str:
    return f"{event_count(settings):,} events in {_file_count(settings):,} CSV files"


# Neither peer keeps a record of the files, and DuckDB writes plain Parquet.
WORKLOAD = Workload(
    _describe,
    {
        "Nunatak": _nunatak,
        "Nunatak, nothing new": _nunatak_again,
        "Spark, warm": _spark,
        "DuckDB, to Parquet": _duckdb,
    },
)
GROWTH = Workload(
    lambda settings: f"{_describe(settings)}, and a tenth of them",
    {
        "Nunatak, a tenth": partial(_growing, share=0.1),
        "Nunatak, all": partial(_growing, share=1),
    },
)
