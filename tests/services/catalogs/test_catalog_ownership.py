"""Ownership and undo mean the same in every kind of catalog."""

import pytest

from command import Nunatak

EXPIRE = "CALL system.expire_snapshots('$db.t', older_than => TIMESTAMP '2100-01-01')"


@pytest.fixture(params=["sqlite", "postgres", "hive", "glue", "rest"])
def user(request, user_of):
    return user_of(request.param)


def test_a_registered_table_is_borrowed_until_it_is_adopted(user, tmp_path):
    (tmp_path / "source").mkdir()
    source = Nunatak(tmp_path / "source")
    source.run("sql", "CREATE TABLE t AS SELECT 1 AS id")
    user.run("register", "$db.t", source.json("describe", "default.t")[0]["metadata_location"])
    user.sql(f"INSERT OVERWRITE $db.t VALUES (2); {EXPIRE}; ALTER TABLE $db.t RENAME TO $db.u")
    assert "nunatak adopt" in user.refusal("DROP TABLE $db.u PURGE")
    assert (source.ids("default.t"), user.ids("$db.u")) == ([1], [2])

    assert user.sql("CALL system.adopt_table('$db.u')")
    assert "adopted by another catalog" in source.error("sql", "DROP TABLE t PURGE")
    written = {row["file_path"] for row in user.json("plan", "$db.u")}
    user.sql("DROP TABLE $db.u PURGE")
    assert written and not written & {path.as_uri() for path in source.stored_files()}


def test_a_dropped_table_comes_back_as_the_catalogs_own(user):
    user.sql("CREATE TABLE $db.t AS SELECT 1 AS id; DROP TABLE $db.t")
    assert user.listed() == {}
    assert not [key for key in user.described("$db")["properties"] if "nunatak" in key]
    user.run("restore", "$db.t")
    assert user.ids("$db.t") == [1]
    user.sql("DROP TABLE $db.t PURGE; DROP NAMESPACE $db")


def test_a_replace_is_undone(user):
    user.sql("CREATE TABLE $db.t PARTITIONED BY (name) AS SELECT 1 AS id, 'a' AS name")
    [before] = user.json("history", "$db.t")
    user.sql("CREATE OR REPLACE TABLE $db.t AS SELECT 'oops' AS x")
    user.run("restore", "$db.t", "--snapshot", before["snapshot_id"])
    assert user.json("scan", "$db.t") == [{"id": 1, "name": "a"}]
