"""Restoring, adopting and relocating from Python."""

import shutil

import pytest

import nunatak
from nunatak.exceptions import ForbiddenError, NoSuchTableError


def test_a_replace_and_a_drop_are_undone(lake, numbers):
    before = numbers.current_snapshot().snapshot_id
    lake.sql("CREATE OR REPLACE TABLE db.numbers AS SELECT 'oops' AS x")
    restored = numbers.refresh().restore(snapshot_id=before)
    assert restored.scan("id = 39").to_pylist() == [{"id": 39, "text": "row 39"}]
    lake.drop_table("db.numbers")
    assert lake.restore_table("db.numbers").scan().count() == 40
    with pytest.raises(NoSuchTableError):
        lake.restore_table("db.never")


def test_a_registered_table_is_purged_only_once_it_is_adopted(numbers, tmp_path):
    other = nunatak.connect(warehouse=tmp_path / "other")
    other.create_namespace("db")
    other.register_table("db.numbers", numbers.metadata_location)
    with pytest.raises(ForbiddenError, match="adopt"):
        other.purge_table("db.numbers")
    assert [entry.outcome for entry in other.adopt_all()] == ["added"]
    other.purge_table("db.numbers")
    assert not list(tmp_path.rglob("*.parquet"))


def test_a_copy_is_written_only_once_it_is_relocated(numbers, tmp_path):
    copy = nunatak.connect(warehouse=shutil.copytree(tmp_path / "lake", tmp_path / "copy"))
    with pytest.raises(ForbiddenError, match="relocate"):
        copy.sql("DELETE FROM db.numbers WHERE id = 0")
    copy.relocate()
    copy.sql("DELETE FROM db.numbers WHERE id = 0")
    assert (copy.load_table("db.numbers").scan().count(), numbers.refresh().scan().count()) == (
        39,
        40,
    )
