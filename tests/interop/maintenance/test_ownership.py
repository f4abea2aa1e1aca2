"""Ownership and undo, on tables that other engines made or read."""

import shutil
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from command import Nunatak as Command
from engines.spark import Spark
from rows import ids
from tools.peers.pyiceberg import pyiceberg_catalog
from tools.peers.spark import session_on


@pytest.fixture
def lake(tmp_path):
    lake = Command(tmp_path)
    lake.warehouse.mkdir()
    pyiceberg_catalog(lake.warehouse).create_namespace("db")
    return lake


@pytest.mark.parametrize("asked_by", ["db.t", "db", "a policy"])
def test_another_engines_history_expires_only_on_request(lake, asked_by):
    rows = lake.arrow("sql", "SELECT 1 AS id")
    table = pyiceberg_catalog(lake.warehouse).create_table("db.t", rows.schema)
    for _ in range(5):
        table.append(rows)
    for _ in range(2):
        lake.age(days=31)
        report = lake.text("maintain")
    assert "nunatak maintain db.t" in report
    assert lake.ids("db.t", "--snapshot", table.history()[0].snapshot_id) == [1]

    if asked_by == "a policy":
        policy = "'history.expire.min-snapshots-to-keep' = 1"
        lake.run("sql", f"ALTER TABLE db.t SET TBLPROPERTIES ({policy})")
    lake.run("maintain", *[asked_by] * (asked_by != "a policy"))
    assert len(table.refresh().snapshots()) == 1


def test_files_that_another_engine_added_stay(lake):
    source = lake.folder / "lake" / "source" / f"{uuid.uuid4()}.parquet"
    source.parent.mkdir(parents=True)
    rows = lake.arrow("sql", "SELECT 1 AS id").cast(pa.schema({"id": pa.int32()}))
    pq.write_table(rows, source)
    table = pyiceberg_catalog(lake.warehouse).create_table(
        "db.t", rows.schema, str(source.parents[1])
    )
    table.add_files([str(source)])
    lake.run("sql", "DROP TABLE db.t PURGE")
    assert source.exists()


def test_what_each_engine_leaves_behind_is_an_orphan(nunatak, spark, trino, pyiceberg, table):
    """Unattended upkeep goes by names, so it must know those that the real engines give."""
    mode = "'write.delete.mode' = 'merge-on-read'"
    spark.run(f"CREATE TABLE {table} TBLPROPERTIES ({mode}) AS SELECT 0L id")
    start = pyiceberg.catalog.load_table(table).metadata_location
    folder = nunatak.warehouse.joinpath(*table.split("."))
    kept = {path for path in folder.rglob("[!.]*") if path.is_file()}
    spark.run(
        f"INSERT INTO {table} SELECT /*+ COALESCE(1) */ * FROM range(9)",
        f"DELETE FROM {table} WHERE id = 3",
        f"CALL system.compute_table_stats('{table}')",
        f"CALL system.rewrite_manifests('{table}')",
    )
    trino.query(f"INSERT INTO {table} VALUES 10, 11")
    trino.query(f"DELETE FROM {table} WHERE id = 10")
    pyiceberg.append(table, nunatak.arrow("sql", "SELECT 12::BIGINT AS id"))
    # As if none of those commits had got as far as the catalog.
    for path in set(folder.glob("metadata/*.json")) - kept:
        path.unlink()
    pyiceberg.catalog.drop_table(table)
    pyiceberg.catalog.register_table(table, start)
    nunatak.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('maintenance.orphans.min-age-ms' = 1)")
    nunatak.run("maintain", table, "--allow-short-retention")
    left = {path for path in folder.rglob("[!.]*") if path.is_file()}
    assert {path for path in left - kept if path.suffix != ".json"} == set()


def test_every_engine_reads_a_restored_table(nunatak, spark, audience, table):
    spark.run(f"CREATE TABLE {table} PARTITIONED BY (city) AS SELECT 1L id, 'Oslo' city")
    before = audience.head(table)
    spark.run(f"CREATE OR REPLACE TABLE {table} AS SELECT 'oops' x")
    nunatak.run("restore", table, "--snapshot", before)
    spark.run(f"INSERT INTO {table} VALUES (2, 'Rome')")
    nunatak.run("drop", table)
    nunatak.run("restore", table)
    audience.assert_rows(table, {"id": [1, 2], "city": ["Oslo", "Rome"]})


def test_other_engines_use_a_relocated_warehouse(lake, spark, tmp_path):
    Spark(session_on(spark.session, lake.warehouse)).run(
        "CREATE TABLE db.t TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') "
        "AS SELECT /*+ COALESCE(1) */ * FROM range(3)",
        "DELETE FROM db.t WHERE id = 1",
    )
    copy = shutil.copytree(lake.warehouse, tmp_path / "copy")
    lake.run("relocate", "--warehouse", copy)
    shutil.rmtree(lake.warehouse)
    Spark(session_on(spark.session, copy)).run("INSERT INTO db.t VALUES (3)")
    assert ids(pyiceberg_catalog(copy).load_table("db.t").scan().to_arrow()) == [0, 2, 3]
    assert not lake.warehouse.exists()
