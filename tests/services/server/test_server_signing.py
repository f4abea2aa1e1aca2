"""Remote signing, by the server for our own client and for PyIceberg's signer. MinIO checks it."""

import base64
import hashlib
import json
import random
from contextlib import contextmanager
from types import SimpleNamespace

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests
from botocore import UNSIGNED
from botocore.config import Config
from pyiceberg.exceptions import SignError
from pyiceberg.io.fsspec import S3V4RestSigner

from faulty_proxy import Answer, FaultyProxy
from served import SCHEMA, add_account, path_of, served
from tools.peers.minio import running_minio
from tools.peers.spark import running_spark
from tools.process import DevError

ASKS = {"X-Iceberg-Access-Delegation": "remote-signing"}
OWN = "warehouse/db/t"
OTHERS = "warehouse/db/t2"


@pytest.fixture(scope="module")
def minio():
    with running_minio() as server:
        yield server


@contextmanager
def signing_server(folder, minio, warehouse, *more):
    flags = ["--catalog-uri", "sqlite:///catalog.db", "--warehouse", f"s3://lake/{warehouse}"]
    flags += [part for pair in minio.settings().items() for part in ("-o", "=".join(pair))]
    writer = add_account(folder, "writer", "admin:db", flags=flags)
    reader = add_account(folder, "reader", "read:db", flags=flags)
    with served(folder, *flags, "--remote-signing", *more, token=writer) as server:
        server.create_namespace("db")
        server.create("db.t")
        server.create("db.t2")
        yield SimpleNamespace(minio=minio, writer=server, reader=server.as_holder_of(reader))


@pytest.fixture(scope="module")
def lake(tmp_path_factory, minio):
    folder = tmp_path_factory.mktemp("signing")
    with signing_server(folder, minio, "warehouse", "--trust-writers") as made:
        yield made


def _as(client, url=None):
    """Flags for the command, whose only keys are those of the environment, which MinIO refuses."""
    return "--catalog-uri", url or client.url, "-o", f"token={client.token}"


def _keys_below(lake, folder):
    listing = lake.minio.client().list_objects_v2(Bucket="lake", Prefix=folder)
    return {entry["Key"] for entry in listing.get("Contents", [])}


def _ask(lake, client, method, target, headers=(), query="", **more):
    request = {"region": "us-east-1", "method": method, "uri": lake.minio.endpoint + target}
    request["headers"] = {name: [value] for name, value in dict(headers).items()}
    return client.send("POST", path_of("db.t") + "/sign" + query, request | more)


def _send(method, signed, body=b"", headers=()):
    answer = signed.json()
    sent = {name: values[0] for name, values in answer["headers"].items()} | dict(headers)
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, answer["uri"], headers=sent, data=body)


def _batch(*keys):
    return "<Delete>" + "".join(f"<Object><Key>{key}</Key></Object>" for key in keys) + "</Delete>"


def _md5_of(body):
    return {"content-md5": base64.b64encode(hashlib.md5(body).digest()).decode()}


def test_the_command_works_without_keys(lake):
    command, flags = lake.writer.local, _as(lake.writer)
    noise = [random.Random(i).randbytes(1024) for i in range(6 * 1024)]
    rows = pa.table({"id": range(len(noise)), "part": ["a b+é&"] * len(noise), "noise": noise})
    pq.write_table(rows, command.folder / "large.parquet")
    parts = ("-o", f"s3.multipart.part-size-bytes={5 << 20}")
    command.run(*flags, *parts, "load", "db.ours", "large.parquet", "--partition-by", "part")
    before = _keys_below(lake, "warehouse/db/ours/")
    with FaultyProxy(lake.writer.url) as proxy:
        command.run(
            *_as(lake.writer, proxy.url),
            "sql",
            "INSERT INTO db.ours VALUES (1, 'a b+é&', NULL); DELETE FROM db.ours;"
            "INSERT INTO db.ours VALUES (7, 'a b+é&', NULL);"
            "CALL system.expire_snapshots('db.ours', older_than => now(), retain_last => 1)",
        )
        assert "is whole" in command.run(*_as(lake.writer, proxy.url), "check", "db.ours").stderr
        asked = proxy.matching("POST", "/sign")
    assert {request.status for request in asked} == {200}
    uris = [json.loads(request.body)["uri"] for request in asked]
    assert any(uri.endswith("?delete") for uri in uris) and any("list-type" in uri for uri in uris)
    assert any(key.endswith(".parquet") for key in before - _keys_below(lake, "warehouse/db/ours/"))
    assert command.ids("db.ours", *_as(lake.reader)) == [7]
    refusal = command.error(*_as(lake.reader), "sql", "INSERT INTO db.ours (id) VALUES (8)")
    assert "only GET and HEAD are signed for a reader" in refusal


def test_a_purge_is_left_to_the_catalog(lake):
    command, flags = lake.writer.local, _as(lake.writer)
    command.run(*flags, "sql", "CREATE TABLE db.gone AS SELECT 1 AS id")
    assert "asked the catalog" in command.run(*flags, "sql", "DROP TABLE db.gone PURGE").stderr
    assert not _keys_below(lake, "warehouse/db/gone/")


def test_a_clients_own_keys_come_first(lake):
    own = [part for pair in lake.minio.settings().items() for part in ("-o", "=".join(pair))]
    with FaultyProxy(lake.writer.url) as proxy:
        flags = _as(lake.writer, proxy.url)
        lake.writer.local.run(*flags, *own, "sql", "CREATE TABLE db.own AS SELECT 1 AS id")
        refusing = ("-o", "s3.remote-signing-enabled=false")
        assert "InvalidAccessKeyId" in lake.writer.local.error(*flags, *refusing, "scan", "db.own")
        assert proxy.count(path="/sign") == 0


def test_the_client_logs_in_again_and_passes_on_what_it_is_given(lake):
    def as_the_spec_has_it(answer):
        body = json.loads(answer.body)
        body["config"] = {"s3.remote-signing-enabled": "true"}
        body["remote-signing-config"] = {"properties": {"a": "b"}, "headers": {"X-Id": ["1", "2"]}}
        return Answer(200, json.dumps(body).encode())

    def refuse_first_token(request):
        tokens.append(request.headers.get("authorization"))
        is_spent = request.path.endswith("/sign") or proxy.count(path="/sign") > 0
        return 401 if is_spent and tokens[-1] == next(filter(None, tokens)) else None

    lake.writer.local.run(*_as(lake.writer), "sql", "CREATE TABLE db.spec AS SELECT 1 AS id")
    tokens = []
    with FaultyProxy(lake.writer.url) as proxy:
        proxy.rule(refuse_first_token)
        proxy.fail(as_the_spec_has_it, "GET", "/tables/spec$", times=None)
        flags = ("--catalog-uri", proxy.url, "-o", f"credential=reader:{lake.reader.token}")
        flags += ("-o", "header.Accept-Encoding=identity")
        assert lake.writer.local.ids("db.spec", *flags) == [1]
        assert proxy.count(path="/oauth/tokens") == 2
        last = proxy.matching("POST", "/tables/spec/sign$")[-1]
    assert (json.loads(last.body)["properties"], last.headers["x-id"]) == ({"a": "b"}, "1, 2")


def test_a_signer_that_fails_is_not_taken_for_a_missing_file(lake):
    lake.writer.local.run(*_as(lake.writer), "sql", "CREATE TABLE db.lost AS SELECT 1 AS id")
    quoting = json.dumps({"error": {"message": f"no {lake.writer.token}"}})
    with FaultyProxy(lake.writer.url) as proxy:
        proxy.fail(Answer(404, quoting.encode()), path="/sign$", times=None)
        said = lake.writer.local.error(*_as(lake.writer, proxy.url), "scan", "db.lost")
    assert "the catalog did not sign, but answered 404" in said
    assert lake.writer.token not in said


def test_pyicebergs_signer(lake):
    catalog = lake.writer.pyiceberg(**{f"header.{name}": value for name, value in ASKS.items()})
    properties = catalog.load_table("db.t").io.properties
    assert properties["s3.signer"] == "S3V4RestSigner"
    s3 = boto3.client(
        "s3",
        endpoint_url=properties["s3.endpoint"],
        region_name=properties["s3.region"],
        config=Config(signature_version=UNSIGNED),
    )
    s3.meta.events.register_last("before-sign.s3", S3V4RestSigner(properties))
    new = {"Bucket": "lake", "Key": f"{OWN}/data/p=a b+é/new"}
    s3.put_object(Body=b"rows", **new)
    assert s3.get_object(Range="bytes=1-2", **new)["Body"].read() == b"ow"
    listed = s3.list_objects_v2(Bucket="lake", Prefix=f"{OWN}/data/p=a b")["Contents"]
    assert [entry["Key"] for entry in listed] == [new["Key"]]
    upload = new | {"UploadId": s3.create_multipart_upload(**new)["UploadId"]}
    part = {"PartNumber": 1, "ETag": s3.upload_part(PartNumber=1, Body=b"x", **upload)["ETag"]}
    s3.complete_multipart_upload(MultipartUpload={"Parts": [part]}, **upload)
    assert s3.head_object(**new)["ContentLength"] == 1
    with pytest.raises(SignError):  # It does not show the body.
        s3.delete_objects(Bucket="lake", Delete={"Objects": [{"Key": new["Key"]}]})
    with pytest.raises(SignError):
        s3.get_object(Bucket="lake", Key=f"{OTHERS}/data/any")
    s3.delete_object(**new)
    assert not _keys_below(lake, f"{OWN}/data/")


@pytest.mark.full_size
def test_javas_signer(lake):
    catalog = {"type": "rest", "uri": lake.writer.url, "token": lake.writer.token}
    catalog |= {f"header.{name}": value for name, value in ASKS.items()}
    catalog["io-impl"] = "org.apache.iceberg.aws.s3.S3FileIO"
    with running_spark(small_data=True) as spark:
        spark.conf.set("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
        for key, value in catalog.items():
            spark.conf.set(f"spark.sql.catalog.lake.{key}", value)
        spark.sql("CREATE TABLE lake.db.java USING iceberg AS SELECT 1L AS id")
        spark.sql("INSERT OVERWRITE lake.db.java SELECT 2L")
        assert [row.id for row in spark.table("lake.db.java").collect()] == [2]
        spark.sql("CALL lake.system.expire_snapshots('db.java', TIMESTAMP '2100-01-01 00:00:00')")
    assert len(_keys_below(lake, "warehouse/db/java/data/")) == 1
    assert lake.writer.local.ids("db.java", *_as(lake.reader)) == [2]


@pytest.mark.parametrize(
    ("method", "target", "headers"),
    [
        ("GET", f"/lake/{OTHERS}/f", {}),
        ("GET", f"/other/{OWN}/f", {}),
        ("GET", f"/lake/{OWN}/../t2/f", {}),
        ("GET", f"/lake/{OWN}/%2E%2E%2Ft2/f", {}),
        ("GET", f"/lake//{OWN}/f", {}),
        ("GET", f"/lake/{OWN}/f?acl", {}),
        ("GET", f"/lake/{OWN}/f?versionId=1", {}),
        ("GET", "/", {}),
        ("GET", "/lake?list-type=2", {}),
        ("GET", f"/lake?list-type=2&prefix={OWN}", {}),
        ("GET", f"/lake?list-type=2&prefix={OWN}/..", {}),
        ("GET", f"/lake?prefix={OWN}/&prefix=warehouse/", {}),
        ("GET", f"/lake?prefix={OWN}/&policy", {}),
        ("DELETE", "/lake", {}),
        ("DELETE", f"/lake/{OTHERS}/f", {}),
        ("POST", "/lake?delete", {}),
        ("POST", f"/lake/{OWN}/f?select", {}),
        ("PUT", f"/lake/{OWN}/metadata/9.metadata.json", {}),
        ("PUT", f"/lake/{OWN}/f", {"X-Amz-Copy-Source": f"lake/{OTHERS}/f"}),
        ("PUT", f"/lake/{OWN}/f", {"x-amz-acl": "public-read"}),
        ("PUT", f"/lake/{OWN}/f", {"x-amz-meta-snowball-auto-extract": "true"}),
        ("PUT", f"/lake/{OWN}/f", {"x-amz-checksum-a": "b\nx-amz-copy-source:lake/f"}),
    ],
)
def test_what_leaves_the_table_is_not_signed(lake, method, target, headers):
    assert _ask(lake, lake.writer, method, target, headers).status_code == 403


def test_only_the_stores_own_address_is_signed_for(lake):
    for uri in [f"http://127.0.0.1:9/lake/{OWN}/f", f"http://other.localhost/lake/{OWN}/f"]:
        assert _ask(lake, lake.writer, "GET", "", uri=uri).status_code == 403
    signed = _ask(lake, lake.writer, "GET", f"/lake/{OWN}/f", {"Host": "other.localhost"})
    assert signed.json()["headers"]["host"] == [lake.minio.endpoint.removeprefix("http://")]
    assert lake.minio.secret_key not in signed.text


@pytest.mark.parametrize("method", ["PUT", "POST", "DELETE"])
def test_a_reader_only_reads(lake, method):
    target = f"/lake/{OWN}/f?uploadId=1"
    assert _ask(lake, lake.writer, method, target).status_code == 200
    assert _ask(lake, lake.reader, method, target).status_code == 403


@pytest.mark.parametrize(
    "body",
    [
        _batch(f"{OWN}/f", f"{OTHERS}/f"),
        _batch(f"{OWN}/&#46;./t2/f"),
        _batch(f"{OWN}/<![CDATA[..]]>/t2/f"),
        _batch(f"{OWN}/f</Key><Key >{OTHERS}/f"),
        _batch(f"{OWN}/f</Key><VersionId>1</VersionId><Key>{OWN}/f"),
        _batch(f" {OWN}/f"),
    ],
)
def test_a_batch_deletes_only_the_tables_files(lake, body):
    assert _ask(lake, lake.writer, "POST", "/lake?delete", body=body).status_code == 403


def test_the_signature_of_a_batch_covers_its_keys(lake):
    lake.minio.client().put_object(Bucket="lake", Key=f"{OWN}/a&b", Body=b"")
    body = _batch(f"{OWN}/a&amp;b").encode()
    claim = {"x-amz-content-sha256": "UNSIGNED-PAYLOAD"}
    signed = _ask(lake, lake.writer, "POST", "/lake?delete", claim, body=body.decode())
    assert signed.json()["headers"]["x-amz-content-sha256"] == [hashlib.sha256(body).hexdigest()]
    assert _send("POST", signed, body, _md5_of(body)).status_code == 200
    assert not _keys_below(lake, f"{OWN}/a&b")


def test_a_staged_table_reaches_only_the_folder_set_aside_for_it(lake):
    new = {"name": "staged", "schema": SCHEMA, "stage-create": True}
    staged = lake.writer.ok("POST", "/v1/namespaces/db/tables", new, headers=ASKS)
    endpoint = "/" + staged["config"]["signer.endpoint"]

    def status(client, path, folder):
        uri = f"{lake.minio.endpoint}/lake/warehouse/db/{folder}/f"
        return client.status(
            "POST", path, {"region": "us-east-1", "method": "GET", "uri": uri, "headers": {}}
        )

    assert status(lake.writer, endpoint, "staged") == 200
    assert status(lake.reader, endpoint, "staged") == 403
    assert status(lake.writer, endpoint, "t2") == 403
    assert status(lake.writer, endpoint.replace("%2Fstaged", "%2Ft2"), "t2") == 404


def test_with_a_role_the_store_also_holds_a_signature_to_the_table(tmp_path, minio):
    """MinIO obeys a header that is added after signing, and takes any body for a batch."""
    minio.client().put_object(Bucket="lake", Key="held/db/t2/f", Body=b"theirs")
    role = ("--vend-role", "arn:aws:iam::000000000000:role/lake")
    with signing_server(tmp_path, minio, "held", *role) as lake:
        signed = _ask(lake, lake.writer, "PUT", "/lake/held/db/t/f")
        copying = {"x-amz-copy-source": "/lake/held/db/t2/f"}
        assert _send("PUT", signed, headers=copying).status_code == 403
        assert _send("PUT", signed, b"ours").status_code == 200
        signed = _ask(lake, lake.writer, "POST", "/lake?delete", body=_batch("held/db/t/f"))
        swapped = _batch("held/db/t2/f").encode()
        _send("POST", signed, swapped, _md5_of(swapped))
        assert _keys_below(lake, "held/db/t2/f")


def test_without_a_role_writers_must_be_trusted(tmp_path, minio):
    with pytest.raises(DevError, match="--trust-writers"), signing_server(tmp_path, minio, "no"):
        pass


def test_nothing_is_signed_unless_the_server_is_told_to(server, space):
    server.create(f"{space}.t")
    assert "--remote-signing" in server.refused(400, "POST", path_of(f"{space}.t") + "/sign", {})
