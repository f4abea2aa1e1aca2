"""Catalogs, tables, scans and tasks go to other processes."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller

import pyarrow as pa
import pytest

import nunatak
from nunatak.catalog.memory import InMemoryCatalog
from nunatak.exceptions import NunatakError
from nunatak.table import StaticTable


def _again(value):
    return pickle.loads(pickle.dumps(value))


def test_tasks_are_read_in_other_processes(numbers):
    numbers.transaction().set_properties(
        {"write.delete.mode": "merge-on-read"}
    ).commit_transaction()
    numbers.delete("id = 25")
    tasks = numbers.scan("id > 17", ("id",)).plan_files()
    assert sorted(len(task.delete_files) for task in tasks) == [0, 0, 1]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        rows = [row["id"] for part in pool.map(methodcaller("to_pylist"), tasks) for row in part]
    assert sorted(rows) == [*range(18, 25), *range(26, 40)]
    assert _again(_again(tasks[0])).file.lower_bounds == tasks[0].file.lower_bounds


def test_a_table_and_its_scans_keep_their_version(lake, numbers):
    first = numbers.snapshots()[0].snapshot_id
    scans = [numbers.scan("id < 15"), numbers.changes(first), numbers.inspect.scan("files")]
    static = StaticTable.from_metadata(numbers.metadata_location)
    stored = pickle.dumps((numbers, static, scans))
    lake.sql("DELETE FROM db.numbers WHERE id < 10")

    table, static, scans = pickle.loads(stored)
    assert table == numbers
    assert [len(scan.to_arrow()) for scan in (static.scan(), *scans)] == [40, 15, 30, 4]
    table.append(pa.table({"id": [40]}))
    assert lake.load_table("db.numbers").scan().count() == 31


def test_another_table_of_the_same_name_is_refused(lake, numbers):
    stored = pickle.dumps(numbers)
    lake.drop_table("db.numbers")
    lake.create_table("db.numbers", "id long")
    with pytest.raises(NunatakError):
        pickle.loads(stored)


@pytest.mark.parametrize("settings", [{}, {"uri": "sqlite:///own.db"}])
def test_a_catalog_is_the_same_one_in_another_folder(tmp_path, monkeypatch, settings):
    monkeypatch.chdir(tmp_path)
    lake = nunatak.connect("lake", **settings)
    lake.create_namespace("db")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert _again(lake).list_namespaces() == [("db",)]


def test_a_catalog_in_memory_is_shared_while_it_lasts():
    lake = InMemoryCatalog("test")
    copy = _again(lake)
    copy.create_namespace("db")
    assert type(copy) is InMemoryCatalog
    del copy
    assert lake.list_namespaces() == [("db",)]
