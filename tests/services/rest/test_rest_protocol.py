"""Configuration, endpoints, pages and names."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from faulty_proxy import Answer
from rest_lake import COMMIT, answer, error
from tools.peers.loopback import free_port


def paths(lake, method=None):
    return [urlsplit(one.path).path for one in lake.proxy.matching(method)]


def query(request):
    return parse_qs(urlsplit(request.path).query, keep_blank_values=True)


def test_overrides_beat_our_settings_which_beat_defaults(lake):
    lake.settings |= {"warehouse": "s3://a b/c", "header.B": "ours", "header.C": "ours"}
    lake.configure(
        defaults={"header.A": "default", "header.B": "default", "prefix": "ws/main%7Cx"},
        overrides={"header.C": "override", "uri": f"{lake.proxy.url}/moved/"},
    )
    lake.proxy.fail(answer({"namespaces": []}), path="^/moved/v1/ws/main%7Cx/namespaces")
    lake.run("sql", "SHOW NAMESPACES")
    config, listing = lake.proxy.requests
    assert query(config) == {"warehouse": ["s3://a b/c"]}
    assert [listing.headers[name] for name in "abc"] == ["default", "ours", "override"]


def test_a_nessie_branch_in_the_uri_is_encoded(lake):
    lake.settings["uri"] += "/iceberg/work|sales"
    lake.proxy.fail(404, times=None)
    assert "404" in lake.error("list")
    assert paths(lake) == ["/iceberg/work%7Csales/v1/config"]


def test_a_server_that_lists_no_endpoints_has_neither_views_nor_head(one_row):
    one_row.configure(defaults={}, overrides={})
    one_row.sql("CREATE TABLE u AS FROM t; DROP TABLE t; SHOW VIEWS")
    assert "does not offer POST /v1/{prefix}/namespaces/{namespace}/views" in one_row.error(
        *one_row.script("CREATE VIEW v AS FROM u")
    )
    assert one_row.proxy.count("HEAD") == one_row.proxy.count(path="/views") == 0
    one_row.settings["view-endpoints-supported"] = "true"
    assert one_row.sql("CREATE VIEW v AS FROM u; FROM v") == [{"id": 1}]


def test_a_commit_to_two_tables_needs_its_endpoint(one_row):
    one_row.rival("CREATE TABLE u (id BIGINT)")
    offered = one_row.peer._session.get(f"{one_row.server}/v1/config").json()["endpoints"]
    one_row.configure(endpoints=[one for one in offered if "transactions" not in one])
    script = one_row.script("BEGIN; INSERT INTO u FROM t; DELETE FROM t; COMMIT")
    assert "cannot commit to several tables" in one_row.error(*script)
    assert (one_row.peer_ids(), one_row.files("u")) == ([1], set())


def test_a_drop_promises_no_restore_where_nothing_can_be_registered(one_row):
    offered = one_row.peer._session.get(f"{one_row.server}/v1/config").json()["endpoints"]
    one_row.configure(endpoints=[one for one in offered if "register" not in one])
    assert "but not this one" in one_row.run(*one_row.script("DROP TABLE t")).stderr


@pytest.mark.parametrize("kind", ["namespaces", "tables", "views"])
def test_only_an_absent_token_ends_a_listing(lake, kind):
    pages = {"": ("ab", "1 +&"), "1 +&": ("", "2"), "2": ("cd", "3"), "3": ("e", None)}

    def serve(request):
        if not urlsplit(request.path).path.endswith(kind):
            return None
        names, token = pages[query(request)["pageToken"][0]]
        return answer(
            {
                "namespaces": [[lake.space, name] for name in names],
                "identifiers": [{"namespace": [lake.space], "name": name} for name in names],
                "next-page-token": token,
            }
        )

    lake.proxy.rule(serve)
    rows = lake.sql(f"SHOW {kind} IN {lake.space}")
    assert len(rows) == 5
    assert all(f'{name}"' in json.dumps(row) for name, row in zip("abcde", rows, strict=True))


def test_java_pages_by_the_size_asked(lake):
    lake.rival(";".join(f"CREATE TABLE t{i} (id INT)" for i in range(5)))
    lake.settings["rest-page-size"] = "2"
    assert len(lake.sql("SHOW TABLES")) == 5
    assert lake.proxy.count("GET", r"/tables\?pageSize=2") == 3


@pytest.mark.parametrize(
    ("later", "message"),
    [(answer({"next-page-token": "x"}), "circle"), (error(404, "NoSuchNamespace"), "404")],
)
def test_a_broken_listing_is_an_error(lake, later, message):
    lake.proxy.fail(answer({"next-page-token": "x"}), path="/tables")
    lake.proxy.fail(later, path="/tables", times=None)
    assert message in lake.error(*lake.script("SHOW TABLES"))


def test_odd_names_stay_apart(lake):
    space = f'{lake.space}."north sea"."é%41"'
    names = ["a b", "a+b", "in/out"]
    lake.sql(f"CREATE NAMESPACE {space}")
    for number, name in enumerate(names):
        table = f'{space}."{name}"'
        lake.sql(f"CREATE TABLE {table} LOCATION 't{number}' AS SELECT {number} AS id")
    levels = (lake.space, "north sea", "é%41")
    assert sorted(one[-1] for one in lake.peer.list_tables(levels)) == names
    for number, name in enumerate(names):
        renamed = f'{space}."{name}?#"'
        assert lake.sql(f'ALTER TABLE {space}."{name}" RENAME TO {renamed}; FROM {renamed}') == [
            {"id": number}
        ]
        lake.sql(f"DROP TABLE {renamed}")
    assert lake.peer.list_tables(levels) == []


def test_levels_are_joined_by_the_unit_separator_unless_the_server_has_another(lake):
    assert "parts them with '.'" in lake.error("sql", 'CREATE NAMESPACE a."v1.2"')
    lake.proxy.reset()
    lake.configure()
    for name in ("a b", "a+b", "in/out"):
        lake.attempt("scan", f'"north sea"."v1.2"."{name}"')
    start = "/v1/namespaces/north%20sea%1Fv1.2/tables/"
    assert {path.removeprefix(start) for path in paths(lake) if start in path} == {
        "a%20b",
        "a%2Bb",
        "in%2Fout",
    }


def test_a_name_cannot_climb_the_path(one_row):
    assert "cannot be a name" in one_row.error(*one_row.script('DROP TABLE ".."'))
    assert one_row.proxy.count("DELETE") == 0


def test_parents_are_created_for_a_server_that_wants_them(lake):
    lake.proxy.fail(error(404, "NoSuchNamespaceException"), "POST", "/namespaces$")
    lake.sql(f"CREATE NAMESPACE {lake.space}.a.b")
    made = [json.loads(one.body)["namespace"][1:] for one in lake.proxy.matching("POST")]
    assert made == [["a", "b"], ["a"], ["a", "b"]]


def test_a_missing_table_is_reported_though_nothing_may_be_listed(lake):
    lake.proxy.fail(error(403, "ForbiddenException"), path="pageToken", times=None)
    assert "there is no table" in lake.error("scan", f"{lake.space}.t")
    assert "there is no table" in lake.error(*lake.script("FROM t"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Answer(200, b"<html>"), "invalid JSON"),
        (answer({"metadata-location": "x", "metadata": {}}), "'format-version' is missing"),
        (error(404, "NotFoundException", "no such file"), "no such file"),
        (error(400, "Bad", "\x1b[2J"), r"400 Bad: \x1B[2J"),
        (Answer(302, headers={"location": "/elsewhere"}), "redirects are not followed"),
    ],
)
def test_bad_answers_are_clear_errors(lake, fault, message):
    lake.proxy.fail(fault, "GET", COMMIT)
    assert message in lake.error("scan", f"{lake.space}.t")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"type": "rest"}, "needs the setting 'uri'"),
        ({"auth.type": "custom"}, "'custom' is not supported"),
        ({"auth.type": "entra", "auth.entra.authority": "x"}, "'auth.entra.authority' is not"),
        ({"auth.type": "basic", "auth.basic.username": "u"}, "'auth.basic.password'"),
        ({"auth.type": "oauth2", "auth.oauth2.client_id": "u"}, "'auth.oauth2.client_secret'"),
        ({"oauth2-server-uri": "ftp://127.0.0.1"}, "'oauth2-server-uri'"),
        ({"ssl.cabundle": "nowhere.pem"}, "'ssl.cabundle'"),
        ({"rest-page-size": "0"}, "rest-page-size"),
    ],
)
def test_settings_are_checked_before_any_request(lake, settings, message):
    lake.settings = settings if "type" in settings else lake.settings | settings
    assert message in lake.error("sql", "SELECT 1")
    assert lake.proxy.requests == []


def test_the_server_is_first_asked_when_it_is_needed(lake):
    lake.settings = {"uri": f"http://127.0.0.1:{free_port()}", "rest.client.max-retries": "1"}
    assert lake.json("sql", "SELECT 1 AS a") == [{"a": 1}]
    assert "/v1/config: Connection refused" in lake.error("list")
