"""A cluster that asks for Kerberos and TLS."""

import ssl

import pytest
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    pkcs12,
)

from command import wait_until
from faulty_proxy import Answer, FaultyProxy
from hdfs_lake import HdfsLake
from tools.peers.hadoop.hdfs import KEYS_PASSWORD, running_hdfs
from tools.peers.hadoop.kerberos import running_kerberos


@pytest.fixture(scope="module")
def realm():
    with running_kerberos() as running:
        yield running


@pytest.fixture(scope="module")
def secured(realm):
    with running_hdfs(realm) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def tickets(realm):
    return str(realm.ticket_cache("ann"))


@pytest.fixture
def lake(realm, secured, tmp_path):
    lake = HdfsLake(tmp_path, secured)
    lake.variables |= realm.variables() | {"SSL_CERT_FILE": str(secured.conf / "ca.pem")}
    lake.variables["KRB5CCNAME"] = str(tmp_path / "no-tickets")
    return lake


def tokens_made(lake):
    return int(lake.hdfs.ask("tokens"))


def test_a_ticket_gets_one_token_for_all_requests(lake, tickets):
    assert "Run kinit" in lake.error("sql", lake.copy_to("a.csv"))
    lake.variables["KRB5CCNAME"] = tickets
    before = tokens_made(lake)
    assert lake.sql("CREATE TABLE db.t AS SELECT 1 AS id; FROM db.t")[-1] == {"id": 1}
    assert tokens_made(lake) == before + 1
    assert lake.ids(f"swebhdfs://lake{lake.path}/db/t") == [1]
    lake.hdfs.ask(f"private-folder {lake.path}/private")
    assert "Permission denied: user=ann" in lake.error("sql", lake.copy_to("private/b.csv"))


def test_a_token_outlasts_a_failover_and_is_replaced_once_refused(lake, tickets):
    lake.settings["hdfs.kerberos_ticket"] = tickets
    lake.sql("CREATE TABLE db.t (id INT)")
    lake.settings |= {"hdfs.retry.max-wait-ms": 1000}
    incoming = lake.folder / "incoming"
    incoming.mkdir()
    with lake.start("load", "db.t", incoming, "--watch", "--every", "0.1s") as process:

        def load(number):
            (incoming / f"{number}.csv").write_text(f"id\n{number}\n")
            assert wait_until(lambda: number in lake.ids("db.t"), process), process.stderr.read()

        try:
            load(1)
            lake.hdfs.fail_over_to(1)
            load(2)
            lake.hdfs.fail_over_to(0)
            lake.hdfs.ask("forget-tokens")
            load(3)
        finally:
            process.kill()
        assert process.stderr.read().count(b"token") == 0


def test_a_given_token_needs_no_ticket_and_is_never_shown(lake):
    token = lake.settings["hdfs.delegation-token"] = lake.hdfs.ask("new-token")
    lake.sql(lake.copy_to("a.csv"))
    assert lake.get("a.csv") == b"id\n1\n"
    lake.hdfs.ask("forget-tokens")
    message = lake.error("sql", lake.copy_to("b.csv"))
    assert "token" in message
    assert token not in message


def test_an_unknown_certificate_is_refused(lake, tickets):
    lake.variables["KRB5CCNAME"] = tickets
    del lake.variables["SSL_CERT_FILE"]
    assert "not trusted" in lake.error("sql", lake.copy_to("a.csv"))


def test_a_redirect_away_from_tls_is_not_followed(lake):
    keys = (lake.hdfs.conf / "keys.p12").read_bytes()
    key, certificate, _ = pkcs12.load_key_and_certificates(keys, KEYS_PASSWORD.encode())
    own = lake.folder / "own.pem"
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    own.write_bytes(certificate.public_bytes(Encoding.PEM) + secret)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(own)
    name_node = FaultyProxy(lake.hdfs.web_urls[0])
    name_node._server.socket = tls.wrap_socket(name_node._server.socket, server_side=True)
    with name_node, FaultyProxy(lake.hdfs.web_urls[0]) as plain:
        redirect = Answer(307, headers={"location": f"{plain.url}/a?delegation=hush"})
        missing = Answer(404, b'{"RemoteException": {"exception": "FileNotFoundException"}}')
        name_node.rule(lambda request: redirect if "op=CREATE" in request.path else missing)
        lake.settings["hdfs.endpoint.lake"] = f"https://{name_node.authority}"
        message = lake.error("sql", lake.copy_to("a.csv"))
    assert "without TLS" in message
    assert "hush" not in message
    assert plain.requests == []
