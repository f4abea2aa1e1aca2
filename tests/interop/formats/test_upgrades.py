"""A table goes from v1 to v2 to v3, while we and Spark take turns at each kind of delete."""

MERGE_ON_READ = "'write.delete.mode' = 'merge-on-read'"


def test_spark_agrees_at_every_snapshot(nunatak, spark, java, table):
    live = set()
    history = []

    def insert(writer, ids):
        writer(f"INSERT INTO {table} VALUES " + ", ".join(f"({i}, {i % 2})" for i in ids))
        live.update(ids)
        history.append(sorted(live))

    def delete(writer, *ids):
        writer(f"DELETE FROM {table} WHERE id IN {ids}")
        live.difference_update(ids)
        history.append(sorted(live))

    def upgrade(properties):
        nunatak.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ({properties})")

    def delete_formats():
        return {row["file_format"] for row in nunatak.json("sql", f"FROM {table}.delete_files")}

    nunatak.sql(
        f"CREATE TABLE {table} (id bigint, part int) PARTITIONED BY (part)"
        " TBLPROPERTIES ('format-version' = '1')"
    )
    insert(nunatak.sql, range(20))
    delete(nunatak.sql, 0, 1)
    delete(spark.run, 2, 3)
    assert delete_formats() == set()

    upgrade(f"'format-version' = '2', {MERGE_ON_READ}")
    insert(spark.run, range(20, 30))
    delete(nunatak.sql, 4, 5, 20)
    delete(spark.run, 6, 7, 21)
    assert delete_formats() == {"PARQUET"}

    # The vectors take over the position deletes of some files, and not of the others.
    upgrade("'format-version' = '3'")
    delete(nunatak.sql, 8, 10)
    assert delete_formats() == {"PARQUET", "PUFFIN"}
    insert(spark.run, range(30, 34))
    delete(spark.run, 12, 22, 30)
    delete(nunatak.sql, 9, 14, 24, 31)

    query = " UNION ALL ".join(
        f"SELECT {number} n, id, _row_id FROM {table} VERSION AS OF {snapshot}"
        for number, snapshot in enumerate(java.table(table).snapshot_ids())
    )
    ours = nunatak.json("sql", query + " ORDER BY n, id")
    assert ours == spark.query(query + " ORDER BY n, id").to_pylist()
    assert [(row["n"], row["id"]) for row in ours] == [
        (number, i) for number, ids in enumerate(history) for i in ids
    ]
    row_ids = {(row["id"], row["_row_id"]) for row in ours if row["n"] >= 6}
    assert len(row_ids) == len(dict(row_ids)) == len({row_id for _, row_id in row_ids} - {None})
    nunatak.run("check", table, "--deep")
