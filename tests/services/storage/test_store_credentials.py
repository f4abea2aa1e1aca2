"""Where credentials come from. Each source is a file, a program or a server of the test's own."""

import base64
import hmac
import json
import os
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import parse_qs, quote

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from faulty_proxy import Answer

ROLE = "arn:aws:iam::123456789012:role/lake"


def round_trip(lake):
    lake.run("load", "db.t", lake.file("in.csv", "id\n1\n"))
    assert lake.ids("db.t") == [1]


def program(lake, name, output):
    path = lake.folder / lake.file(name, f"#!/bin/sh\necho '{json.dumps(output)}'\n")
    path.chmod(0o755)
    return path


def serve(lake, path, body):
    lake.proxy.fail(Answer(200, json.dumps(body).encode()), path=path, times=None)


def bearers(lake):
    return {r.headers.get("authorization") for r in lake.proxy.matching(path="lake")}


@pytest.mark.parametrize(
    "source",
    ["client", "environment", "profile", "named", "config", "process", "container", "token"],
)
def test_aws_credentials_are_found(minio, s3, source):
    s3.forget("access-key", "region")
    key, secret = minio.access_key, minio.secret_key
    in_file = f"aws_access_key_id = {key}\naws_secret_access_key = {secret}\n"
    (s3.folder / ".aws").mkdir()
    if source == "client":
        s3.settings |= {"client.access-key-id": key, "client.secret-access-key": secret}
    elif source == "environment":
        s3.forget("endpoint")
        s3.variables |= {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
    elif source == "profile":
        s3.file(".aws/credentials", f"[default]\n{in_file}")
        s3.file(".aws/config", "[default]\nregion = eu-north-1\n")
        del s3.variables["AWS_REGION"]
    elif source == "named":
        s3.file(".aws/credentials", f"[lake]\n{in_file}")
        s3.variables |= {"AWS_ACCESS_KEY_ID": "another", "AWS_SECRET_ACCESS_KEY": "another"}
        s3.settings["s3.profile-name"] = "lake"
    elif source == "config":
        s3.file(".aws/config", f"[profile lake]\n{in_file}")
        s3.variables["AWS_PROFILE"] = "lake"
    elif source == "process":
        path = program(s3, "keys", {"Version": 1, "AccessKeyId": key, "SecretAccessKey": secret})
        s3.file(".aws/config", f"[default]\ncredential_process = {path}\n")
    else:
        keys = minio.client("sts").assume_role(RoleArn=ROLE, RoleSessionName="me")["Credentials"]
        if source == "token":
            s3.tune({"access-key-id": keys["AccessKeyId"], "session-token": keys["SessionToken"]})
            s3.tune({"secret-access-key": keys["SecretAccessKey"]})
        else:
            s3.variables["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{s3.proxy.url}/keys"
            expiry = keys["Expiration"].strftime("%FT%TZ")
            serve(s3, "^/keys", keys | {"Token": keys["SessionToken"], "Expiration": expiry})
    round_trip(s3)
    assert all(("/eu-north-1/" in header) == (source == "profile") for header in bearers(s3))


@pytest.mark.parametrize("named_by", ["setting", "profile"])
def test_an_aws_role_is_assumed_once(minio, s3, named_by):
    if named_by == "setting":
        s3.tune({"role-arn": ROLE})
    else:
        s3.forget("access-key")
        (s3.folder / ".aws").mkdir()
        s3.file(".aws/config", f"[profile lake]\nrole_arn = {ROLE}\nsource_profile = me\n")
        keys = f"aws_access_key_id = {minio.access_key}\naws_secret_access_key = {minio.secret_key}"
        s3.file(".aws/credentials", f"[me]\n{keys}\n")
        s3.variables["AWS_PROFILE"] = "lake"
    round_trip(s3)
    assert [parse_qs(r.body.decode())["RoleArn"] for r in s3.proxy.matching("POST")] == [[ROLE]] * 2
    assert all("x-amz-security-token" in r.headers for r in s3.proxy.matching(path="lake"))


@pytest.mark.parametrize(
    "profile",
    [
        "[profile other]",
        "[profile lake]\nregion = us-east-1",
        "[profile lake]\ncredential_process = false",
        f"[profile lake]\nrole_arn = {ROLE}\nsource_profile = missing",
        f"[profile lake]\nrole_arn = {ROLE}\nsource_profile = lake",
        f"[profile lake]\nrole_arn = {ROLE}",
    ],
)
def test_a_named_profile_never_becomes_the_machine(minio, s3, profile):
    s3.forget("access-key")
    (s3.folder / ".aws").mkdir()
    s3.file(".aws/config", profile + "\n")
    s3.variables |= {"AWS_PROFILE": "lake"}
    s3.variables["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{s3.proxy.url}/keys"
    serve(s3, "^/keys", {"AccessKeyId": minio.access_key, "SecretAccessKey": minio.secret_key})
    assert "gives no credentials" in s3.error("load", "db.t", s3.file("in.csv", "id\n1\n"))
    assert not s3.proxy.requests


def answer_for_sts(minio, s3, action):
    """MinIO lets only a real user assume a role. Gives the keys that the stand-in hands out."""
    keys = minio.client("sts").assume_role(RoleArn=ROLE, RoleSessionName="me")["Credentials"]
    keys["Expiration"] = keys["Expiration"].strftime("%FT%TZ")
    members = "".join(f"<{name}>{value}</{name}>" for name, value in keys.items())
    result = f"<{action}Result><Credentials>{members}</Credentials></{action}Result>"
    body = f"<{action}Response>{result}</{action}Response>"
    s3.proxy.fail(Answer(200, body.encode()), "POST", "^/$", times=None)
    return keys


def test_a_profiles_role_is_assumed_with_its_web_identity(minio, s3):
    s3.forget("access-key")
    (s3.folder / ".aws").mkdir()
    token = s3.folder / s3.file("token", "outside\n")
    role = f"role_arn = {ROLE}\nweb_identity_token_file = {token}\nduration_seconds = 900"
    s3.file(".aws/credentials", f"[lake]\n{role}\n")
    s3.variables["AWS_PROFILE"] = "lake"
    keys = answer_for_sts(minio, s3, "AssumeRoleWithWebIdentity")
    s3.run("load", "db.t", s3.file("in.csv", "id\n1\n"))
    [asked] = s3.proxy.matching("POST", "^/$")
    form = parse_qs(asked.body.decode())
    assert (form["WebIdentityToken"], form["DurationSeconds"]) == (["outside"], ["900"])
    assert "authorization" not in asked.headers
    assert all(keys["AccessKeyId"] in header for header in bearers(s3))


@pytest.mark.parametrize(
    "lines",
    [
        "endpoint_url = {}",
        "endpoint_url = http://127.0.0.1:9\nservices = s\n[services s]\ns3 =\n  endpoint_url = {}",
    ],
)
def test_a_profile_names_the_endpoint(minio, s3, lines):
    s3.forget("access-key", "endpoint")
    del s3.variables["AWS_ENDPOINT_URL"]
    (s3.folder / ".aws").mkdir()
    keys = f"aws_access_key_id = {minio.access_key}\naws_secret_access_key = {minio.secret_key}"
    s3.file(".aws/credentials", f"[default]\n{keys}\n")
    s3.file(".aws/config", f"[default]\n{lines.format(s3.proxy.url)}\n")
    round_trip(s3)


def test_a_clock_that_is_off_is_corrected(s3):
    # MinIO allows 15 minutes, so it takes the time that the stand-in asks for.
    def refuse_early(request):
        theirs = datetime.now(UTC) + timedelta(minutes=10)
        signed = datetime.strptime(request.headers["x-amz-date"], "%Y%m%dT%H%M%S%z")
        if abs(theirs - signed) > timedelta(minutes=1):
            return Answer(403, headers={"date": format_datetime(theirs, usegmt=True)})
        return None

    s3.proxy.rule(refuse_early)
    round_trip(s3)
    assert len(s3.proxy.spoiled()) == 2


@pytest.mark.parametrize("source", ["credential_source = EcsContainer", "source_profile = middle"])
def test_a_profiles_role_is_assumed_from_its_source(minio, s3, source):
    s3.forget("access-key")
    (s3.folder / ".aws").mkdir()
    middle = f"[profile middle]\nrole_arn = {ROLE}-middle\ncredential_source = EcsContainer\n"
    s3.file(".aws/config", f"[profile lake]\nrole_arn = {ROLE}\n{source}\n{middle}")
    s3.variables |= {"AWS_PROFILE": "lake"}
    s3.variables["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{s3.proxy.url}/keys"
    machine = {"AccessKeyId": "MACHINE", "SecretAccessKey": "x", "Token": "t"}
    serve(s3, "^/keys", machine | {"Expiration": "2099-01-01T00:00:00Z"})
    keys = answer_for_sts(minio, s3, "AssumeRole")
    s3.run("load", "db.t", s3.file("in.csv", "id\n1\n"))
    asked = s3.proxy.matching("POST", "^/$")
    roles = [parse_qs(request.body.decode())["RoleArn"][0] for request in asked]
    assert roles == [f"{ROLE}-middle"] * ("middle" in source) + [ROLE]
    assert "MACHINE" in asked[0].headers["authorization"]
    assert all(keys["AccessKeyId"] in header for header in bearers(s3))


@pytest.mark.parametrize(
    "settings",
    [
        {"sse.type": "kmss"},
        {"sse.key": "my-key"},
        {"sse.type": "custom"},
        {"sse.context": "x"},
    ],
)
def test_a_setting_of_security_that_cannot_be_obeyed_is_refused(s3, settings):
    s3.tune(settings)
    family = "s3." + next(iter(settings)).partition(".")[0]
    assert family in s3.error("load", "db.t", s3.file("in.csv", "id\n1\n"))
    assert not s3.proxy.matching("PUT")


def test_a_refusal_of_sts_does_not_show_the_request_that_it_quotes(s3):
    s3.tune({"role-arn": ROLE, "session-token": "hunter2"})
    message = "The signature does not match.\n\nx-amz-security-token:hunter2"
    error = f"<Error><Code>SignatureDoesNotMatch</Code><Message>{message}</Message></Error>"
    body = f"<ErrorResponse>{error}</ErrorResponse>"
    s3.proxy.fail(Answer(403, body.encode()), "POST", times=None)
    said = s3.error("load", "db.t", s3.file("in.csv", "id\n1\n"))
    assert "The signature does not match" in said
    assert "hunter2" not in said


def test_a_bucket_in_another_region_is_followed(s3):
    moved = Answer(301, headers={"x-amz-bucket-region": "ap-south-1"})
    s3.proxy.rule(lambda r: None if "/ap-south-1/" in r.headers["authorization"] else moved)
    round_trip(s3)
    assert len(s3.proxy.spoiled()) == 2


def test_a_public_bucket_needs_no_credentials(minio, s3):
    round_trip(s3)
    objects = f"arn:aws:s3:::lake/{s3.key}/*"
    allow = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [allow]})
    minio.client().put_bucket_policy(Bucket="lake", Policy=policy)
    s3.forget("access-key")
    assert "no AWS credentials were found" in s3.error("scan", "db.t")
    s3.tune({"anonymous": "true"})
    assert s3.ids("db.t") == [1]
    assert "(403 AccessDenied)" in s3.error("load", "db.t", "in.csv")


def test_s3_is_asked_for_encryption(s3):
    s3.tune({"sse.type": "kms", "sse.key": "my-key"})
    s3.proxy.fail(200, "PUT", times=None)
    s3.attempt("load", "db.t", s3.file("in.csv", "id\n1\n"))
    headers = s3.proxy.matching("PUT")[0].headers
    assert headers["x-amz-server-side-encryption"] == "aws:kms"
    assert headers["x-amz-server-side-encryption-aws-kms-key-id"] == "my-key"


def test_wrong_secrets_are_refused_and_never_shown(s3, azure):
    wrong = base64.b64encode(b"hunter2").decode()
    for lake, key in [(s3, "secret-access-key"), (azure, "account-key"), (azure, "sas-token")]:
        lake.tune({key: f"sig={wrong}" if key == "sas-token" else wrong})
        lake.proxy.reset()
        error = lake.error("scan", f"{lake.warehouse}/t")
        assert "(40" in error
        assert wrong[:8] not in error
        assert len(lake.proxy.requests) == 1
    azure.proxy.fail(lambda answer: Answer(200, b"<cut"), times=None)
    assert wrong[:8] not in azure.error("scan", f"{azure.warehouse}/t")


def test_an_azure_connection_string_says_it_all(azure):
    key = azure.settings["adls.account-key"]
    text = f"AccountName=account;AccountKey={key};BlobEndpoint={azure.proxy.url}/account;"
    azure.forget("account-", "storage-")
    azure.tune({"connection-string": text})
    round_trip(azure)


def test_an_azure_signature_is_picked_by_its_account(azure):
    key = base64.b64decode(azure.settings["adls.account-key"])
    fields = ["account", "rwdlac", "b", "sco", "", "2100-01-01T00:00:00Z", "", "", "2019-02-02", ""]
    signature = base64.b64encode(hmac.digest(key, "\n".join(fields).encode(), "sha256")).decode()
    token = f"sv=2019-02-02&ss=b&srt=sco&sp=rwdlac&se={fields[5]}&sig={quote(signature, safe='')}"
    azure.forget("account-key")
    azure.tune({"sas-token.account.dfs.core.windows.net": token, "sas-token.other": "sig=x"})
    round_trip(azure)
    azure.sql("DROP TABLE db.t PURGE")
    assert (azure.names(), bearers(azure)) == (set(), {None})


def test_an_azure_token_comes_from_the_sdks_chain(azure):
    azure.forget("account-key")
    assert "no Azure token could be had" in azure.error("scan", f"{azure.warehouse}/t")
    program(azure, "az", {"accessToken": "from-az", "expires_on": int(time.time()) + 3600})
    azure.variables["AZURE_TOKEN_CREDENTIALS"] = "AzureCliCredential"
    azure.variables["PATH"] = f"{azure.folder}{os.pathsep}{os.environ['PATH']}"
    azure.error("scan", f"{azure.warehouse}/t")  # Azurite takes tokens only over TLS.
    assert bearers(azure) == {"Bearer from-az"}


def test_azure_credentials_do_not_follow_a_location_to_another_host(azure):
    azure.forget("storage-authority")
    assert "not one of Azure's hosts" in azure.error("scan", "abfss://lake@a.dfs.invalid/t")
    assert azure.proxy.requests == []


@pytest.mark.parametrize(
    ("bucket", "style", "url"),
    [
        ("lake", {}, "http://s3.invalid/lake/"),
        ("lake", {"force-virtual-addressing": "true"}, "http://lake.s3.invalid/"),
        ("lake", {"path-style-access": "false"}, "http://lake.s3.invalid/"),
        ("the.lake", {"path-style-access": "false"}, "http://s3.invalid/the.lake/"),
    ],
)
def test_s3_is_addressed_through_an_http_proxy(s3, bucket, style, url):
    s3.tune({"endpoint": "http://s3.invalid", "proxy-uri": s3.proxy.url} | style)
    s3.proxy.fail(404, times=None)
    s3.error("scan", f"s3://{bucket}/v1.metadata.json")
    assert [request.path for request in s3.proxy.requests] == [f"{url}v1.metadata.json"]


@pytest.mark.parametrize(
    "kind", ["service_account", "authorized_user", "external_account", "metadata"]
)
def test_google_credentials_are_found(gcs, kind):
    gcs.forget("oauth2")
    serve(gcs, "/token$", {"access_token": "first", "expires_in": 3600})
    serve(gcs, "/impersonate", {"accessToken": "second", "expireTime": "2100-01-01T00:00:00Z"})
    url = f"{gcs.proxy.url}/token"
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    file = {
        "type": kind,
        **{"token_uri": url, "client_email": "me@example.com", "private_key": pem.decode()},
        **{"client_id": "id", "client_secret": "secret", "refresh_token": "refresh"},
        **{"token_url": url, "audience": "pool", "subject_token_type": "jwt"},
        "credential_source": {"file": gcs.file("subject", "outside\n")},
        "service_account_impersonation_url": f"{gcs.proxy.url}/impersonate",
    }
    if kind != "metadata":
        gcs.variables["GOOGLE_APPLICATION_CREDENTIALS"] = gcs.file("key.json", json.dumps(file))
    round_trip(gcs)
    assert bearers(gcs) == {"Bearer second" if kind == "external_account" else "Bearer first"}
    asked, _ = gcs.proxy.matching(path="/token$")
    form = {name: values[0] for name, values in parse_qs(asked.body.decode()).items()}
    if kind == "service_account":
        claims = jwt.decode(form["assertion"], key.public_key(), ["RS256"], audience=url)
        assert claims["iss"] == "me@example.com"
    elif kind == "metadata":
        assert asked.headers["metadata-flavor"] == "Google"
    else:
        assert form.get("refresh_token") == "refresh" or form["subject_token"] == "outside"


def test_a_google_token_that_is_refused_is_replaced(gcs):
    gcs.forget("oauth2")
    for i in range(3):
        token = json.dumps({"access_token": f"t{i}", "expires_in": 3600})
        gcs.proxy.fail(Answer(200, token.encode()), path="/token$")
    gcs.proxy.rule(lambda r: 401 if r.headers.get("authorization") == "Bearer t0" else None)
    round_trip(gcs)
    assert bearers(gcs) == {"Bearer t0", "Bearer t1", "Bearer t2"}
