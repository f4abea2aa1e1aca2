"""MinIO, which speaks S3 and STS and checks their signatures."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

import boto3

from tools.checkout import ROOT
from tools.conda import provision
from tools.peers.loopback import answers, free_port, running_server


@dataclass(frozen=True)
class Minio:
    endpoint: str
    bucket: str = "lake"
    region: str = "us-east-1"
    access_key: str = "minio-user"
    secret_key: str = "minio-secret-key"

    def settings(self) -> dict[str, str]:
        """For Nunatak and PyIceberg."""
        return {
            "s3.endpoint": self.endpoint,
            "s3.region": self.region,
            "s3.access-key-id": self.access_key,
            "s3.secret-access-key": self.secret_key,
        }

    def client(self, service: str = "s3") -> Any:
        return boto3.client(
            service,
            endpoint_url=self.endpoint,
            region_name=self.region,
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
        )


@contextmanager
def running_minio() -> Iterator[Minio]:
    """Yields a server that has one empty bucket."""
    prefix = provision("minio", ROOT / "tools" / "requirements" / "minio.yml")
    port = free_port()
    minio = Minio(f"http://127.0.0.1:{port}")
    variables = {
        "MINIO_ROOT_USER": minio.access_key,
        "MINIO_ROOT_PASSWORD": minio.secret_key,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_SCANNER_SPEED": "slowest",
        "MINIO_CI_CD": "on",  # It then sets less memory aside.
    }
    with TemporaryDirectory(prefix="nunatak-minio-") as folder:
        command = [
            *(str(prefix / "bin" / "minio"), "server", "--quiet", "--address", f"127.0.0.1:{port}"),
            *("--certs-dir", f"{folder}/certs", f"{folder}/data"),
        ]
        with running_server(command, lambda: answers(port, "/minio/health/cluster"), variables):
            minio.client().create_bucket(Bucket=minio.bucket)
            yield minio
