"""One SQLite file serves as the catalog of all three writers, whichever of them made it."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pyarrow as pa
import pytest

from engines.nunatak import Nunatak
from engines.pyiceberg import PyIceberg
from engines.spark import Spark
from rows import ids
from samples import sample_rows
from tools.peers.pyiceberg import pyiceberg_catalog
from tools.peers.spark import session_on


def one_row(row_id):
    return pa.table([[row_id]], schema=sample_rows([]).schema)


def has_v1_layout(warehouse):
    with closing(sqlite3.connect(warehouse / "catalog.db")) as database:
        columns = database.execute("SELECT name FROM pragma_table_info('iceberg_tables')")
        return ("iceberg_type",) in columns.fetchall()


def assert_all_share_their_tables(nunatak, spark, pyiceberg):
    """Each engine creates a table, then each appends to and reads every table."""
    engines = [nunatak, spark, pyiceberg]
    tables = ["shared.by_nunatak", "shared.by_spark", "shared.by_pyiceberg"]
    for table, creator in zip(tables, engines, strict=True):
        creator.create(table, [])
        creator.append(table, one_row(0))
        for row_id, engine in enumerate(engines, start=1):
            engine.append(table, one_row(row_id))
        assert [ids(engine.scan(table)) for engine in engines] == [[0, 1, 2, 3]] * 3

    assert sorted(map(".".join, pyiceberg.catalog.list_tables("shared"))) == sorted(tables)
    assert spark.query("SHOW TABLES IN shared").num_rows == 3
    listing = nunatak.run("list", "shared").decode()
    assert [table for table in tables if table.removeprefix("shared.") not in listing] == []


def test_catalog_made_by_us(spark, tmp_path):
    nunatak = Nunatak(tmp_path)
    nunatak.append("first.table", one_row(0))
    assert has_v1_layout(tmp_path)

    spark = Spark(session_on(spark.session, tmp_path))
    assert_all_share_their_tables(nunatak, spark, PyIceberg(pyiceberg_catalog(tmp_path)))


def test_v0_catalog_made_by_java_is_used_as_it_is(spark, tmp_path):
    spark = Spark(session_on(spark.session, tmp_path))
    assert not has_v1_layout(tmp_path)

    assert_all_share_their_tables(Nunatak(tmp_path), spark, PyIceberg(pyiceberg_catalog(tmp_path)))

    assert not has_v1_layout(tmp_path)


def test_nested_namespaces(nunatak, spark, pyiceberg):
    nunatak.append("outer.ours.t", one_row(1))
    spark.run("CREATE NAMESPACE outer.theirs", "CREATE TABLE outer.theirs.t AS SELECT 2L id")

    assert ids(spark.scan("outer.ours.t")) == ids(pyiceberg.scan("outer.ours.t")) == [1]
    assert ids(nunatak.scan("outer.theirs.t")) == [2]


@pytest.mark.parametrize("peer_name", ["spark", "pyiceberg"])
def test_we_follow_their_renames_and_drops(nunatak, peer, peer_name, table):
    def by_peer(statement, method, *names):
        if peer_name == "spark":
            peer.run(statement.format(*names))
        else:
            getattr(peer.catalog, method)(*names)

    nunatak.append(table, one_row(1))

    by_peer("ALTER TABLE {} RENAME TO {}", "rename_table", table, f"{table}_new")
    assert ids(nunatak.scan(f"{table}_new")) == [1]
    assert nunatak.attempt("scan", table).returncode == 1

    by_peer("DROP TABLE {}", "drop_table", f"{table}_new")
    assert nunatak.attempt("scan", f"{table}_new").returncode == 1


def test_appends_racing_with_spark_all_land(nunatak, spark, table):
    spark.create(table, [], properties={"commit.retry.num-retries": "100"})

    def append_each(engine, row_ids):
        for row_id in row_ids:
            engine.append(table, one_row(row_id))

    with ThreadPoolExecutor() as pool:
        list(pool.map(append_each, [spark, nunatak], [range(8), range(8, 40)]))

    assert ids(spark.scan(table)) == ids(nunatak.scan(table)) == list(range(40))
