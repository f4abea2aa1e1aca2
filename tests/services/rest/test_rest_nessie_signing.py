"""Nessie signs our requests for MinIO. The command has no good keys of its own."""

import pytest
import requests

from command import Nunatak
from tools.peers.minio import running_minio
from tools.peers.nessie import running_nessie

FIELD = {"id": 1, "name": "id", "type": "long", "required": False}
TABLE = {
    "name": "t",
    "schema": {"type": "struct", "schema-id": 0, "fields": [FIELD]},
    "partition-spec": {"spec-id": 0, "fields": []},
    "write-order": {"order-id": 0, "fields": []},
    "stage-create": False,
}


@pytest.mark.full_size
def test_rows_are_written_and_read(tmp_path):
    with running_minio() as minio, running_nessie(minio) as uri:
        requests.post(f"{uri}/v1/main/namespaces", json={"namespace": ["db"]}).raise_for_status()
        requests.post(f"{uri}/v1/main/namespaces/db/tables", json=TABLE).raise_for_status()
        nunatak, flags = Nunatak(tmp_path), ("--catalog-uri", uri)
        nunatak.run(*flags, "sql", "INSERT INTO db.t VALUES (1); INSERT INTO db.t VALUES (2)")
        nunatak.run(*flags, "sql", "DELETE FROM db.t WHERE id = 1")
        assert nunatak.ids("db.t", *flags) == [2]
        assert "is whole" in nunatak.run(*flags, "check", "db.t").stderr
        unsigned = ("-o", "s3.remote-signing-enabled=false")
        assert "InvalidAccessKeyId" in nunatak.error(*flags, *unsigned, "scan", "db.t")
