"""A damaged file gives an error that names it: never a crash, and never other rows."""

import random

import pytest

from command import Nunatak, numbered_csv

FILES = {
    "metadata": ("parquet", "metadata/*.metadata.json"),
    "manifest list": ("parquet", "metadata/snap-*.avro"),
    "manifest": ("parquet", "metadata/*-m0.avro"),
    "parquet data": ("parquet", "data/*"),
    "orc data": ("orc", "data/*"),
    "avro data": ("avro", "data/*"),
}
DAMAGES = {
    "emptied": lambda whole: b"",
    "cut in half": lambda whole: whole[: len(whole) // 2],
    "last byte cut": lambda whole: whole.rstrip()[:-1],
    "end zeroed": lambda whole: whole[:-40] + bytes(40),
    "replaced by noise": lambda whole: random.Random(1).randbytes(len(whole)),
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    nunatak = Nunatak(tmp_path_factory.mktemp("damage"))
    rows = nunatak.file("rows.csv", numbered_csv(range(2000)))
    for name in ("parquet", "orc", "avro"):
        nunatak.run("load", f"db.{name}", rows, "--property", f"write.format.default={name}")
    return nunatak


@pytest.fixture
def victim(tables, kind):
    """A table and one of its files, which is put right afterwards."""
    name, pattern = FILES[kind]
    [path] = (tables.warehouse / "db" / name).glob(pattern)
    whole = path.read_bytes()
    yield f"db.{name}", path
    path.write_bytes(whole)


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_or_missing_file_is_named(tables, victim):
    table, path = victim
    whole = path.read_bytes()
    for name, damage in DAMAGES.items():
        path.write_bytes(damage(whole))
        assert str(path) in tables.error("scan", table), name
    path.unlink()
    assert str(path) in tables.error("scan", table)


@pytest.mark.parametrize("kind", ["parquet data", "avro data", "manifest", "manifest list"])
def test_checksums_catch_a_flipped_bit(tables, victim, kind):
    table, path = victim
    whole = path.read_bytes()
    rows = tables.text("scan", table)
    caught = 0
    places = range(len(whole) // 2) if kind == "parquet data" else range(len(whole))[-90:]
    for place in random.Random(2).sample(places, 10):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        done = tables.attempt("scan", table)
        if done.returncode == 0:
            assert done.stdout.decode() == rows
        else:
            assert (done.returncode, str(path) in done.stderr) == (1, True)
            caught += 1
    assert caught > 0


def test_a_damaged_catalog_is_named(trips):
    (trips.warehouse / "catalog.db").write_bytes(random.Random(3).randbytes(8192))
    assert "catalog.db" in trips.error("list")
    assert trips.ids("warehouse/city/trips") == list(range(1, 9))


def test_a_table_with_damaged_metadata_can_be_dropped(trips):
    next(trips.warehouse.rglob("*.metadata.json")).write_text("{")
    trips.run("drop", "city.trips")
    assert trips.json("list", "city") == []
