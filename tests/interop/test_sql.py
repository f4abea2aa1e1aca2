"""The same SQL on Spark and on Nunatak. $NUNATAK_SQL_SEEDS runs more seeds than CI does."""

import os

import pytest

from engines.spark import Spark
from random_statements import Statements
from rows import assert_same_rows
from tools.peers.spark import session_on

STEPS = 14
# Where Spark drops whole files by their statistics, `n <> 5` also deletes the rows whose n is null.
# A condition that is always true, but that it cannot push down, makes it follow SQL.
ROW_BY_ROW = " AND a.id % 1 = 0"


@pytest.mark.parametrize("seed", range(int(os.environ.get("NUNATAK_SQL_SEEDS", "2"))))
def test_random_statements_leave_the_same_rows(spark, nunatak, table, seed):
    ours, theirs = f"{table}_ours", f"{table}_theirs"
    statements = Statements(seed)
    for number in range(STEPS + 2):
        statement = (statements.create, statements.insert, statements.step)[min(number, 2)]()
        spark.run(statement.format(t=theirs, row_by_row=ROW_BY_ROW))
        nunatak.run("sql", "--dialect", "nunatak", statement.format(t=ours, row_by_row=""))
        for suffix in ("", ".branch_b")[: 1 + statements.has_branch]:
            rows = nunatak.arrow("sql", f"FROM {ours}{suffix}")
            assert_same_rows(rows, spark.scan(theirs + suffix), f"after {statement}")
    assert_same_rows(spark.scan(ours), spark.scan(theirs), "Spark's reading of our table")


@pytest.mark.parametrize(
    "statement",
    [
        "CALL system.rollback_to_snapshot('{t}', {first})",
        "CALL system.rollback_to_timestamp('{t}', TIMESTAMP '2999-01-01 00:00:00')",
        "CALL system.set_current_snapshot(table => '{t}', ref => 'b')",
        "CALL system.fast_forward('{t}', 'b', 'main')",
        "CALL system.ancestors_of('{t}')",
        "SHOW TBLPROPERTIES {t} ('format-version')",
        "SHOW TABLES IN db LIKE '{name}'",
    ],
    ids=lambda statement: statement.split()[1].partition("(")[0],
)
def test_results_are_sparks(spark, nunatak, table, statement):
    nunatak.run(
        "sql",
        f"CREATE TABLE {table} AS SELECT 1 AS id; ALTER TABLE {table} CREATE BRANCH b;"
        f"INSERT INTO {table} VALUES (2)",
    )
    first = nunatak.json("history", table)[0]["snapshot_id"]
    statement = statement.format(t=table, first=first, name=table.partition(".")[2])
    ours = nunatak.arrow("sql", f"BEGIN; {statement}; ROLLBACK")
    assert_same_rows(ours, spark.query(statement))


def test_views_are_shared_with_spark(spark, nunatak, warehouse, table):
    spark = Spark(session_on(spark.session, warehouse, with_views=True))
    query = f"SELECT id % 2 AS odd, count(*), max(id) FROM {table} GROUP BY id % 2"
    nunatak.run("sql", f"CREATE TABLE {table} AS SELECT range AS id FROM range(5)")
    spark.run(f"CREATE VIEW {table}_theirs (odd, n COMMENT 'rows', top) AS {query}")
    query = query.replace("count(*), max(id)", "count(*) AS n, max(id) AS top")
    nunatak.run("sql", f"CREATE VIEW {table}_ours AS SELECT 1 AS n")
    nunatak.run("sql", f"CREATE OR REPLACE VIEW {table}_ours AS {query}")
    for view in (f"{table}_theirs", f"{table}_ours"):
        assert_same_rows(nunatak.arrow("sql", f"FROM {view}"), spark.query(query), view)
        assert_same_rows(spark.scan(view), spark.query(query), view)
        nunatak.run("sql", f"DROP VIEW {view}")
