"""Credentials that the catalog vends, checked by MinIO. The command has no good ones of its own."""

import json
import time

import pytest

from rest_lake import COMMIT, amended, answer
from tools.peers.minio import running_minio

WRONG = {"s3.access-key-id": "wrong", "s3.secret-access-key": "wrong", "s3.session-token": ""}


@pytest.fixture(scope="module")
def minio():
    with running_minio() as server:
        yield server


def keys_for(minio, folder):
    """Temporary, and good for one folder alone."""
    allowed = {"Effect": "Allow", "Action": "s3:*", "Resource": f"arn:aws:s3:::lake/{folder}/*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [allowed]})
    made = minio.client("sts").assume_role(
        RoleArn="arn:minio:iam:::role/any", RoleSessionName="test", Policy=policy
    )["Credentials"]
    return {
        "s3.access-key-id": made["AccessKeyId"],
        "s3.secret-access-key": made["SecretAccessKey"],
        "s3.session-token": made["SessionToken"],
    }


def vended(*pairs):
    return {"storage-credentials": [{"prefix": prefix, "config": keys} for prefix, keys in pairs]}


def create(lake, name="t"):
    """Java writes the metadata, so only the data lies in MinIO."""
    where = f"TBLPROPERTIES ('write.data.path' = 's3://lake/{lake.space}/{name}')"
    return f"CREATE TABLE {name} {where} AS SELECT 1 AS id"


def objects(minio, folder):
    return minio.client().list_objects_v2(Bucket="lake", Prefix=folder + "/")["KeyCount"]


@pytest.fixture
def lake(lake, minio):
    """The catalog's configuration says where MinIO is."""
    where = {"s3.endpoint": minio.endpoint, "client.region": minio.region}
    lake.proxy.fail(amended({"defaults": where}), path="/v1/config", times=None)
    return lake


def test_the_longest_prefix_beats_the_rest_and_the_config(lake, minio):
    folder = f"{lake.space}/t"
    members = vended(("s3://lake", WRONG), (f"s3://lake/{folder}", keys_for(minio, folder)))
    lake.proxy.fail(amended(members | {"config": WRONG}), path="/tables", times=None)
    lake.sql(create(lake))
    assert lake.sql("INSERT INTO t VALUES (2); FROM t ORDER BY id") == [{"id": 1}, {"id": 2}]
    assert objects(minio, folder) == 2
    assert "vended-credentials" in lake.proxy.requests[-1].headers["x-iceberg-access-delegation"]


def test_two_tables_keep_their_own_keys_for_one_prefix(lake, minio):
    for name, as_config in (("t", False), ("u", False), ("w", True)):
        keys = keys_for(minio, f"{lake.space}/{name}")
        fault = amended({"config": keys} if as_config else vended(("s3", keys)))
        lake.proxy.rule(
            lambda request, name=name, fault=fault: (
                fault
                if request.path.endswith(f"/tables/{name}")
                or f'"name":"{name}"'.encode() in request.body
                else None
            )
        )
        lake.sql(create(lake, name))
    assert lake.sql("SELECT sum(t.id + u.id + w.id)::INT AS n FROM t, u, w") == [{"n": 3}]


@pytest.mark.parametrize("when", ["expired", "refused"])
def test_credentials_are_renewed_at_their_endpoint(minio, java_server, lake, when):
    good = vended(("s3://lake", keys_for(minio, lake.space)))
    offered = lake.peer._session.get(f"{java_server}/v1/config").json()["endpoints"]
    offered.append("GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials")
    lake.proxy.fail(amended(good), path="/tables", times=None)
    lake.sql(create(lake))

    lake.proxy.reset()
    lake.configure(endpoints=offered, defaults={"s3.endpoint": minio.endpoint})
    expiry = {"s3.session-token-expires-at-ms": str(int(time.time() * 1000))}
    stale = WRONG | (expiry if when == "expired" else {})
    lake.proxy.fail(answer(good), path="/credentials", times=None)
    lake.proxy.fail(amended(vended(("s3://lake", stale))), "GET", COMMIT, times=None)
    assert lake.sql("FROM t") == [{"id": 1}]
    assert lake.proxy.count(path="/credentials") == 1


def test_a_table_that_is_only_staged_is_staged_again_for_new_credentials(lake, minio):
    lake.proxy.fail(amended(vended(("s3://lake", WRONG))), "POST", "/tables$")
    good = vended(("s3://lake", keys_for(minio, lake.space)))
    lake.proxy.fail(amended(good), path="/tables", times=None)
    lake.sql(create(lake))
    assert lake.proxy.count("POST", "/tables$") > 1 and objects(minio, lake.space) == 1
