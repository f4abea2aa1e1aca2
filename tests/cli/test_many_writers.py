"""Real processes that race, and that are killed."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from command import numbered_csv, wait_until


def test_16_processes_append_10_times_each(nunatak):
    """They also race to create the catalog, the namespace and the table."""

    def append(writer):
        for number in range(10 * writer, 10 * writer + 10):
            nunatak.run("load", "db.t", "-", stdin=f"id\n{number}\n".encode())

    with ThreadPoolExecutor(16) as writers:
        list(writers.map(append, range(16)))
    assert nunatak.ids("db.t") == list(range(160))
    history = nunatak.json("history", "db.t")
    assert [row["total_records"] for row in history] == list(range(1, 161))
    assert len(list(nunatak.warehouse.rglob("*.parquet"))) == 160


def test_racing_upserts_of_one_key_leave_one_row(nunatak):
    nunatak.run("load", "db.t", "-", stdin=b"id,writer\n0,0\n")

    def upsert(writer):
        row = f"id,writer\n1,{writer}\n".encode()
        nunatak.run("load", "db.t", "-", "--mode=upsert", "--key=id", stdin=row)

    with ThreadPoolExecutor(8) as writers:
        list(writers.map(upsert, range(8)))
    assert nunatak.ids("db.t") == [0, 1]
    assert len(nunatak.json("history", "db.t")) == 9


def test_only_a_transaction_reports_a_conflict_and_with_its_own_code(nunatak):
    nunatak.run("sql", "CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 0 AS n")
    os.mkfifo(nunatak.folder / "gate")
    script = "BEGIN; UPDATE db.t SET n = n + 1; FROM read_text('gate'); COMMIT"
    with nunatak.start("sql", script) as first:
        assert b"1 row updated" in first.stderr.readline() + first.stderr.readline()
        nunatak.run("sql", "UPDATE db.t SET n = n + 10")
        (nunatak.folder / "gate").write_text("go")
        assert b"conflict" in first.stderr.read()
    assert first.returncode == 3
    assert nunatak.json("scan", "db.t") == [{"n": 10}]


def test_a_large_writer_gets_its_turn(nunatak):
    nunatak.run("sql", "CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 0 AS n")
    slowly = "(SELECT count(*) FROM range(40000000) WHERE hash(range, n) = 0)"
    small = 0
    with nunatak.start("sql", f"UPDATE db.t SET n = n + 1000000 + {slowly}") as large:
        while large.poll() is None:
            nunatak.run("sql", "UPDATE db.t SET n = n + 1")
            small += 1
            assert small < 1000
    assert nunatak.json("scan", "db.t") == [{"n": 1_000_000 + small}]
    assert "nunatak.turn" not in nunatak.text("describe", "db.t")


def test_old_metadata_files_go_as_they_leave_the_log(nunatak):
    inserts = "INSERT INTO db.t VALUES (1);" * 110
    nunatak.run("sql", f"CREATE NAMESPACE db; CREATE TABLE db.t (id INT); {inserts}")
    assert len(list(nunatak.warehouse.glob("db/t/metadata/*.json"))) == 101


# A load creates these in this order. The journal exists only while the catalog is being changed.
STAGES = (
    "db/t/data/*/*.parquet",
    "db/t/metadata/*.avro",
    "db/t/metadata/*.json",
    "catalog.db-journal",
)
OLD, GIVEN = range(0, 400), range(200, 600)


@pytest.mark.parametrize(
    ("flags", "new"),
    [
        (["--mode=append"], [*OLD, *GIVEN]),
        (["--mode=overwrite"], GIVEN),
        (["--mode=upsert", "--key=id"], {*OLD, *GIVEN}),
    ],
)
def test_a_killed_load_leaves_the_table_wholly_old_or_wholly_new(nunatak, flags, new):
    old = nunatak.file("old.csv", numbered_csv(OLD))
    load = ("load", "db.t", nunatak.file("given.csv", numbered_csv(GIVEN)), *flags)
    nunatak.run("load", "db.t", old, "--partition-by", "part")
    pristine = shutil.copytree(nunatak.warehouse, nunatak.folder / "pristine")
    kills = 0
    for stage in STAGES:
        known = len(list(pristine.glob(stage)))
        with nunatak.start(*load) as process:
            wait_until(lambda s=stage, n=known: len(list(nunatak.warehouse.glob(s))) > n, process)
            process.kill()
        kills += process.returncode == -signal.SIGKILL
        if nunatak.ids("db.t") == list(OLD):
            nunatak.run(*load)  # What the killed one left is in nobody's way.
        assert nunatak.ids("db.t") == sorted(new)
        shutil.rmtree(nunatak.warehouse)
        shutil.copytree(pristine, nunatak.warehouse)
    assert kills > 0
