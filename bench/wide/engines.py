"""Each engine's quickest usual way to do a cell. Making one connects, and reads no table."""

import re
import subprocess
from pathlib import Path
from typing import Any

import deltalake
import polars
import pyarrow as pa

import nunatak
from bench.engines import TABLE, pyiceberg_open
from bench.engines import nunatak as nunatak_command
from bench.wide.layouts import Tables, attach_ducklake
from tools.peers.duckdb import duckdb_with_iceberg
from tools.peers.pyiceberg import pyiceberg_catalog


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
    return pyiceberg_open(tables.warehouse()).metadata_location.removeprefix("file://")


class Nunatak(Engine):
    def __init__(self, tables: Tables) -> None:
        self._warehouse = tables.warehouse()
        self._lake = nunatak.connect(warehouse=str(self._warehouse))
        self.query("SELECT 1")

    def query(self, sql: str) -> Any:
        return self._lake.sql(_on(sql, TABLE)).to_arrow()

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        return self._lake.load_table(TABLE).scan(where or "true", columns).to_arrow()

    def export(self, file: Path) -> None:
        command = nunatak_command(self._warehouse, "scan", TABLE, "--format", file.suffix[1:])
        with file.open("wb") as out:
            subprocess.run(command, stdout=out, check=True)

    def close(self) -> None:
        self._lake.close()


class DuckDB(Engine):
    def __init__(self, tables: Tables) -> None:
        self._database = duckdb_with_iceberg()
        self._table = f"iceberg_scan('{_metadata(tables)}')"

    def query(self, sql: str) -> Any:
        return self._database.execute(_on(sql, self._table)).to_arrow_table()

    def export(self, file: Path) -> None:
        self._database.execute(f"COPY (FROM {self._table}) TO '{file}'")

    def close(self) -> None:
        self._database.close()


class DuckLake(DuckDB):
    def __init__(self, tables: Tables) -> None:
        self._database = attach_ducklake(tables.ducklake(), "READ_ONLY")
        self._table = "t"


class ClickHouse(Engine):
    def __init__(self, tables: Tables) -> None:
        import chdb  # Only in its own process, where it starts threads.

        self._connection = chdb.connect(":memory:")  # type: ignore[no-untyped-call]
        self._table = f"icebergLocal('{Path(_metadata(tables)).parents[1]}')"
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
        self._catalog = pyiceberg_catalog(tables.warehouse())

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        return self._catalog.load_table(TABLE).scan(where or "true", columns).to_arrow()


class Polars(PyIceberg):
    def _frame(self) -> polars.LazyFrame:
        return polars.scan_iceberg(self._catalog.load_table(TABLE))

    def query(self, sql: str) -> Any:
        return polars.SQLContext(t=self._frame()).execute(sql).collect()

    def scan(self, sql: str, where: str, columns: tuple[str, ...]) -> Any:
        frame = self._frame().filter(polars.sql_expr(where)) if where else self._frame()
        return frame.select(columns).collect()

    def export(self, file: Path) -> None:
        (self._frame().sink_csv if file.suffix == ".csv" else self._frame().sink_ndjson)(file)


class DeltaRs(Engine):
    def __init__(self, tables: Tables) -> None:
        self._folder = tables.delta()

    def query(self, sql: str) -> Any:
        queries = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(self._folder))
        return queries.execute(sql).read_all()


ENGINES: dict[str, type[Engine]] = {
    "Nunatak": Nunatak,
    "DuckDB": DuckDB,
    "DuckLake": DuckLake,
    "ClickHouse": ClickHouse,
    "Polars": Polars,
    "delta-rs": DeltaRs,
    "PyIceberg": PyIceberg,
}
