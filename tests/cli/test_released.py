"""What a release stored opens, and is looked after as before."""

import fcntl
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from command import ROOT, Nunatak, leave_orphan

ARCHIVES = sorted((ROOT / "tests" / "released").glob("*.tar.gz"))
WRITTEN_IN = Path("/tmp/nunatak-released")
KEYS = ("-o", "encryption.key-file=keys")
ALL_IDS = [1, 2, 3, 4, 5]


def _unpack(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return Nunatak(folder)


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def released(request):
    with WRITTEN_IN.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(WRITTEN_IN, ignore_errors=True)
        yield _unpack(request.param, WRITTEN_IN)
        shutil.rmtree(WRITTEN_IN, ignore_errors=True)


def _assert_whole(lake):
    assert lake.ids("db.loaded") == lake.ids("db.secret", *KEYS) == ALL_IDS
    assert lake.ids("db.renamed") == [1, 3, 4, 5]
    assert lake.ids("db.renamed", "--ref", "whole") == ALL_IDS
    assert lake.json("sql", "FROM db.large ORDER BY id") == [{"id": 4}, {"id": 5}]
    for table in ("db.loaded", "db.secret", "db.renamed"):
        assert lake.json("check", table, "--deep", *KEYS) == []


def _maintain_for_months(lake):
    orphan = leave_orphan(lake.warehouse / "db/loaded")
    for _ in range(2):
        lake.run("maintain", *KEYS)
        lake.age(days=31)
    lake.run("maintain", *KEYS)
    assert not orphan.exists()
    for table in ("loaded", "secret"):
        assert len(list((lake.warehouse / "db" / table / "data").iterdir())) == 1
    _assert_whole(lake)


def test_it_opens_and_is_maintained(released):
    _assert_whole(released)
    sources = {path: path.stat() for path in released.folder.glob("incoming/*")}
    _maintain_for_months(released)
    for path, before in sources.items():
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    released.file("incoming/6.csv", "id,name\n6,new\n")
    released.run("load", "db.loaded", "incoming", "--once")
    assert released.ids("db.loaded") == [*ALL_IDS, 6]
    released.run("sql", "DROP TABLE db.renamed PURGE")
    assert not list(released.warehouse.glob("db/first/**/*.parquet"))


def test_its_accounts_still_log_in(released):
    token = (released.folder / "token").read_text().strip()
    with released.start("serve", "--port", "0") as server:
        try:
            client = ("--catalog-uri", server.stdout.readline().split()[-1].decode())
            assert released.ids("db.loaded", *client, "-o", f"token={token}") == ALL_IDS
            assert "403" in released.error("drop", "db.loaded", *client, "-o", f"token={token}")
            assert "401" in released.error("list", *client)
        finally:
            server.terminate()


def test_a_copy_of_its_catalog_alone_owns_nothing(released):
    released.run("sql", "INSERT INTO db.loaded VALUES (6, 'new')")
    shutil.copy(released.warehouse / "catalog.db", released.folder / "test.db")
    copy = ("--catalog-uri", "sqlite:///test.db")
    released.run("relocate", *copy)
    assert "nunatak adopt" in released.error("sql", "DROP TABLE db.renamed PURGE", *copy)


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_it_can_be_copied_or_moved(released, tmp_path, carry):
    carry(released.folder, tmp_path / "elsewhere")
    original = {path: path.read_bytes() for path in released.stored_files()}
    lake = Nunatak(tmp_path / "elsewhere")
    assert "nunatak relocate" in lake.error("sql", "DROP TABLE db.renamed PURGE")
    lake.run("relocate", *KEYS)
    _maintain_for_months(lake)
    assert {path: path.read_bytes() for path in released.stored_files()} == original
