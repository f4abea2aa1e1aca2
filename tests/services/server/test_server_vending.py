"""Keys for single tables, as MinIO enforces them."""

import json
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import parse_qs

import boto3
import pytest
from botocore.exceptions import ClientError

from faulty_proxy import FaultyProxy
from served import ARROW_SCHEMA, SCHEMA, add_account, ids_in, path_of, rows, served
from tools.peers.minio import running_minio

ASKS = {"X-Iceberg-Access-Delegation": "vended-credentials"}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vending")
    with running_minio() as minio:
        flags = ["--catalog-uri", "sqlite:///catalog.db", "--warehouse", "s3://lake/warehouse"]
        flags += [part for pair in minio.settings().items() for part in ("-o", "=".join(pair))]
        writer = add_account(folder, "writer", "admin:db", flags=flags)
        reader = add_account(folder, "reader", "read:db", flags=flags)
        role = ("--vend-role", "arn:aws:iam::000000000000:role/lake")
        with served(folder, *flags, *role, token=writer) as server:
            server.create_namespace("db")
            # PyIceberg has no keys but those that it is given.
            for name in ["t", "t2"]:
                with server.pyiceberg().create_table_transaction(f"db.{name}", ARROW_SCHEMA) as new:
                    new.append(rows(1))
            yield SimpleNamespace(minio=minio, writer=server, reader=server.as_holder_of(reader))


def _storage_for(client, name):
    [credential] = client.ok("GET", path_of(name) + "/credentials")["storage-credentials"]
    usual = client.ok("GET", "/v1/config")["defaults"] | client.ok("GET", path_of(name))["config"]
    return boto3.client(
        "s3",
        endpoint_url=usual["s3.endpoint"],
        region_name=usual["s3.region"],
        aws_access_key_id=credential["config"]["s3.access-key-id"],
        aws_secret_access_key=credential["config"]["s3.secret-access-key"],
        aws_session_token=credential["config"]["s3.session-token"],
    )


def _may(action, **arguments):
    try:
        action(Bucket="lake", **arguments)
    except ClientError as error:
        assert error.response["Error"]["Code"] == "AccessDenied"
        return False
    return True


def _metadata_key(client, name):
    return client.ok("GET", path_of(name))["metadata-location"].removeprefix("s3://lake/")


@pytest.mark.parametrize("role", ["reader", "writer"])
def test_keys_reach_one_table(lake, role):
    s3 = _storage_for(getattr(lake, role), "db.t")
    own, neighbours = (_metadata_key(lake.writer, name) for name in ["db.t", "db.t2"])
    assert _may(s3.get_object, Key=own)
    assert _may(s3.list_objects_v2, Prefix="warehouse/db/t/")
    assert _may(s3.put_object, Key="warehouse/db/t/data/new") == (role == "writer")
    assert _may(s3.delete_object, Key="warehouse/db/t/data/new") == (role == "writer")
    assert not _may(s3.put_object, Key=own)
    assert not _may(s3.get_object, Key=neighbours)
    assert not _may(s3.delete_object, Key=neighbours)
    assert not _may(s3.put_object, Key="warehouse/db/t2/data/new")
    assert not _may(s3.list_objects_v2, Prefix="warehouse/db/t")
    assert not _may(s3.list_objects_v2)


def test_the_servers_own_keys_are_never_given(lake):
    for headers in [{}, ASKS]:
        answer = lake.writer.send("GET", path_of("db.t"), headers=headers)
        assert lake.minio.secret_key not in answer.text + lake.writer.log.read_text()
        assert ("s3.session-token" in answer.text) == bool(headers)
    unchanged = {"If-None-Match": answer.headers["ETag"]}
    assert lake.writer.status("GET", path_of("db.t"), headers=ASKS | unchanged) == 200


@pytest.mark.parametrize("folder", ["*", "t?", "${aws:username}"])
def test_no_keys_for_a_folder_that_reads_as_a_pattern(lake, folder):
    name = f"db.pattern{len(folder)}"
    new = {"name": name[3:], "schema": SCHEMA, "location": f"s3://lake/warehouse/db/{folder}"}
    lake.writer.refused(403, "POST", "/v1/namespaces/db/tables", new, headers=ASKS)
    lake.writer.ok("POST", "/v1/namespaces/db/tables", new)  # The refusal made no table.
    lake.writer.refused(403, "GET", path_of(name) + "/credentials")


def test_engines_and_the_server_work_in_s3(lake):
    remote = ["--catalog-uri", lake.writer.url, "-o", f"token={lake.writer.token}"]
    lake.writer.local.run(*remote, "sql", "CREATE TABLE db.ours AS SELECT 5::BIGINT AS id")
    assert ids_in(lake.reader.pyiceberg().load_table("db.ours")) == [5]
    assert lake.reader.ok("GET", "/api/namespaces/db/tables/ours/rows")["rows"] == [["5"]]
    lake.writer.ok("DELETE", path_of("db.ours") + "?purgeRequested=true")
    left = lake.minio.client().list_objects_v2(Bucket="lake", Prefix="warehouse/db/ours/")
    assert left["KeyCount"] == 0


def test_a_clients_own_keys_still_serve_for_other_files(lake):
    lake.minio.client().put_object(Bucket="lake", Key="incoming/a.csv", Body=b"id\n7\n")
    settings = lake.minio.settings() | {"uri": lake.writer.url, "token": lake.writer.token}
    flags = [part for pair in settings.items() for part in ("-o", "=".join(pair))]
    lake.writer.create("db.loaded")
    lake.writer.local.run(*flags, "load", "db.loaded", "s3://lake/incoming/a.csv")
    assert lake.writer.local.ids("db.loaded", *flags) == [7]


def test_where_a_client_may_not_delete_it_asks_the_catalog_to_purge(lake):
    client = ("--catalog-uri", lake.writer.url, "-o", f"token={lake.writer.token}")
    client += ("-o", "s3.delete-enabled=false")
    lake.writer.local.run("sql", "CREATE TABLE db.soft AS SELECT 1 AS id", *client)
    said = lake.writer.local.run("sql", "DROP TABLE db.soft PURGE", *client).stderr
    assert "asked the catalog" in said
    left = lake.minio.client().list_objects_v2(Bucket="lake", Prefix="warehouse/db/soft/")
    assert left["KeyCount"] == 0


@contextmanager
def _another_server(lake, folder, settings, *more):
    """Its STS is reached through a proxy."""
    with FaultyProxy(lake.minio.endpoint) as sts:
        settings = lake.minio.settings() | {"s3.sts-endpoint": sts.url} | settings
        flags = ["--catalog-uri", "sqlite:///catalog.db", "--warehouse", f"s3://lake/{folder.name}"]
        flags += [part for pair in settings.items() for part in ("-o", "=".join(pair))]
        role = ("--vend-role", "arn:aws:iam::000000000000:role/lake")
        with served(folder, *flags, *role, *more) as server:
            server.create_namespace("db")
            yield server, sts


def _policy_sent_to(sts):
    return parse_qs(sts.requests[-1].body.decode())["Policy"][0]


def test_a_name_beyond_latin_1_is_escaped_for_sts(lake, tmp_path):
    with _another_server(lake, tmp_path, {}) as (server, sts):
        server.create("db.t", location=f"s3://lake/{tmp_path.name}/db/表🧊")
        s3 = _storage_for(server, "db.t")
        assert _policy_sent_to(sts).isascii()
        assert _may(s3.put_object, Key=f"{tmp_path.name}/db/表🧊/new")
        assert not _may(s3.put_object, Key=f"{tmp_path.name}/db/表/new")


def test_keys_may_use_kms_through_s3_on_aws(lake, tmp_path):
    """The name stays on loopback, and MinIO refuses the policy that AWS would get."""
    with FaultyProxy(lake.minio.endpoint) as sts:
        named = {"s3.sts-endpoint": sts.url.replace("127.0.0.1", "sts.amazonaws.localhost")}
        with _another_server(lake, tmp_path, named) as (server, _):
            server.create("db.t")
            server.send("GET", path_of("db.t") + "/credentials")
    [kms] = [s for s in json.loads(_policy_sent_to(sts))["Statement"] if s["Resource"] == ["*"]]
    assert kms["Action"] == ["kms:Decrypt", "kms:GenerateDataKey"]
    assert kms["Condition"] == {"StringLike": {"kms:ViaService": ["s3.*"]}}


@pytest.mark.parametrize("kind", ["kms", "custom"])
def test_the_encryption_is_passed_on_but_no_secret_key(lake, tmp_path, kind):
    """The table is only staged, since this MinIO cannot encrypt."""
    settings = {"s3.sse.type": kind, "s3.sse.key": "A" * 43 + "="}
    with _another_server(lake, tmp_path, settings) as (server, _):
        new = {"name": "t", "schema": SCHEMA, "stage-create": True}
        config = server.ok("POST", "/v1/namespaces/db/tables", new, headers=ASKS)["config"]
    assert (config["s3.sse.type"], "s3.sse.key" in config) == (kind, kind == "kms")


def test_a_clients_own_endpoint_outranks_the_servers(lake):
    with FaultyProxy(lake.minio.endpoint) as outer:
        flags = ["--catalog-uri", lake.reader.url, "-o", f"token={lake.reader.token}"]
        assert lake.writer.local.ids("db.t", *flags, "-o", f"s3.endpoint={outer.url}") == [1]
        assert outer.count("GET", ".parquet") == 1


@pytest.mark.parametrize("access", ["vended-credentials", "remote-signing"])
def test_clients_are_sent_to_the_public_endpoint(lake, tmp_path, access):
    with FaultyProxy(lake.minio.endpoint) as outer:
        more = ("--public-s3-endpoint", outer.url, "--remote-signing")
        with _another_server(lake, tmp_path, {}, *more) as (server, _):
            flags = ["--catalog-uri", server.url]
            flags += ["-o", f"header.X-Iceberg-Access-Delegation={access}"]
            server.local.run(*flags, "sql", "CREATE TABLE db.t AS SELECT 1 AS id")
            assert lake.minio.endpoint not in server.send("GET", "/v1/config").text
        assert (outer.count("PUT", ".parquet"), outer.count("PUT", ".metadata.json")) == (1, 0)
