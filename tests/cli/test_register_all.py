"""register-all between SQLite catalogs. tests/services/catalogs has the other kinds."""

import json

import pytest

NEW = ("--catalog-uri", "sqlite:///new.db")


@pytest.fixture
def old(nunatak):
    nunatak.run(
        "sql",
        "CREATE NAMESPACE a.b; CREATE NAMESPACE empty; CREATE TABLE a.t AS SELECT 1 AS id;"
        "CREATE TABLE a.b.u AS SELECT 2 AS id; CREATE VIEW a.v AS FROM a.b.u",
    )
    return nunatak


def _register(nunatak, *arguments, code=0):
    done = nunatak.attempt(*NEW, "register-all", "warehouse", *arguments, "--format", "json")
    assert done.returncode == code, done.stderr
    return {row["name"]: row for row in map(json.loads, done.stdout.splitlines())}


def _outcomes(rows):
    return {row["outcome"] for row in rows.values()}


def test_everything_is_added_once_and_no_file_changes(old):
    files = old.stored_files()
    assert _outcomes(_register(old, "--dry-run")) == {"to add"}
    assert old.json(*NEW, "list") == []
    assert list(_register(old, "a.b")) == ["a.b", "a.b.u"]
    assert _register(old)["a.t"]["outcome"] == "added"
    assert _outcomes(_register(old)) == {"present"}
    assert old.json(*NEW, "list") == old.json("list")
    assert old.json(*NEW, "sql", "FROM a.v") == [{"id": 2}]
    assert old.stored_files() == files


def test_commits_on_either_side_are_told_apart(old):
    _register(old)
    old.run(*NEW, "sql", "INSERT INTO a.t VALUES (3)")
    old.run("sql", "INSERT INTO a.b.u VALUES (4)")
    rows = _register(old, code=1)
    assert rows["a.t"]["outcome"] == "present"
    assert "the source has had commits" in rows["a.b.u"]["detail"]


def test_a_version_that_the_source_has_removed_says_what_to_do(old):
    _register(old)
    old.run("sql", "INSERT INTO a.t VALUES (4);" * 105)
    assert "register it again" in old.error(*NEW, "scan", "a.t")
    assert "register it again" in _register(old, code=1)["a.t"]["detail"]


def test_one_failure_does_not_stop_the_rest(old):
    old.run(*NEW, "load", "a.t", "-", stdin=b"id\n9\n")
    rows = _register(old, code=1)
    assert (rows["a.t"]["detail"], rows["a.b.u"]["outcome"]) == ("another has its name", "added")
    assert old.ids("a.t", *NEW) == [9]


def test_an_empty_source_is_taken_for_a_mistake(old):
    assert "--source-name" in old.error(*NEW, "register-all", "warehose")
    assert "'other'" in old.error(*NEW, "register-all", "warehouse", "--source-name", "other")
