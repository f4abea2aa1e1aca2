"""The events data set, generated once for each size and kept in the cache."""

from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv

from bench.checks import check_rows
from bench.engines import nunatak_batches, nunatak_load, pyiceberg_create
from bench.measure import Settings
from tools.cache import cached_folder
from tools.process import output

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "ts": pa.timestamp("us"),
        "account": pa.int32(),
        "quantity": pa.int32(),
        "amount": pa.float64(),
        "city": pa.string(),
        "status": pa.string(),
        "token": pa.string(),
    }
)
SCHEMA_TEXT = (
    "id long, ts timestamp, account int, quantity int, amount double, "
    "city string, status string, token string"
)
COLUMN_TYPES = dict(column.split() for column in SCHEMA_TEXT.split(", "))


def event_count(settings: Settings) -> int:
    return settings.scaled(5_000_000)


def _events_query(ids: str, version: int) -> str:
    """Events with the given ids. Each version has different values for them."""

    def draw(column: str, choices: int) -> str:
        return f"(md5_number_lower(concat('{column}', {version}, '-', id)) % {choices})::int"

    return f"""
        SELECT id, TIMESTAMP '2024-01-01' + to_seconds(id * 6) AS ts,
            {draw("account", 1_000_000)} AS account, {draw("quantity", 100)} AS quantity,
            {draw("amount", 1_000_000)} / 100 AS amount,
            concat('city-', {draw("city", 5000)}) AS city,
            ['new', 'paid', 'sent'][{draw("status", 3)} + 1] AS status,
            md5(concat({version}, '-', id)) AS token
        FROM {ids} AS ids(id)
    """


def _cached_csv(query: str) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        duckdb.execute("SET enable_progress_bar = false")
        duckdb.execute(f"COPY ({query}) TO '{folder}/rows.csv'")

    return cached_folder("bench-events", query, write) / "rows.csv"


def events_csv(settings: Settings) -> Path:
    return _cached_csv(_events_query(f"range({event_count(settings)})", version=1))


def revisions_csv(ids: str) -> Path:
    """New values for the events with these ids."""
    return _cached_csv(_events_query(ids, version=2))


def read_events(path: Path) -> pa.Table:
    options = pyarrow.csv.ConvertOptions(column_types=SCHEMA)
    return pyarrow.csv.read_csv(path, convert_options=options)


def pyiceberg_events(settings: Settings) -> Path:
    """A warehouse, not to be changed, in which PyIceberg has written the events."""
    csv = events_csv(settings)

    def write(folder: Path) -> None:
        pyiceberg_create(folder, SCHEMA).append(read_events(csv))

    return cached_folder("bench-events-table", str(csv), write)


def nunatak_events(settings: Settings, folder: Path, merge_mode: str = "copy-on-write") -> Path:
    """A new warehouse in the folder, in which Nunatak has written the events."""
    properties = [f"write.merge.mode={merge_mode}", "write.parquet.compression-level=1"]
    definition = ["--schema", SCHEMA_TEXT, *(f"--property={each}" for each in properties)]
    output(nunatak_load(folder, events_csv(settings), *definition))
    return folder


def check_events(
    rows: pa.Table | pa.RecordBatchReader | Path,
    settings: Settings,
    *,
    where: str = "true",
    revisions: Path | None = None,
) -> None:
    """A path is a warehouse, whose table Nunatak streams."""
    if isinstance(rows, Path):
        with nunatak_batches(rows) as batches:
            return check_events(batches, settings, where=where, revisions=revisions)
    expected = f"SELECT * FROM '{events_csv(settings)}' WHERE {where}"
    if revisions:
        expected += f" AND id NOT IN (SELECT id FROM '{revisions}') UNION ALL FROM '{revisions}'"
    cells = "id, ts, account::int, quantity::int, amount, city, status, token"
    check_rows("the events", rows, expected, cells)
