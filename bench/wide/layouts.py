"""A shape's rows as a table: who wrote it, in which codec, and whether it has deletes."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from bench.engines import TABLE, nunatak
from bench.wide.shapes import source_file
from tools.cache import cached_folder
from tools.peers.duckdb import duckdb_with
from tools.peers.pyiceberg import pyiceberg_catalog
from tools.peers.spark import running_spark, session_on
from tools.process import output

_COMMITS = 3
_DELETED = "id % 37 = 5"
_CODEC = "write.parquet.compression-codec"


@dataclass(frozen=True)
class Layout:
    writer: str
    codec: str = "zstd"
    has_deletes: bool = False
    rows: int | None = None  # In place of the shape's own number.


LAYOUTS = {
    "pyiceberg": Layout("PyIceberg"),
    "snappy": Layout("PyIceberg", "snappy"),
    "nunatak": Layout("Nunatak"),
    "spark": Layout("Spark"),
    "deletes": Layout("Nunatak", has_deletes=True),
    "small": Layout("PyIceberg", rows=1000),
}


def attach_ducklake(folder: Path, options: str) -> DuckDBPyConnection:
    attach = f"ATTACH 'ducklake:{folder}/lake.db' AS lake ({options}); USE lake"
    return duckdb_with("ducklake").execute(attach)


@dataclass(frozen=True)
class Tables:
    """The same rows in each format. Each is written on first use, and kept."""

    shape: str
    rows: int
    layout: Layout

    @property
    def live_rows(self) -> str:
        """As a query for DuckDB."""
        where = f"WHERE NOT {_DELETED}" if self.layout.has_deletes else ""
        return f"FROM '{source_file(self.shape, self.rows)}' {where}"

    def warehouse(self) -> Path:
        writer = self.layout.writer
        # Another build may write other files.
        build = Path(os.environ["NUNATAK"]).stat().st_mtime if writer == "Nunatak" else 0
        write = {"PyIceberg": _by_pyiceberg, "Nunatak": _by_nunatak, "Spark": _by_spark}[writer]
        return self._kept(f"{writer} {build}", write)

    def ducklake(self) -> Path:
        return self._kept("DuckLake", _by_ducklake)

    def delta(self) -> Path:
        return self._kept("Delta", _by_delta)

    def commits(self) -> Iterator[pa.Table]:
        file, size = source_file(self.shape, self.rows), -(-self.rows // _COMMITS)
        for batch in pq.ParquetFile(file).iter_batches(size):
            yield pa.table(batch)

    def _kept(self, name: str, write: Callable[["Tables", Path], None]) -> Path:
        recipe = f"{name} {self.live_rows} {self.layout.codec}"
        return cached_folder(f"bench-{self.shape}-table", recipe, partial(write, self))


def _by_pyiceberg(tables: Tables, folder: Path) -> None:
    catalog = pyiceberg_catalog(folder)
    catalog.create_namespace("bench")
    for rows in tables.commits():
        properties = {_CODEC: tables.layout.codec}
        catalog.create_table_if_not_exists(TABLE, rows.schema, properties=properties).append(rows)


def _statements(tables: Tables, folder: Path) -> Iterator[str]:
    part = f"SELECT * FROM parquet.`{folder}/part.parquet`"
    properties = f"'{_CODEC}' = '{tables.layout.codec}', 'write.delete.mode' = 'merge-on-read'"
    yield "CREATE NAMESPACE bench"
    for number, rows in enumerate(tables.commits()):
        pq.write_table(rows, folder / "part.parquet")
        create = f"CREATE TABLE {TABLE} USING iceberg TBLPROPERTIES ({properties}) AS"
        yield f"{f'INSERT INTO {TABLE}' if number else create} {part}"
    (folder / "part.parquet").unlink()
    if tables.layout.has_deletes:
        yield f"DELETE FROM {TABLE} WHERE {_DELETED}"


def _by_nunatak(tables: Tables, folder: Path) -> None:
    folder.mkdir()
    for statement in _statements(tables, folder):
        output(nunatak(folder, "sql", "--quiet", statement))


def _by_spark(tables: Tables, folder: Path) -> None:
    folder.mkdir()
    with running_spark(small_data=False) as spark:
        session = session_on(spark, folder)
        for statement in _statements(tables, folder):
            session.sql(statement)


def _by_ducklake(tables: Tables, folder: Path) -> None:
    folder.mkdir()
    with attach_ducklake(folder, f"DATA_PATH '{folder}/data/'") as lake:
        lake.execute(f"CALL lake.set_option('parquet_compression', '{tables.layout.codec}')")
        for number, rows in enumerate(tables.commits()):
            lake.register("part", rows)
            lake.execute(f"{'INSERT INTO t' if number else 'CREATE TABLE t AS'} FROM part")
        if tables.layout.has_deletes:
            lake.execute(f"DELETE FROM t WHERE {_DELETED}")


def _by_delta(tables: Tables, folder: Path) -> None:
    codec = deltalake.WriterProperties(
        compression="ZSTD" if tables.layout.codec == "zstd" else "SNAPPY"
    )
    for rows in tables.commits():
        deltalake.write_deltalake(folder, rows, mode="append", writer_properties=codec)
    if tables.layout.has_deletes:
        deltalake.DeltaTable(folder).delete(_DELETED, writer_properties=codec)
