"""Each engine's quickest usual way to do a cell. Making one connects, and reads no table."""

import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any

import deltalake
import polars
import pyarrow as pa
from polars.io.iceberg._cache import reset_metadata_file_cache
from pyiceberg.manifest import clear_manifest_cache

import nunatak
from bench.engines import TABLE
from bench.wide.layouts import Tables
from bench.wide.shapes import SHAPES
from tools.build import build
from tools.process import output


class Engine:
    """A method raises NotImplementedError for what the engine has no way to do."""

    def __init__(self, tables: Tables) -> None:
        raise NotImplementedError

    def query(self, sql: str) -> Any:
        raise NotImplementedError

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        return self.query(sql)

    def export(self, file: Path) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass


def _on(sql: str, table: str) -> str:
    return re.sub(r"\bFROM t\b", f"FROM {table} AS t", sql)


def _metadata(tables: Tables) -> str:
    with closing(sqlite3.connect(tables.warehouse() / "catalog.db")) as catalog:
        query = "SELECT metadata_location FROM iceberg_tables WHERE table_name = 't'"
        return str(catalog.execute(query).fetchone()[0]).removeprefix("file://")


class Nunatak(Engine):
    def __init__(self, tables: Tables) -> None:
        self._command = tables.nunatak(tables.warehouse())
        self._lake = nunatak.connect(tables.warehouse(), properties=tables.s3_settings)
        self.query("SELECT 1")

    def query(self, sql: str) -> Any:
        return self._lake.sql(_on(sql, TABLE)).to_arrow()

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        return self._lake.load_table(TABLE).scan(where or "true", columns).to_arrow()

    def export(self, file: Path) -> None:
        command = [*self._command, "scan", TABLE, "--format", file.suffix[1:]]
        with file.open("wb") as out:
            subprocess.run(command, stdout=out, check=True)

    def close(self) -> None:
        self._lake.close()


class NunatakCommand(Engine):
    """From its start to its exit, with its rows coming through a pipe."""

    def __init__(self, tables: Tables) -> None:
        self._command = tables.nunatak(tables.warehouse())

    def _rows(self, *arguments: str) -> pa.Table:
        command = [*self._command, *arguments, "--format", "arrow"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            return pa.ipc.open_stream(process.stdout).read_all()

    def query(self, sql: str) -> Any:
        return self._rows("sql", "--quiet", _on(sql, TABLE))

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        chosen = [] if columns == ("*",) else ["--columns", ",".join(columns)]
        return self._rows("scan", TABLE, "--where", where or "true", *chosen)


class NunatakLibrary(Engine):
    """A program in C++, which drops each batch as it comes. It answers with its seconds."""

    def __init__(self, tables: Tables) -> None:
        if tables.bucket:
            raise NotImplementedError
        program = build("release", ["timed_read"], quiet=True) / "timed_read"
        self._command = [program, tables.warehouse()]

    def query(self, sql: str) -> Any:
        return float(output([*self._command, "sql", _on(sql, TABLE)]))

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        chosen = () if columns == ("*",) else columns
        return float(output([*self._command, "scan", where or "true", *chosen]))


class DuckDB(Engine):
    def __init__(self, tables: Tables) -> None:
        self._database = tables.duckdb("avro", "iceberg")
        self._table = f"iceberg_scan('{_metadata(tables)}')"

    def query(self, sql: str) -> Any:
        return self._database.execute(_on(sql, self._table)).to_arrow_table()

    def export(self, file: Path) -> None:
        self._database.execute(f"COPY (FROM {self._table}) TO '{file}'")

    def close(self) -> None:
        self._database.close()


class DuckLake(DuckDB):
    def __init__(self, tables: Tables) -> None:
        self._database = tables.attach_ducklake(tables.ducklake(), "READ_ONLY")
        self._table = "t"


class ClickHouse(Engine):
    def __init__(self, tables: Tables) -> None:
        import chdb  # Only in its own process, where it starts threads.

        self._connection = chdb.connect(":memory:")  # type: ignore[no-untyped-call]
        location = _metadata(tables).rsplit("/", 2)[0]
        self._table = f"icebergLocal('{location}')"
        if minio := tables.bucket and tables.bucket.minio:
            url = f"{minio.endpoint}/{location.removeprefix('s3://')}"
            self._table = f"icebergS3('{url}', '{minio.access_key}', '{minio.secret_key}')"
        for cache in ("ICEBERG METADATA", "PARQUET METADATA", "QUERY CONDITION"):
            self._connection.query(f"SYSTEM DROP {cache} CACHE")
        self.query("SELECT 1")

    def query(self, sql: str) -> Any:
        plain = " SETTINGS output_format_arrow_compression_method = 'none'"
        result = self._connection.query(_on(sql, self._table) + plain, "Arrow")
        return pa.ipc.open_file(result.bytes()).read_all()

    def export(self, file: Path) -> None:
        form = {".csv": "CSVWithNames", ".json": "JSONEachRow"}[file.suffix]
        self._connection.query(f"SELECT * FROM {self._table} INTO OUTFILE '{file}' FORMAT {form}")

    def close(self) -> None:
        self._connection.close()


class PyIceberg(Engine):
    def __init__(self, tables: Tables) -> None:
        if SHAPES[tables.shape].has_variant:
            raise NotImplementedError
        # Both are kept for the whole process.
        clear_manifest_cache()
        reset_metadata_file_cache()
        self._catalog = tables.pyiceberg(tables.warehouse())
        self._settings = tables.s3_settings or None

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        return self._catalog.load_table(TABLE).scan(where or "true", columns).to_arrow()


class Polars(PyIceberg):
    def _frame(self) -> polars.LazyFrame:
        return polars.scan_iceberg(self._catalog.load_table(TABLE), storage_options=self._settings)

    def query(self, sql: str) -> Any:
        return polars.SQLContext(t=self._frame()).execute(sql).collect()

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        frame = self._frame().filter(polars.sql_expr(where)) if where else self._frame()
        return frame.select(columns).collect()

    def export(self, file: Path) -> None:
        (self._frame().sink_csv if file.suffix == ".csv" else self._frame().sink_ndjson)(file)


class DeltaRs(Engine):
    def __init__(self, tables: Tables) -> None:
        self._location = tables.data_location(tables.delta())
        self._options = tables.delta_options()

    def query(self, sql: str) -> Any:
        table = deltalake.DeltaTable(self._location, storage_options=self._options)
        return deltalake.QueryBuilder().register("t", table).execute(sql).read_all()


# Shown beside the others, but in no ratio: the peers are timed in Python.
OUR_OTHER_WAYS: dict[str, type[Engine]] = {"command": NunatakCommand, "C++": NunatakLibrary}
ENGINES: dict[str, type[Engine]] = {
    "Nunatak": Nunatak,
    **OUR_OTHER_WAYS,
    "DuckDB": DuckDB,
    "DuckLake": DuckLake,
    "ClickHouse": ClickHouse,
    "Polars": Polars,
    "delta-rs": DeltaRs,
    "PyIceberg": PyIceberg,
}
