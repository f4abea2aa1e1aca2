"""Nunatak deletes only what a table of its own catalog wrote."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from command import Nunatak, leave_orphan

EXPIRE = "CALL system.expire_snapshots('{}', older_than => TIMESTAMP '2100-01-01')"
FIVE = [1, 2, 3, 4, 5]


def _make_five(lake, table="db.t"):
    inserts = "".join(f"INSERT INTO {table} VALUES ({i});" for i in FIVE)
    lake.run("sql", f"CREATE NAMESPACE IF NOT EXISTS db; CREATE TABLE {table} (id long); {inserts}")


@pytest.fixture
def lake(nunatak):
    _make_five(nunatak)
    return nunatak


def _beside(lake, name):
    """A user of another warehouse, below the first one's folder so that both age together."""
    (lake.folder / name).mkdir(exist_ok=True)
    return Nunatak(lake.folder / name)


def _maintain_for_months(lake, *arguments, clock=None):
    for _ in range(2):
        lake.run("maintain", *arguments)
        (clock or lake).age(days=31)
    return lake.text("maintain", *arguments)


def _contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _data_files(lake):
    return list(lake.warehouse.rglob("*.parquet"))


def _adding(folder, table="db.u"):
    folder.mkdir(parents=True, exist_ok=True)
    for i in FIVE:
        pq.write_table(pa.table({"id": [i]}), folder / f"{i}.parquet")
    source = f"'`parquet`.`{folder}`'"
    return f"CREATE TABLE {table} (id long); CALL system.add_files('{table}', {source});"


def test_a_tables_own_garbage_goes(lake):
    _make_five(lake, "db.old")
    lake.run("rename", "db.old", "db.new")
    orphan = leave_orphan(lake.warehouse / "db/t")
    _maintain_for_months(lake)
    assert not orphan.exists() and len(_data_files(lake)) == 2
    assert lake.ids("db.t") == lake.ids("db.new") == FIVE
    lake.run("sql", "DROP TABLE db.new PURGE")
    assert not _contents(lake.warehouse / "db/old")


def test_a_dry_run_names_the_catalog_and_lists_what_would_go(lake):
    lake.run("maintain")
    leave_orphan(lake.warehouse / "db/t")
    lake.age(days=31)
    before = lake.stored_files()
    dry_run = lake.run("maintain", "--dry-run", "--list-files")
    assert str(lake.warehouse / "catalog.db") in dry_run.stderr
    assert lake.stored_files() == before
    lake.run("maintain")
    listed = {path for path in before if path.name in dry_run.stdout.decode()}
    assert listed == before - lake.stored_files() and len(listed) > 6


@pytest.mark.parametrize("where", ["outside", "warehouse/db/u/data"])
@pytest.mark.parametrize("purges", [False, True])
def test_added_files_stay_their_owners(lake, where, purges):
    folder = lake.folder / where
    script = _adding(folder).replace("long)", f"long) LOCATION '{lake.warehouse}/db/u'")
    sources = _contents(folder)
    lake.run("sql", script)
    _maintain_for_months(lake)
    assert len(lake.json("plan", "db.u")) == 1
    if purges:
        lake.run("sql", "DROP TABLE db.u PURGE")
    assert sources.items() <= _contents(folder).items()


def test_two_tables_may_add_one_folder(lake):
    lake.run("sql", _adding(lake.folder / "raw", "db.a") + _adding(lake.folder / "raw", "db.b"))
    lake.run("sql", "DROP TABLE db.a PURGE")
    assert lake.ids("db.b") == FIVE


def test_added_files_go_once_the_table_has_taken_them(lake):
    raw = lake.folder / "raw"
    taking = f"ALTER TABLE db.u SET TBLPROPERTIES ('nunatak.taken-folders' = '{raw}')"
    lake.run("sql", _adding(raw) + taking)
    (raw / "notes.txt").write_text("never added")
    _maintain_for_months(lake)
    assert [path.name for path in raw.iterdir()] == ["notes.txt"]
    assert lake.ids("db.u") == FIVE


def test_add_files_refuses_another_tables_folder(lake):
    call = f"CALL system.add_files('db.u', '`parquet`.`{lake.warehouse}/db/t/data`')"
    assert "db/t" in lake.error("sql", f"CREATE TABLE db.u (id long); {call}")


def test_a_new_table_leaves_a_folder_that_holds_something(nunatak):
    folder = nunatak.warehouse / "sales/orders"
    folder.mkdir(parents=True)
    (folder / "2024.csv").write_text("id\n1\n")
    nunatak.run("load", "sales.orders", folder / "2024.csv")
    _maintain_for_months(nunatak)
    assert nunatak.ids("sales.orders") == [1]
    nunatak.run("sql", "DROP TABLE sales.orders PURGE")
    assert list(_contents(nunatak.warehouse / "sales")) == [folder / "2024.csv"]


def test_an_orphan_is_younger_than_its_table_and_named_by_an_engine(lake):
    home = lake.folder / "home"
    home.mkdir()
    older = leave_orphan(home)
    lake.age(days=1)
    lake.run("sql", f"CREATE TABLE db.u LOCATION '{home}' AS SELECT 1 AS id")
    orphan = leave_orphan(home)
    mine = [home / "notes.txt", home / "data/export.parquet"]
    for path in mine:
        path.write_text("mine")
    _maintain_for_months(lake)
    assert not orphan.exists() and all(path.exists() for path in (older, *mine))
    lake.run("sql", "CALL system.remove_orphan_files('db.u')")
    assert older.exists() and not any(path.exists() for path in mine)


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE db.u (id long) LOCATION '{}'",
        "CREATE TABLE db.u (id long) LOCATION '{}/data/inner'",
        "CREATE TABLE db.u (id long) TBLPROPERTIES ('write.data.path' = '{}/data')",
        "CREATE TABLE db.u (id int); ALTER TABLE db.u SET TBLPROPERTIES ('write.data.path' = '{}')",
    ],
)
def test_no_table_writes_into_anothers_folder(lake, statement):
    assert "folder of another table" in lake.error("sql", statement.format(lake.warehouse / "db/t"))


def test_default_locations_do_not_nest(lake):
    lake.run("sql", "CREATE NAMESPACE db.t; CREATE TABLE db.t.data AS SELECT 3 AS id")
    assert len(list(lake.warehouse.glob("db/t/**/*.parquet"))) == 5


def test_files_in_a_former_folder_are_still_the_tables(lake):
    former = lake.folder / "former"
    lake.run(
        "sql",
        f"""CREATE TABLE db.u TBLPROPERTIES ('write.data.path' = '{former}') AS SELECT 1 AS id;
        ALTER TABLE db.u UNSET TBLPROPERTIES ('write.data.path'); DROP TABLE db.u PURGE""",
    )
    assert not _contents(former)


def test_a_registered_table_loses_nothing_until_it_is_adopted(lake):
    trial = _beside(lake, "trial")
    assert "nunatak adopt" in trial.run("register-all", lake.warehouse).stderr
    trial.run("sql", "INSERT INTO db.t VALUES (6)")
    before = lake.stored_files()
    assert "nunatak adopt db.t" in _maintain_for_months(trial, clock=lake)
    assert "no file of db.t was deleted" in trial.run("sql", EXPIRE.format("db.t")).stderr
    for statement in ("DROP TABLE db.t PURGE", "CALL system.remove_orphan_files('db.t')"):
        assert "nunatak adopt db.t" in trial.error("sql", statement)
    assert lake.stored_files() >= before and lake.ids("db.t") == FIVE

    assert [row["outcome"] for row in trial.json("adopt")] == ["adopted"]
    assert [row["outcome"] for row in trial.json("adopt", "db.t")] == ["owned"]
    assert "adopted by another catalog" in lake.error("sql", "DROP TABLE db.t PURGE")
    _maintain_for_months(trial, clock=lake)
    assert len(_data_files(lake)) == 1 and trial.ids("db.t") == [*FIVE, 6]


@pytest.mark.parametrize("has_own_commits", [False, True])
def test_a_table_that_its_owner_has_changed_since_is_not_adopted(lake, has_own_commits):
    trial = _beside(lake, "trial")
    trial.run("register-all", lake.warehouse)
    lake.run("sql", "INSERT INTO db.t VALUES (6)")
    if has_own_commits:
        trial.run("sql", "INSERT INTO db.t VALUES (7); INSERT INTO db.t VALUES (8)")
    assert "register it again" in trial.error("adopt", "db.t")
    trial.run("drop", "db.t")
    trial.run("register-all", lake.warehouse)
    trial.run("adopt")
    assert trial.ids("db.t") == [*FIVE, 6]
    trial.run("sql", "INSERT INTO db.t VALUES (9)")
    lake.error("adopt", "db.t")
    lake.run("adopt", "db.t", "--force")


def test_the_owner_spares_what_a_borrower_wrote(lake):
    trial = _beside(lake, "trial")
    trial.run("register-all", lake.warehouse)
    trial.run("sql", "INSERT INTO db.t VALUES (6)")
    lake.age(days=4)
    lake.run("sql", "CALL system.remove_orphan_files('db.t')")
    assert trial.ids("db.t") == [*FIVE, 6]


def test_two_names_for_one_table_delete_nothing(lake):
    lake.run("register", "db.twin", lake.json("describe", "db.t")[0]["metadata_location"])
    assert "another name" in lake.error("sql", "DROP TABLE db.t PURGE")
    lake.run("sql", "DELETE FROM db.twin;" + EXPIRE.format("db.twin"))
    assert lake.ids("db.t") == FIVE


def test_expiring_a_registered_backup_spares_the_original(lake):
    shutil.copytree(lake.warehouse / "db/t", lake.folder / "backup")
    assert "--moved" in lake.run("register", "db.backup", lake.folder / "backup").stderr
    assert "--moved" in lake.error("adopt", "db.backup")
    lake.run("sql", "DELETE FROM db.backup;" + EXPIRE.format("db.backup"))
    assert lake.ids("db.t") == FIVE


@pytest.fixture
def copy(lake):
    """Of a warehouse whose one table does not lie where its name says."""
    lake.run("sql", "ALTER TABLE db.t RENAME TO db.u; CREATE VIEW db.v AS FROM db.u")
    copy = _beside(lake, "copy")
    shutil.copytree(lake.warehouse, copy.warehouse)
    return copy


@pytest.mark.parametrize(
    "arguments",
    [
        ("sql", "DROP TABLE db.u PURGE"),
        ("sql", EXPIRE.format("db.u")),
        ("sql", "INSERT INTO db.u VALUES (6)"),
        ("sql", "ALTER VIEW db.v AS SELECT 1 AS id"),
        ("adopt", "db.u"),
        ("maintain",),
    ],
)
def test_a_copied_warehouse_changes_nothing_in_the_original(lake, copy, arguments):
    before = _contents(lake.warehouse)
    assert "nunatak relocate" in copy.error(*arguments)
    assert _contents(lake.warehouse) == before


def test_a_relocated_copy_stands_alone(lake, copy):
    before = _contents(lake.warehouse)
    assert {row["name"] for row in copy.json("relocate")} == {"db.u", "db.v"}
    copy.run("sql", "INSERT INTO db.u VALUES (6)")
    _maintain_for_months(copy)
    assert _contents(lake.warehouse) == before and len(_data_files(copy)) == 1
    shutil.rmtree(lake.warehouse)
    assert copy.json("sql", "SELECT sum(id)::INT AS n FROM db.v") == [{"n": 21}]
    assert "Nothing to relocate" in copy.run("relocate").stderr


def test_a_table_that_was_dropped_in_a_copy_is_relocated_too(lake, copy):
    before = _contents(lake.warehouse)
    copy.run("sql", "DROP VIEW db.v; DROP TABLE db.u")
    copy.run("relocate")
    copy.run("sql", "RESTORE TABLE db.u; INSERT INTO db.u VALUES (6)")
    assert _contents(lake.warehouse) == before


def test_a_link_that_is_turned_to_a_copy_takes_the_tables_along(nunatak):
    old, new = nunatak.folder / "old", nunatak.folder / "new"
    old.mkdir()
    nunatak.warehouse.symlink_to(old)
    _make_five(nunatak)
    shutil.copytree(old, new)
    nunatak.warehouse.unlink()
    nunatak.warehouse.symlink_to(new)
    nunatak.error("sql", "DROP TABLE db.t PURGE", "--warehouse", old)
    nunatak.run("relocate")
    _maintain_for_months(nunatak)
    assert nunatak.ids("db.t") == FIVE and len(list(new.rglob("*.parquet"))) == 1


def test_added_files_that_moved_with_the_warehouse_are_found(nunatak):
    project = _beside(nunatak, "project")
    project.run("sql", "CREATE NAMESPACE db;" + _adding(project.folder / "raw"))
    moved = Nunatak(project.folder.rename(nunatak.folder / "renamed"))
    moved.run("relocate")
    assert moved.ids("db.u") == FIVE


def test_a_moved_warehouse_is_read_and_says_how_to_write_it(lake):
    moved = _beside(lake, "moved")
    lake.warehouse.rename(moved.warehouse)
    assert moved.ids("db.t") == FIVE
    assert "was moved" in moved.error("sql", "INSERT INTO db.t VALUES (6)")
    assert not lake.warehouse.exists()
    moved.run("relocate")
    moved.run("sql", "INSERT INTO db.t VALUES (6)")
    assert moved.ids("db.t") == [*FIVE, 6]


@pytest.mark.parametrize(
    "change",
    [
        "CREATE OR REPLACE TABLE db.t AS SELECT 0 AS id",
        "CREATE OR REPLACE TABLE db.t (id long)",
        "CALL system.rollback_to_snapshot('db.t', {first})",
    ],
)
def test_what_was_current_in_the_last_hour_stays(lake, change):
    first, *_, last = (row["snapshot_id"] for row in lake.json("history", "db.t"))
    lake.age(days=31)
    lake.run("sql", change.format(first=first))
    lake.run("maintain")
    lake.run("sql", "CALL system.expire_snapshots('db.t')")
    assert lake.ids("db.t", "--snapshot", last) == FIVE
    lake.age(days=1)
    lake.run("maintain")
    assert str(last) in lake.error("scan", "db.t", "--snapshot", last)


def test_a_folder_of_the_catalog_is_read_at_the_catalogs_version(lake):
    trial = _beside(lake, "trial")
    trial.run("register-all", lake.warehouse)
    trial.run("sql", "INSERT INTO db.t VALUES (6)")
    assert lake.ids(lake.warehouse / "db/t") == FIVE
