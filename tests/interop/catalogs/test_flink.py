"""Flink uses `nunatak serve`, while the command works on the same tables."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from command import Nunatak
from tools.peers.hadoop.flink import running_flink
from tools.serving import serving

KEYS = 50
REWRITE = "CALL system.rewrite_data_files('{}', options => map('rewrite-all', 'true'))"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flink")
    # Flink's planner asks whether its catalog's name is also a database's.
    roles = ["--role", "admin:db", "--role", "read:lake"]
    token = Nunatak(folder).text("access", "add", "engine", *roles).strip()
    with serving(folder) as running:
        yield SimpleNamespace(url=running.url, token=token)


@pytest.fixture(scope="module")
def flink(served):
    catalog = f"""CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'rest',
        'uri' = '{served.url}', 'credential' = 'engine:{served.token}',
        'default-database' = 'db', 'cache-enabled' = 'false')"""
    with running_flink(catalog, "USE CATALOG lake", "CREATE DATABASE IF NOT EXISTS db") as running:
        yield running


@pytest.fixture
def ours(served, tmp_path):
    """Gives a statement's rows as lists."""

    def run(statements):
        place = ["--catalog-uri", served.url, "-o", f"token={served.token}"]
        return [list(row.values()) for row in Nunatak(tmp_path).json(*place, "sql", statements)]

    return run


def create_ticks(flink, name, count, per_second):
    flink.run(
        f"""CREATE TEMPORARY TABLE {name} (n INT) WITH ('connector' = 'datagen',
        'rows-per-second' = '{per_second}', 'fields.n.kind' = 'sequence',
        'fields.n.start' = '0', 'fields.n.end' = '{count - 1}')""",
        "stream",
    )


def upserted_until(last):
    return sorted([n % KEYS, n] for n in range(max(0, last + 1 - KEYS), last + 1))


@pytest.mark.parametrize("version", [2, pytest.param(3, marks=pytest.mark.full_size)])
def test_we_read_and_compact_while_flink_upserts(flink, ours, table, version):
    count = 1200
    flink.run(
        f"""CREATE TABLE {table} (id INT, n INT, PRIMARY KEY (id) NOT ENFORCED)
        WITH ('format-version' = '{version}', 'write.upsert.enabled' = 'true')"""
    )
    create_ticks(flink, f"{table}_ticks", count, 200)
    seen = set()
    with ThreadPoolExecutor() as pool:
        insert = f"INSERT INTO {table} SELECT MOD(n, {KEYS}), n FROM {table}_ticks"
        job = pool.submit(flink.run, insert, "stream")
        while not job.done():
            rows = ours(f"FROM {table} ORDER BY id")
            last = max((n for _, n in rows), default=-1)
            assert rows == upserted_until(last)
            seen.add(last)
            ours(REWRITE.format(table))
        job.result()
    expected = upserted_until(count - 1)
    assert ours(f"FROM {table} ORDER BY id") == expected
    assert sorted(flink.rows(f"SELECT JSON_ARRAY(id, n) FROM {table}")) == expected
    history = ours(f"SELECT operation FROM {table}.snapshots ORDER BY committed_at")
    assert len(seen) > 2
    assert " replace overwrite" in " ".join(operation for (operation,) in history)


@pytest.mark.full_size
@pytest.mark.parametrize(("version", "file_format"), [(2, "avro"), (2, "orc"), (3, "parquet")])
def test_we_read_and_change_a_table_of_flinks_retractions(flink, ours, table, version, file_format):
    """A group comes with its second row, changes with each, and goes with its fifth."""
    flink.run(
        f"""CREATE TABLE {table} (part STRING, id INT, n BIGINT,
            PRIMARY KEY (part, id) NOT ENFORCED)
        PARTITIONED BY (part)
        WITH ('format-version' = '{version}', 'write.format.default' = '{file_format}')"""
    )
    create_ticks(flink, f"{table}_ticks", 45, 20)
    flink.run(
        f"""INSERT INTO {table} SELECT 'a b/' || CAST(MOD(id, 2) AS STRING), id, COUNT(*)
        FROM (SELECT MOD(n, 10) AS id FROM {table}_ticks)
        GROUP BY id HAVING COUNT(*) BETWEEN 2 AND 4""",
        "stream",
    )
    assert ours(f"SELECT id, n FROM {table} ORDER BY id") == [[i, 4] for i in range(5, 10)]
    ours(f"UPDATE {table} SET n = 0 WHERE id = 5; DELETE FROM {table} WHERE part = 'a b/0'")
    query = f"SELECT JSON_ARRAY(id, n) FROM {table}"
    assert sorted(flink.rows(query)) == [[5, 0], [7, 4], [9, 4]]
    ours(REWRITE.format(table))
    assert sorted(flink.rows(query)) == [[5, 0], [7, 4], [9, 4]]


# Our type and value; how Flink shows it as text.
VALUES = [
    ("BOOLEAN", "true", "TRUE"),
    ("BIGINT", "-9007199254740993", "-9007199254740993"),
    ("FLOAT", "1.5", "1.5"),
    ("DECIMAL(9, 2)", "-12.34", "-12.34"),
    ("DECIMAL(38, 10)", "1234567890123456789.0123456789", "1234567890123456789.0123456789"),
    ("DATE", "DATE '1969-12-31'", "1969-12-31"),
    ("TIME", "TIME '01:02:03'", "01:02:03"),
    ("TIMESTAMP_NTZ", "'1969-12-31 23:59:58.123456'", "1969-12-31 23:59:58.123456"),
    ("TIMESTAMPTZ", "'2024-05-18 14:10:00.000001+00'", "2024-05-18 14:10:00.000001"),
    ("STRING", "'æ雪'", "æ雪"),
    ("BINARY", "'ab'::BLOB", "ab"),
    ("ARRAY<INT>", "[1, NULL]", "[1, NULL]"),
    ("MAP<STRING, INT>", "MAP {'k': 1}", "{k=1}"),
    ("STRUCT<a: INT, b: STRING>", "{'a': 1, 'b': 'x'}", "(1, x)"),
]


@pytest.mark.full_size
@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
@pytest.mark.parametrize("version", [2, 3])
def test_flink_reads_and_copies_our_types_and_deletes(flink, ours, table, version, file_format):
    columns = ", ".join(f"c{i} {kind}" for i, (kind, _, _) in enumerate(VALUES))
    values = ", ".join(value for _, value, _ in VALUES)
    for name in (table, f"{table}_copy"):
        ours(
            f"""CREATE TABLE {name} (id INT, {columns}) PARTITIONED BY (day(c8), truncate(1, c9))
            TBLPROPERTIES ('format-version' = '{version}', 'write.format.default' = '{file_format}',
                'write.delete.mode' = 'merge-on-read')"""
        )
    ours(
        f"""INSERT INTO {table} VALUES (1, {values}), (2, {values});
        INSERT INTO {table} (id) VALUES (3); DELETE FROM {table} WHERE id = 2"""
    )
    texts = ", ".join(f"CAST(c{i} AS STRING)" for i in range(len(VALUES)))
    assert sorted(flink.rows(f"SELECT JSON_ARRAY(id, {texts}) FROM {table}")) == [
        [1, *(text for _, _, text in VALUES)],
        [3],
    ]
    flink.run(f"INSERT INTO {table}_copy SELECT * FROM {table}")
    assert ours(f"FROM {table}_copy ORDER BY id") == ours(f"FROM {table} ORDER BY id")
    assert ours(
        f"SELECT id FROM {table}_copy WHERE c9 = 'æ雪' AND c3 < 0 AND c7 < '1970-01-01'"
    ) == [[1]]


@pytest.mark.full_size
def test_flink_follows_our_appends_across_a_compaction(flink, ours, table):
    ours(f"CREATE TABLE {table} AS SELECT 0 AS id")
    [[first]] = ours(f"SELECT snapshot_id FROM {table}.snapshots")
    options = f"""'streaming' = 'true', 'monitor-interval' = '200ms',
        'starting-strategy' = 'INCREMENTAL_FROM_SNAPSHOT_ID', 'start-snapshot-id' = '{first}'"""
    with ThreadPoolExecutor() as pool:
        query = f"SELECT id FROM {table} /*+ OPTIONS({options}) */"
        job = pool.submit(flink.rows, query, "stream", 6)
        for i in range(1, 6):
            ours(f"INSERT INTO {table} VALUES ({i}); {REWRITE.format(table)}")
        assert sorted(job.result()) == list(range(6))
