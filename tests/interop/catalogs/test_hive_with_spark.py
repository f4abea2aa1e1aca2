"""Java's Hive catalog and ours, on a metastore of version 2."""

from command import Nunatak


def test_spark_shares_tables_and_views_in_a_hive_metastore(spark, hive, tmp_path):
    session = spark.session.newSession()
    session.conf.set("spark.sql.catalog.hive", "org.apache.iceberg.spark.SparkCatalog")
    settings = {
        "type": "hive",
        "uri": hive,
        "warehouse": str(tmp_path),
        "cache-enabled": "false",
    }
    for key, value in settings.items():
        session.conf.set(f"spark.sql.catalog.hive.{key}", value)

    def theirs(*statements):
        return [[tuple(row) for row in session.sql(one).collect()] for one in statements][-1]

    def ours(statements):
        rows = Nunatak(tmp_path).json("--catalog-uri", hive, "sql", statements)
        return [tuple(row.values()) for row in rows]

    theirs(
        "CREATE NAMESPACE hive.db",
        "USE hive.db",
        "CREATE TABLE a USING iceberg AS SELECT 1 AS id",
        "CREATE VIEW v AS SELECT id FROM a",
    )
    ours(
        "INSERT INTO db.a VALUES (2); CREATE TABLE db.b AS FROM db.v;"
        "CREATE VIEW db.w AS SELECT id FROM db.b; ALTER TABLE db.a RENAME TO db.c"
    )
    theirs("INSERT INTO b VALUES (3)")
    assert sorted(row[1] for row in theirs("SHOW TABLES")) == ["b", "c"]
    assert sorted(row[1] for row in theirs("SHOW VIEWS")) == ["v", "w"]
    assert theirs("SELECT * FROM c ORDER BY id") == [(1,), (2,)]
    assert theirs("SELECT * FROM w ORDER BY id") == [(1,), (2,), (3,)]
    assert ours("FROM db.w ORDER BY id") == [(1,), (2,), (3,)]
