"""Encrypted tables, both ways. Java encrypts only in its Hive catalog; both sides use AWS KMS."""

import json

import pytest

from command import Nunatak
from engines.spark import Spark
from tools.peers.kms import ACCESS_KEY, running_kms


@pytest.fixture(scope="module")
def kms():
    with running_kms() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("encrypted")


@pytest.fixture(scope="module")
def settings(hive, kms, folder):
    return {"type": "hive", "uri": hive, "warehouse": str(folder), **kms.settings()}


@pytest.fixture(scope="module")
def theirs(spark, settings):
    for name in ("aws.accessKeyId", "aws.secretAccessKey"):
        spark.java.jvm.System.setProperty(name, ACCESS_KEY)
    session = spark.session.newSession()
    session.conf.set("spark.sql.catalog.vault", "org.apache.iceberg.spark.SparkCatalog")
    for key, value in (settings | {"cache-enabled": "false"}).items():
        session.conf.set(f"spark.sql.catalog.vault.{key}", value)
    engine = Spark(session)
    engine.run("CREATE NAMESPACE vault.secrets", "USE vault.secrets")
    return engine


class Ours(Nunatak):
    def __init__(self, folder, settings):
        super().__init__(folder)
        self._flags = [f"-o{key}={value}" for key, value in settings.items()]

    def start(self, *arguments, **options):
        return super().start(*self._flags, *arguments, **options)

    def sql(self, *statements):
        self.run("sql", ";".join(["USE secrets", *statements]))


@pytest.fixture
def ours(folder, settings, theirs):
    return Ours(folder, settings)


def create(name, key_id, more=""):
    return (
        f"CREATE TABLE {name} (id bigint, text string) USING iceberg PARTITIONED BY (bucket(2, id))"
        f" TBLPROPERTIES ('format-version' = '3', 'encryption.key-id' = '{key_id}'{more})"
    )


def insert(name, first, end):
    return f"INSERT INTO {name} SELECT id, md5(CAST(id AS string)) FROM range({first}, {end}) r(id)"


def new_key(kms):
    return kms.client().create_key()["KeyMetadata"]["KeyId"]


@pytest.mark.parametrize(("file_format", "creator"), [("parquet", "spark"), ("avro", "nunatak")])
def test_each_reads_and_changes_what_the_other_wrote(
    ours, theirs, kms, folder, file_format, creator
):
    name = f"in_{file_format}"
    properties = (
        f", 'write.format.default' = '{file_format}', 'write.delete.mode' = 'merge-on-read',"
        " 'write.avro.compression-codec' = 'uncompressed', 'write.parquet.page-row-limit' = '5000'"
    )
    totals = f"SELECT count(*) n, max(upper(text)) AS most FROM secrets.{name}"
    some = f"SELECT * FROM secrets.{name} WHERE id < 6 OR id IN (69999, 70000, 139999) ORDER BY id"

    def assert_agreed(count):
        for query in (some, totals):
            found = ours.json("sql", query)
            assert found == theirs.query(query).to_pylist()
        assert found[0]["n"] == count

    # Each Avro file has more than one encrypted block.
    (theirs.run if creator == "spark" else ours.sql)(create(name, new_key(kms), properties))
    theirs.run(insert(name, 0, 70_000), f"DELETE FROM {name} WHERE id IN (0, 1)")
    ours.sql(insert(name, 70_000, 140_000), f"DELETE FROM {name} WHERE id IN (2, 70000)")
    assert_agreed(139_996)

    ours.sql(f"CALL system.rotate_encryption_key('{name}')")
    theirs.run(f"DELETE FROM {name} WHERE id = 3")
    ours.sql(
        f"CALL system.rewrite_manifests('{name}')",
        f"CALL system.compute_table_stats('{name}')",
        f"CALL system.expire_snapshots('{name}', now(), 3)",
    )
    assert_agreed(139_995)

    ours.run("check", f"secrets.{name}", "--deep")
    stored = [path for path in folder.glob(f"secrets.db/{name}/**/[!.]*") if path.is_file()]
    assert {path.read_bytes()[:4] for path in stored} <= {b"PARE", b"AGS1", b'{"fo'}
    assert len(stored) > 10
    metadata = json.loads(max(path for path in stored if path.suffix == ".json").read_text())
    sealed_by = {key["key-id"]: key["encrypted-by-id"] for key in metadata["encryption-keys"]}
    before, *_, after = (sealed_by[one["key-id"]] for one in metadata["snapshots"])
    assert before != after


@pytest.mark.parametrize("writer", ["spark", "nunatak"])
def test_the_metastore_vouches_for_the_metadata(ours, theirs, kms, folder, writer):
    name = f"by_{writer}"
    (theirs.run if writer == "spark" else ours.sql)(create(name, new_key(kms)), insert(name, 0, 1))
    path = max(folder.glob(f"secrets.db/{name}/metadata/*.metadata.json"))
    genuine = path.read_text()

    for old, new in [("encryption.key-id", "gone"), ('"name":"text"', '"name":"other"')]:
        path.write_text(genuine.replace(old, new))
        assert f"{path.name}: it was changed" in ours.error("scan", f"secrets.{name}")


def test_a_key_that_kms_refuses(ours):
    ours.sql(create("refused", "alias/missing"))

    message = ours.error("sql", insert("secrets.refused", 0, 1))
    assert "master key 'alias/missing'" in message
    assert "NotFoundException" in message
