"""Many writers, rebased appends, replicas, and a server that is stopped or killed."""

import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pytest
import requests
from pyiceberg.exceptions import CommitFailedException

from faulty_proxy import FaultyProxy
from served import (
    ARROW_SCHEMA,
    Client,
    add_account,
    eventually,
    ids_in,
    path_of,
    rows,
    served,
    snapshot_on,
)
from tools.peers.postgres import running_postgres

REBASES = {"commit.rebase-appends.enabled": "true"}
NO_RETRIES = {"commit.retry.num-retries": "0"}
WRITERS = 32


def _append_together(clients, name, each=1):
    """Every writer has loaded the table before the first one commits."""
    tables = [clients[i % len(clients)].pyiceberg().load_table(name) for i in range(WRITERS)]

    def write(writer):
        for i in range(each):
            tables[writer].append(rows(writer * each + i))

    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(write, range(WRITERS)))


def _conflicts(server):
    lines = server.send("GET", "/metrics").text.splitlines()
    return sum(int(line.split()[-1]) for line in lines if 'status="409"' in line)


@pytest.mark.parametrize("merges", [False, True])
def test_32_writers_see_no_conflict_where_appends_are_rebased(server, space, merges):
    name = f"{space}.t"
    merging = {
        "commit.manifest-merge.enabled": str(merges),
        "commit.manifest.min-count-to-merge": "2",
    }
    server.create(name, properties=REBASES | NO_RETRIES | merging)
    before = _conflicts(server)
    _append_together([server], name, each=2)

    table = server.pyiceberg().load_table(name)
    assert _conflicts(server) == before
    assert ids_in(table) == server.local.ids(name) == list(range(64))
    assert [each.summary["total-records"] for each in table.snapshots()] == [
        str(n) for n in range(1, 65)
    ]
    assert len(table.history()) == 64
    server.local.run("check", name, "--deep")


@pytest.mark.parametrize("properties", [{}, REBASES | {"format-version": "3"}], ids=str)
def test_32_of_our_own_writers_all_succeed(server, space, properties):
    name = f"{space}.t"
    server.create(name, properties=properties)
    before = _conflicts(server)
    remote = ["--catalog-uri", server.url]
    writers = [
        server.local.start(*remote, "sql", f"INSERT INTO {name} VALUES ({i})")
        for i in range(WRITERS)
    ]
    for writer in writers:
        _, said = writer.communicate()
        assert writer.returncode == 0, said
    assert server.local.ids(name, *remote) == list(range(WRITERS))
    assert not properties or _conflicts(server) == before
    if "format-version" in properties:
        row_ids = server.local.arrow("scan", name, "--columns", "_row_id")["_row_id"]
        assert len(set(row_ids.to_pylist()) - {None}) == WRITERS


def _overwrite(table):
    table.overwrite(rows(3))


def _delete_labelled_as_an_append(table):
    send = table.catalog.commit_table

    def relabel(committed, requirements, updates):
        summary = type(updates[0].snapshot.summary)(operation="append")
        snapshot = updates[0].snapshot.model_copy(update={"summary": summary})
        return send(
            committed,
            requirements,
            (updates[0].model_copy(update={"snapshot": snapshot}), *updates[1:]),
        )

    with patch.object(table.catalog, "commit_table", relabel):
        table.delete("id = 1")


def _append_and_set_a_property(table):
    with table.transaction() as transaction:
        transaction.append(rows(3))
        transaction.set_properties(offset="3")


@pytest.mark.parametrize(
    ("properties", "change"),
    [
        ({}, lambda table: table.append(rows(3))),
        (REBASES, _overwrite),
        (REBASES, _delete_labelled_as_an_append),
        (REBASES, _append_and_set_a_property),
    ],
)
def test_what_is_not_rebased(server, space, properties, change):
    catalog = server.pyiceberg()
    stale = catalog.create_table(f"{space}.t", ARROW_SCHEMA, properties=properties | NO_RETRIES)
    stale.append(rows(1))
    catalog.load_table(f"{space}.t").append(rows(2))
    with pytest.raises(CommitFailedException):
        change(stale)
    assert server.local.ids(f"{space}.t") == [1, 2]


def test_an_append_is_not_rebased_over_a_rollback(server, space):
    catalog = server.pyiceberg()
    stale = catalog.create_table(f"{space}.t", ARROW_SCHEMA, properties=REBASES | NO_RETRIES)
    stale.append(rows(1))
    stale.append(rows(2))
    first = stale.snapshots()[0].snapshot_id
    server.local.run("sql", f"CALL system.rollback_to_snapshot('{space}.t', {first})")
    with pytest.raises(CommitFailedException):
        stale.append(rows(3))


def test_an_append_is_not_rebased_over_a_change_of_schema(server, space):
    name = f"{space}.t"
    stale = server.pyiceberg().create_table(name, ARROW_SCHEMA, properties=REBASES | NO_RETRIES)
    server.local.run("sql", f"CREATE OR REPLACE TABLE {name} AS SELECT 1 AS other")
    with pytest.raises(CommitFailedException):
        stale.append(rows(3))


@pytest.mark.parametrize("manifest_list", [None, "junk"])
def test_an_append_that_cannot_be_rebased_gets_the_usual_conflict(server, space, manifest_list):
    name = f"{space}.t"
    metadata = server.create(name, properties=REBASES)["metadata"]
    server.local.run("sql", f"INSERT INTO {name} VALUES (1)")
    if manifest_list:
        junk = server.local.file(f"warehouse/{space}/t/metadata/junk.avro", manifest_list)
        manifest_list = f"{metadata['location']}/metadata/{Path(junk).name}"
    server.refused(409, "POST", path_of(name), snapshot_on(metadata, manifest_list))
    assert [each for each in server.events("rebase") if each["table"] == name]


_MERGE = "MERGE INTO {t} t USING (SELECT 1 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *"
_DELETE = "DELETE FROM {t} WHERE id = 1"
_INSERT = "INSERT INTO {t} VALUES (1)"


@pytest.mark.parametrize(
    ("arguments", "is_blind"),
    [
        (["sql", _INSERT], True),
        (["sql", _MERGE], False),
        (["sql", "INSERT OVERWRITE {t} VALUES (1)"], False),
        (["sql", f"BEGIN; {_DELETE}; {_INSERT}; COMMIT"], False),
        (
            ["sql", f"BEGIN; {_INSERT}; DELETE FROM {{t}} WHERE id = 1 AND id % 2 = 0; COMMIT"],
            False,
        ),
        (["load", "{t}", "one.csv", "--mode", "upsert", "--key", "id"], False),
        (["load", "{t}", "one.csv", "--once"], False),
    ],
    ids=str,
)
def test_of_our_own_appends_only_blind_ones_are_rebased(server, space, arguments, is_blind):
    name = f"{space}.t"
    server.create(name, properties=REBASES)
    server.local.file("one.csv", "id\n1\n")
    arguments = [each.format(t=name) for each in arguments]

    def let_a_twin_come_first(request):
        if request.method == "POST" and not server.metadata(name)["snapshots"]:
            server.local.run(*arguments)

    with FaultyProxy(server.url) as proxy:
        proxy.rule(let_a_twin_come_first)
        server.local.attempt("--catalog-uri", proxy.url, *arguments)
        assert proxy.matching("POST", "/tables/t$")[0].status == (200 if is_blind else 409)
    assert server.local.ids(name) == ([1, 1] if is_blind else [1])


def test_an_append_that_was_overtaken_may_yet_be_rebased(server, space):
    """A gateway gives up on a commit, which lands after its writer has looked for it."""
    name = f"{space}.t"
    server.create(name, properties=REBASES)
    since = []

    def hold_the_first_commit(request):
        if since or request.method == "POST":
            since.append(request)
        if len(since) == 1:
            server.local.run("sql", f"INSERT INTO {name} VALUES (1)")
            return 504
        if len(since) == 3:
            held = since[0]
            key = {"Idempotency-Key": held.headers["idempotency-key"]}
            server.ok("POST", held.path, data=held.body, headers=key)
        return None

    with FaultyProxy(server.url) as proxy:
        proxy.rule(hold_the_first_commit)
        writer = server.local.attempt(
            "--catalog-uri", proxy.url, "sql", f"INSERT INTO {name} VALUES (2)"
        )
    assert server.local.ids(name) == [1, 2]
    assert writer.returncode == 0


def test_a_table_that_is_left_halfway_unregistered_is_named(server, space, tmp_path):
    server.create(f"{space}.t")
    with FaultyProxy(server.url) as proxy, served(tmp_path, "--catalog-uri", proxy.url) as front:
        proxy.fail(403, "GET", "/unregistered_")
        said = front.refused(500, "POST", path_of(f"{space}.t") + "/unregister")
    [left] = server.ok("GET", f"/v1/namespaces/{space}/tables")["identifiers"]
    assert left["name"] in said


def _commit_until_stopped(url, name, acknowledged):
    client = Client(url)
    try:
        while True:
            commit = snapshot_on(client.metadata(name))
            response = client.send("POST", path_of(name), commit)
            assert response.status_code in (200, 409)
            if response.ok:
                acknowledged.append(commit["updates"][0]["snapshot"]["snapshot-id"])
    except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
        return


def test_no_acknowledged_commit_is_lost_to_a_kill(tmp_path):
    acknowledged = {f"db.t{i}": [] for i in range(4)}

    def stored(server):
        return {
            name: [one["snapshot-id"] for one in server.metadata(name)["snapshots"]]
            for name in acknowledged
        }

    with served(tmp_path) as server:
        server.create_namespace("db")
        for name in acknowledged:
            server.create(name)
    for stop, goal in [("terminate", 3), ("kill", 6), ("kill", 9), ("kill", 12)]:
        with served(tmp_path) as server, ThreadPoolExecutor(8) as pool:
            writers = [
                pool.submit(_commit_until_stopped, server.url, *each)
                for each in [*acknowledged.items()] * 2
            ]
            eventually(lambda goal=goal: min(map(len, acknowledged.values())) >= goal)
            getattr(server.process, stop)()
            for writer in writers:
                writer.result()
            assert server.process.wait() == (0 if stop == "terminate" else -9)
        with served(tmp_path) as server:
            for name, ids in stored(server).items():
                # A server that is asked to stop answers all that it has begun.
                assert set(ids) == set(acknowledged[name]) or stop == "kill"
                assert set(ids) >= set(acknowledged[name])


def test_idle_connections_do_not_starve_others_and_have_a_limit(tmp_path):
    with served(tmp_path, "--max-connections", "100") as server, ExitStack() as stack:
        address = ("127.0.0.1", int(server.url.rpartition(":")[2]))

        def open_idle(count):
            return [stack.enter_context(socket.create_connection(address)) for _ in range(count)]

        open_idle(99)
        assert server.send("GET", "/health").headers["Connection"] == "close"
        open_idle(3)
        for method, body in [("GET", None), ("POST", {"namespace": ["x" * 100_000]})]:
            refused = server.send(method, "/v1/namespaces", body)
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")


def test_a_port_is_not_shared(server):
    assert "cannot listen" in server.local.error("serve", "--port", server.url.rpartition(":")[2])


def test_replicas_on_postgresql(tmp_path):
    with running_postgres() as postgres, ExitStack() as stack:
        flags = ["--catalog-uri", postgres.new_database(), "--warehouse", "warehouse"]
        token = add_account(tmp_path, "etl", "admin:db", flags=flags)
        flags += ["--maintain-every", "0.2s"]
        one, other = (stack.enter_context(served(tmp_path, *flags, token=token)) for _ in range(2))
        one.create_namespace("db")

        form = {"grant_type": "client_credentials", "client_id": "etl", "client_secret": token}
        session = one.ok("POST", "/v1/oauth/tokens", data=form)["access_token"]
        staged = (
            other.as_holder_of(session)
            .pyiceberg()
            .create_table_transaction("db.t", ARROW_SCHEMA, properties=REBASES | NO_RETRIES)
        )
        staged._table.catalog = one.pyiceberg()
        staged.commit_transaction()
        key = {"Idempotency-Key": str(uuid.uuid4())}
        for replica in [one, other]:
            replica.ok("POST", "/v1/namespaces", {"namespace": ["db", "once"]}, headers=key)

        _append_together([one, other], "db.t")
        table = one.pyiceberg().load_table("db.t")
        assert ids_in(table) == list(range(WRITERS))
        table.transaction().set_properties({"maintenance.enabled": "true"}).commit_transaction()
        maintenance = "/api/namespaces/db/tables/t/maintenance"
        eventually(lambda: other.ok("GET", maintenance)["runs"])
        assert [each.summary.operation.value for each in table.refresh().snapshots()[WRITERS:]] == [
            "replace"
        ]
        assert ids_in(table) == list(range(WRITERS))
        assert not one.events("maintenance") + other.events("maintenance") + one.events("state")
