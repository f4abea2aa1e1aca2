"""Catalogs that drop, commit or restrict in ways of their own, as stand-ins for real services."""

import json

import pytest

from faulty_proxy import Answer
from rest_lake import COMMIT, answer


@pytest.fixture
def lake(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    lake.proxy.reset()
    return lake


def _drops(lake):
    return [request.path.partition("?")[2] for request in lake.proxy.matching("DELETE")]


def test_a_drop_says_not_to_purge_and_promises_nothing(lake):
    said = lake.run("drop", f"{lake.space}.t").stderr
    assert _drops(lake) == ["purgeRequested=false"]
    assert "files stay" not in said.lower()


def test_a_commit_that_is_accepted_and_not_made_is_an_error(lake):
    lake.sql("CREATE TABLE u AS SELECT 1 AS id")
    unchanged = {"metadata": json.loads(lake.table().metadata.model_dump_json())}
    lake.proxy.fail(
        answer(unchanged | {"metadata-location": lake.table().metadata_location}), "POST", COMMIT
    )
    lake.error(*lake.script("INSERT INTO t VALUES (2)"))
    lake.proxy.fail(Answer(204), "POST", "/transactions/commit")
    lake.error(*lake.script("BEGIN; INSERT INTO t VALUES (2); INSERT INTO u VALUES (2); COMMIT"))
    assert lake.peer_ids() == lake.peer_ids("u") == [1]


@pytest.mark.parametrize(
    "script",
    [
        "INSERT INTO t.branch_side VALUES (2)",
        "SET spark.wap.id = 'audit'; INSERT INTO t VALUES (2)",
        "SET spark.wap.branch = 'audit'; INSERT INTO t VALUES (2)",
    ],
)
def test_nessie_is_sent_nothing_that_it_would_put_on_main(lake, script):
    marks = "'nessie.commit.id' = 'abc', 'nessie.commit.ref' = 'main', 'write.wap.enabled' = 'true'"
    lake.rival(f"ALTER TABLE t CREATE BRANCH side; ALTER TABLE t SET TBLPROPERTIES ({marks})")
    assert "Nessie" in lake.error(*lake.script(script))
    assert not lake.proxy.matching("POST", COMMIT)


def test_a_table_that_once_was_in_nessie_has_branches(lake):
    lake.rival("ALTER TABLE t SET TBLPROPERTIES ('nessie.commit.id' = 'abc')")
    lake.sql("ALTER TABLE t CREATE BRANCH side")
    assert "side" in lake.table().refs()
