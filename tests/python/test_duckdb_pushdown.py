"""DuckDB reads only the files and columns that its query needs."""

import copy
import datetime
import math
import subprocess
import sys

import duckdb
import pyarrow as pa
import pytest

from nunatak.table import Table


def test_files_that_a_filter_rules_out_are_not_opened(numbers):
    for task in numbers.scan("id < 30").plan_files():
        numbers.io.delete(task.file.file_path)
    scan = numbers.scan("id != 35")
    assert duckdb.sql("SELECT text FROM numbers WHERE id = 31").fetchall() == [("row 31",)]
    assert duckdb.sql("SELECT count(*) FROM scan WHERE id >= 30").fetchall() == [(9,)]
    assert scan.to_duckdb("t").sql("SELECT max(id) FROM t WHERE id > 32").fetchall() == [(39,)]
    with pytest.raises(duckdb.Error, match="parquet"):
        duckdb.sql("SELECT sum(id) FROM numbers").fetchall()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM {}",
        "SELECT s, id FROM {} WHERE id IN (1, 3) OR id > 3",
        "SELECT id FROM {} WHERE x > 1",
        "SELECT id FROM {} WHERE x < 3 AND s IS NOT NULL",
        "SELECT id FROM {} WHERE s IS NULL",
        "SELECT id FROM {} WHERE s <> 'a' AND day >= DATE '2024-01-02'",
        'SELECT "a.b" FROM {} WHERE p.q = 2',
        'SELECT id FROM {} WHERE "a.b" = 7',
        "SELECT a.id FROM {0} a JOIN {0} b ON a.id = b.p.q WHERE b.id < 3",
        "SELECT id FROM {} ORDER BY id DESC LIMIT 2",
    ],
)
def test_the_rows_are_those_of_an_arrow_table(lake, query):
    rows = pa.table(
        {
            "id": [1, 2, 3, 4],
            "x": [1.0, math.nan, None, 4.0],
            "s": ["a", None, "c", "d"],
            "day": [datetime.date(2024, 1, day) for day in range(1, 5)],
            "p": [{"q": 2}, {"q": 1}, None, {"q": None}],
            "a.b": [6, 7, 8, 9],
        }
    )
    table = lake.create_table("db.t", rows.schema, partition_spec="id")
    table.append(rows)
    connection = duckdb.connect().register("ours", table).register("plain", rows)
    ours, plain = (
        sorted(connection.sql(query.format(name)).fetchall()) for name in ("ours", "plain")
    )
    assert ours == plain


def test_a_limit_comes_before_duckdbs_filter(numbers):
    first = numbers.scan(limit=5)
    expected = [(row["id"],) for row in first if row["id"] % 10 > 2]
    least = min(expected)[0]
    assert duckdb.sql(f"SELECT id FROM first WHERE id >= {least}").fetchall() == expected


def test_a_type_that_changed_is_not_read_as_the_old_one(lake):
    table = lake.create_table("db.t", "a int, b int")
    table.append(pa.table({"a": [1, 2], "b": [3, 4]}))
    connection = duckdb.connect().register("early", table)
    table.update_schema().add_column("c", "int").update_column("b", doc="the same").commit()
    assert connection.sql("SELECT a, b FROM early").fetchall() == [(1, 3), (2, 4)]
    for column in "ab":
        table.update_schema().update_column(column, "long").commit()
        with pytest.raises(duckdb.Error, match="to DuckDB again"):
            connection.sql("SELECT a, b FROM early").fetchall()
        if column == "a":
            connection.register("late", table)
        assert connection.sql("SELECT a, b FROM late").fetchall() == [(1, 3), (2, 4)]


def test_a_table_is_still_a_table(numbers):
    assert isinstance(numbers, Table)
    assert type(copy.copy(numbers)) is type(copy.deepcopy(numbers)) is Table
    assert len(pa.table(numbers)) == 40


def test_pyarrow_need_not_be_imported_first(lake, numbers):
    script = f"""
import nunatak, duckdb
table = nunatak.connect({lake.properties["warehouse"]!r}).load_table("db.numbers")
print(duckdb.sql("SELECT count(*) FROM 'table' WHERE id < 3").fetchone()[0])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3\n"
