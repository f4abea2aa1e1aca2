"""A shape's rows as a table: who wrote it, in which codec, with which deletes, and where."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection
from pyiceberg.catalog.sql import SqlCatalog

from bench.engines import TABLE, nunatak
from bench.wide.shapes import SHAPES, source_file
from tools.cache import cached_folder, digest
from tools.peers.duckdb import duckdb_with
from tools.peers.minio import Minio
from tools.peers.spark import running_spark, session_on
from tools.process import Command, output

_COMMITS = 3
_DELETED = "id % 37 = 5"
_CODEC = "write.parquet.compression-codec"


@dataclass(frozen=True)
class Layout:
    writer: str
    codec: str = "zstd"
    has_deletes: bool = False
    rows: int | None = None  # In place of the shape's own number.
    is_on_s3: bool = False


LAYOUTS = {
    "pyiceberg": Layout("PyIceberg"),
    "snappy": Layout("PyIceberg", "snappy"),
    "nunatak": Layout("Nunatak"),
    "spark": Layout("Spark"),
    "deletes": Layout("Nunatak", has_deletes=True),
    "small": Layout("PyIceberg", rows=1000),
    "s3": Layout("PyIceberg", is_on_s3=True),
}


@dataclass(frozen=True)
class Bucket:
    """Holds tables for one run of the benchmark. Their catalogs are in the folder."""

    minio: Minio
    folder: Path

    def duckdb_secret(self) -> str:
        return f"""CREATE SECRET (TYPE s3, ENDPOINT '{self.minio.endpoint.removeprefix("http://")}',
            KEY_ID '{self.minio.access_key}', SECRET '{self.minio.secret_key}',
            REGION '{self.minio.region}', URL_STYLE 'path', USE_SSL false)"""

    def delta_options(self) -> dict[str, str]:
        return {
            "aws_endpoint_url": self.minio.endpoint,
            "aws_region": self.minio.region,
            "aws_access_key_id": self.minio.access_key,
            "aws_secret_access_key": self.minio.secret_key,
            "aws_allow_http": "true",
        }


@dataclass(frozen=True)
class Tables:
    """The same rows in each format. Each is written on first use, and kept."""

    shape: str
    rows: int
    layout: Layout
    bucket: Bucket | None = None

    @property
    def live_rows(self) -> str:
        """As a query for DuckDB."""
        where = f"WHERE NOT {_DELETED}" if self.layout.has_deletes else ""
        return f"SELECT {self.columns} FROM '{source_file(self.shape, self.rows)}' {where}"

    @property
    def columns(self) -> str:
        """For DuckDB."""
        return "id, body::json::variant AS body" if SHAPES[self.shape].has_variant else "*"

    @property
    def s3_settings(self) -> dict[str, str]:
        return self.bucket.minio.settings() if self.bucket else {}

    def data_location(self, folder: Path) -> str:
        return f"s3://{self.bucket.minio.bucket}/{folder.name}" if self.bucket else str(folder)

    def pyiceberg(self, folder: Path) -> SqlCatalog:
        folder.mkdir(exist_ok=True)
        warehouse = self.data_location(folder) if self.bucket else folder.as_uri()
        uri = f"sqlite:///{folder}/catalog.db"
        return SqlCatalog("default", uri=uri, warehouse=warehouse, **self.s3_settings)

    def duckdb(self, *extensions: str) -> DuckDBPyConnection:
        if not self.bucket:
            return duckdb_with(*extensions)
        return duckdb_with("httpfs", *extensions).execute(self.bucket.duckdb_secret())

    def attach_ducklake(self, folder: Path, options: str) -> DuckDBPyConnection:
        attach = f"ATTACH 'ducklake:{folder}/lake.db' AS lake ({options}); USE lake"
        return self.duckdb("ducklake").execute(attach)

    def delta_options(self) -> dict[str, str] | None:
        return self.bucket.delta_options() if self.bucket else None

    def nunatak(self, folder: Path, *arguments: str) -> Command:
        flags = [f"-o{key}={value}" for key, value in self.s3_settings.items()]
        return nunatak(folder, *flags, *arguments)

    def warehouse(self) -> Path:
        writer = self.layout.writer
        if writer == "PyIceberg" and SHAPES[self.shape].has_variant:
            writer = "Nunatak"  # PyIceberg has no variants.
        # Another build may write other files.
        build = Path(os.environ["NUNATAK"]).stat().st_mtime if writer == "Nunatak" else 0
        write = {"PyIceberg": _by_pyiceberg, "Nunatak": _by_nunatak, "Spark": _by_spark}[writer]
        return self._kept(f"{writer} {build}", write)

    def ducklake(self) -> Path:
        return self._kept("DuckLake", _by_ducklake)

    def delta(self) -> Path:
        if SHAPES[self.shape].has_variant:
            raise NotImplementedError
        return self._kept("Delta", _by_delta)

    def commits(self) -> Iterator[pa.Table]:
        file, size = source_file(self.shape, self.rows), -(-self.rows // _COMMITS)
        for batch in pq.ParquetFile(file).iter_batches(size):
            yield pa.table(batch)

    def _kept(self, name: str, write: Callable[["Tables", Path], None]) -> Path:
        recipe = f"{name} {self.live_rows} {self.layout.codec}"
        if not self.bucket:
            return cached_folder(f"bench-{self.shape}-table", recipe, partial(write, self))
        folder = self.bucket.folder / digest(recipe)[:12]
        if not folder.exists():
            write(self, folder)
        return folder


def _by_pyiceberg(tables: Tables, folder: Path) -> None:
    catalog = tables.pyiceberg(folder)
    catalog.create_namespace("bench")
    for rows in tables.commits():
        properties = {_CODEC: tables.layout.codec}
        catalog.create_table_if_not_exists(TABLE, rows.schema, properties=properties).append(rows)


def _statements(tables: Tables, folder: Path) -> Iterator[str]:
    columns = "id, parse_json(body) AS body" if SHAPES[tables.shape].has_variant else "*"
    part = f"SELECT {columns} FROM parquet.`{folder}/part.parquet`"
    properties = f"'{_CODEC}' = '{tables.layout.codec}', 'write.delete.mode' = 'merge-on-read'"
    if SHAPES[tables.shape].has_variant:
        properties += ", 'format-version' = '3', 'write.parquet.shred-variants' = 'true'"
    place = f"LOCATION '{tables.data_location(folder)}'" if tables.bucket else ""
    yield "CREATE NAMESPACE bench"
    for number, rows in enumerate(tables.commits()):
        pq.write_table(rows, folder / "part.parquet")
        create = f"CREATE TABLE {TABLE} USING iceberg {place} TBLPROPERTIES ({properties}) AS"
        yield f"{f'INSERT INTO {TABLE}' if number else create} {part}"
    (folder / "part.parquet").unlink()
    if tables.layout.has_deletes:
        yield f"DELETE FROM {TABLE} WHERE {_DELETED}"


def _by_nunatak(tables: Tables, folder: Path) -> None:
    folder.mkdir()
    for statement in _statements(tables, folder):
        output(tables.nunatak(folder, "sql", "--quiet", statement))


def _by_spark(tables: Tables, folder: Path) -> None:
    folder.mkdir()
    with running_spark(small_data=False) as spark:
        session = session_on(spark, folder)
        for statement in _statements(tables, folder):
            session.sql(statement)


def _by_ducklake(tables: Tables, folder: Path) -> None:
    folder.mkdir()
    with tables.attach_ducklake(
        folder, f"DATA_PATH '{tables.data_location(folder)}/data/'"
    ) as lake:
        lake.execute(f"CALL lake.set_option('parquet_compression', '{tables.layout.codec}')")
        for number, rows in enumerate(tables.commits()):
            lake.register("part", rows)
            start = "INSERT INTO t" if number else "CREATE TABLE t AS"
            lake.execute(f"{start} SELECT {tables.columns} FROM part")
        if tables.layout.has_deletes:
            lake.execute(f"DELETE FROM t WHERE {_DELETED}")


def _by_delta(tables: Tables, folder: Path) -> None:
    codec = deltalake.WriterProperties(
        compression="ZSTD" if tables.layout.codec == "zstd" else "SNAPPY"
    )
    folder.mkdir()
    place, options = tables.data_location(folder), tables.delta_options()
    for rows in tables.commits():
        deltalake.write_deltalake(
            place, rows, mode="append", writer_properties=codec, storage_options=options
        )
    if tables.layout.has_deletes:
        deltalake.DeltaTable(folder).delete(_DELETED, writer_properties=codec)
