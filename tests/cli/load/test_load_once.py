"""--once loads each file exactly once, whatever happens to the loader and the table meanwhile."""

import json
import os
import random
import signal
import time

import pytest

from command import PATIENCE_SECONDS, numbered_csv, wait_until

ONCE = ("load", "db.t", "in", "--once")
FUTURE = "TIMESTAMP '2999-01-01 00:00:00'"
EXPIRE = f"CALL system.expire_snapshots('db.t', older_than => {FUTURE})"


def arrive(nunatak, ids, folder="in"):
    (nunatak.folder / folder).mkdir(parents=True, exist_ok=True)
    for i in ids:
        nunatak.file(f"{folder}/{i:06}.csv", numbered_csv([i]))


def load(nunatak, ids, *flags):
    arrive(nunatak, ids)
    return nunatak.run(*ONCE, *flags).stderr


def head(nunatak):
    return nunatak.json("history", "db.t")[-1]["snapshot_id"]


def runs(nunatak):
    return sorted(nunatak.warehouse.glob("db/t*/_loaded/*"))  # A killed create leaves db/t taken.


def assert_nothing_new(nunatak, *flags):
    before = nunatak.stored_files()
    assert "Nothing new to load" in nunatak.run(*ONCE, *flags).stderr
    assert nunatak.stored_files() == before


def test_only_new_files_are_loaded_however_they_are_named(nunatak):
    assert "Loaded 3 rows from 3 files" in load(nunatak, range(3))
    assert_nothing_new(nunatak)
    arrive(nunatak, [3])
    nunatak.file("list", "in/../in/000001.csv\n")
    spellings = ("./in//000000.csv", f"file://{nunatak.folder}/in/", "in/*3.csv", "--list=list")
    done = nunatak.run("load", "db.t", *spellings, "--once").stderr
    assert "Loaded 1 row from 1 file" in done
    assert "Skipped 3 files loaded before\n" in done
    assert nunatak.ids("db.t") == [0, 1, 2, 3]


def test_a_changed_file_fails_the_run_once_the_rest_is_loaded_and_an_empty_one_waits(nunatak):
    arrive(nunatak, range(3))
    nunatak.file("in/late.csv", "")
    nunatak.run(*ONCE)
    nunatak.file("in/000000.csv", numbered_csv([0, 10]))
    os.utime(nunatak.folder / nunatak.file("in/000001.csv", numbered_csv([7])), (1e9, 1e9))
    nunatak.file("in/late.csv", numbered_csv([5]))
    done = nunatak.error(*ONCE)
    assert "in/000000.csv has changed" in done
    assert "in/000001.csv has changed" in done
    assert "of which 2 changed" in done
    assert nunatak.ids("db.t") == [0, 1, 2, 5]


def test_a_bad_file_stops_its_batch_and_no_earlier_one(nunatak):
    arrive(nunatak, range(6))
    nunatak.file("in/000004.csv", "id\nx\n")
    assert "in/000004.csv, line 2" in nunatak.error(*ONCE, "--batch-files=3")
    assert nunatak.ids("db.t") == [0, 1, 2]
    assert len(runs(nunatak)) == 1
    load(nunatak, [4])
    assert nunatak.ids("db.t") == list(range(6))


def test_the_record_survives_upkeep_and_stays_small(nunatak):
    load(nunatak, range(20), "--batch-files=1")
    stray = nunatak.warehouse / "db/t/_loaded/0000000000000000-1.run"
    stray.write_bytes(b"of a load that was killed")
    nunatak.run("sql", f"""
        CALL system.rewrite_data_files('db.t'); DELETE FROM db.t WHERE id = 0;
        CALL system.rewrite_manifests('db.t'); {EXPIRE};
        CALL system.remove_orphan_files('db.t', {FUTURE}, allow_short_retention => true)
    """)  # fmt: skip
    assert 1 <= len(runs(nunatak)) <= 6
    assert not stray.exists()
    for old in sorted(nunatak.warehouse.rglob("*.metadata.json"))[:-1]:
        old.unlink()
    assert_nothing_new(nunatak)
    assert nunatak.json("check", "db.t", "--deep") == []

    nunatak.run("copy", "db.t", "db.copy")
    nunatak.run("sql", "DROP TABLE db.t PURGE")
    assert runs(nunatak) == []
    arrive(nunatak, [20])
    nunatak.run("load", "db.copy", "in", "--once")
    assert nunatak.ids("db.copy") == list(range(1, 21))


@pytest.mark.parametrize("then", ["SELECT 1", EXPIRE])
def test_the_record_follows_a_rollback(nunatak, then):
    nunatak.run("load", "db.t", nunatak.file("first.csv", numbered_csv([100])))
    marks = [head(nunatak)]
    for i in range(2):
        load(nunatak, [i])
        marks.append(head(nunatak))
    nunatak.run("sql", f"CALL system.rollback_to_snapshot('db.t', {marks[1]})")
    assert "Loaded 1 row " in load(nunatak, [])
    nunatak.run("sql", f"CALL system.rollback_to_snapshot('db.t', {marks[0]}); {then}")
    assert "Loaded 2 rows " in load(nunatak, [])
    assert nunatak.ids("db.t") == [0, 1, 100]


def test_each_branch_has_its_own_record_and_a_cherry_pick_brings_its_files(nunatak):
    load(nunatak, [0])
    load(nunatak, [1], "--branch=audit")
    load(nunatak, [2], "--branch=audit")
    assert_nothing_new(nunatak, "--branch=audit")
    [picked] = nunatak.json("sql", "SELECT snapshot_id FROM db.t.refs WHERE name = 'audit'")
    nunatak.run("sql", f"""
        INSERT INTO db.t (id) VALUES (100);
        CALL system.cherrypick_snapshot('db.t', {picked["snapshot_id"]});
        ALTER TABLE db.t DROP BRANCH audit; {EXPIRE}
    """)  # fmt: skip
    assert "Loaded 1 row " in load(nunatak, [])
    assert nunatak.ids("db.t") == [0, 1, 2, 100]


def test_a_replaced_table_starts_anew(nunatak):
    load(nunatak, [0])
    nunatak.run(
        "sql", "CREATE OR REPLACE TABLE db.t AS SELECT id + 100 AS id, part, text FROM db.t"
    )
    load(nunatak, [])
    assert nunatak.ids("db.t") == [0, 100]


@pytest.mark.parametrize("harm", ["removed", "cut", "block", "index"])
def test_a_damaged_record_refuses_to_load(nunatak, harm):
    load(nunatak, range(3))
    [run] = runs(nunatak)
    copy = f"nunatak.loaded-run.{run.stem}.0"
    nunatak.run("sql", f"ALTER TABLE db.t UNSET TBLPROPERTIES ('{copy}')")
    stored = bytearray(run.read_bytes())
    stored[12 if harm == "block" else -20] ^= 1
    run.write_bytes(stored[:-3] if harm == "cut" else stored)
    if harm == "removed":
        run.unlink()
    refusal = nunatak.error(*ONCE)
    assert "the record of loaded files is damaged or lost" in refusal
    assert run.name in refusal
    assert run.name in json.dumps(nunatak.json("check", "db.t", "--deep"))
    assert nunatak.ids("db.t") == [0, 1, 2]

    pin = f"nunatak.loaded.{head(nunatak)}"
    assert pin in refusal
    nunatak.run("sql", f"ALTER TABLE db.t SET TBLPROPERTIES ('{pin}' = 'none')")
    assert "Loaded 3 rows" in load(nunatak, [])


def test_a_record_without_copies_gets_them_and_then_needs_no_file(nunatak):
    load(nunatak, range(3))
    [run] = runs(nunatak)
    keys = f"'nunatak.loaded-run.{run.stem}.0', 'nunatak.loaded-on.main'"
    nunatak.run("sql", f"ALTER TABLE db.t UNSET TBLPROPERTIES ({keys})")
    assert "Nothing new to load" in load(nunatak, [])
    run.unlink()
    assert "loaded-run" not in nunatak.text("describe", "db.t")
    nunatak.run("copy", "db.t", "db.copy")
    assert "Nothing new" in nunatak.run("load", "db.copy", "in", "--once").stderr
    assert "Loaded 1 row " in load(nunatak, [3])


def test_loaders_at_once_add_no_duplicates(nunatak):
    arrive(nunatak, range(120))
    arrive(nunatak, range(120, 160), "other")
    loads = [("in", 7), ("in", 10), ("other", 4), (".", 13)]
    loaders = [
        nunatak.start("load", "db.t", path, "--once", f"--batch-files={n}") for path, n in loads
    ]
    for loader in loaders:
        _, error = loader.communicate(timeout=PATIENCE_SECONDS)
        assert loader.returncode == 0, error
    assert nunatak.ids("db.t") == list(range(160))
    orphans = f"CALL system.remove_orphan_files('db.t', older_than => {FUTURE}, dry_run => true)"
    assert not [row for row in nunatak.json("sql", orphans) if ".run" in str(row)]


@pytest.mark.parametrize(
    ("files", "batch"), [(6000, 300), pytest.param(100_000, 5000, marks=pytest.mark.full_size)]
)
def test_a_load_that_is_killed_resumes(nunatak, files, batch):
    arrive(nunatak, range(files))
    chance = random.Random(8)
    kills = 0
    for _ in range(6):
        before = len(runs(nunatak))
        with nunatak.start(*ONCE, f"--batch-files={batch}") as loader:
            wait_until(lambda before=before: len(runs(nunatak)) > before, loader)
            time.sleep(chance.choice([0, 0.002, chance.random() * batch / 20_000]))
            loader.kill()
            assert loader.wait() in (0, -signal.SIGKILL), loader.stderr.read()
            kills += loader.returncode != 0
    assert kills > 2
    nunatak.run(*ONCE, "--memory=16MB")
    assert nunatak.ids("db.t") == list(range(files))
    assert len(nunatak.json("plan", "db.t")) <= files // batch
    assert_nothing_new(nunatak)


def test_watch_loads_what_arrives(nunatak):
    arrive(nunatak, [])
    with nunatak.start("load", "db.t", "in", "--watch", "--every=0.1s") as watcher:
        for i in range(2):
            arrive(nunatak, [i])
            assert any(b"Loaded 1 row from 1 file" in line for line in watcher.stderr)
        watcher.terminate()
    assert nunatak.ids("db.t") == [0, 1]


def test_watch_waits_for_a_file_that_is_open_for_writing(nunatak):
    arrive(nunatak, [])
    with (nunatak.folder / "in/0.csv").open("w", buffering=1) as slow:
        slow.write("id,part,text\n10,0,half\n")
        with nunatak.start("load", "db.t", "in", "--watch", "--every=0.05s") as watcher:
            for i in (1, 2):
                arrive(nunatak, [i])
                assert any(b"Loaded 1 row from 1 file" in line for line in watcher.stderr)
            slow.write("11,0,whole\n")
            slow.close()
            assert any(b"Loaded 2 rows from 1 file" in line for line in watcher.stderr)
            watcher.terminate()
    assert nunatak.ids("db.t") == [1, 2, 10, 11]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["in", "--mode=overwrite"], "overwrite"),
        (["in", "--wap-id=a"], "WAP"),
        (["-"], "pipe"),
        (["in", "--summary=nunatak.loaded=none"], "kept for the record"),
    ],
)
def test_what_once_cannot_do(nunatak, flags, message):
    arrive(nunatak, [0])
    assert message in nunatak.error("load", "db.t", "--once", *flags)


def test_a_file_that_is_reached_by_another_path_is_not_loaded_again(nunatak):
    load(nunatak, range(2))
    (nunatak.folder / "link").symlink_to("in")
    arrive(nunatak, [2])
    for flags in ([], ["--dry-run"]):
        refusal = nunatak.error("load", "db.t", "link", "--once", *flags)
        assert f"link/000000.csv was loaded before as {nunatak.folder}/in/000000.csv" in refusal

    (nunatak.folder / "in").rename(nunatak.folder / "moved")
    assert "which is gone" in nunatak.error("load", "db.t", "moved", "--once", "--batch-files=1")
    (nunatak.folder / "in").symlink_to("moved")
    nunatak.run(*ONCE)
    assert nunatak.ids("db.t") == [0, 1, 2]


def test_another_file_of_the_same_name_size_and_time_is_loaded(nunatak):
    for i in range(3):
        (nunatak.folder / f"in/{i}").mkdir(parents=True)
        path = nunatak.folder / nunatak.file(f"in/{i}/sales.csv", numbered_csv([i]))
        os.utime(path, (1e9, 1e9))
        if i == 2:
            (nunatak.folder / "in/0/sales.csv").unlink()
            assert "touch it" in nunatak.error(*ONCE)
            path.touch()
        nunatak.run(*ONCE)
    assert nunatak.ids("db.t") == [0, 1, 2]


@pytest.mark.parametrize("pattern", ["in/*", "in/**/*"])
def test_a_glob_waits_for_an_unfinished_file(nunatak, pattern):
    arrive(nunatak, [0])
    download = nunatak.folder / nunatak.file("in/late.csv.part", numbered_csv([1]))
    nunatak.run("load", "db.t", pattern, "--once")
    nunatak.run("load", "db.parts", f"{pattern}.part", "--once")
    download.rename(download.with_suffix(""))
    nunatak.run("load", "db.t", pattern, "--once")
    assert (nunatak.ids("db.t"), nunatak.ids("db.parts")) == ([0, 1], [1])


def test_a_file_that_changes_during_its_batch_is_not_committed(nunatak):
    load(nunatak, [0])
    path = nunatak.file("in/a.csv", numbered_csv([1]))
    os.utime(nunatak.folder / path, (0, time.time() - 60))
    os.mkfifo(nunatak.folder / "list")
    # So many paths are looked at before the list is opened, and the list then holds the load up.
    with nunatak.start("load", "db.t", *[path] * 4096, "--list=list", "--once") as loader:
        with (nunatak.folder / "list").open("w"):
            nunatak.file(path, numbered_csv([2]))
        assert b"in/a.csv changed while it was being loaded" in loader.stderr.read()
    assert nunatak.ids("db.t") == [0]
    nunatak.run(*ONCE)
    assert nunatak.ids("db.t") == [0, 2]
