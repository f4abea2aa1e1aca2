"""TPC-H's 22 queries. DuckDB reads the very Parquet files that make up Nunatak's tables."""

import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from bench.checks import check
from bench.engines import nunatak, nunatak_json
from bench.measure import Meter, Settings, Workload
from tools.cache import cached_folder, digest
from tools.peers.duckdb import duckdb_with
from tools.process import run

_TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")


def _warehouse(settings: Settings) -> Path:
    generator = Path(sys.executable).with_name("tpchgen-cli")
    arguments = ["parquet", "--quiet", f"--scale-factor={settings.scale:g}"]

    def load(folder: Path) -> None:
        run([generator, *arguments, f"--output-dir={folder}"])
        for table in _TABLES:
            source = folder / f"{table}.parquet"
            run(nunatak(folder, "load", f"tpch.{table}", source, "--quiet"))
            source.unlink()

    # Another build may write other files.
    build = str(Path(nunatak(Path())[0]).stat().st_mtime)
    return cached_folder("bench-queries", digest(build, *arguments), load)


def _duckdb_on(warehouse: Path) -> tuple[duckdb.DuckDBPyConnection, list[str]]:
    database = duckdb_with("tpch")
    for table in _TABLES:
        paths = [row["file_path"] for row in nunatak_json(warehouse, "plan", f"tpch.{table}")]
        database.read_parquet([path.removeprefix("file://") for path in paths]).create_view(table)
    return database, [row[0] for row in database.sql("SELECT query FROM tpch_queries()").fetchall()]


def _same(ours: Any, theirs: Any) -> bool:
    return (
        math.isclose(ours, theirs, rel_tol=1e-9)
        if isinstance(theirs, float)
        else bool(ours == theirs)
    )


def _check_answers(
    warehouse: Path, database: duckdb.DuckDBPyConnection, queries: list[str]
) -> None:
    for number, query in enumerate(queries, 1):
        command = nunatak(warehouse, "sql", f"USE tpch; {query}", "--quiet", "--format", "arrow")
        rows = pa.ipc.open_stream(subprocess.check_output(command)).read_all()
        ours = list(zip(*(column.to_pylist() for column in rows.columns), strict=True))
        theirs = database.sql(query).fetchall()
        check(f"rows of query {number}", len(ours), len(theirs))
        for row, expected in zip(ours, theirs, strict=True):
            if not all(map(_same, row, expected)):
                check(f"a row of query {number}", row, expected)


def _nunatak(meter: Meter) -> None:
    warehouse = _warehouse(meter.settings)
    database, queries = _duckdb_on(warehouse)
    check("queries", len(queries), 22)
    for _ in meter.runs():
        meter.command(nunatak(warehouse, "sql", "USE tpch;" + "".join(queries), "--quiet"))
    _check_answers(warehouse, database, queries)


def _duckdb(meter: Meter) -> None:
    warehouse = _warehouse(meter.settings)
    for _ in meter.runs():
        database, queries = _duckdb_on(warehouse)
        with database, meter.block():
            for query in queries:
                database.sql(query).fetchall()


WORKLOAD = Workload(
    lambda settings: f"TPC-H's 22 queries at scale {settings.scale:g}, one after another",
    {"Nunatak": _nunatak, "DuckDB": _duckdb},
)
