"""The REST API, request by request."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.manifest import DataFile
from pyiceberg.typedef import Record

from served import (
    ARROW_SCHEMA,
    Client,
    add_account,
    changes,
    identifier,
    ids_in,
    path_of,
    rows,
    served,
    set_properties,
    snapshot_on,
    space_path,
)


def test_pyiceberg_creates_writes_and_reads(server, space):
    catalog = server.pyiceberg()
    table = catalog.create_table(f"{space}.t", ARROW_SCHEMA)
    table.append(rows(1, 2, 3))
    table.delete("id = 2")
    table.update_schema().union_by_name(pa.schema({"note": pa.string()})).commit()
    with catalog.create_table_transaction(f"{space}.staged", ARROW_SCHEMA) as transaction:
        transaction.append(rows(7))
        assert not catalog.table_exists(f"{space}.staged")
    catalog.rename_table(f"{space}.t", f"{space}.u")

    assert catalog.list_tables(space) == [(space, "staged"), (space, "u")]
    assert ids_in(catalog.load_table(f"{space}.u")) == server.local.ids(f"{space}.u") == [1, 3]
    assert server.local.ids(f"{space}.staged") == [7]
    catalog.purge_table(f"{space}.u")
    assert not [
        path for path in (server.local.warehouse / space / "t").rglob("*") if path.is_file()
    ]


def test_a_commit_beside_the_server_is_seen_at_once(server, space):
    server.create(f"{space}.t")
    server.metadata(f"{space}.t")
    server.local.run("sql", f"INSERT INTO {space}.t VALUES (5)")
    assert ids_in(server.pyiceberg().load_table(f"{space}.t")) == [5]


def test_names_keep_their_spelling(server):
    space = server.create_namespace("north sea.v1")
    names = ["%41", "a b", "a+b", "in/out", "ø?#"]
    uuids = {name: server.create(f"{space}.{name}")["metadata"]["table-uuid"] for name in names}
    assert {name: server.metadata(f"{space}.{name}")["table-uuid"] for name in names} == uuids
    as_java_writes_it = "/v1/namespaces/north+sea%1Fv1/tables/a+b"
    assert server.ok("GET", as_java_writes_it)["metadata"]["table-uuid"] == uuids["a b"]
    listed = server.ok("GET", "/v1/namespaces", params={"parent": "north sea"})
    assert listed["namespaces"] == [["north sea", "v1"]]
    for name in names:
        server.ok("DELETE", path_of(f"{space}.{name}"))
    assert server.ok("GET", f"{space_path(space)}/tables")["identifiers"] == []


def test_pages(server, space):
    names = [f"t{i:03}" for i in range(25)]
    for name in names:
        server.create(f"{space}.{name}")

    def page(**parameters):
        found = server.ok("GET", f"{space_path(space)}/tables", params=parameters)
        return [each["name"] for each in found["identifiers"]], found["next-page-token"]

    assert page(pageSize=10) == (names, None)
    first, token = page(pageToken="", pageSize=20)
    server.ok("DELETE", path_of(f"{space}.t000"))
    assert (first, page(pageToken=token, pageSize=5)) == (names[:20], (names[20:], None))


def test_etags(server, space):
    path = path_of(f"{space}.t")
    metadata = server.create(f"{space}.t")["metadata"]
    known = {"If-None-Match": server.send("GET", path).headers["ETag"]}
    assert server.status("GET", path, headers=known) == 304
    assert server.status("GET", f"{path}?snapshots=refs", headers=known) == 200
    for _ in range(2):
        committed = server.send("POST", path, snapshot_on(metadata))
        metadata = committed.json()["metadata"]
    assert server.status("GET", path, headers=known) == 200
    assert server.status("GET", path, headers={"If-None-Match": committed.headers["ETag"]}) == 304
    brief = server.ok("GET", f"{path}?snapshots=refs")["metadata"]
    assert brief["snapshots"] == metadata["snapshots"][1:]


def test_errors_have_the_specs_types(server, space):
    metadata = server.create(f"{space}.t")["metadata"]
    server.ok("POST", path_of(f"{space}.t"), snapshot_on(metadata))
    both = {"updates": {"a": "b"}, "removals": ["a"]}
    for status, kind, *request in [
        (404, "NoSuchNamespace", "GET", "/v1/namespaces/absent/tables"),
        (404, "NoSuchTable", "GET", path_of(f"{space}.absent")),
        (404, "NoSuchView", "GET", path_of(f"{space}.t", "views")),
        (404, "NotFound", "GET", "/v1/absent"),
        (405, "UnsupportedOperation", "PUT", "/v1/namespaces"),
        (409, "AlreadyExists", "POST", "/v1/namespaces", {"namespace": [space]}),
        (409, "NamespaceNotEmpty", "DELETE", space_path(space)),
        (409, "CommitFailed", "POST", path_of(f"{space}.t"), snapshot_on(metadata)),
        (400, "", "POST", path_of(f"{space}.t"), changes({"action": "unheard-of"})),
        (422, "Unprocessable", "POST", f"{space_path(space)}/properties", both),
    ]:
        assert server.refused(status, *request).startswith(kind)


def test_a_transaction_commits_all_or_none(server, space):
    names = [f"{space}.a", f"{space}.b"]
    commits = [
        snapshot_on(server.create(name)["metadata"]) | {"identifier": identifier(name)}
        for name in names
    ]
    server.ok("POST", path_of(names[1]), snapshot_on(server.metadata(names[1])))
    server.refused(409, "POST", "/v1/transactions/commit", {"table-changes": commits})
    assert server.metadata(names[0])["snapshots"] == []
    commits[1] |= snapshot_on(server.metadata(names[1]))
    server.ok("POST", "/v1/transactions/commit", {"table-changes": commits})
    assert [len(server.metadata(name)["snapshots"]) for name in names] == [1, 2]


def test_a_commit_that_is_sent_again_is_not_refused(server, space):
    path = path_of(f"{space}.t")
    commit = snapshot_on(server.create(f"{space}.t")["metadata"])
    server.ok("POST", path, snapshot_on(server.ok("POST", path, commit)["metadata"]))
    assert len(server.ok("POST", path, commit)["metadata"]["snapshots"]) == 2


def test_idempotency_keys(server, space):
    name = f"{space}.t"

    def new_key():
        return {"headers": {"Idempotency-Key": str(uuid.uuid4())}}

    dropping, refused, setting = new_key(), new_key(), new_key()
    server.refused(404, "DELETE", path_of(name), **refused)
    server.create(name)
    server.refused(404, "DELETE", path_of(name), **refused)
    server.ok("DELETE", path_of(name), **dropping)
    server.create(name)
    server.ok("DELETE", path_of(name), **dropping)

    def set_to(value, **key):
        body = changes(set_properties({"a": value}))
        return Client(server.url).ok("POST", path_of(name), body, **key)["metadata"]

    with ThreadPoolExecutor(8) as pool:
        versions = pool.map(lambda _: len(set_to("1", **setting)["metadata-log"]), range(8))
    assert set(versions) == {1}
    set_to("2")
    assert set_to("1", **setting)["properties"]["a"] == "2"
    server.refused(422, "DELETE", path_of(name), **setting)


def test_unregister_and_register(server, space):
    table = server.pyiceberg().create_table(f"{space}.t", ARROW_SCHEMA)
    table.append(rows(1))
    left = server.ok("POST", path_of(f"{space}.t") + "/unregister")
    assert server.ok("GET", f"{space_path(space)}/tables")["identifiers"] == []
    assert left["metadata-location"] == table.metadata_location
    assert ids_in(server.pyiceberg().register_table(f"{space}.u", table.metadata_location)) == [1]


def test_a_damaged_table_can_be_dropped(server, space):
    Path(server.create(f"{space}.t")["metadata-location"].removeprefix("file://")).unlink()
    assert server.refused(404, "GET", path_of(f"{space}.t")).startswith("NotFoundException")
    server.ok("DELETE", path_of(f"{space}.t"))


def test_our_views_are_served(server, space):
    server.local.run("sql", f"CREATE VIEW {space}.v AS SELECT 42 AS id")
    version = server.ok("GET", path_of(f"{space}.v", "views"))["metadata"]["versions"][0]
    assert "42" in version["representations"][0]["sql"]


def test_scan_planning(server, space):
    name = f"{space}.t"
    server.local.run(
        "sql",
        f"CREATE TABLE {name} (id long) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');"
        f"INSERT INTO {name} VALUES (1), (2); INSERT INTO {name} VALUES (10), (20);"
        f"DELETE FROM {name} WHERE id = 10",
    )
    planned = server.pyiceberg(**{"scan-planning-mode": "server"}).load_table(name)
    assert ids_in(planned) == [1, 2, 20]
    assert ids_in(planned, row_filter="id > 1") == [2, 20]
    # A count trusts each task's residual, however long the filter is.
    assert planned.scan(f"id IN {tuple(range(2, 500))}").count() == 2
    assert 'route="planTableScan",status="200"' in server.send("GET", "/metrics").text

    first, second, _ = [each["snapshot-id"] for each in server.metadata(name)["snapshots"]]
    path = path_of(name) + "/plan"
    plan = server.ok("POST", path, {"filter": {"type": "gt", "term": "id", "value": 5}})
    [task] = plan["file-scan-tasks"]
    assert task["delete-file-references"] == [0]
    assert server.ok("GET", f"{path}/{plan['plan-id']}")["file-scan-tasks"] == [task]
    server.ok("DELETE", f"{path}/{plan['plan-id']}")
    assert server.refused(404, "GET", f"{path}/{plan['plan-id']}").startswith("NoSuchPlanId")
    appended = server.ok("POST", path, {"start-snapshot-id": first, "end-snapshot-id": second})
    assert [each["data-file"] for each in appended["file-scan-tasks"]] == [task["data-file"]]
    server.refused(400, "POST", path, {"snapshot-id": 1})


def test_a_long_plan_comes_in_pages_of_one_snapshot(server, space):
    table = server.pyiceberg().create_table(f"{space}.t", ARROW_SCHEMA)
    paths = [f"{table.location()}/data/{i}.parquet" for i in range(10_003)]
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        for path in paths:
            facts = {"record_count": 1, "file_size_in_bytes": 1, "partition": Record()}
            file = DataFile.from_args(content=0, file_path=path, file_format="PARQUET", **facts)
            append.append_data_file(file)
    first = server.ok("POST", path_of(f"{space}.t") + "/plan", {})
    table.append(rows(1))
    [token] = first["plan-tasks"]
    last = server.ok("POST", path_of(f"{space}.t") + "/tasks", {"plan-task": token})
    tasks = first["file-scan-tasks"] + last["file-scan-tasks"]
    assert [task["data-file"]["file-path"] for task in tasks] == paths
    assert "plan-tasks" not in last


@pytest.mark.parametrize(
    ("status", "body"),
    [(413, b" " * (8 * 2**20 + 1)), (400, b"[" * 100_000), (400, b"\xff"), (400, b"")],
    ids=["size", "nesting", "encoding", "empty"],
)
def test_limits_of_a_body(server, status, body):
    server.refused(status, "POST", "/v1/namespaces", data=body)
    server.refused(status, "POST", "/v1/namespaces", data=iter([body]))


def test_a_request_without_a_length_does_not_swallow_the_next(server):
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        for _ in range(2):
            connection.putrequest("DELETE", path_of("db.t") + "/plan/any")
            connection.endheaders()
            response = connection.getresponse()
            response.read()
            assert response.status == 204


def test_health_metrics_and_reports(server, space):
    server.create(f"{space}.t")
    report = {"report-type": "commit-report", "metrics": {"attempts": {"value": 1}}}
    server.ok("POST", path_of(f"{space}.t") + "/metrics", report)
    assert server.events("commit-report")[-1]["metrics"] == report["metrics"]
    assert server.ok("GET", "/health") == server.ok("GET", "/ready") == {"status": "ok"}
    assert server.status("HEAD", "/health") == server.status("HEAD", "/ready") == 200
    text = server.send("GET", "/metrics").text
    assert 'nunatak_client_reports_total{type="commit-report"}' in text
    assert 'nunatak_request_seconds_bucket{route="createTable",le="+Inf"}' in text
    series = r'# TYPE \w+ (counter|histogram)|\w+(\{\w+="[^"]+"(,\w+="[^"]+")*\})? [\d.e-]+'
    assert all(re.fullmatch(series, line) for line in text.splitlines())


def test_in_front_of_another_rest_catalog(server, space, tmp_path):
    flags = ["--catalog-uri", server.url, "--state", f"sqlite:///{tmp_path}/state.db"]
    token = add_account(tmp_path, "etl", "write", flags=flags)
    with served(tmp_path, *flags, "--allow-location", server.local.warehouse, token=token) as front:
        with front.pyiceberg().create_table_transaction(f"{space}.t", ARROW_SCHEMA) as creation:
            creation.append(rows(1))
        front.pyiceberg().create_table(f"{space}.u", ARROW_SCHEMA).append(rows(2))
        front.create_view(f"{space}.v")
        assert front.ok("GET", f"/api/namespaces/{space}/tables/t/rows")["rows"] == [["1"]]
    assert server.local.ids(f"{space}.u") == [2]


@pytest.mark.parametrize("size", [10_000, 400_000])
def test_a_large_answer_is_compressed_when_that_is_asked_for(server, space, size):
    name = f"{space}.t"
    server.create(name)
    for value in ("a" * size, "b" * size):
        server.ok("POST", path_of(name), changes(set_properties({"long": value})))
        for accepted in ["gzip", "identity", "br, GZIP;q=0.5", "gzip;q=0"]:
            answer = server.send("GET", path_of(name), headers={"Accept-Encoding": accepted})
            assert answer.json()["metadata"]["properties"]["long"] == value
            is_asked = accepted in ("gzip", "br, GZIP;q=0.5")
            assert (answer.headers.get("Content-Encoding") == "gzip") == is_asked
            assert (int(answer.headers["Content-Length"]) < size / 2) == is_asked
