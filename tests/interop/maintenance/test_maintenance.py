"""Maintenance leaves every reader the same rows, whoever wrote the table."""

from pathlib import Path

import pytest

from clutter import as_arrow, clutter, insert
from rows import assert_same_rows

ALL = "options => map('rewrite-all', 'true')"
FUTURE = "TIMESTAMP '2999-01-01 00:00:00'"


def files_of(nunatak, table):
    return nunatak.json("sql", f"SELECT content, spec_id, file_path FROM {table}.files")


@pytest.mark.parametrize(
    ("writer", "version"), [("spark", 1), ("spark", 2), ("spark", 3), ("nunatak", 2)]
)
def test_each_procedure_keeps_the_rows(nunatak, spark, java, audience, table, writer, version):
    run = spark.run if writer == "spark" else nunatak.sql
    rows = clutter(run, table, version)
    if version > 1:
        java.table(table).delete_keys([{"id": 30, "city": "c0"}])
        del rows[30]
    lineage = f"SELECT id, _row_id, _last_updated_sequence_number FROM {table}"
    lineage_before = spark.query(lineage) if version > 2 else None

    def call(procedure, *arguments):
        text = f"CALL system.{procedure}({', '.join([repr(table), *arguments])})"
        [result] = nunatak.json("sql", text)
        assert any(result.values()), f"{text} did nothing"
        audience.assert_rows(table, as_arrow(rows), f"after {text}")
        if version > 2:
            assert_same_rows(spark.query(lineage), lineage_before, text)

    call("rewrite_manifests")
    if version > 1:
        call("convert_equality_deletes")
        assert {file["content"] for file in files_of(nunatak, table)} == {0, 1}
        call("rewrite_position_delete_files", ALL)
    call("rewrite_data_files", "where => 'id < 20'")
    assert {file["spec_id"] for file in files_of(nunatak, table)} == {1}
    call("rewrite_data_files", "strategy => 'sort'", "sort_order => 'n DESC, id'", ALL)
    assert {file["content"] for file in files_of(nunatak, table)} == {0}
    call("rewrite_data_files", "strategy => 'sort'", "sort_order => 'zorder(n, id)'", ALL)

    location = Path(audience.metadata(table).location.removeprefix("file://"))
    stray = location / "data" / "stray.parquet"
    stray.touch()
    call("expire_snapshots", f"older_than => {FUTURE}", "clean_expired_metadata => true")
    at_once = f"older_than => {FUTURE}, allow_short_retention => true"
    orphans = nunatak.json("sql", f"CALL system.remove_orphan_files('{table}', {at_once})")
    assert [Path(row["orphan_file_location"]).name for row in orphans] == [stray.name]
    assert len(list(location.glob("data/**/*.parquet"))) == len(files_of(nunatak, table)) == 6

    spark.run(f"DELETE FROM {table} WHERE id = 5")
    del rows[5]
    audience.assert_rows(table, as_arrow(rows), "after Spark's delete")
    assert nunatak.json("check", table, "--deep") == []


def test_maintain_on_a_table_of_trinos(nunatak, trino, audience, table):
    trino.query(f"CREATE TABLE {table} (id bigint, city varchar, n int)")
    for first in range(0, 20, 4):
        trino.query(insert(table, range(first, first + 4)))
    trino.query(f"DELETE FROM {table} WHERE id IN (1, 9)")
    rows = {i: i * 7 % 11 for i in range(20) if i not in (1, 9)}
    settings = "'history.expire.max-snapshot-age-ms' = 1, 'maintenance.statistics.enabled' = true"
    nunatak.run("sql", f"ALTER TABLE {table} SET TBLPROPERTIES ({settings})")

    nunatak.run("maintain", table, "--allow-short-retention")

    assert len(files_of(nunatak, table)) == len(audience.metadata(table).snapshots) == 1
    audience.assert_rows(table, as_arrow(rows))
    trino.query(insert(table, [20]))  # It merges its sketches with ours.
    audience.assert_rows(table, as_arrow(rows | {20: 8}))
    distinct = {row[0]: row[2] for row in trino.query(f"SHOW STATS FOR {table}")}
    assert (distinct["id"], distinct["city"]) == (19, 3)


def test_maintain_after_an_upgrade_to_v3(nunatak, spark, audience, table):
    rows = clutter(spark.run, table, 2)
    spark.run(f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '3')")
    nunatak.run("maintain", table)

    deletes = spark.query(f"SELECT DISTINCT file_format FROM {table}.delete_files")
    assert set(deletes["file_format"].to_pylist()) <= {"PUFFIN"}
    audience.assert_rows(table, as_arrow(rows))
    row_ids = spark.query(f"SELECT _row_id FROM {table}")["_row_id"].to_pylist()
    assert len(set(row_ids) - {None}) == len(rows)


def test_result_columns_are_sparks(nunatak, spark, table, tmp_path):
    spark.run(f"CREATE TABLE {table} PARTITIONED BY (p) AS SELECT 0L id, 1 p")
    for name in ("ours", "theirs"):
        spark.session.sql("SELECT 1L id, 2 p").write.partitionBy("p").parquet(f"{tmp_path}/{name}")
    for call in (
        "rewrite_table_path('{t}', '{root}', '/elsewhere')",
        "add_files('{t}', '`parquet`.`{folder}`')",
        "rewrite_data_files('{t}')",
        "rewrite_position_delete_files('{t}')",
        "rewrite_manifests('{t}')",
        "expire_snapshots('{t}')",
        "remove_orphan_files(table => '{t}', dry_run => true)",
        "compute_table_stats('{t}')",
        "compute_partition_stats('{t}')",
    ):
        ours, theirs = (
            "CALL system." + call.format(t=table, folder=tmp_path / name, root=tmp_path.parent)
            for name in ("ours", "theirs")
        )
        columns = [
            [(field.name, field.type) for field in result.schema]
            for result in (nunatak.arrow("sql", ours), spark.query(theirs))
        ]
        assert columns[0] == columns[1], call
