"""Ways in which tables come to share files, with each other or with the user."""

import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EXPIRE = "CALL system.expire_snapshots('{}', older_than => TIMESTAMP '2100-01-01')"


@pytest.fixture
def lake(nunatak):
    nunatak.run(
        "sql", "CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 1 AS id; INSERT INTO db.t SELECT 2"
    )
    return nunatak


def _import(folder, **columns):
    folder.mkdir()
    pq.write_table(pa.table(columns), folder / "a.parquet")
    return f"CALL system.add_files('db.u', '`parquet`.`{folder}`')"


def test_expiring_a_registered_backup_spares_the_original(lake, tmp_path):
    shutil.copytree(lake.warehouse / "db/t", tmp_path / "backup")
    assert "--moved" in lake.run("register", "db.backup", str(tmp_path / "backup")).stderr
    lake.run("sql", "DELETE FROM db.backup;" + EXPIRE.format("db.backup"))
    assert lake.ids("db.t") == [1, 2]
    lake.run("check", "db.t", "--deep")


@pytest.mark.parametrize("statement", ["DROP TABLE db.t PURGE", EXPIRE.format("db.t")])
def test_a_copied_warehouse_deletes_nothing_of_the_original(lake, tmp_path, statement):
    shutil.copytree(lake.warehouse, tmp_path / "copy/warehouse")
    before = lake.stored_files()
    assert "is a copy" in type(lake)(tmp_path / "copy").error("sql", statement)
    assert lake.stored_files() == before


def test_maintain_leaves_the_users_files_in_a_chosen_location(lake, tmp_path):
    home = tmp_path / "home"
    lake.run("sql", f"CREATE TABLE db.u LOCATION '{home}' AS SELECT 1 AS id")
    for name in ("notes.txt", "data/stray.parquet"):
        (home / name).write_text("x")
        os.utime(home / name, (0, 0))
    lake.run("maintain")
    assert (home / "notes.txt").exists() and not (home / "data/stray.parquet").exists()


def test_add_files_refuses_another_tables_folder(lake):
    call = f"CALL system.add_files('db.u', '`parquet`.`{lake.warehouse}/db/t/data`')"
    assert "files of db.t" in lake.error("sql", f"CREATE TABLE db.u (id INT); {call}")


def test_default_locations_do_not_nest(lake):
    lake.run("sql", "CREATE NAMESPACE db.t; CREATE TABLE db.t.data AS SELECT 3 AS id")
    assert len(list(lake.warehouse.glob("db/t/**/*.parquet"))) == 2


def test_imported_values_stay_with_their_column(lake, tmp_path):
    call = _import(tmp_path / "in", a=[1])
    change = "ALTER TABLE db.u RENAME COLUMN a TO b; ALTER TABLE db.u ADD COLUMN a BIGINT"
    lake.run("sql", f"CREATE TABLE db.u (a BIGINT); {call}; {change}")
    assert lake.json("scan", "db.u") == [{"b": 1, "a": None}]


def test_add_files_refuses_a_nested_name_in_another_case(lake, tmp_path):
    call = _import(tmp_path / "in", a=[{"X": 1, "y": 2}])
    create = "CREATE TABLE db.u (a STRUCT<x: BIGINT, y: BIGINT>)"
    assert "letter case" in lake.error("sql", f"{create}; {call}")
