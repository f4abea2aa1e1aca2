"""Spark speaks Hadoop's own protocol, and Nunatak WebHDFS, to one table."""

from command import Nunatak
from tools.peers.hadoop.hdfs import running_hdfs


def test_spark_shares_a_table_on_hdfs(spark, tmp_path, monkeypatch):
    with running_hdfs() as hdfs:
        monkeypatch.setenv("HADOOP_CONF_DIR", str(hdfs.conf))
        session = spark.session.newSession()
        session.conf.set("spark.sql.catalog.hdfs", "org.apache.iceberg.spark.SparkCatalog")
        settings = {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{tmp_path}/catalog.db",
            "warehouse": "hdfs://lake/w",
            "cache-enabled": "false",
            **{f"hadoop.{key}": value for key, value in hdfs.site.items()},
        }
        for key, value in settings.items():
            session.conf.set(f"spark.sql.catalog.hdfs.{key}", value)

        def theirs(*statements):
            return [[tuple(row) for row in session.sql(one).collect()] for one in statements][-1]

        def ours(statements):
            place = ["--catalog", "hdfs", "--catalog-uri", "sqlite:///catalog.db"]
            rows = Nunatak(tmp_path).json(*place, "--warehouse", "hdfs://lake/w", "sql", statements)
            return [tuple(row.values()) for row in rows]

        theirs(
            "CREATE NAMESPACE hdfs.db",
            "CREATE TABLE hdfs.db.t USING iceberg PARTITIONED BY (p) "
            "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') "
            "AS SELECT * FROM VALUES (1, 'a b+c'), (2, 'a b+c'), (3, '雪:100%') v(id, p)",
            "DELETE FROM hdfs.db.t WHERE id = 1",
        )
        ours("INSERT INTO db.t VALUES (4, 'a b+c'), (5, '雪:100%'), (6, '雪:100%')")
        ours("DELETE FROM db.t WHERE id = 5")
        expected = [(2, "a b+c"), (3, "雪:100%"), (4, "a b+c"), (6, "雪:100%")]
        assert theirs("FROM hdfs.db.t ORDER BY id") == ours("FROM db.t ORDER BY id") == expected

        ours(
            "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'));"
            "CALL system.expire_snapshots('db.t', older_than => now(), retain_last => 1);"
            "CALL system.remove_orphan_files('db.t', older_than => now(), "
            "allow_short_retention => true)"
        )
        assert theirs("FROM hdfs.db.t ORDER BY id") == expected
        stored = {f"hdfs://lake{path}" for path in hdfs.paths("/w/db/t/data")}
        assert stored == {path for (path,) in theirs("SELECT file_path FROM hdfs.db.t.files")}
