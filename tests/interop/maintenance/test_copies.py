"""Spark reads each snapshot of a copy, once the original is gone."""

import csv
import shutil
from pathlib import Path

import pytest

from clutter import clutter, insert
from rows import assert_same_rows


def local(location):
    return Path(location.removeprefix("file://"))


def history(spark, table, *, lineage=False):
    """The rows of every snapshot."""
    snapshots = spark.java.table(table).snapshot_ids()
    columns = "*, _row_id, _last_updated_sequence_number" if lineage else "*"
    selects = (
        f"SELECT {each}L AS s, {columns} FROM {table} VERSION AS OF {each}" for each in snapshots
    )
    return spark.query(" UNION ALL ".join(selects))


def upgrade(table, version):
    return f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '{version}')"


@pytest.mark.parametrize(("first", "last"), [(1, 1), (2, 2), (3, 3), (1, 2), (2, 3)])
def test_copy(nunatak, spark, java, audience, table, tmp_path, first, last):
    clutter(spark.run if first == last else nunatak.sql, table, first)
    spark.run(upgrade(table, last), f"DELETE FROM {table} WHERE id = 7")
    if last > 1:
        java.table(table).delete_keys([{"id": 30, "city": "c0"}])
    nunatak.sql(
        f"CALL system.compute_table_stats('{table}')",
        f"CALL system.compute_partition_stats('{table}')",
    )
    before, newest = history(spark, table, lineage=last > 2), spark.scan(table)
    original, copy = local(audience.metadata(table).location), f"{table}_copy"

    if first == last:
        nunatak.run("copy", table, copy)
    else:
        nunatak.run("copy", shutil.move(original, tmp_path / "moved"), copy, "--moved")
        original = tmp_path / "moved"
    shutil.rmtree(original)

    assert_same_rows(history(spark, copy, lineage=last > 2), before)
    audience.assert_rows(copy, newest)
    spark.run(f"DELETE FROM {copy} WHERE id = 8")
    assert nunatak.scan(copy).num_rows == newest.num_rows - 1
    assert nunatak.json("check", copy, "--deep") == []


@pytest.mark.parametrize("version", [2, 3])
def test_rewrite_table_path(nunatak, spark, audience, table, tmp_path, version):
    clutter(spark.run, table, version)
    location = audience.metadata(table).location

    def replicate(name, more=""):
        call = f"CALL system.rewrite_table_path('{table}', '{location}', '{tmp_path}'{more})"
        [result] = nunatak.json("sql", call)
        pairs = list(csv.reader(local(result["file_list_location"]).read_text().splitlines()))
        for source, target in pairs:
            local(target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(local(source), local(target))
        newest = tmp_path / "metadata" / result["latest_version"]
        spark.run(f"CALL system.register_table('{name}', '{newest}')")
        return newest.name, {source for source, _ in pairs}

    first_history = history(spark, table, lineage=version > 2)
    first_version, first_files = replicate(f"{table}_first")
    assert_same_rows(history(spark, f"{table}_first", lineage=version > 2), first_history)

    spark.run(insert(table, [50]), f"DELETE FROM {table} WHERE id = 7")
    second_history = history(spark, table, lineage=version > 2)
    _, second_files = replicate(f"{table}_second", f", '{first_version}'")
    assert not first_files & second_files
    shutil.rmtree(local(location))
    assert_same_rows(history(spark, f"{table}_second", lineage=version > 2), second_history)
    for name in (f"{table}_first", f"{table}_second"):
        assert nunatak.json("check", name, "--deep") == []
