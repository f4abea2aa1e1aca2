"""Google's and Entra's logins. The proxy stands in for those who give tokens."""

import json
import os
import time
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from rest_lake import answer

SCOPES = ["https://scopes.invalid/a", "https://scopes.invalid/b"]


@pytest.fixture
def variables(lake):
    """Whatever a test leaves out, no request finds its way past the proxy."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(lake.folder),
        "NUNATAK_CONFIG": os.devnull,
        "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
        "GCE_METADATA_HOST": lake.proxy.authority,
        "no_proxy": "127.0.0.1",
        **{f"{scheme}_proxy": lake.proxy.url for scheme in ("http", "https")},
    }


def give_tokens(lake):
    for i in range(3):
        token = {"access_token": f"token{i}", "expires_in": 3600}
        lake.proxy.fail(answer(token), path="/token")


def bearers(lake):
    return {request.headers["authorization"] for request in lake.proxy.matching(path="^/v1/")}


@pytest.mark.parametrize(
    "keys",
    [
        ("auth.type", "auth.google.credentials_path", "auth.google.scopes"),
        ("rest.auth.type", "gcp.auth.credentials-path", "gcp.auth.scopes"),
        ("rest.auth.type", "gcp.auth.credentials-json", "gcp.auth.scopes"),
    ],
)
def test_a_google_service_account(lake, variables, keys):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    url = f"{lake.proxy.url}/token"
    account = {"type": "service_account", "token_uri": url, "client_email": "me@example.com"}
    text = json.dumps(account | {"private_key": pem.decode()})
    credentials = text if keys[1].endswith("json") else lake.file("key.json", text)
    lake.settings |= dict(zip(keys, ["google", credentials, ", ".join(SCOPES)], strict=True))
    give_tokens(lake)
    assert lake.space.encode() in lake.run("sql", "SHOW NAMESPACES", env=variables).stdout
    assert bearers(lake) == {"Bearer token0"}
    [asked] = lake.proxy.matching(path="/token")
    assertion = parse_qs(asked.body.decode())["assertion"][0]
    claims = jwt.decode(assertion, key.public_key(), ["RS256"], audience=url)
    assert claims["scope"] == " ".join(SCOPES)


def test_a_google_token_that_is_refused_is_replaced(lake, variables):
    lake.settings["auth.type"] = "google"
    give_tokens(lake)
    lake.proxy.rule(lambda r: 401 if r.headers.get("authorization") == "Bearer token0" else None)
    lake.run("sql", "SHOW NAMESPACES", env=variables)
    assert bearers(lake) == {"Bearer token0", "Bearer token1"}


def test_a_missing_credentials_file_never_becomes_the_machine(lake, variables):
    lake.settings |= {"auth.type": "google", "auth.google.credentials_path": "absent.json"}
    give_tokens(lake)
    assert "absent.json" in lake.error("sql", "DROP TABLE IF EXISTS a.t", env=variables)
    assert lake.proxy.requests == []


def test_entra_by_the_sdks_chain(lake, variables):
    lake.settings |= {"auth.type": "entra", "auth.entra.scopes": "api://lake/.default"}
    assert "run az login" in lake.error("sql", "SHOW NAMESPACES", env=variables)
    assert lake.proxy.requests == []
    token = json.dumps({"accessToken": "from-az", "expires_on": int(time.time()) + 3600})
    script = f"#!/bin/sh\necho \"$@\" > {lake.folder}/asked\necho '{token}'\n"
    (lake.folder / lake.file("az", script)).chmod(0o755)
    variables["AZURE_TOKEN_CREDENTIALS"] = "AzureCliCredential"
    variables["PATH"] = f"{lake.folder}{os.pathsep}{variables['PATH']}"
    lake.run("sql", "SHOW NAMESPACES", env=variables)
    assert bearers(lake) == {"Bearer from-az"}
    assert "api://lake/.default" in (lake.folder / "asked").read_text()


def test_entra_as_a_managed_identity(lake, variables):
    lake.settings |= {"auth.type": "entra", "auth.entra.managed_identity_client_id": "me"}
    variables |= {"IDENTITY_ENDPOINT": f"{lake.proxy.url}/token", "IDENTITY_HEADER": "proof"}
    give_tokens(lake)
    lake.run("sql", "SHOW NAMESPACES", env=variables)
    assert bearers(lake) == {"Bearer token0"}
    [asked] = lake.proxy.matching(path="/token")
    query = parse_qs(urlsplit(asked.path).query)
    assert (query["client_id"], query["resource"]) == (["me"], ["https://storage.azure.com"])
