"""Real processes that race, and that are killed."""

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
        return nunatak.attempt("load", "db.t", "-", "--mode=upsert", "--key=id", stdin=row)

    with ThreadPoolExecutor(8) as writers:
        outcomes = list(writers.map(upsert, range(8)))
    winners = [writer for writer, done in enumerate(outcomes) if done.returncode == 0]
    assert all("conflict" in done.stderr for done in outcomes if done.returncode != 0)
    [row] = nunatak.json("scan", "db.t", "--where", "id = 1")
    assert row["writer"] in winners
    assert len(nunatak.json("history", "db.t")) == 1 + len(winners)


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
