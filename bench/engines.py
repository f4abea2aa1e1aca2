"""How the workloads call Nunatak and PyIceberg."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pyiceberg.table import Table

from tools.peers.duckdb import duckdb_with
from tools.peers.pyiceberg import pyiceberg_catalog
from tools.process import Command, output
from tools.serving import serving

_NAMESPACE = "bench"
TABLE = f"{_NAMESPACE}.t"
_CODEC = {"write.parquet.compression-codec": "zstd", "write.parquet.compression-level": "1"}


def _definition(columns: str) -> str:
    codec = ", ".join(f"'{key}' = '{value}'" for key, value in _CODEC.items())
    return (
        f"CREATE NAMESPACE {_NAMESPACE}; CREATE TABLE {TABLE} ({columns}) TBLPROPERTIES ({codec})"
    )


def nunatak(warehouse: Path, *arguments: str | Path) -> Command:
    return [os.environ["NUNATAK"], "--warehouse", warehouse, *arguments]


def nunatak_load(warehouse: Path, *arguments: str | Path) -> Command:
    return nunatak(warehouse, "load", TABLE, "--quiet", *arguments)


def nunatak_json(warehouse: Path, *arguments: str) -> list[dict[str, Any]]:
    lines = output(nunatak(warehouse, *arguments, "--format", "json")).splitlines()
    return [json.loads(line) for line in lines]


def nunatak_scan(warehouse: Path, *flags: str) -> Command:
    return nunatak(warehouse, "scan", TABLE, *flags, "--format", "arrow")


@contextmanager
def nunatak_batches(warehouse: Path, *flags: str) -> Iterator[pa.RecordBatchReader]:
    with subprocess.Popen(nunatak_scan(warehouse, *flags), stdout=subprocess.PIPE) as scan:
        yield pa.ipc.open_stream(scan.stdout)
    if scan.returncode != 0:
        raise subprocess.CalledProcessError(scan.returncode, scan.args)


def nunatak_rows(warehouse: Path, *flags: str) -> pa.Table:
    with nunatak_batches(warehouse, *flags) as batches:
        return batches.read_all()


def nunatak_script(warehouse: Path, statements: list[str]) -> Command:
    """Creates the table with one column, and runs the statements."""
    script = warehouse / "script.sql"
    script.write_text(";\n".join([_definition("id long"), *statements]))
    return nunatak(warehouse, "sql", "--quiet", "-f", script)


def copy_table(original: Path, warehouse: Path) -> None:
    [table] = nunatak_json(original, "describe", TABLE)
    output(nunatak(warehouse, "copy", table["metadata_location"], TABLE))


def data_files(warehouse: Path) -> list[Path]:
    plan = nunatak_json(warehouse, "plan", TABLE)
    return [Path(file["file_path"].removeprefix("file://")) for file in plan]


@contextmanager
def duckdb_on_server(warehouse: Path, columns: str) -> Iterator[DuckDBPyConnection]:
    """With an empty table. DuckDB writes only through a REST catalog, so ours serves it."""
    output(nunatak(warehouse, "sql", "--quiet", _definition(columns)))
    with serving(warehouse, "--warehouse", warehouse) as server:
        database = duckdb_with("httpfs", "avro", "iceberg")
        options = f"TYPE iceberg, ENDPOINT '{server.url}', AUTHORIZATION_TYPE 'none'"
        yield database.execute(f"ATTACH '' AS lake ({options}); USE lake.{_NAMESPACE}")


def pyiceberg_create(warehouse: Path, schema: pa.Schema) -> Table:
    catalog = pyiceberg_catalog(warehouse)
    catalog.create_namespace(_NAMESPACE)
    return catalog.create_table(TABLE, schema, properties=_CODEC)


def pyiceberg_open(warehouse: Path) -> Table:
    return pyiceberg_catalog(warehouse).load_table(TABLE)
