"""Commits through a faulty proxy: nothing is lost or doubled, and no needed file is deleted."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from command import wait_until
from faulty_proxy import Answer, Fault
from rest_lake import COMMIT, error

INSERT = "INSERT INTO t VALUES (2)"
APPLIED = [Fault.UNANSWERED, Fault.CUT, *(Answer(s, applied=True) for s in (500, 502, 503, 504))]
NOT_APPLIED = [Fault.RESET, Fault.STALL, 408, 429, 503]


def before_commit(lake, rival_sql, then=None):
    """Another writer commits just as our first commit reaches the server."""
    waiting = [rival_sql]

    def cut_in(request):
        if request.method != "POST" or not waiting:
            return None
        lake.rival(waiting.pop())
        return then

    lake.proxy.rule(cut_in)


def blackout_after_commit(lake, fault):
    lake.settings["rest.client.max-retries"] = "0"
    lake.proxy.fail(fault, "POST", COMMIT)
    lake.proxy.rule(lambda _: 503 if lake.proxy.spoiled() else None)


@pytest.mark.parametrize("fault", APPLIED, ids=str)
def test_a_commit_whose_answer_is_lost_is_found(lake, fault):
    lake.proxy.fail(fault, "POST", COMMIT, times=None)
    lake.sql(f"CREATE TABLE t AS SELECT 1 AS id; {INSERT}")
    assert lake.proxy.count("POST", COMMIT) == 2
    assert lake.peer_ids() == [1, 2]


@pytest.mark.parametrize("fault", NOT_APPLIED, ids=str)
def test_a_commit_that_did_not_arrive_is_sent_again(one_row, fault):
    one_row.settings["rest.client.socket-timeout-ms"] = "1000"
    one_row.proxy.fail(fault, "POST", COMMIT)
    one_row.sql(INSERT)
    assert one_row.peer_ids() == [1, 2]


@pytest.mark.parametrize("status", [409, 400, 303])
def test_a_refusal_may_answer_a_commit_that_a_gateway_sent_twice(lake, status):
    lake.proxy.fail(error(status, "Refused", applied=True), "POST", COMMIT, times=None)
    lake.sql(f"CREATE TABLE t AS SELECT 1 AS id; {INSERT}")
    assert lake.peer_ids() == [1, 2]


@pytest.mark.parametrize("fault", [Fault.UNANSWERED, error(409, "Refused", applied=True)], ids=str)
def test_files_are_kept_when_the_outcome_cannot_be_learnt(one_row, fault):
    blackout_after_commit(one_row, fault)
    assert "it is unknown whether" in one_row.error(*one_row.script(INSERT))
    assert one_row.peer_ids() == [1, 2]


def test_a_commit_that_arrives_after_we_gave_up_is_whole(one_row):
    blackout_after_commit(one_row, 504)
    assert "it is unknown whether" in one_row.error(*one_row.script(INSERT))
    assert one_row.peer_ids() == [1]
    (late,) = one_row.proxy.matching("POST")
    one_row.peer._session.post(one_row.server + late.path, data=late.body).raise_for_status()
    assert one_row.peer_ids() == [1, 2]


def test_a_commit_that_landed_and_expired_unseen_is_not_repeated(one_row):
    def expire(_):
        one_row.rival(f"""INSERT INTO t VALUES (3);
            CALL system.expire_snapshots('{one_row.space}.t', TIMESTAMP '2999-01-01')""")
        return Answer(504)

    one_row.proxy.fail(expire, "POST", COMMIT)
    assert "it is unknown whether" in one_row.error(*one_row.script(INSERT))
    assert one_row.peer_ids() == [1, 2, 3]


@pytest.mark.parametrize("then", [None, 503], ids=["refused", "unanswered"])
def test_a_lost_race_is_run_again_on_the_winner(one_row, then):
    one_row.rival("ALTER TABLE t SET TBLPROPERTIES ('commit.manifest.min-count-to-merge' = '2')")
    before_commit(one_row, "INSERT INTO t VALUES (3)", then)
    one_row.sql(f"BEGIN; {INSERT}; COMMIT")
    assert one_row.peer_ids() == [1, 2, 3]
    _, winner, ours = one_row.table().snapshots()
    assert (ours.parent_snapshot_id, ours.sequence_number) == (winner.snapshot_id, 3)
    one_row.run("check", f"{one_row.space}.t")


@pytest.mark.parametrize(
    "rival",
    [
        "ALTER TABLE t ADD COLUMNS (a INT)",
        "ALTER TABLE t ADD PARTITION FIELD id",
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')",
        "ALTER TABLE t CREATE BRANCH b; INSERT INTO t.branch_b (id) VALUES (9)",
    ],
)
def test_a_commit_never_lands_on_a_table_that_it_was_not_checked_against(one_row, rival):
    before_commit(one_row, rival)
    one_row.sql(INSERT)
    assert one_row.proxy.count("POST") == 2
    assert one_row.peer_ids() == [1, 2]


def test_expiry_spares_a_snapshot_that_main_has_just_returned_to(one_row):
    first = one_row.table().current_snapshot().snapshot_id
    one_row.rival("INSERT OVERWRITE t VALUES (2)")
    before_commit(one_row, f"CALL system.rollback_to_snapshot('{one_row.space}.t', {first})")
    one_row.sql(f"CALL system.expire_snapshots('{one_row.space}.t', TIMESTAMP '2999-01-01')")
    assert one_row.peer_ids() == [1]


def test_a_true_conflict_commits_nothing(one_row):
    before_commit(one_row, "UPDATE t SET id = 5")
    assert "conflict" in one_row.error(
        *one_row.script("BEGIN; UPDATE t SET id = 6; COMMIT"), code=3
    )
    assert one_row.peer_ids() == [5]


def test_a_statement_that_meets_a_conflict_is_run_again(one_row):
    before_commit(one_row, "UPDATE t SET id = 5")
    one_row.sql("UPDATE t SET id = id + 1")
    assert one_row.peer_ids() == [6]


def test_a_definite_refusal_leaves_no_files(one_row):
    before = one_row.files()
    one_row.proxy.fail(error(403, "ForbiddenException", "read only"), "POST")
    assert "403 ForbiddenException: read only" in one_row.error(*one_row.script(INSERT))
    assert one_row.files() == before


def test_a_transaction_that_a_server_applied_by_half_is_unknown(one_row):
    one_row.rival("CREATE TABLE u (id BIGINT)")

    def apply_first(request):
        if request.method != "POST":
            return None
        half = {"table-changes": json.loads(request.body)["table-changes"][:1]}
        one_row.peer._session.post(one_row.server + request.path, json=half).raise_for_status()
        return error(409, "CommitFailedException")

    one_row.proxy.rule(apply_first)
    script = one_row.script(f"BEGIN; {INSERT}; INSERT INTO u VALUES (2); COMMIT")
    assert "it is unknown whether" in one_row.error(*script)
    assert sorted(one_row.peer_ids("t") + one_row.peer_ids("u")) == [1, 2]


def test_every_other_change_is_found_after_its_answer_is_lost(one_row):
    location = one_row.table().metadata_location
    one_row.proxy.rule(
        lambda request: (
            (
                request.method in ("POST", "DELETE")
                and b"stage-create" not in request.body
                and not request.path.endswith("/properties")
                and Fault.UNANSWERED
            )
            or None
        )
    )
    space = one_row.space
    one_row.sql(f"""
        CREATE NAMESPACE {space}.a; CREATE NAMESPACE {space}.b; DROP NAMESPACE {space}.b;
        CREATE TABLE u (id BIGINT); BEGIN; INSERT INTO u FROM t; {INSERT}; COMMIT;
        ALTER TABLE u ADD COLUMNS (a INT); ALTER TABLE u CREATE TAG one; ALTER TABLE u RENAME TO w;
        DROP TABLE t; CALL system.register_table('{space}.old', '{location}');
        CREATE VIEW v AS SELECT 1 AS a; ALTER VIEW v AS SELECT 2 AS a""")
    assert len(one_row.proxy.spoiled()) == 12
    assert one_row.peer.list_namespaces(space) == [(space, "a")]
    assert sorted(name for _, name in one_row.peer.list_tables(space)) == ["old", "w"]
    assert (one_row.peer_ids("w"), one_row.table("w").schema().column_names) == ([1], ["id", "a"])
    assert one_row.sql("FROM v") == [{"a": 2}]


def test_a_drop_is_not_sent_again_at_a_name_that_may_be_another_table(one_row):
    def recreate(_):
        one_row.rival("CREATE TABLE t AS SELECT 7 AS id")
        return Answer(502)

    one_row.proxy.fail(recreate, "DELETE")
    assert "it is unknown whether" in one_row.error(*one_row.script("DROP TABLE t"))
    assert one_row.peer_ids() == [7]


def test_a_resent_change_keeps_its_idempotency_key(one_row):
    one_row.configure(**{"idempotency-key-lifetime": "PT30M"})
    one_row.proxy.fail(Fault.RESET, "DELETE")
    one_row.sql(f"{INSERT}; DROP TABLE t")
    commit, first, second = (
        UUID(one.headers["idempotency-key"])
        for one in one_row.proxy.requests
        if one.method in ("POST", "DELETE") and "/tables/" in one.path
    )
    assert (commit != first == second, first.version) == (True, 7)
    assert one_row.peer.list_tables(one_row.space) == []


def test_an_interrupted_commit_keeps_its_files(one_row):
    before = one_row.files()
    one_row.proxy.fail(Fault.STALL, "POST")
    with one_row.start(*one_row.script(INSERT)) as process:
        assert wait_until(one_row.proxy.spoiled, process)
        process.send_signal(signal.SIGINT)
        assert b"it is unknown whether" in process.communicate(timeout=30)[1]
    assert one_row.files() > before


def test_racing_writers_through_random_faults(one_row):
    one_row.settings["rest.client.max-retries"] = "20"
    one_row.proxy.fail_at_random([Fault.RESET, 429, 503, *APPLIED[:3]], share=0.15)

    def write(first):
        inserts = (f"INSERT INTO t VALUES ({first + i})" for i in range(5))
        one_row.sql(";".join(inserts))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, [2, 7, 12]))
    assert len(one_row.proxy.spoiled()) > 5
    assert one_row.peer_ids() == list(range(1, 17))
