"""Hive's own tables become Iceberg's."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hive_metastore import ttypes as hive

PARQUET = "org.apache.hadoop.hive.ql.io.parquet."
ROWS = [{"id": 1, "k": "a/b"}, {"id": 2, "k": None}]


@pytest.fixture(params=["hive", "hive2"])
def user(request, user_of):
    return user_of(request.param)


@pytest.fixture
def metastore(user):
    with user.pyiceberg()._client as client:
        yield client


def _storage(folder, buckets=-1):
    return hive.StorageDescriptor(
        cols=[hive.FieldSchema("id", "bigint", "key")],
        location=f"file:{folder}",
        inputFormat=PARQUET + "MapredParquetInputFormat",
        outputFormat=PARQUET + "MapredParquetOutputFormat",
        numBuckets=buckets,
        serdeInfo=hive.SerDeInfo(serializationLib=PARQUET + "serde.ParquetHiveSerDe"),
    )


def _create(metastore, user, name, buckets=-1):
    folder = user.folder / name
    table = hive.Table(name, user.db, sd=_storage(folder, buckets), tableType="EXTERNAL_TABLE")
    table.partitionKeys = [hive.FieldSchema("k", "string")]
    table.parameters = {"EXTERNAL": "TRUE", "team": "ours"}
    metastore.create_table(table)
    null = "__HIVE_DEFAULT_PARTITION__"
    for number, value, part in [(1, "a/b", "a%2Fb"), (2, null, null), (3, None, "unlisted")]:
        (folder / f"k={part}").mkdir(parents=True)
        pq.write_table(pa.table({"id": [number]}), folder / f"k={part}" / "000000_0")
        if value:
            storage = _storage(folder / f"k={part}")
            metastore.add_partition(hive.Partition([value], user.db, name, sd=storage))
    return folder


def test_snapshot_and_migrate(user, metastore):
    folder = _create(metastore, user, "old")
    files = {path: path.read_bytes() for path in folder.rglob("000000_0")}
    migrate = "CALL system.migrate('spark_catalog.$db.old')"
    user.run("sql", "--check", f"{migrate}; SELECT k FROM $db.old")
    assert user.sql("CALL system.snapshot('$db.old', '$db.copy')") == [{"imported_files_count": 2}]
    assert "is taken" in user.refusal("CALL system.migrate('$db.old', backup_table_name => 'copy')")
    assert user.listed() == {"copy": "table"}

    assert user.sql(migrate) == [{"migrated_files_count": 2}]
    for name in ("copy", "old"):
        assert user.sql(f"SELECT * FROM $db.{name} ORDER BY id") == ROWS
    assert user.sql("SHOW TBLPROPERTIES $db.old ('team')")[0]["value"] == "ours"
    assert sorted(metastore.get_all_tables(user.db)) == ["copy", "old", "old_backup_"]
    assert "Iceberg table already" in user.refusal(migrate)
    user.sql("DROP TABLE $db.old PURGE")
    assert {path: path.read_bytes() for path in files} == files


def test_dropping_the_backup_keeps_the_files(user, metastore):
    _create(metastore, user, "old")
    user.sql("CALL system.migrate('$db.old', drop_backup => true)")
    assert metastore.get_all_tables(user.db) == ["old"]
    assert user.sql("SELECT * FROM $db.old ORDER BY id") == ROWS


def test_what_cannot_be_kept_is_refused(user, metastore):
    _create(metastore, user, "bucketed", buckets=4)
    assert "is bucketed" in user.refusal("CALL system.migrate('$db.bucketed')")
    _create(metastore, user, "apart")
    elsewhere = _storage(user.folder / "elsewhere")
    metastore.add_partition(hive.Partition(["c"], user.db, "apart", sd=elsewhere))
    assert "named after its values" in user.refusal("CALL system.migrate('$db.apart')")
    assert user.listed() == {}
    user.sql("CREATE TABLE $db.t (id INT)")
    assert "only in a SQL catalog" in user.refusal("BEGIN; ALTER TABLE $db.t RENAME TO u")
