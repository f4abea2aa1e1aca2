"""Statements a second that several processes commit to one small table.

Each process keeps its connection, and inserts one row at a time or updates one of its own. A
statement that meets a conflict is sent again. All catalogs are on one durable PostgreSQL, except
that delta-rs needs none.
"""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Barrier
from typing import Any

import deltalake
import duckdb
import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException, ValidationException

import nunatak
from bench.checks import check
from bench.measure import Settings
from tools.cache import CACHE
from tools.peers.duckdb import duckdb_with
from tools.peers.postgres import running_postgres

_WRITERS = [1, 4, 16]
_ROWS = 10_000
_SECONDS = 5
_ON_READ = {"format-version": "3", "write.update.mode": "merge-on-read"}


def _rows(ids: range | list[int], n: int = 0) -> pa.Table:
    return pa.table({"id": ids, "n": [n] * len(ids)})


class Engine:
    """`insert` and `update` raise one of `conflicts` if they did not commit."""

    conflicts: tuple[type[Exception], ...] = ()

    def __init__(self, folder: Path, database: str) -> None:
        self.folder, self.database = folder, database

    def create(self) -> None:
        raise NotImplementedError

    def sql(self, statement: str) -> Any:
        raise NotImplementedError

    def insert(self, key: int) -> None:
        self.sql(f"INSERT INTO db.t VALUES ({key}, 1)")

    def update(self, key: int, n: int) -> None:
        self.sql(f"UPDATE db.t SET n = {n} WHERE id = {key}")

    def total(self) -> int:
        return int(sum(pa.table(self.sql("SELECT n FROM db.t"))["n"].to_pylist()))


class Nunatak(Engine):
    properties: tuple[tuple[str, str], ...] = ()

    def __init__(self, folder: Path, database: str) -> None:
        self._catalog = nunatak.load_catalog("bench", uri=database, warehouse=str(folder))

    def create(self) -> None:
        self._catalog.create_namespace("db")
        rows = _rows(range(_ROWS))
        self._catalog.create_table("db.t", rows.schema, properties=dict(self.properties)).append(
            rows
        )

    def sql(self, statement: str) -> Any:
        return self._catalog.sql(statement)


class NunatakOnRead(Nunatak):
    properties = tuple(_ON_READ.items())


class DuckLake(Engine):
    conflicts = (duckdb.TransactionException,)

    def __init__(self, folder: Path, database: str) -> None:
        self._duckdb = duckdb_with("ducklake", "postgres_scanner")
        self.sql(f"ATTACH 'ducklake:postgres:{database}' AS db (DATA_PATH '{folder}/')")

    def create(self) -> None:
        self.sql(f"CREATE TABLE db.t AS SELECT range AS id, 0::long AS n FROM range({_ROWS})")

    def sql(self, statement: str) -> Any:
        return self._duckdb.sql(statement)


class DeltaRs(Engine):
    conflicts = (deltalake.exceptions.CommitFailedError,)
    _opened: deltalake.DeltaTable | None = None

    def _table(self) -> deltalake.DeltaTable:
        self._opened = self._opened or deltalake.DeltaTable(self.folder)
        self._opened.update_incremental()
        return self._opened

    def create(self) -> None:
        deltalake.write_deltalake(self.folder, _rows(range(_ROWS)))

    def insert(self, key: int) -> None:
        deltalake.write_deltalake(self._table(), _rows([key], 1), mode="append")

    def update(self, key: int, n: int) -> None:
        self._table().update({"n": str(n)}, predicate=f"id = {key}")

    def sql(self, statement: str) -> Any:
        return deltalake.QueryBuilder().register("t", self._table()).execute("SELECT n FROM t")


class PyIceberg(Engine):
    conflicts = (CommitFailedException, ValidationException)

    def __init__(self, folder: Path, database: str) -> None:
        uri = database.replace("postgresql:", "postgresql+psycopg2:")
        self._catalog = SqlCatalog("bench", uri=uri, warehouse=folder.as_uri())

    def create(self) -> None:
        self._catalog.create_namespace("db")
        rows = _rows(range(_ROWS))
        self._catalog.create_table("db.t", rows.schema).append(rows)

    def insert(self, key: int) -> None:
        self._catalog.load_table("db.t").append(_rows([key], 1))

    def update(self, key: int, n: int) -> None:
        self._catalog.load_table("db.t").overwrite(_rows([key], n), f"id = {key}")

    def sql(self, statement: str) -> Any:
        return self._catalog.load_table("db.t").scan().to_arrow()


_ENGINES: dict[str, type[Engine]] = {
    "Nunatak": Nunatak,
    "Nunatak, merge-on-read": NunatakOnRead,
    "DuckLake": DuckLake,
    "delta-rs": DeltaRs,
    "PyIceberg": PyIceberg,
}


@dataclass(frozen=True)
class Job:
    open: Callable[[Path, str], Engine]
    folder: Path
    database: str
    updates: bool
    seconds: int
    start: Barrier

    def write(self, writer: int) -> tuple[int, float]:
        """Gives its commits, and how long they took."""
        engine = self.open(self.folder, self.database)
        engine.total()
        self.start.wait()
        started, done = time.monotonic(), 0
        while time.monotonic() < started + self.seconds:
            with suppress(*engine.conflicts):
                engine.update(writer, done + 1) if self.updates else engine.insert(_ROWS + writer)
                done += 1
        return done, time.monotonic() - started


def _rate(kind: type[Engine], database: str, updates: bool, writers: int, seconds: int) -> float:
    context = multiprocessing.get_context("spawn")
    with (
        TemporaryDirectory(prefix="bench-run-", dir=CACHE) as folder,
        context.Manager() as manager,
        ProcessPoolExecutor(writers, context) as processes,
    ):
        engine = kind(Path(folder), database)
        engine.create()
        job = Job(kind, Path(folder), database, updates, seconds, manager.Barrier(writers))
        counts, times = zip(*processes.map(job.write, range(writers)), strict=True)
        check("the commits", engine.total(), sum(counts))
    return float(sum(counts) / max(times))


def report(settings: Settings, only: str = "") -> None:
    seconds = settings.scaled(_SECONDS)
    with running_postgres(durable=True) as postgres:
        for updates in (False, True):
            title = f"busy: {'updates' if updates else 'inserts'} a second, by writers"
            print(f"\n{title:38}" + "".join(f"{writers:8}" for writers in _WRITERS))
            for name, kind in _ENGINES.items():
                if not name.lower().startswith(only.lower()) or (
                    kind is NunatakOnRead and not updates
                ):
                    continue
                rates = [
                    _rate(kind, postgres.new_database(), updates, n, seconds) for n in _WRITERS
                ]
                print(f"  {name:36}" + "".join(f"{rate:8.1f}" for rate in rates), flush=True)
