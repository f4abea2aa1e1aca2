"""How the workloads call Nunatak and PyIceberg."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyiceberg.table import Table

from tools.peers.pyiceberg import pyiceberg_catalog
from tools.process import Command, output

TABLE = "bench.t"
_CODEC = {"write.parquet.compression-codec": "zstd", "write.parquet.compression-level": "1"}


def nunatak(warehouse: Path, *arguments: str | Path) -> Command:
    return [os.environ["NUNATAK"], "--warehouse", warehouse, *arguments]


def nunatak_load(warehouse: Path, *arguments: str | Path) -> Command:
    return nunatak(warehouse, "load", TABLE, "--quiet", *arguments)


def nunatak_json(warehouse: Path, *arguments: str) -> list[dict[str, Any]]:
    lines = output(nunatak(warehouse, *arguments, "--format", "json")).splitlines()
    return [json.loads(line) for line in lines]


def nunatak_rows(warehouse: Path, *flags: str) -> pa.Table:
    stream = subprocess.check_output(nunatak(warehouse, "scan", TABLE, *flags, "--format", "arrow"))
    return pa.ipc.open_stream(stream).read_all()


def pyiceberg_create(warehouse: Path, schema: pa.Schema) -> Table:
    catalog = pyiceberg_catalog(warehouse)
    catalog.create_namespace(TABLE.partition(".")[0])
    return catalog.create_table(TABLE, schema, properties=_CODEC)


def pyiceberg_open(warehouse: Path) -> Table:
    return pyiceberg_catalog(warehouse).load_table(TABLE)
