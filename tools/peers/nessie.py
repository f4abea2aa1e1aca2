"""Nessie, with its history in memory and its tables in MinIO."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from tools.checkout import ROOT
from tools.conda import provision
from tools.peers.java import QUICK_START, jar
from tools.peers.loopback import answers, free_port, running_server
from tools.peers.minio import Minio

_RUNNER = "org.projectnessie.nessie:nessie-quarkus:0.99.0:jar:runner"


@contextmanager
def running_nessie(store: Minio) -> Iterator[str]:
    """Yields the URI of its Iceberg REST catalog."""
    java = provision("java21", ROOT / "tools" / "requirements" / "java21.yml") / "bin" / "java"
    port = free_port()
    s3 = "nessie.catalog.service.s3.default-options"
    with TemporaryDirectory(prefix="nunatak-nessie-") as scratch:
        settings = {
            "java.io.tmpdir": scratch,
            "quarkus.http.host": "127.0.0.1",
            "quarkus.http.port": port,
            "quarkus.management.host": "127.0.0.1",
            "quarkus.management.port": free_port(),
            "quarkus.otel.sdk.disabled": "true",
            "quarkus.oidc.tenant-enabled": "false",
            "quarkus.log.file.enable": "false",
            "nessie.catalog.default-warehouse": "w",
            "nessie.catalog.warehouses.w.location": f"s3://{store.bucket}/nessie-{port}",
            f"{s3}.endpoint": store.endpoint,
            f"{s3}.region": store.region,
            f"{s3}.path-style-access": "true",
            f"{s3}.access-key": "urn:nessie-secret:quarkus:keys.minio",
            "keys.minio.name": store.access_key,
            "keys.minio.secret": store.secret_key,
        }
        options = [f"-D{key}={value}" for key, value in settings.items()]
        command = [str(java), *QUICK_START, *options, "-jar", str(jar(_RUNNER))]
        variables = {"AWS_EC2_METADATA_DISABLED": "true"}
        with running_server(command, lambda: answers(port, "/api/v2/config"), variables):
            yield f"http://127.0.0.1:{port}/iceberg"
