"""Tokens, signatures and TLS."""

import base64
import datetime
import ipaddress
import json
import os
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import jwt
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from faulty_proxy import FaultyProxy
from rest_lake import COMMIT, amended, answer, error

TOKENS = "/oauth/tokens"


class Guard:
    """Makes the proxy issue tokens, and refuse requests that lack a live one."""

    def __init__(self, proxy, lifetime=3600, status=401):
        self.lifetime, self.status = lifetime, status
        self.forms, self.live = [], set()
        proxy.rule(self)

    def __call__(self, request):
        if request.path.endswith(TOKENS):
            self.forms.append(dict(parse_qsl(request.body.decode())))
            token = f"issued-{len(self.forms)}"
            self.live.add(f"Bearer {token}")
            return answer({"access_token": token, "expires_in": self.lifetime})
        sent = request.headers.get("authorization")
        return None if sent in self.live else error(self.status, "Expired", f"{sent} is no good")


def sent(lake, header):
    return {one.headers.get(header) for one in lake.proxy.requests}


def test_a_bearer_token_and_an_api_key_go_with_every_request(one_row):
    one_row.settings |= {"token": "abc", "header.X-Api-Key": "a key"}
    one_row.sql("INSERT INTO t VALUES (2)")
    assert (sent(one_row, "authorization"), sent(one_row, "x-api-key")) == (
        {"Bearer abc"},
        {"a key"},
    )


def test_basic(lake):
    lake.settings |= {
        "auth.type": "basic",
        "auth.basic.username": "u",
        "auth.basic.password": "p:é",
    }
    lake.sql("SHOW TABLES")
    assert sent(lake, "authorization") == {"Basic " + base64.b64encode("u:p:é".encode()).decode()}


def test_client_credentials(lake):
    guard = Guard(lake.proxy)
    lake.settings |= {"credential": "me:a:b&c", "audience": "lake"}
    lake.sql("SHOW TABLES; SHOW VIEWS")
    form = {"grant_type": "client_credentials", "scope": "catalog", "audience": "lake"}
    assert guard.forms == [form | {"client_id": "me", "client_secret": "a:b&c"}]


def test_pyicebergs_oauth2_section(lake):
    guard = Guard(lake.proxy)
    section = {"client_id": "me", "client_secret": "pw", "token_url": f"{lake.proxy.url}/x{TOKENS}"}
    lake.settings |= {"auth.type": "oauth2"} | {f"auth.oauth2.{k}": v for k, v in section.items()}
    lake.sql("SHOW TABLES")
    assert guard.forms == [{"grant_type": "client_credentials"}]
    assert lake.proxy.requests[0].headers["authorization"] == "Basic bWU6cHc="


@pytest.mark.parametrize("status", [401, 419])
def test_a_token_that_expires_before_the_commit_is_replaced(one_row, status):
    def expire_first(request):
        if request.method == "POST" and not request.path.endswith(TOKENS):
            guard.live.discard("Bearer issued-1")

    one_row.proxy.rule(expire_first)
    guard = Guard(one_row.proxy, status=status)
    one_row.settings["credential"] = "me:secret"
    one_row.sql("INSERT INTO t VALUES (2)")
    assert [one.status for one in one_row.proxy.matching("POST", COMMIT)] == [None, 200]
    assert (len(guard.forms), one_row.peer_ids()) == (2, [1, 2])


def test_a_token_is_renewed_before_it_is_refused(one_row):
    one_row.proxy.fail(lambda given: time.sleep(1) or given, "GET", COMMIT)
    Guard(one_row.proxy, lifetime=1)
    one_row.settings["credential"] = "me:secret"
    one_row.sql("INSERT INTO t VALUES (2)")
    (commit,) = one_row.proxy.matching("POST", COMMIT)
    assert commit.headers["authorization"] != "Bearer issued-1"


@pytest.mark.parametrize(
    "settings",
    [{"token": jwt.encode({"exp": 1}, "k" * 32)}, {"token": "old", "token-expires-in-ms": "0"}],
    ids=["jwt", "opaque"],
)
def test_a_bare_token_is_exchanged_at_its_end(lake, settings):
    lake.settings |= settings
    lake.sql("SHOW TABLES")
    assert lake.proxy.count("POST", TOKENS) == 1
    expected = f"Bearer token-exchange-token:sub={settings['token']}"  # What Java's server issues.
    assert lake.proxy.requests[-1].headers["authorization"] == expected


def test_a_tables_own_token_serves_its_commits(one_row):
    one_row.settings["token"] = "general"
    one_row.proxy.fail(amended({"config": {"token": "narrow"}}), "GET", COMMIT, times=None)
    one_row.proxy.fail(401, "POST")
    one_row.sql("INSERT INTO t VALUES (2)")
    tried = [one.headers["authorization"] for one in one_row.proxy.matching("POST")]
    assert (tried, one_row.peer_ids()) == (["Bearer narrow", "Bearer general"], [1, 2])


def test_the_catalog_cannot_send_our_secret_elsewhere(lake, java_server):
    with FaultyProxy(java_server) as issuer:
        Guard(issuer)
        lake.settings |= {"credential": "me:secret", "oauth2-server-uri": issuer.url + TOKENS}
        lake.configure(overrides={"oauth2-server-uri": lake.proxy.url + TOKENS})
        lake.proxy.fail(401, path="/namespaces")
        lake.sql("SHOW TABLES")
        assert (issuer.count(), lake.proxy.count("POST")) == (2, 0)


@pytest.mark.parametrize(
    "settings",
    [
        {"token": "hunter2"},
        {"token": "hunter2\r\nx-evil: 1"},
        {"credential": "me:hunter2"},
        {"header.x-api-key": "hunter2"},
        {"uri": "http://me:hunter2@127.0.0.1:9"},
    ],
)
def test_errors_hold_no_secret(lake, settings):
    lake.settings |= settings
    lake.proxy.fail(error(401, "NotAuthorized", "hunter2 is wrong"), times=None)
    assert "hunter2" not in lake.error("list")
    assert sent(lake, "x-evil") <= {None}


def test_loopback_never_goes_through_the_environments_proxy(lake, java_server):
    with FaultyProxy(java_server) as other:
        variables = os.environ | {"http_proxy": other.url, "no_proxy": "", "NO_PROXY": ""}
        lake.run(*lake.script("SHOW TABLES"), env=variables)
        assert other.requests == []


def check_signature(signer, origin, one):
    scope, names, signature = (
        part.split("=")[1] for part in one.headers["authorization"].split(",")
    )
    headers = {name: one.headers[name] for name in names.split(";")}
    request = AWSRequest(one.method, origin + one.path, headers, one.body)
    request.context["timestamp"] = one.headers["x-amz-date"]
    text = signer.string_to_sign(request, signer.canonical_request(request))
    assert (scope, signature) == (signer.scope(request), signer.signature(text, request))


def test_sigv4_agrees_with_botocore(one_row):
    keys = {"access-key-id": "AKID", "secret-access-key": "shh", "session-token": "session"}
    one_row.settings |= {f"client.{key}": value for key, value in keys.items()}
    one_row.settings |= {"rest.sigv4-enabled": "true", "rest.signing-name": "glue"}
    one_row.settings |= {"rest.signing-region": "eu-north-1", "warehouse": "1:a/b c", "token": "t"}
    one_row.sql('ALTER TABLE t RENAME TO "a b+é"; INSERT INTO "a b+é" VALUES (2); SHOW TABLES')
    signer = SigV4Auth(Credentials(*keys.values()), "glue", "eu-north-1")
    for one in one_row.proxy.requests:
        check_signature(signer, one_row.proxy.url, one)
    assert sent(one_row, "original-authorization") == {"Bearer t"}


def test_sigv4_takes_a_prefix_that_ends_in_a_colon(lake):
    lake.settings |= {"rest.sigv4-enabled": "true", "rest.signing-region": "eu-north-1"}
    lake.settings |= {"rest.access-key-id": "AKID", "rest.secret-access-key": "shh"}
    lake.configure(overrides={"prefix": "catalogs/:"})
    lake.attempt("sql", "SHOW NAMESPACES")
    [listing] = lake.proxy.matching(path="catalogs/:/namespaces")
    signer = SigV4Auth(Credentials("AKID", "shh"), "execute-api", "eu-north-1")
    check_signature(signer, lake.proxy.url, listing)


def certificate(path, address):
    """Writes a self-signed certificate with its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, path.stem)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + secret)
    return str(path)


@contextmanager
def tls_catalog(own, trusted_client=None, **members):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.dumps({"namespaces": [["safe"]], **members}).encode()
            self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(own)
    if trusted_client:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(trusted_client)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield {"uri": f"https://127.0.0.1:{server.server_port}", "rest.client.max-retries": "0"}
        finally:
            server.shutdown()


def test_tls_trusts_only_the_authority_named(lake):
    own = certificate(lake.folder / "server.pem", "127.0.0.1")
    with tls_catalog(own) as lake.settings:
        assert "not trusted" in lake.error("sql", "SHOW NAMESPACES")
        lake.run("sql", "SHOW NAMESPACES", env=os.environ | {"SSL_CERT_FILE": own})
        lake.settings["ssl.cabundle"] = own
        assert "safe" in lake.text("sql", "SHOW NAMESPACES")


def test_tls_checks_the_servers_name(lake):
    own = certificate(lake.folder / "server.pem", "127.0.0.2")
    with tls_catalog(own) as lake.settings:
        lake.settings["ssl.cabundle"] = own
        assert "not trusted" in lake.error("sql", "SHOW NAMESPACES")


def test_a_client_certificate(lake):
    own, client = (certificate(lake.folder / f"{who}.pem", "127.0.0.1") for who in "sc")
    with tls_catalog(own, client) as lake.settings:
        lake.settings["ssl.cabundle"] = own
        assert "/v1/config" in lake.error("sql", "SHOW NAMESPACES")
        lake.settings |= {"ssl.client.cert": client, "ssl.client.key": client}
        assert "safe" in lake.text("sql", "SHOW NAMESPACES")


def test_the_catalog_cannot_take_us_off_tls(lake):
    own = certificate(lake.folder / "server.pem", "127.0.0.1")
    with tls_catalog(own, overrides={"uri": lake.proxy.url}) as lake.settings:
        lake.settings |= {"ssl.cabundle": own, "token": "secret"}
        assert "without TLS" in lake.error("sql", "SHOW NAMESPACES")
    assert lake.proxy.requests == []
