"""Each recipe of docs/services.md, with Iceberg Java's server in the place of its service."""

import json
import os
import re
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from command import ROOT, Nunatak
from faulty_proxy import FaultyProxy
from rest_lake import answer

BLOCKS = re.findall(r"^```yaml\n(.*?)^```$", (ROOT / "docs/services.md").read_text(), re.M | re.S)
RECIPES = {name: one for text in BLOCKS for name, one in yaml.safe_load(text)["catalog"].items()}
TOKEN = {"access_token": "TOKEN", "expires_in": 3600}


def cloud_stand_ins(proxy, user):
    """Variables by which Google's and Azure's default chains ask the proxy, and nobody else."""
    account = {"type": "authorized_user", "token_uri": f"{proxy.url}/token"}
    account |= dict.fromkeys(["client_id", "client_secret", "refresh_token"], "any")
    return {
        "GOOGLE_APPLICATION_CREDENTIALS": user.file("google.json", json.dumps(account)),
        "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
        "IDENTITY_ENDPOINT": f"{proxy.url}/token",
        "IDENTITY_HEADER": "any",
        "no_proxy": "127.0.0.1",
    }


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_logs_in_and_writes(name, java_server, tmp_path):
    recipe = dict(RECIPES[name])
    user = Nunatak(tmp_path)
    with FaultyProxy(java_server) as proxy:
        proxy.fail(answer(TOKEN), path=r"/tokens?($|\?)", times=None)
        recipe["uri"] = proxy.url
        if "oauth2-server-uri" in recipe:
            recipe["oauth2-server-uri"] = f"{proxy.url}/token"
        user.file("config.yaml", yaml.safe_dump({"catalog": {name: recipe}}))
        variables = os.environ | {"NUNATAK_CONFIG": str(tmp_path / "config.yaml")}
        variables |= cloud_stand_ins(proxy, user)
        user.run("--catalog", name, "sql", f"CREATE NAMESPACE {name}", env=variables)
        user.run("--catalog", name, "doctor", "--scratch", f"{name}.t", env=variables)

    config = proxy.matching("GET", "/v1/config")[0]
    assert parse_qs(urlsplit(config.path).query).get("warehouse", [None]) == [
        recipe.get("warehouse")
    ]
    authorization = config.headers.get("authorization")
    if "rest.signing-name" in recipe:
        assert f"/eu-north-1/{recipe['rest.signing-name']}/aws4_request" in authorization
    else:
        assert authorization == (None if name in ("nessie", "unity") else "Bearer TOKEN")
