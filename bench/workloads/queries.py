"""TPC-H's and TPC-DS's queries. DuckDB reads the very Parquet files of Nunatak's tables."""

import math
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from bench.checks import check
from bench.engines import nunatak, nunatak_json
from bench.measure import Meter, Settings, Workload
from bench.spark import spark_and_pid
from tools.cache import cached_folder, digest
from tools.peers.duckdb import duckdb_with
from tools.peers.spark import session_on
from tools.peers.tpcds import generate_tpcds, spark_queries
from tools.process import run


@dataclass(frozen=True)
class _Suite:
    name: str  # Of DuckDB's extension, and of the namespace.
    query_count: int
    generate: Callable[[float, Path], None]  # A Parquet file for each table.


def _generate_tpch(scale: float, folder: Path) -> None:
    generator = Path(sys.executable).with_name("tpchgen-cli")
    run([generator, "parquet", "--quiet", f"--scale-factor={scale:g}", f"--output-dir={folder}"])


def _warehouse(suite: _Suite, scale: float) -> tuple[Path, list[str]]:
    """And the names of its tables."""
    source = cached_folder(f"bench-{suite.name}", str(scale), partial(suite.generate, scale))
    files = sorted(source.glob("*.parquet"))

    def load(folder: Path) -> None:
        for file in files:
            run(nunatak(folder, "load", f"{suite.name}.{file.stem}", file, "--quiet"))

    # Another build may write other files.
    build = str(Path(nunatak(Path())[0]).stat().st_mtime)
    return cached_folder("bench-queries", digest(build, str(source)), load), [f.stem for f in files]


def _duckdb_on(suite: _Suite, scale: float) -> tuple[duckdb.DuckDBPyConnection, list[str]]:
    warehouse, tables = _warehouse(suite, scale)
    database = duckdb_with(suite.name)
    for table in tables:
        plan = nunatak_json(warehouse, "plan", f"{suite.name}.{table}")
        paths = [row["file_path"].removeprefix("file://") for row in plan]
        database.read_parquet(paths).create_view(table)
    queries = database.sql(f"SELECT query FROM {suite.name}_queries()").fetchall()
    check("queries", len(queries), suite.query_count)
    return database, [row[0] for row in queries]


def _same(ours: Any, theirs: Any) -> bool:
    """DuckDB divides decimals as doubles, and Nunatak to six places or more."""
    if isinstance(theirs, float) and ours is not None:
        places = 1e-6 if isinstance(ours, Decimal) else 0
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=places)
    return bool(ours == theirs)


def _nunatak(suite: _Suite, meter: Meter) -> None:
    warehouse, _ = _warehouse(suite, meter.settings.scale)
    database, queries = _duckdb_on(suite, meter.settings.scale)
    for folder in meter.runs():
        (folder / "queries.sql").write_text(f"USE {suite.name};" + "".join(queries))
        meter.command(nunatak(warehouse, "sql", "-f", folder / "queries.sql", "--quiet"))
    for number, query in enumerate(queries, 1):
        text = f"USE {suite.name}; {query}"
        command = nunatak(warehouse, "sql", text, "--quiet", "--format", "arrow")
        rows = pa.ipc.open_stream(subprocess.check_output(command)).read_all()
        ours = list(zip(*(column.to_pylist() for column in rows.columns), strict=True))
        theirs = database.sql(query).fetchall()
        check(f"rows of query {number}", len(ours), len(theirs))
        for row, expected in zip(ours, theirs, strict=True):
            if not all(map(_same, row, expected)):
                check(f"a row of query {number}", row, expected)


def _duckdb(suite: _Suite, meter: Meter) -> None:
    for _ in meter.runs():
        database, queries = _duckdb_on(suite, meter.settings.scale)
        with database, meter.block():
            for query in queries:
                database.sql(query).fetchall()


def _in_spark_dialect(suite: _Suite, meter: Meter) -> None:
    warehouse, _ = _warehouse(suite, meter.settings.scale)
    for folder in meter.runs():
        script = folder / "queries.sql"
        script.write_text(";".join([f"USE {suite.name}", *spark_queries()]))
        meter.command(nunatak(warehouse, "sql", "-f", script, "--quiet", "--dialect", "spark"))


def _spark(suite: _Suite, meter: Meter) -> None:
    """It has run every tenth query first."""
    warehouse, _ = _warehouse(suite, meter.settings.scale)
    with spark_and_pid() as (spark, pid):
        session = session_on(spark, warehouse)
        session.sql(f"USE {suite.name}")
        for query in spark_queries()[::10]:
            session.sql(query).collect()
        with meter.block(pid=pid):
            for query in spark_queries():
                session.sql(query).collect()


def _workload(
    title: str, suite: _Suite, more: dict[str, Callable[[_Suite, Meter], None]]
) -> Workload:
    def describe(settings: Settings) -> str:
        return f"{title}'s {suite.query_count} queries at scale {settings.scale:g}, in one session"

    trials = {"Nunatak": _nunatak, "DuckDB": _duckdb, **more}
    return Workload(describe, {name: partial(trial, suite) for name, trial in trials.items()})


TPC_H = _workload("TPC-H", _Suite("tpch", 22, _generate_tpch), {})
TPC_DS = _workload(
    "TPC-DS",
    _Suite("tpcds", 99, generate_tpcds),
    {"Nunatak, Spark dialect": _in_spark_dialect, "Spark": _spark},
)
