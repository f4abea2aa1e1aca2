"""ClickHouse and DuckDB write through the server, as docs/compatibility.md says."""

import pytest

from served import add_account, changes, eventually, path_of, served, set_properties, snapshot_on
from tools.peers.clickhouse import clickhouse
from tools.peers.duckdb import duckdb_with
from tools.peers.minio import running_minio

COMPACT = "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))"


@pytest.fixture
def guarded(tmp_path):
    token = add_account(tmp_path, "engine", "admin")
    with served(tmp_path, "--log-requests", token=token) as server:
        server.create_namespace("db")
        yield server


def test_a_commit_needs_no_requirements(server, space):
    server.create(f"{space}.t")
    commit = changes(set_properties({"k": "v"}))
    del commit["requirements"]
    assert server.ok("POST", path_of(f"{space}.t"), commit)["metadata"]["properties"]["k"] == "v"


def test_a_first_snapshot_without_requirements_cannot_hide_a_rivals(server, space):
    name = f"{space}.t"
    empty = server.create(name)["metadata"]
    rival = server.ok("POST", path_of(name), snapshot_on(empty))["metadata"]
    server.refused(409, "POST", path_of(name), {"updates": snapshot_on(empty)["updates"]})
    assert server.metadata(name)["refs"] == rival["refs"]


def test_oauth_parameters_may_be_in_the_query_and_are_not_logged(guarded):
    anyone = guarded.as_holder_of(None)
    login = {"grant_type": "client_credentials", "client_id": "engine"}
    token = anyone.ok("POST", "/v1/oauth/tokens", params=login | {"client_secret": guarded.token})
    assert guarded.as_holder_of(token["access_token"]).status("GET", "/v1/namespaces") == 200
    wrong = login | {"client_secret": "hunter2"}
    assert anyone.status("POST", "/v1/oauth/tokens", params=wrong) == 401
    eventually(lambda: [line for line in guarded.events("request") if line["status"] == 401])
    assert "hunter2" not in guarded.log.read_text()
    assert guarded.token not in guarded.log.read_text()


def test_duckdb_creates_and_changes_a_table(guarded):
    with duckdb_with("avro", "httpfs", "iceberg") as duckdb:
        duckdb.execute(f"""
            CREATE SECRET (TYPE iceberg, TOKEN '{guarded.token}');
            ATTACH '' AS lake (TYPE iceberg, ENDPOINT '{guarded.url}');
            CREATE TABLE lake.db.t AS SELECT i AS id, 'row ' || i AS text FROM range(5) r(i);
            INSERT INTO lake.db.t VALUES (5, 'row 5');
            UPDATE lake.db.t SET text = 'new' WHERE id = 1;
            DELETE FROM lake.db.t WHERE id = 2;
        """)
        expected = {0: "row 0", 1: "new", 3: "row 3", 4: "row 4", 5: "row 5"}
        assert {row["id"]: row["text"] for row in guarded.local.json("scan", "db.t")} == expected
        guarded.local.run("check", "db.t", "--deep")
        guarded.local.run("sql", COMPACT)
        assert dict(duckdb.execute("FROM lake.db.t").fetchall()) == expected


@pytest.mark.parametrize("in_body", [0, 1])
def test_clickhouse_fills_and_changes_a_table(tmp_path, in_body):
    with running_minio() as minio:
        flags = ["--warehouse", "s3://lake/w", "--catalog-uri", "sqlite:///catalog.db"]
        flags += [part for pair in minio.settings().items() for part in ("-o", "=".join(pair))]
        token = add_account(tmp_path, "engine", "admin", flags=flags)
        with served(tmp_path, *flags) as server:

            def ours(statements):
                return server.local.json(*flags, "sql", statements)

            def theirs(*statements):
                allow = "SET allow_insert_into_iceberg = 1"
                return clickhouse(tmp_path / "clickhouse", allow, *statements)

            ours("CREATE NAMESPACE db; CREATE TABLE db.t (id INT, text STRING)")
            theirs(
                f"""CREATE DATABASE lake
                ENGINE = DataLakeCatalog('{server.url}/v1',
                  '{minio.access_key}', '{minio.secret_key}')
                SETTINGS catalog_type = 'rest', warehouse = 'lake', vended_credentials = 0,
                  catalog_credential = 'engine:{token}', oauth_server_use_request_body = {in_body},
                  storage_endpoint = '{minio.endpoint}/lake'""",
                "INSERT INTO lake.`db.t` VALUES (1, 'a'), (2, 'b'), (3, 'c')",
                "ALTER TABLE lake.`db.t` DELETE WHERE id = 2",
                "ALTER TABLE lake.`db.t` UPDATE text = 'new' WHERE id = 3",
            )
            expected = [{"id": 1, "text": "a"}, {"id": 3, "text": "new"}]
            assert ours("FROM db.t ORDER BY id") == expected
            server.local.run(*flags, "check", "db.t", "--deep")
            ours(f"INSERT INTO db.t VALUES (4, 'd'); {COMPACT}")
            expected.append({"id": 4, "text": "d"})
            assert theirs("SELECT * FROM lake.`db.t` ORDER BY id") == expected
