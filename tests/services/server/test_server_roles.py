"""Each role on each route."""

import re

import pytest

from served import SCHEMA, VIEW_VERSION, add_account, changes, identifier, path_of, served

# Each may do all that those before it may.
RANKS = ["stranger", "read", "write", "admin", "operator"]
NAMESPACE = "/v1/namespaces/{namespace}"
TABLE = NAMESPACE + "/tables/{table}"
VIEW = NAMESPACE + "/views/{view}"
PAGE = TABLE.replace("/v1", "/api")
REGISTER = {"name": "new", "metadata-location": "FOLDER/absent.metadata.json"}
NEW_VIEW = {"name": "new", "schema": SCHEMA, "view-version": VIEW_VERSION}
TRANSACTION = {"table-changes": [changes() | {"identifier": identifier("sales.absent")}]}


def _rename(destination):
    return {"source": identifier("sales.absent"), "destination": identifier(destination)}


ROUTES = [
    ("stranger", "GET", "/v1/config", None),
    ("stranger", "GET", "/v1/namespaces", None),
    ("stranger", "GET", "/metrics", None),
    ("stranger", "GET", "/api/session", None),
    ("stranger", "GET", "/api/namespaces/{namespace}", None),
    ("read", "GET", "/v1/namespaces?parent=sales", None),
    ("read", "GET", NAMESPACE, None),
    ("read", "HEAD", NAMESPACE, None),
    ("read", "GET", NAMESPACE + "/tables", None),
    ("read", "GET", NAMESPACE + "/views", None),
    ("read", "GET", TABLE, None),
    ("read", "HEAD", TABLE, None),
    ("read", "GET", TABLE + "/credentials", None),
    ("read", "POST", TABLE + "/sign", {}),
    ("read", "POST", TABLE + "/metrics", {"report-type": "scan-report"}),
    ("read", "POST", TABLE + "/plan", {}),
    ("read", "GET", TABLE + "/plan/{plan-id}", None),
    ("read", "DELETE", TABLE + "/plan/{plan-id}", None),
    ("read", "POST", TABLE + "/tasks", {"plan-task": ""}),
    ("read", "GET", VIEW, None),
    ("read", "HEAD", VIEW, None),
    ("read", "GET", PAGE + "/files", None),
    ("read", "GET", PAGE + "/rows", None),
    ("read", "GET", PAGE + "/maintenance", None),
    ("write", "POST", NAMESPACE + "/tables", {"name": "new", "schema": SCHEMA}),
    ("write", "POST", NAMESPACE + "/views", NEW_VIEW),
    ("write", "POST", TABLE, changes()),
    ("write", "DELETE", TABLE, None),
    ("write", "DELETE", TABLE + "?purgeRequested=true", None),
    ("write", "POST", VIEW, changes()),
    ("write", "DELETE", VIEW, None),
    ("write", "POST", "/v1/transactions/commit", TRANSACTION),
    ("write", "POST", "/v1/tables/rename", _rename("sales.other")),
    ("write", "POST", "/v1/views/rename", _rename("sales.other")),
    ("admin", "POST", "/v1/tables/rename", _rename("sales.eu.other")),
    ("admin", "POST", "/v1/views/rename", _rename("sales.eu.other")),
    ("admin", "POST", "/v1/namespaces", {"namespace": ["sales", "eu"]}),
    ("admin", "POST", NAMESPACE + "/properties", {"updates": {"owner": "us"}}),
    ("admin", "DELETE", NAMESPACE, None),
    ("admin", "POST", TABLE + "/unregister", None),
    ("admin", "POST", PAGE + "/maintenance", None),
    ("operator", "POST", "/v1/namespaces", {"namespace": ["salesmen"]}),
    ("operator", "POST", "/v1/tables/rename", _rename("salesmen.other")),
    ("operator", "POST", NAMESPACE + "/properties", {"updates": {"location": "FOLDER"}}),
    ("operator", "POST", NAMESPACE + "/properties", {"removals": ["location"]}),
    ("operator", "POST", NAMESPACE + "/register", REGISTER),
    ("operator", "POST", NAMESPACE + "/register-view", REGISTER),
    ("operator", "GET", "/api/audit", None),
]


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roles")
    roles = ["admin:sale", "read:sales", "write:sales", "admin:sales", "admin"]
    tokens = {
        rank: add_account(folder, rank, role) for rank, role in zip(RANKS, roles, strict=True)
    }
    tokens["child"] = add_account(folder, "child", "admin:sales.eu")
    with served(folder, token=tokens["operator"]) as server:
        server.create_namespace("sales")
        server.create("sales.kept")
        yield {rank: server.as_holder_of(token) for rank, token in tokens.items()} | {
            "operator": server
        }


def _filled(value, folder):
    if isinstance(value, dict):
        return {key: _filled(each, folder) for key, each in value.items()}
    return value.replace("FOLDER", folder) if isinstance(value, str) else value


@pytest.mark.parametrize(("least", "method", "route", "body"), ROUTES)
def test_route(clients, least, method, route, body):
    server = clients["operator"]
    path = re.sub(r"\{.*?}", "absent", route.replace("{namespace}", "sales"))
    request = (method, path, _filled(body, f"{server.local.warehouse}/sales"))
    assert server.as_holder_of(None).status(*request) == 401
    assert server.as_holder_of("nunatak_unknown").status(*request) == 401
    for rank in RANKS:
        status = clients[rank].status(*request)
        if RANKS.index(rank) < RANKS.index(least):
            assert status == 403, rank
        else:
            assert status not in (401, 403) and status < 500, rank


def test_every_advertised_route_is_tested(clients):
    advertised = clients["read"].ok("GET", "/v1/config")["endpoints"]
    tested = {f"{method} {route}" for _, method, route, _ in ROUTES}
    assert len(advertised) > 25
    assert {each.replace("/{prefix}", "") for each in advertised} <= tested


def test_a_role_below_shows_the_way_to_it_and_no_more(clients):
    server, child = clients["operator"], clients["child"]
    for space in ["sales.eu.north", "sales.us", "payroll"]:
        server.create_namespace(space)
    assert child.ok("GET", "/v1/namespaces")["namespaces"] == [["sales"]]
    assert child.ok("GET", "/v1/namespaces?parent=sales")["namespaces"] == [["sales", "eu"]]
    child.create("sales.eu.north.t")
    child.refused(403, "GET", "/v1/namespaces/sales/tables")
    child.refused(403, "GET", path_of("sales.kept"))


def test_a_transaction_needs_the_role_on_every_table(clients):
    server = clients["operator"]
    server.create(server.create_namespace("hr") + ".t")
    update = changes({"action": "set-properties", "updates": {"a": "b"}})
    both = [update | {"identifier": identifier(name)} for name in ["sales.kept", "hr.t"]]
    clients["write"].refused(403, "POST", "/v1/transactions/commit", {"table-changes": both})
    clients["write"].refused(400, "POST", path_of("sales.kept"), both[1])
    assert (
        "a"
        not in server.metadata("sales.kept")["properties"] | server.metadata("hr.t")["properties"]
    )


def test_only_the_operator_takes_a_table_over(clients):
    claim = changes({"action": "set-properties", "updates": {"nunatak.claim": "1"}})
    clients["admin"].refused(403, "POST", path_of("sales.kept"), claim)
