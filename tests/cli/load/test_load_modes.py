"""What a load does to a table."""

import re

import pytest

from command import FIXES_JSONL, TRIPS_CSV, numbered_csv

EIGHT = list(range(1, 9))


def test_creating_is_one_commit(nunatak):
    done = nunatak.run("load", "city.trips", TRIPS_CSV, FIXES_JSONL)
    assert done.stdout == b""
    assert "Loaded 10 rows into city.trips" in done.stderr
    assert len(nunatak.json("history", "city.trips")) == 1
    assert len(list(nunatak.warehouse.rglob("*.metadata.json"))) == 1


def test_append_matches_columns_by_name(trips):
    trips.run("load", "city.trips", trips.file("a.csv", "CITY,id\nBern,20\n"))
    [first, _] = trips.json("history", "city.trips")
    assert trips.json("scan", "city.trips", "--since", first["snapshot_id"]) == [
        {"id": 20, "started_at": None, "city": "Bern", "km": None, "fare": None}
    ]


def test_overwrite(trips):
    done = trips.run("load", "city.trips", FIXES_JSONL, "--mode", "overwrite")
    assert "Loaded 2 rows into city.trips, replacing 8 rows" in done.stderr
    assert trips.ids("city.trips") == [8, 9]


def test_an_empty_file_overwrites_nothing(trips):
    assert "standard input is empty" in trips.error("load", "city.trips", "-", "--mode=overwrite")
    assert trips.ids("city.trips") == EIGHT


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_upsert(nunatak, mode, version):
    properties = (f"--property=write.merge.mode={mode}", f"--property=format-version={version}")
    nunatak.run("load", "db.t", TRIPS_CSV, *properties)
    done = nunatak.run("load", "db.t", FIXES_JSONL, "--mode", "upsert", "--key", "id")
    assert "Loaded 2 rows into db.t, replacing 1 row " in done.stderr
    rows = nunatak.json("scan", "db.t", "--where", "id >= 7")
    assert sorted((row["id"], row["fare"]) for row in rows) == [(7, 7.25), (8, 21.5), (9, 15)]
    assert len(nunatak.json("scan", "db.t.delete_files")) == (mode == "merge-on-read")


def test_upsert_names_a_repeated_key(trips):
    before = trips.stored_files()
    twice = trips.file("a.csv", "id,city\n4711,Bern\n2,Oslo\n4711,Rome\n")
    flags = ("--mode=upsert", "--key=id", "--partial")
    assert "4711" in trips.error("load", "city.trips", twice, *flags)
    assert trips.stored_files() == before


def test_upsert_needs_a_key(trips):
    assert "key" in trips.error("load", "city.trips", FIXES_JSONL, "--mode", "upsert")


def test_branch(trips):
    trips.run("load", "city.trips", FIXES_JSONL, "--branch", "audit", "--summary", "job=nightly")
    assert trips.ids("city.trips") == EIGHT
    assert trips.ids("city.trips", "--ref", "audit") == [*EIGHT, 8, 9]
    assert trips.json("scan", "city.trips.snapshots")[1]["summary"]["job"] == "nightly"


@pytest.mark.parametrize(
    ("flag", "value", "own"),
    [
        ("--partition-by", "day(started_at)", "month(started_at)"),
        ("--schema", "id long", "started_at"),
        ("--property", "format-version=3", "'2'"),
    ],
)
def test_a_definition_must_agree_with_the_table(fixed_trips, flag, value, own):
    assert own in fixed_trips.error("load", "city.trips", TRIPS_CSV, flag, value)


def test_the_same_load_can_be_repeated(nunatak):
    definition = ("--schema", "id INT not null, part int, text string", "--sort-by", "id desc")
    load = ("load", "db.t", nunatak.file("a.csv", numbered_csv([1, 3, 2])), *definition)
    nunatak.run(*load, "--partition-by", "truncate(10, id)")
    nunatak.run(*load, "--partition-by", "TRUNCATE(10,id)")
    assert [row["id"] for row in nunatak.json("scan", "db.t")] == [3, 2, 1, 3, 2, 1]


def test_input_larger_than_memory_gives_a_file_for_each_partition(nunatak):
    rows = nunatak.file("a.csv", numbered_csv(range(700_000)))
    nunatak.run("load", "db.t", rows, "--partition-by", "part", "--memory", "16MB")
    assert [file["record_count"] for file in nunatak.json("plan", "db.t")] == [87_500] * 8
    assert nunatak.ids("db.t") == list(range(700_000))


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_an_upsert_keeps_a_column_that_it_lacks_or_is_refused(nunatak, mode):
    people = nunatak.file("a.csv", "id,name,pay\n1,a,10\n2,b,20\n")
    nunatak.run("load", "db.t", people, f"--property=write.merge.mode={mode}")
    upsert = (
        "load",
        "db.t",
        nunatak.file("b.csv", "id,name\n1,z\n3,c\n"),
        "--mode=upsert",
        "--key=id",
    )
    assert "lacks the column 'pay'" in nunatak.error(*upsert)
    nunatak.run(*upsert, "--partial")
    rows = [tuple(row.values()) for row in nunatak.json("sql", "FROM db.t ORDER BY id")]
    assert rows == [(1, "z", 10), (2, "b", 20), (3, "c", None)]
    nunatak.run("load", "db.t", people)
    assert "more than one row with the key id = '1'" in nunatak.error(*upsert, "--partial")


@pytest.mark.parametrize(
    ("later", "stored"), [("2.5", [10115, 2.5]), ("01067", ["10115", "01067"])]
)
def test_evolve_takes_whole_numbers_to_fractions_or_text(nunatak, later, stored):
    nunatak.run("load", "db.t", nunatak.file("a.csv", "v,id\n10115,1\n"))
    more = nunatak.file("b.csv", f"v,id\n{later},2\n")
    assert "does not fit the type long" in nunatak.error("load", "db.t", more)
    nunatak.run("load", "db.t", more, "--evolve")
    assert nunatak.json("sql", "FROM db.t ORDER BY id") == [
        {"v": value, "id": i + 1} for i, value in enumerate(stored)
    ]


@pytest.mark.parametrize(
    ("first", "flags"), [("1.5", []), ("1", ["--partition-by=v"])], ids=["fractions", "partitions"]
)
def test_evolve_gives_the_statement_for_what_it_will_not_do(nunatak, first, flags):
    nunatak.run("load", "db.t", nunatak.file("a.csv", f"v\n{first}\n"), *flags)
    more = ("load", "db.t", nunatak.file("b.csv", "v\nx\n"), "--evolve")
    statement = re.search(r"(ALTER|CREATE OR REPLACE) TABLE .*", nunatak.error(*more))[0]
    nunatak.run("sql", statement)
    nunatak.run(*more)
    assert nunatak.json("sql", "FROM db.t ORDER BY v") == [{"v": first}, {"v": "x"}]


def test_evolve_changes_no_value(nunatak):
    nunatak.run("load", "db.t", nunatak.file("a.csv", "v\n9007199254740993\n"))
    nunatak.attempt("load", "db.t", nunatak.file("b.csv", "v\n0.5\n"), "--evolve")
    assert "9007199254740993" in nunatak.text("scan", "db.t")


def test_an_upsert_never_empties_a_field_that_its_json_lacks(nunatak):
    nunatak.run("load", "db.t", nunatak.file("a.json", '{"id": 1, "s": {"x": 1, "y": 2}}'))
    fix = nunatak.file("b.json", '{"id": 1, "s": {"x": 7}}')
    assert "'s.y'" in nunatak.error("load", "db.t", fix, "--mode=upsert", "--key=id", "--partial")


def test_a_padded_folder_fills_a_column_of_numbers(nunatak):
    (nunatak.folder / "month=01").mkdir()
    nunatak.run(
        "load", "db.t", nunatak.file("month=01/a.csv", "n\n5\n"), "--schema=n int, month int"
    )
    assert nunatak.json("scan", "db.t") == [{"n": 5, "month": 1}]
