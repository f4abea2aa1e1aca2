"""No path that a client sends leads the server to files that the client may not use."""

import itertools
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from served import (
    ARROW_SCHEMA,
    SCHEMA,
    VIEW_VERSION,
    add_account,
    changes,
    identifier,
    ids_in,
    path_of,
    rows,
    served,
    set_properties,
    snapshot_on,
)

_numbers = itertools.count()
OURS = "/v1/namespaces/ours"


def _local(location):
    return Path(location.removeprefix("file://"))


def _contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("confined")
    (folder / "outside").mkdir()
    token = add_account(folder, "tenant", "admin:ours")
    flags = ["--allow-location", folder / "allowed"]
    with served(folder, *flags, token=add_account(folder, "operator", "admin")) as server:
        server.create_namespace("ours")
        theirs = server.pyiceberg().create_table(
            server.create_namespace("theirs") + ".t", ARROW_SCHEMA
        )
        theirs.append(rows(31337))
        yield SimpleNamespace(
            folder=folder, operator=server, tenant=server.as_holder_of(token), theirs=theirs
        )


@pytest.fixture
def table(lake):
    """One of the tenant's. Whatever the test does, the other table's files stay as they were."""
    before = _contents(_local(lake.theirs.location()))
    made = lake.tenant.pyiceberg().create_table(f"ours.t{next(_numbers)}", ARROW_SCHEMA)
    made.append(rows(1))
    yield made
    assert _contents(_local(lake.theirs.location())) == before
    assert not list((lake.folder / "outside").iterdir())


def _path(table):
    return path_of(".".join(table.name()))


def _assertions_to_create(location, *more):
    return changes(
        {"action": "add-schema", "schema": SCHEMA},
        {"action": "set-current-schema", "schema-id": -1},
        {"action": "add-spec", "spec": {"fields": []}},
        {"action": "set-default-spec", "spec-id": -1},
        {"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}},
        {"action": "set-default-sort-order", "sort-order-id": -1},
        {"action": "set-location", "location": location},
        *more,
        requirements=[{"type": "assert-create"}],
    )


def _ways_to_name(folder, table, view):
    new_table = {"name": "new", "schema": SCHEMA}
    new_view = new_table | {"view-version": VIEW_VERSION}
    moved = changes({"action": "set-location", "location": folder})
    yield f"{OURS}/tables", new_table | {"location": folder}
    yield f"{OURS}/tables", new_table | {"location": folder, "stage-create": True}
    yield f"{OURS}/tables/new", _assertions_to_create(folder)
    yield f"{OURS}/views", new_view | {"location": folder}
    yield table, moved
    yield view, moved
    yield (
        "/v1/transactions/commit",
        {"table-changes": [moved | {"identifier": identifier("ours." + table.rpartition("/")[2])}]},
    )
    yield f"{OURS}/properties", {"updates": {"location": folder + "/.."}}
    for key in ["data.path", "metadata.path", "object-storage.path", "folder-storage.path"]:
        properties = {f"write.{key}": folder}
        yield f"{OURS}/tables", new_table | {"properties": properties}
        yield f"{OURS}/tables", new_table | {"properties": properties, "stage-create": True}
        yield table, changes(set_properties(properties))
    yield table, changes(set_properties({"server.more-folders": folder}))
    yield f"{OURS}/views", new_view | {"properties": {"write.metadata.path": folder}}
    yield view, changes(set_properties({"write.metadata.path": folder}))


@pytest.mark.parametrize("key", ["write.metadata.path", "write.data.path"])
def test_a_folder_below_a_file_is_a_bad_request(lake, table, key):
    properties = {key: table.metadata_location + "/below"}
    new = {"name": "blocked", "schema": SCHEMA, "properties": properties}

    for path, body in [
        (_path(table), changes(set_properties(properties))),
        (f"{OURS}/tables", new),
        (f"{OURS}/tables", new | {"stage-create": True}),
        (f"{OURS}/views", new | {"view-version": VIEW_VERSION}),
    ]:
        answer = lake.operator.send("POST", path, body)
        assert (answer.status_code, "is a file" in answer.text) == (400, True), answer.text
    assert key not in table.refresh().properties


FOR_NOBODY = [
    "{folder}/outside",
    "{folder}/warehouse",
    "{folder}/warehouse-beside",
    "{folder}/warehouse/catalog.db-journal",
    "{folder}/warehouse/catalog.db.server",
    "{own}/../../../outside",
    "{own}/link/below",
    "file://host{folder}/warehouse/x",
    "warehouse/relative",
    "s3://bucket/key",
]
FOR_OPERATORS = ["{theirs}", "{theirs}/data/below", "{folder}/warehouse/ours", "{folder}/allowed/t"]


@pytest.mark.parametrize("pattern", FOR_NOBODY + FOR_OPERATORS)
def test_folders_that_are_refused(lake, table, pattern):
    own = table.location()
    (_local(own) / "link").symlink_to(lake.folder / "outside")
    folder = pattern.format(folder=lake.folder, own=own, theirs=lake.theirs.location())
    view = f"ours.v{next(_numbers)}"
    lake.tenant.create_view(view)
    for path, body in _ways_to_name(folder, _path(table), path_of(view, "views")):
        for client in [lake.tenant, lake.operator] if pattern in FOR_NOBODY else [lake.tenant]:
            assert client.status("POST", path, body) == 403, (path, body)


def test_folders_that_are_allowed(lake, table):
    below = {"write.data.path": f"{table.location()}/elsewhere"}
    lake.tenant.ok("POST", _path(table), changes(set_properties(below)))
    as_trino_does = lake.tenant.ok("GET", OURS)["properties"]["location"] + "/chosen-1234"
    catalog = lake.tenant.pyiceberg()
    with catalog.create_table_transaction("ours.chosen", ARROW_SCHEMA, as_trino_does) as creation:
        creation.append(rows(2))
    assert ids_in(catalog.load_table("ours.chosen")) == [2]
    lake.operator.create("ours.placed", location=f"{lake.folder}/allowed/placed")
    catalog.load_table("ours.placed").append(rows(3))
    assert lake.tenant.ok("GET", "/api/namespaces/ours/tables/placed/rows")["rows"] == [["3"]]


def test_a_folder_does_not_come_back_after_its_table_has_left(lake):
    catalog = lake.tenant.pyiceberg()
    with catalog.create_table_transaction("ours.leaving", ARROW_SCHEMA) as creation:
        creation.append(rows(1))
    left = lake.tenant.metadata("ours.leaving")
    move = {"source": identifier("ours.leaving"), "destination": identifier("theirs.arrived")}
    lake.operator.ok("POST", "/v1/tables/rename", move)
    replay = _assertions_to_create(
        left["location"], {"action": "assign-uuid", "uuid": left["table-uuid"]}
    )
    lake.tenant.refused(403, "POST", path_of("ours.leaving"), replay)
    lake.operator.ok("DELETE", path_of("theirs.arrived"))
    lake.tenant.refused(403, "POST", path_of("ours.leaving"), replay)
    assert lake.tenant.create("ours.leaving")["metadata"]["location"] != left["location"]


def test_a_reservation_yields_to_a_table_made_beside_the_server(lake):
    staged = lake.tenant.create("ours.late", **{"stage-create": True})["metadata"]
    lake.operator.local.run(
        "sql", f"CREATE TABLE theirs.early (id long) LOCATION '{staged['location']}'"
    )
    commit = _assertions_to_create(
        staged["location"], {"action": "assign-uuid", "uuid": staged["table-uuid"]}
    )
    lake.tenant.refused(403, "POST", path_of("ours.late"), commit)


def test_namespaces_that_share_a_folder_share_no_table(lake):
    for space in ["ours.a b", "ours.a_b"]:
        lake.tenant.create_namespace(space)
    staged = lake.tenant.create("ours.a b.t", **{"stage-create": True})["metadata"]["location"]
    assert lake.tenant.create("ours.a_b.t")["metadata"]["location"] != staged
    body = {"name": "u", "schema": SCHEMA, "location": staged}
    lake.tenant.refused(403, "POST", "/v1/namespaces/ours%1Fa_b/tables", body)


def test_a_new_table_cannot_pose_as_another(lake):
    their_uuid = str(lake.theirs.metadata.table_uuid)
    folder = f"{lake.folder}/warehouse/ours/poser"
    commit = _assertions_to_create(folder, {"action": "assign-uuid", "uuid": their_uuid})
    assert (
        lake.tenant.ok("POST", path_of("ours.poser"), commit)["metadata"]["table-uuid"]
        != their_uuid
    )


def test_a_commit_cannot_name_files_outside(lake, table):
    metadata = lake.tenant.metadata(".".join(table.name()))
    theirs = lake.theirs.current_snapshot().manifest_list
    lake.tenant.refused(403, "POST", _path(table), snapshot_on(metadata, theirs))
    file = {"snapshot-id": metadata["current-snapshot-id"], "statistics-path": theirs}
    statistics = {
        "action": "set-partition-statistics",
        "partition-statistics": file | {"file-size-in-bytes": 1},
    }
    lake.tenant.refused(403, "POST", _path(table), changes(statistics))


def _list_their_manifests(lake, table):
    copy = f"{table.location()}/metadata/copy.avro"
    shutil.copy(_local(lake.theirs.current_snapshot().manifest_list), _local(copy))
    lake.tenant.ok(
        "POST", _path(table), snapshot_on(lake.tenant.metadata(".".join(table.name())), copy)
    )


def _add_their_file(lake, table, path=None):
    table.add_files([path or next(iter(lake.theirs.scan().plan_files())).file.file_path])


def _add_their_file_by_dots(lake, table):
    name = next(_local(lake.theirs.location()).glob("data/*")).name
    _add_their_file(lake, table, f"{table.location()}/../../theirs/t/data/{name}")


def _add_their_file_by_link(lake, table):
    (_local(table.location()) / "link").symlink_to(_local(lake.theirs.location()) / "data")
    _add_their_file(lake, table, str(next(_local(table.location()).glob("link/*"))))


@pytest.mark.parametrize(
    "point_at_theirs",
    [_list_their_manifests, _add_their_file, _add_their_file_by_dots, _add_their_file_by_link],
)
def test_manifests_lead_nowhere_outside(lake, table, point_at_theirs):
    lake.operator.ok("POST", path_of("theirs.t") + "/plan", {})  # Fills any cache.
    eager = {
        "maintenance.allow-short-retention": "true",
        "maintenance.compaction.min-input-files": "2",
        "maintenance.statistics.enabled": "true",
        "history.expire.max-snapshot-age-ms": "1",
    }
    lake.tenant.ok("POST", _path(table), changes(set_properties(eager)))
    point_at_theirs(lake, table.refresh())
    page = _path(table).replace("/v1", "/api")
    assert "outside the table's folders" in lake.tenant.refused(403, "GET", f"{page}/rows")
    if point_at_theirs is _list_their_manifests:
        lake.tenant.refused(403, "POST", _path(table) + "/plan", {})
        lake.tenant.refused(403, "GET", f"{page}/files")
    assert "outside the table's folders" in json.dumps(
        lake.tenant.ok("POST", f"{page}/maintenance")
    )

    metadata = lake.tenant.metadata(".".join(table.name()))
    first = metadata["snapshots"][0]["manifest-list"]
    lake.tenant.ok("POST", _path(table), snapshot_on(metadata, first))
    lake.tenant.ok("POST", f"{page}/maintenance")  # Their file is now one to delete.


@pytest.mark.parametrize("point_at_theirs", [_list_their_manifests, _add_their_file_by_link])
def test_a_purge_deletes_only_its_own(lake, table, point_at_theirs):
    point_at_theirs(lake, table)
    lake.tenant.ok("DELETE", _path(table) + "?purgeRequested=true")
    assert not list(_local(table.location()).glob("data/*"))


def test_register_reads_and_deletes_nothing_outside(lake, table):
    def register(name, file):
        body = {"name": name, "metadata-location": str(file)}
        return lake.operator.status("POST", f"{OURS}/register", body)

    metadata = lake.tenant.metadata(".".join(table.name()))
    beside, inside = (
        place / "9-a.metadata.json" for place in [lake.folder, _local(table.location())]
    )
    beside.write_text(json.dumps(metadata))
    assert register("beside", beside) == 403
    inside.write_text(json.dumps(metadata | {"location": f"{lake.folder}/outside"}))
    assert register("elsewhere", inside) == 403

    trims = {
        "write.metadata.delete-after-commit.enabled": "true",
        "write.metadata.previous-versions-max": "1",
    }
    log = [
        {"timestamp-ms": 1, "metadata-file": file}
        for file in [str(beside), lake.theirs.metadata_location]
    ]
    inside.write_text(json.dumps(metadata | {"metadata-log": log}))
    assert register("logged", inside) == 200
    lake.tenant.ok("POST", path_of("ours.logged"), changes(set_properties(trims)))
    assert beside.exists()


def test_maintenance_trims_no_metadata_file_outside(lake, table):
    table.append(rows(2))
    metadata = lake.tenant.metadata(".".join(table.name()))
    lake.tenant.ok("DELETE", _path(table))
    metadata["metadata-log"] = [{"timestamp-ms": 1, "metadata-file": lake.theirs.metadata_location}]
    metadata["properties"] |= {
        "write.metadata.delete-after-commit.enabled": "true",
        "write.metadata.previous-versions-max": "1",
        "maintenance.compaction.min-input-files": "2",
    }
    file = _local(table.location()) / "metadata" / "9-a.metadata.json"
    file.write_text(json.dumps(metadata))
    body = {"name": table.name()[-1], "metadata-location": str(file)}
    lake.operator.ok("POST", f"{OURS}/register", body)
    lake.tenant.ok("POST", _path(table).replace("/v1", "/api") + "/maintenance")
    assert table.refresh().current_snapshot().summary.operation.value == "replace"
    assert _local(lake.theirs.metadata_location).exists()


def test_not_even_the_operator_puts_a_table_in_anothers_folder(server, space):
    theirs = server.create(f"{space}.t")["metadata"]["location"]
    body = {"name": "inner", "schema": SCHEMA, "location": f"{theirs}/data/inner"}
    assert "another table" in server.refused(403, "POST", f"/v1/namespaces/{space}/tables", body)
