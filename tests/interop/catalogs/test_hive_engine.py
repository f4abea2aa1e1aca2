"""Hive's own SQL and Nunatak, on one metastore."""

import pytest

from command import Nunatak
from tools.peers.hadoop.hive_engine import running_hive_engine

pytestmark = pytest.mark.full_size
HANDLER = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"
COLUMNS = "id INT, amount DECIMAL(9, 2), day DATE, text STRING"
ROWS = [
    ["1", "-1.25", "1969-12-31", "æ雪"],
    ["2", "2.75", "2024-05-18", "b"],
    ["3", "NULL", "NULL", "c"],
]
VALUES = "(1, -1.25, '1969-12-31', 'æ雪'), (2, 2.75, '2024-05-18', 'b'), (3, NULL, NULL, 'c')"


@pytest.fixture(scope="module")
def theirs(hive):
    with running_hive_engine(hive) as run:
        run("CREATE DATABASE IF NOT EXISTS engine")
        yield run


@pytest.fixture
def ours(hive, tmp_path):
    def run(statements):
        rows = Nunatak(tmp_path).json("--catalog-uri", hive, "sql", statements)
        return [["NULL" if one is None else str(one) for one in row.values()] for row in rows]

    return run


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_hive_reads_and_appends_to_ours(theirs, ours, file_format):
    table = f"engine.ours_{file_format}"
    ours(
        f"""CREATE TABLE {table} ({COLUMNS}) PARTITIONED BY (truncate(10, id))
        TBLPROPERTIES ('write.format.default' = '{file_format}',
            'write.delete.mode' = 'merge-on-read');
        ALTER TABLE {table} SET TBLPROPERTIES ('engine.hive.enabled' = 'true');
        INSERT INTO {table} VALUES {VALUES}, (4, 0, NULL, 'gone');
        DELETE FROM {table} WHERE id = 4"""
    )
    assert sorted(theirs(f"SELECT * FROM {table}")) == ROWS
    assert theirs(f"SELECT count(*) FROM {table}") == [["3"]]
    assert theirs(f"SELECT id FROM {table} WHERE text = 'b'") == [["2"]]
    theirs(f"INSERT INTO {table} SELECT id + 10, amount, day, text FROM {table}")
    assert ours(f"SELECT id - 10, amount, day, text FROM {table} WHERE id > 10 ORDER BY id") == ROWS


def test_we_read_and_change_hives_and_it_still_reads_it(theirs, ours):
    theirs(f"CREATE TABLE engine.theirs ({COLUMNS}) STORED BY '{HANDLER}'")
    theirs(f"INSERT INTO engine.theirs VALUES {VALUES.replace('æ雪', 'a')}")
    ours("UPDATE engine.theirs SET text = 'æ雪' WHERE id = 1")
    assert ours("FROM engine.theirs ORDER BY id") == ROWS
    ours("ALTER TABLE engine.theirs ADD COLUMN more INT")
    assert sorted(theirs("SELECT * FROM engine.theirs")) == [[*row, "NULL"] for row in ROWS]
    assert theirs("SELECT count(*) FROM engine.theirs") == [["3"]]
