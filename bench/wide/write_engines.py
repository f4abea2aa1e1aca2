"""Each engine's usual way to do a cell of writing, with zstd and otherwise its defaults."""

import atexit
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

import deltalake
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
from pyiceberg.transforms import DayTransform
from pyspark.sql import SparkSession

import nunatak
from bench.engines import TABLE
from bench.wide.write_cells import Append, Change, Compact, Load, Merge, WriteCell, stored_as
from tools.peers.duckdb import duckdb_with
from tools.peers.pyiceberg import pyiceberg_catalog
from tools.peers.spark import running_spark, session_on

Work = Callable[[], object]
_MERGE = (
    "MERGE INTO {} t USING {} s ON t.key = s.key "
    "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
)


def _statement(cell: Change, table: str) -> str:
    start = f"UPDATE {table} SET {' = '.join(cell.sets)}" if cell.sets else f"DELETE FROM {table}"
    return f"{start} WHERE {cell.where}"


def _read(file: Path, schema: pa.Schema) -> pa.Table:
    if file.suffix == ".csv":
        options = pyarrow.csv.ConvertOptions(column_types=schema, strings_can_be_null=True)
        return pyarrow.csv.read_csv(file, convert_options=options)
    return (
        pyarrow.json.read_json(file).cast(schema) if file.suffix == ".json" else pq.read_table(file)
    )


class Writer:
    """Making one creates an empty table. NotImplementedError is for what it has no way to do."""

    def __init__(self, folder: Path, schema: pa.Schema, cell: WriteCell) -> None:
        raise NotImplementedError

    def append(self, rows: pa.Table) -> None:
        raise NotImplementedError

    def work(self, cell: WriteCell, given: Any) -> Work:
        """`given` is the cell's rows or its file."""
        raise NotImplementedError

    def rows(self) -> pa.Table:
        raise NotImplementedError


class PyIceberg(Writer):
    def __init__(self, folder: Path, schema: pa.Schema, cell: WriteCell) -> None:
        if isinstance(cell, Compact | Change | Merge) or (
            isinstance(cell, Append) and cell.sorted_by
        ):
            raise NotImplementedError  # Where it can, it is far behind.
        self._schema = schema
        self._table = self.create(folder, schema, cell)

    @staticmethod
    def create(folder: Path, schema: pa.Schema, cell: WriteCell) -> Any:
        catalog = pyiceberg_catalog(folder)
        catalog.create_namespace("bench")
        form = stored_as(cell)
        chosen = {"write.format.default": form, f"write.{form}.compression-codec": "zstd"}
        table = catalog.create_table(TABLE, schema, properties={} if form == "parquet" else chosen)
        if isinstance(cell, Append) and cell.by_day:
            table.update_spec().add_field(cell.by_day, DayTransform()).commit()
        return table

    def work(self, cell: WriteCell, given: Any) -> Work:
        if isinstance(cell, Load):
            return lambda: self._table.append(_read(given, self._schema))
        return partial(self._table.append, given)

    def rows(self) -> pa.Table:
        return self._table.scan().to_arrow()


class Nunatak(Writer):
    def __init__(self, folder: Path, schema: pa.Schema, cell: WriteCell) -> None:
        PyIceberg.create(folder, schema, cell)
        self._lake = nunatak.connect(folder)
        if isinstance(cell, Append) and cell.sorted_by:
            self._lake.sql(f"ALTER TABLE {TABLE} WRITE ORDERED BY {cell.sorted_by}")
        if isinstance(cell, Merge) and cell.on_read:
            mode = "'write.merge.mode' = 'merge-on-read'"
            self._lake.sql(f"ALTER TABLE {TABLE} SET TBLPROPERTIES ({mode})")

    def append(self, rows: pa.Table) -> None:
        self._lake.load_table(TABLE).append(rows)

    def work(self, cell: WriteCell, given: Any) -> Work:
        match cell:
            case Append():
                return partial(self.append, given)
            case Load():
                return partial(self._lake.load, TABLE, given)
            case Merge():
                return partial(self._lake.sql, _MERGE.format(TABLE, f"'{given}'"))
            case Change():
                return partial(self._lake.sql, _statement(cell, TABLE))
            case Compact():
                order = f", strategy => 'sort', sort_order => 'zorder({','.join(cell.z_order)})'"
                arguments = f"table => '{TABLE}'{order if cell.z_order else ''}"
                call = f"CALL system.rewrite_data_files({arguments})"
                return lambda: list(self._lake.sql(call))

    def rows(self) -> pa.Table:
        return self._lake.load_table(TABLE).scan().to_arrow()


class DuckLake(Writer):
    """It changes rows only by merge-on-read."""

    def __init__(self, folder: Path, schema: pa.Schema, cell: WriteCell) -> None:
        copies = isinstance(cell, Change) or (isinstance(cell, Merge) and not cell.on_read)
        if copies or (isinstance(cell, Compact) and cell.z_order):
            raise NotImplementedError
        self._lake = duckdb_with("ducklake").execute(f"""
            ATTACH 'ducklake:{folder}/lake.db' AS lake (DATA_PATH '{folder}/data/'); USE lake;
            CALL lake.set_option('parquet_compression', 'zstd')""")
        self._lake.register("given", schema.empty_table()).execute("CREATE TABLE t AS FROM given")
        self._order = ""
        if isinstance(cell, Append) and cell.by_day:
            days = ", ".join(f"{unit}({cell.by_day})" for unit in ("year", "month", "day"))
            self._lake.execute(f"ALTER TABLE t SET PARTITIONED BY ({days})")
        if isinstance(cell, Append) and cell.sorted_by:
            self._order = f"ORDER BY {cell.sorted_by}"

    def append(self, rows: pa.Table) -> None:
        self._lake.register("given", rows).execute(f"INSERT INTO t FROM given {self._order}")

    def work(self, cell: WriteCell, given: Any) -> Work:
        match cell:
            case Append():
                return partial(self.append, given)
            case Load():
                return partial(self._lake.execute, f"COPY t FROM '{given}'")
            case Merge():
                return partial(self._lake.execute, _MERGE.format("t", f"'{given}'"))
            case _:
                return partial(self._lake.execute, "CALL ducklake_merge_adjacent_files('lake')")

    def rows(self) -> pa.Table:
        return self._lake.execute("FROM t").to_arrow_table()


class DeltaRs(Writer):
    """It changes rows only by copy-on-write."""

    def __init__(self, folder: Path, schema: pa.Schema, cell: WriteCell) -> None:
        if isinstance(cell, Merge) and cell.on_read:
            raise NotImplementedError
        self._folder, self._schema, self._cell = folder, schema, cell
        self._codec: Any = {"writer_properties": deltalake.WriterProperties(compression="ZSTD")}

    def append(self, rows: pa.Table) -> None:
        days = None
        if isinstance(self._cell, Append) and self._cell.by_day:
            days = ["the_day"]
            rows = rows.append_column("the_day", pc.cast(rows[self._cell.by_day], pa.date32()))
        if isinstance(self._cell, Append) and self._cell.sorted_by:
            rows = rows.sort_by(self._cell.sorted_by)
        deltalake.write_deltalake(
            self._folder, rows, mode="append", partition_by=days, **self._codec
        )

    def _merge(self, file: Path) -> None:
        merger = deltalake.DeltaTable(self._folder).merge(
            pq.read_table(file), "t.key = s.key", "s", "t", **self._codec
        )
        merger.when_matched_update_all().when_not_matched_insert_all().execute()

    def work(self, cell: WriteCell, given: Any) -> Work:
        table = partial(deltalake.DeltaTable, self._folder)
        match cell:
            case Append():
                return partial(self.append, given)
            case Load():
                return lambda: self.append(_read(given, self._schema))
            case Merge():
                return partial(self._merge, given)
            case Change(where, None):
                return lambda: table().delete(where, **self._codec)
            case Change(where, (column, value)):
                return lambda: table().update({column: value}, predicate=where, **self._codec)
            case Compact(_, columns) if columns:
                return lambda: table().optimize.z_order(columns, **self._codec)
            case _:
                return lambda: table().optimize.compact(**self._codec)

    def rows(self) -> pa.Table:
        queries = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(self._folder))
        return pa.table(queries.execute("SELECT * FROM t").read_all()).select(self._schema.names)


@cache
def _spark() -> SparkSession:
    running = ExitStack()
    atexit.register(running.close)
    return running.enter_context(running_spark(small_data=False))


class Spark(Writer):
    """It is far behind the others, so it stands in only where they cannot."""

    def __init__(self, folder: Path, schema: pa.Schema, cell: WriteCell) -> None:
        if stored_as(cell) == "parquet":
            raise NotImplementedError
        PyIceberg.create(folder, schema, cell)
        self._session = session_on(_spark(), folder)

    def work(self, cell: WriteCell, given: Any) -> Work:
        self._session.read.parquet(str(given)).createOrReplaceTempView("given")
        insert = partial(self._session.sql, f"INSERT INTO {TABLE} SELECT * FROM given")
        insert()  # To warm it.
        self._session.sql(f"TRUNCATE TABLE {TABLE}")
        return insert

    def rows(self) -> pa.Table:
        return self._session.table(TABLE).toArrow()


WRITERS: dict[str, type[Writer]] = {
    "Nunatak": Nunatak,
    "DuckLake": DuckLake,
    "delta-rs": DeltaRs,
    "PyIceberg": PyIceberg,
    "Spark": Spark,
}
