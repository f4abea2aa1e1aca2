"""Hadoop's mini-cluster on loopback: one name service, with two name nodes."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from xml.sax.saxutils import escape

from tools.peers.hadoop.dialog import Ask, compiled_peer, java_dialog
from tools.peers.hadoop.kerberos import REALM, Realm
from tools.peers.java import classpath, java_home
from tools.peers.loopback import free_port
from tools.process import run_aside

SERVICE = "lake"
_ARTIFACTS = (
    *(
        f"org.apache.hadoop:hadoop-client-{part}:3.5.0"
        for part in ("api", "runtime", "minicluster")
    ),
    "org.junit.jupiter:junit-jupiter-api:5.14.5",
    "org.mockito:mockito-core:5.24.0",
    "org.slf4j:slf4j-nop:1.7.36",
)
_FAILOVER = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
KEYS_PASSWORD = "not a secret"


@dataclass(frozen=True)
class Hdfs:
    """Its methods use Hadoop's own client, as the superuser."""

    conf: Path  # For HADOOP_CONF_DIR.
    site: Mapping[str, str]
    rpc_addresses: list[str]
    web_urls: list[str]
    ask: Ask

    def put(self, path: str, content: bytes) -> None:
        with NamedTemporaryFile() as file:
            Path(file.name).write_bytes(content)
            self.ask(f"copy-in {path}\tfile://{file.name}")

    def get(self, path: str) -> bytes:
        with TemporaryDirectory() as folder:
            self.ask(f"copy-out {path}\tfile://{folder}/copy")
            return Path(folder, "copy").read_bytes()

    def paths(self, folder: str) -> list[str]:
        return self.ask(f"list {folder}").split("\t")[:-1]

    def fail_over_to(self, node: int) -> None:
        self.ask(f"standby {1 - node}")
        self.ask(f"active {node}")


def write_site_file(path: Path, properties: Mapping[str, object]) -> None:
    entries = "".join(
        f"<property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
        for key, value in properties.items()
    )
    path.write_text(
        '<?xml version="1.0"?>\n<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>\n'
        f"<!-- Site settings. -->\n<configuration>\n{entries}</configuration>\n"
    )


def _secured(conf: Path, realm: Realm) -> dict[str, str]:
    """Kerberos and TLS, with the certificate in conf/ca.pem."""
    keys = conf / "keys.p12"
    keytool = [
        str(java_home() / "bin" / "keytool"),
        "-keystore",
        str(keys),
        "-storepass",
        KEYS_PASSWORD,
    ]
    names = ["-dname", "CN=localhost", "-ext", "san=dns:localhost,ip:127.0.0.1"]
    run_aside([*keytool, "-genkeypair", "-keyalg", "EC", *names])
    run_aside([*keytool, "-exportcert", "-rfc", "-file", conf / "ca.pem"])
    store = {
        "location": keys,
        "password": KEYS_PASSWORD,
        "keypassword": KEYS_PASSWORD,
        "type": "pkcs12",
    }
    write_site_file(conf / "ssl-server.xml", {f"ssl.server.keystore.{k}": store[k] for k in store})
    keytab = str(realm.keytab("hdfs/localhost", "HTTP/localhost"))
    return {
        "hadoop.security.authentication": "kerberos",
        "hadoop.http.authentication.type": "kerberos",
        "hadoop.http.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
        "hadoop.http.authentication.kerberos.keytab": keytab,
        "dfs.block.access.token.enable": "true",
        "dfs.data.transfer.protection": "authentication",
        "dfs.http.policy": "HTTPS_ONLY",
        "dfs.datanode.https.address": "127.0.0.1:0",
        "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
        "dfs.web.authentication.kerberos.keytab": keytab,
        "dfs.namenode.kerberos.principal": f"hdfs/localhost@{REALM}",
        "dfs.namenode.keytab.file": keytab,
        "dfs.datanode.kerberos.principal": f"hdfs/localhost@{REALM}",
        "dfs.datanode.keytab.file": keytab,
    }


@contextmanager
def running_hdfs(realm: Realm | None = None, data_nodes: int = 1) -> Iterator[Hdfs]:
    """The first name node is active. Blocks and pages of listings are small."""
    libraries = compiled_peer("MiniHdfs", classpath(_ARTIFACTS))
    with TemporaryDirectory(prefix="nunatak-hdfs-") as scratch:
        conf = Path(scratch, "conf")
        conf.mkdir()
        site = {
            "dfs.nameservices": SERVICE,
            f"dfs.ha.namenodes.{SERVICE}": "one,two",
            f"dfs.client.failover.proxy.provider.{SERVICE}": _FAILOVER,
            "dfs.blocksize": "4m",
            "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "20",
            "dfs.client.block.write.locateFollowingBlock.retries": "10",
            "dfs.ls.limit": "5",
            "dfs.replication": str(data_nodes),
            "dfs.namenode.state.context.enabled": "true",  # Allows observers.
            **(_secured(conf, realm) if realm else {}),
        }
        addresses = {
            kind: [f"localhost:{free_port()}" for _ in range(2)]
            for kind in ("rpc", "http", "https")
        }
        for kind, (one, two) in addresses.items():
            site[f"dfs.namenode.{kind}-address.{SERVICE}.one"] = one
            site[f"dfs.namenode.{kind}-address.{SERVICE}.two"] = two
        core = {"fs.defaultFS": "hdfs://${dfs.nameservices}", "hadoop.tmp.dir": scratch}
        core |= {key: site.pop(key) for key in list(site) if key.startswith("hadoop.")}
        write_site_file(conf / "core-site.xml", core)
        write_site_file(conf / "hdfs-site.xml", site)
        options = ["-Djava.net.preferIPv4Stack=true", "-cp", f"{conf}{os.pathsep}{libraries}"]
        options += [f"-Djava.security.krb5.conf={realm.config}"] if realm else []
        scheme = "https" if realm else "http"
        urls = [f"{scheme}://{address}" for address in addresses[scheme]]
        with java_dialog([*options, "MiniHdfs", SERVICE, str(data_nodes)], Path(scratch)) as ask:
            yield Hdfs(conf, site, addresses["rpc"], urls, ask)
