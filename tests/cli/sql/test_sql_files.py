"""SQL that writes plain files, or takes them into tables."""

import os
import time

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from command import leave_orphan

ROWS = "SELECT * FROM (VALUES (1, 'a/../b', 7), (2, NULL, 8), (3, 'c', 7)) AS v(id, k, n)"


@pytest.fixture(params=["nunatak", "spark"])
def sql(request, nunatak):
    def run(text, fails=False):
        arguments = ("sql", "--dialect", request.param, text)
        return nunatak.error(*arguments) if fails else nunatak.json(*arguments)

    return run


def _files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("ending", ["parquet", "csv", "jsonl", "orc", "avro"])
def test_a_copied_file_loads_back_and_is_never_replaced(nunatak, sql, ending):
    sql(f"COPY ({ROWS}) TO 'out/a.{ending}'")
    nunatak.run("load", "db.t", f"out/a.{ending}")
    assert sql("SELECT * FROM db.t") == sql(ROWS)
    before = _files(nunatak.folder)
    assert "already exists" in sql(f"COPY db.t TO 'out/a.{ending}'", fails=True)
    assert "never overwrites" in sql(f"COPY db.t TO 'out/a.{ending}' (OVERWRITE)", fails=True)
    assert "folder of a table" in sql("COPY db.t TO 'warehouse/db/t/data/x.csv'", fails=True)
    assert "rolled back" in sql("BEGIN; COPY db.t TO 'b.csv'", fails=True)
    assert _files(nunatak.folder) == before


def test_parquet_keeps_odd_names(nunatak):
    rows = """SELECT 1 AS "a b", [{'c-d': 2}] AS "e.f", 3 AS a_x20b"""
    nunatak.run("sql", f"COPY ({rows}) TO 'a.parquet'")
    assert pq.read_table(nunatak.folder / "a.parquet").to_pylist() == nunatak.json("sql", rows)


def test_a_copy_that_fails_leaves_nothing(nunatak, sql):
    query = "SELECT id % 2 AS k, 1 / (id - 299999) AS x FROM range(300000) AS r(id)"
    assert "zero" in sql(f"COPY ({query}) TO 'a.csv'", fails=True)
    assert "zero" in sql(f"COPY ({query}) TO 'a' (FORMAT csv, PARTITION_BY k)", fails=True)
    long = "SELECT repeat('k', CAST(id * 300 + 1 AS INT)) AS k, id FROM range(2) AS r(id)"
    assert "too long" in sql(f"COPY ({long}) TO 'a' (FORMAT csv, PARTITION_BY k)", fails=True)
    assert not _files(nunatak.folder)


def test_partitions_are_hives_folders(nunatak, sql):
    copy = f"COPY ({ROWS}) TO 'out' (FORMAT parquet, PARTITION_BY (k, n)"
    sql(copy + ")")
    assert "has files already" in sql(copy + ")", fails=True)
    read = ds.dataset(nunatak.folder / "out", partitioning="hive").to_table().sort_by("id")
    assert read.to_pylist() == sql(ROWS)
    sql(copy + ", APPEND)")
    assert len(_files(nunatak.folder / "out")) == 6


def test_partitions_and_temporary_tables_spill(nunatak):
    script = """CREATE TEMP TABLE t AS
        SELECT range % 5 AS k, md5(range::TEXT) AS h FROM range(3000000);
        COPY t TO 'out' (FORMAT parquet, PARTITION_BY k);
        SELECT sum(hash(k, h)) = (SELECT sum(hash(k, h)) FROM t) AS same
        FROM read_parquet('out/*/*')"""
    assert nunatak.json("sql", "--memory", "64MiB", script) == [{"same": True}]
    assert not nunatak.warehouse.exists()


def test_a_snapshot_reads_a_folder_and_never_changes_it(nunatak, sql):
    for folder, rows in {
        "day=2024-01-01/code=007": {"id": pa.array([1], pa.int32())},
        "day=2024-01-02/code=8": {"id": [2], "more": [{"x": [1.5]}]},
    }.items():
        (nunatak.folder / "old" / folder).mkdir(parents=True)
        pq.write_table(pa.table(rows), nunatak.folder / "old" / folder / "part.parquet")
    before = _files(nunatak.folder / "old")
    call = "CALL system.snapshot('parquet.old', 't'"
    assert "apart from" in sql(call + ", 'old/t')", fails=True)
    assert sql(call + ")") == [{"imported_files_count": 2}]
    assert sql("SELECT * FROM t ORDER BY id") == [
        {"id": 1, "more": None, "day": "2024-01-01", "code": "007"},
        {"id": 2, "more": {"x": [1.5]}, "day": "2024-01-02", "code": "8"},
    ]
    assert "already exists" in sql(call + ")", fails=True)
    sql("UPDATE t SET id = 3 WHERE id = 1")
    assert "gc.enabled" in sql("CALL system.expire_snapshots('t', now())", fails=True)
    assert _files(nunatak.folder / "old") == before

    nunatak.file("old/day=2024-01-02/code=8/broken", "no Parquet")
    assert "broken" in sql("CALL system.snapshot('parquet.old', 'u')", fails=True)
    (nunatak.folder / "old/_delta_log").mkdir()
    nunatak.file("old/_delta_log/0.json", "{}")
    assert "Delta Lake" in sql("CALL system.snapshot('parquet.old', 'u')", fails=True)
    assert "Hive" in sql("CALL system.migrate('parquet.old')", fails=True)
    assert [row["tableName"] for row in sql("SHOW TABLES")] == ["t"]


def test_a_snapshot_takes_sparks_timestamps_as_instants(nunatak, sql):
    rows = pa.table({"at": pa.array([0], pa.timestamp("us"))})
    pq.write_table(rows, nunatak.folder / "spark", use_deprecated_int96_timestamps=True)
    sql("CALL system.snapshot('parquet.spark', 't')")
    assert sql("SELECT * FROM t") == [{"at": "1970-01-01T00:00:00+00:00"}]


def test_a_list_of_files_narrows_orphan_removal(nunatak, sql):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    listed, fresh, other = (leave_orphan(nunatak.warehouse / "default/t") for _ in range(3))
    nunatak.age(10)
    for path in (listed, fresh, other):
        os.utime(path, (time.time() - 5 * 86400,) * 2)
    removed = sql(
        f"""CREATE TEMPORARY VIEW found AS
        SELECT file_path, TIMESTAMP '2020-01-01 00:00:00' AS last_modified
        FROM (SELECT file_path FROM default.t.files UNION ALL SELECT '{listed}') AS f
        UNION ALL SELECT '{fresh}', now();
        CALL system.remove_orphan_files('t', file_list_view => 'found')"""
    )
    assert len(removed) == 1
    assert [path.exists() for path in (listed, fresh, other)] == [False, True, True]
    assert sql("SELECT * FROM t") == [{"id": 1}]


def test_files_that_another_tables_upkeep_could_delete_are_not_taken(nunatak, sql, tmp_path):
    sql(f"CREATE TABLE far (a INT) TBLPROPERTIES ('write.data.path' = '{tmp_path}/far')")
    (tmp_path / "far" / "e").mkdir(parents=True)
    pq.write_table(pa.table({"a": [1]}), tmp_path / "far" / "e" / "x.parquet")
    take = "CALL system.snapshot('parquet.`{}`', 'taken')"
    assert "holds files of default.far" in sql(take.format(tmp_path / "far" / "e"), fails=True)

    sql(f"CREATE TABLE gone LOCATION '{tmp_path}/gone' AS SELECT 1 AS a; DROP TABLE gone")
    assert "holds files of" in sql(take.format(tmp_path / "gone" / "data"), fails=True)
    assert "folder of a table" in sql(
        f"COPY (SELECT 1 AS a) TO '{tmp_path}/gone/data/x.parquet'", fails=True
    )


def test_an_export_is_read_by_name_and_keeps_the_word_null(nunatak, tmp_path):
    nunatak.json(
        "sql",
        f"COPY (SELECT 1 AS a, 2 AS b, 'NULL' AS p) TO '{tmp_path}/o' "
        "(FORMAT parquet, PARTITION_BY p);"
        "CREATE TABLE t (p STRING, b INT, a INT) PARTITIONED BY (p);"
        f"CALL system.add_files('t', 'parquet.`{tmp_path}/o`')",
    )
    for source in ("t", f"'{tmp_path}/o/*/*.parquet'"):
        assert nunatak.json("sql", f"SELECT a, b, p FROM {source}") == [
            {"a": 1, "b": 2, "p": "NULL"}
        ]


def test_an_export_is_refused_before_it_writes_anything(nunatak, sql, tmp_path):
    sql(f"CREATE TABLE far (a INT) TBLPROPERTIES ('write.data.path' = '{tmp_path}/far')")
    copy = "COPY (FROM (VALUES (1, 'a'), (2, '')) t(id, p)) TO "
    assert "default.far writes" in sql(copy + f"'{tmp_path}/far/x/e.parquet'", fails=True)
    assert "back as null" in sql(copy + "'out' (FORMAT csv, PARTITION_BY p)", fails=True)
    checked = nunatak.attempt("sql", "--check", copy + "'out.parquet' (COMPRESSION rar)")
    assert checked.returncode == 1 and "COMPRESSION" in f"{checked.stdout}{checked.stderr}"
    assert not list(nunatak.folder.glob("out*")) and not (tmp_path / "far").exists()
