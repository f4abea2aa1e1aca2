"""Services that keep deleting, or all upkeep, to themselves: our server behind their rules."""

from contextlib import ExitStack

import pytest

from command import Nunatak
from faulty_proxy import Answer, FaultyProxy
from rest_lake import answer
from tools.peers.minio import running_minio
from tools.serving import serving

DENIED = Answer(403, b"<Error><Code>AccessDenied</Code></Error>")
KEEP_NONE = (
    "'history.expire.max-snapshot-age-ms' = '1', 'maintenance.allow-short-retention' = 'true'"
)


class Managed(Nunatak):
    def __init__(self, folder, store, bucket, stack):
        super().__init__(folder)
        store.client().create_bucket(Bucket=bucket)
        self.store = stack.enter_context(FaultyProxy(store.endpoint))
        settings = store.settings() | {"s3.endpoint": self.store.url}
        self.flags = [word for pair in settings.items() for word in ("-o", "=".join(pair))]
        place = ("--warehouse", f"s3://{bucket}/w", "--catalog-uri", f"sqlite:///{folder}/c.db")
        server = stack.enter_context(serving(folder, *place, *self.flags))
        self.catalog = stack.enter_context(FaultyProxy(server.url))
        self.catalog.fail(answer({}), "GET", "/v1/config", times=None)
        self.run("sql", f"CREATE TABLE t TBLPROPERTIES ({KEEP_NONE}) AS SELECT 0 AS id")
        self.run("sql", ";".join(f"INSERT OVERWRITE t VALUES ({i})" for i in range(3)))

    def start(self, *arguments, **options):
        return super().start("--catalog-uri", self.catalog.url, *self.flags, *arguments, **options)


@pytest.fixture(scope="module")
def store():
    with running_minio() as running:
        yield running


@pytest.fixture
def managed(store, tmp_path):
    with ExitStack() as stack:
        yield lambda bucket: Managed(tmp_path, store, bucket, stack)


def test_a_table_bucket_is_left_to_its_service(managed):
    lake = managed("a1--table-s3")
    # The service itself, which is asked to purge, may list.
    lake.store.rule(
        lambda request: (
            DENIED if "list-type" in request.path and not lake.catalog.matching("DELETE") else None
        )
    )
    lake.catalog.requests.clear()
    assert "by itself" in lake.text("maintain", "default.t")
    assert not lake.catalog.matching("POST")
    lake.run("sql", "DROP TABLE t PURGE")
    assert [one.path.partition("?")[2] for one in lake.catalog.matching("DELETE")] == [
        "purgeRequested=true"
    ]
    assert lake.store.spoiled()


@pytest.mark.parametrize("may_list", [True, False])
def test_where_clients_may_not_delete_expiry_only_commits(managed, may_list):
    lake = managed(f"other-{may_list}".lower())
    lake.store.fail(DENIED, "DELETE", times=None)
    lake.store.fail(DENIED, "POST", r"\?delete", times=None)
    if not may_list:
        lake.store.fail(DENIED, "GET", "list-type", times=None)
    assert "catalog" in lake.run("maintain", "default.t").stderr.splitlines()[1]
    assert (len(lake.json("history", "default.t")), lake.ids("default.t")) == (1, [2])
