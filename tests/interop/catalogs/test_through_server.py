"""Spark and Trino use `nunatak serve`, as an account that is admin of one namespace only."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from engines.spark import Spark


@pytest.fixture(scope="module")
def rest_spark(spark, served):
    session = spark.session.newSession()
    catalog = "spark.sql.catalog.served"
    session.conf.set(catalog, "org.apache.iceberg.spark.SparkCatalog")
    for key, value in {
        "type": "rest",
        "uri": served.url,
        "credential": f"engine:{served.token}",
        "cache-enabled": "false",
    }.items():
        session.conf.set(f"{catalog}.{key}", value)
    session.sql("CREATE NAMESPACE IF NOT EXISTS served.db")
    return Spark(session)


def _ids(engine, source):
    return sorted(engine.query(f"SELECT id FROM {source}")["id"].to_pylist())


def test_spark(rest_spark):
    rest_spark.run(
        "CREATE TABLE served.db.a USING iceberg PARTITIONED BY (bucket(2, id)) "
        "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS SELECT id FROM range(6)",
        "DELETE FROM served.db.a WHERE id = 2",
        "ALTER TABLE served.db.a ADD COLUMN note string",
        "ALTER TABLE served.db.a RENAME TO db.b",
        "CREATE VIEW served.db.v AS SELECT id FROM served.db.b WHERE id > 3",
    )
    assert _ids(rest_spark, "served.db.b") == [0, 1, 3, 4, 5]
    assert _ids(rest_spark, "served.db.v") == [4, 5]

    session = rest_spark.session
    for key, value in session.conf.getAll.items():
        if key.startswith("spark.sql.catalog.served"):
            session.conf.set(key.replace("served", "planned"), value)
    session.conf.set("spark.sql.catalog.planned.scan-planning-mode", "server")
    assert _ids(rest_spark, "planned.db.b") == [0, 1, 3, 4, 5]
    assert _ids(rest_spark, "planned.db.b WHERE id < 4") == [0, 1, 3]


def test_javas_stale_appends_are_rebased(rest_spark):
    rest_spark.run(
        "CREATE TABLE served.db.busy (id long) USING iceberg TBLPROPERTIES ("
        "'commit.rebase-appends.enabled' = 'true', 'commit.retry.num-retries' = '0', "
        "'commit.manifest.min-count-to-merge' = '2', 'format-version' = '3')"
    )
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda i: rest_spark.run(f"INSERT INTO served.db.busy VALUES ({i})"), range(24)
            )
        )
    assert _ids(rest_spark, "served.db.busy") == list(range(24))
    assert len(set(rest_spark.query("SELECT _row_id FROM served.db.busy")[0].to_pylist())) == 24
    rebased = "served.db.busy.snapshots WHERE summary['rebased-from-manifest-list'] IS NOT NULL"
    assert len(rest_spark.query(f"SELECT snapshot_id FROM {rebased}")) > 0


def test_trino(trino, rest_spark):
    for statement in [
        "CREATE TABLE served.db.by_trino AS SELECT * FROM UNNEST(sequence(1, 4)) AS t (id)",
        "INSERT INTO served.db.by_trino VALUES 5",
        "DELETE FROM served.db.by_trino WHERE id = 2",
    ]:
        trino.query(statement)
    assert trino.query("SELECT id FROM served.db.by_trino ORDER BY id") == [[1], [3], [4], [5]]
    assert _ids(rest_spark, "served.db.by_trino") == [1, 3, 4, 5]
    trino.query("DROP TABLE served.db.by_trino")
    assert ["by_trino"] not in trino.query("SHOW TABLES FROM served.db")
