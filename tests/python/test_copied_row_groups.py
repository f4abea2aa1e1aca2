"""Large files are rewritten by copying the columns that do not change, as if written afresh."""

import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nunatak

ROWS = 100_000
GROUP = 25_000
ROW = """i AS id, md5(i::text) || repeat('x', 40 * (i % 2)) || repeat('y', 9) AS text,
    CASE WHEN i % 3 > 0 THEN 'kind ' || i % 7 END AS kind, (i % 1000) / 4 AS amount,
    (CASE WHEN i = 60000 THEN 'nan' ELSE (-i)::text END)::float AS odd,
    (i * 0.01)::decimal(20, 2) AS price, i % 2 = 0 AS even, NULL::int AS nothing,
    CASE WHEN i % 5 > 0 THEN [i, NULL] END AS tags, {'a': i, 'b': 'b' || i % 9} AS pair"""
METRICS = ["record_count", "value_counts", "null_value_counts", "nan_value_counts"]
METRICS += ["lower_bounds", "upper_bounds"]


def create(lake, name, query=None, layout="", **properties):
    properties = {"write.parquet.row-group-limit": GROUP} | properties
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
    query = query or f"SELECT {ROW} FROM range({ROWS}) r(i)"
    lake.sql(f"CREATE TABLE {name} {layout} TBLPROPERTIES ({listed}) AS {query}")


def files_of(lake, name):
    tasks = lake.load_table(name).scan().plan_files()
    return [Path(task.file.file_path.removeprefix("file://")) for task in tasks]


def metrics(lake, name):
    [found] = lake.sql(f"SELECT {', '.join(METRICS)} FROM {name}.files")
    return [found["record_count"]] + [
        {key: value for key, value in dict(found[metric]).items() if key < 100}
        for metric in METRICS[1:]
    ]


def assert_sound(lake, name, expected):
    both = f"(FROM {name} EXCEPT ALL ({expected})) UNION ALL (({expected}) EXCEPT ALL FROM {name})"
    assert list(lake.sql(f"{both} LIMIT 3")) == []
    assert lake.load_table(name).maintenance.check(deep=True).findings == []


def damage(file, group, column):
    """Changes the last byte of a column chunk."""
    chunk = pq.read_metadata(file).row_group(group).column(column)
    data = bytearray(file.read_bytes())
    data[
        (chunk.dictionary_page_offset or chunk.data_page_offset) + chunk.total_compressed_size - 1
    ] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("mode", ["truncate(16)", "full"])
def test_seeded_changes_give_the_file_that_a_fresh_write_does(lake, version, mode):
    draw = random.Random(f"{version} {mode}")
    properties = {"format-version": version, "write.metadata.metrics.default": mode}
    create(lake, "db.t", **properties)
    create(lake, "db.model", **{"write.parquet.compression-level": 4})  # It copies nothing.
    last_change = {}
    for number, sets in enumerate(
        ["kind = 'new'", "pair.b = 'z', amount = -0.0", None, "id = id"], 2
    ):
        ids = [draw.randrange(ROWS) for _ in range(draw.choice([1, 3, 50]))]
        last_change |= dict.fromkeys(ids, number)
        for name in ("db.t", "db.model"):
            where = f"id IN ({', '.join(map(str, ids))})"
            lake.sql(
                f"UPDATE {name} SET {sets} WHERE {where}"
                if sets
                else f"""MERGE INTO {name} t
                         USING (SELECT * REPLACE ([7] AS tags) FROM {name} WHERE {where}) s
                         ON t.id = s.id WHEN MATCHED THEN UPDATE SET *"""
            )
    create(lake, "db.fresh", "FROM db.model", **properties)

    assert_sound(lake, "db.t", "FROM db.model")
    assert metrics(lake, "db.t") == metrics(lake, "db.fresh")
    if version == 2:
        [ours], [fresh] = files_of(lake, "db.t"), files_of(lake, "db.fresh")
        assert ours.read_bytes() == fresh.read_bytes()  # So the page index is the same too.
    else:
        lineage = lake.sql("SELECT id, _row_id, _last_updated_sequence_number AS n FROM db.t")
        assert [(row["_row_id"], row["n"]) for row in lineage] == [
            (i, last_change.get(i, 1)) for i in range(ROWS)
        ]


def test_a_delete_beside_updates_and_inserts(lake):
    create(lake, "db.t")
    create(lake, "db.before")
    lake.sql(f"""MERGE INTO db.t t USING unnest([5, 6, 30000, {ROWS}]) s(id) ON t.id = s.id
                 WHEN MATCHED AND s.id = 5 THEN DELETE WHEN MATCHED THEN UPDATE SET kind = 'new'
                 WHEN NOT MATCHED THEN INSERT (id) VALUES (id)""")
    assert_sound(
        lake,
        "db.t",
        f"""SELECT * REPLACE (if(id IN (6, 30000), 'new', kind) AS kind) FROM db.before
            WHERE id <> 5 UNION ALL BY NAME SELECT {ROWS} AS id""",
    )


def test_a_deleted_or_replaced_value_is_nowhere_in_the_new_file(lake):
    query = f"""SELECT i AS id, CASE i WHEN 5 THEN 'zz secret' WHEN 60000 THEN 'zz hidden'
                ELSE 't' || i % 9 END AS text FROM range({ROWS}) r(i)"""
    create(lake, "db.t", query, **{"write.parquet.compression-codec": "uncompressed"})
    lake.sql("DELETE FROM db.t WHERE id = 5")
    stored = files_of(lake, "db.t")[0].read_bytes()
    assert b"secret" not in stored and b"hidden" in stored
    lake.sql("UPDATE db.t SET text = '' WHERE id = 60000")
    assert b"hidden" not in files_of(lake, "db.t")[0].read_bytes()


@pytest.mark.parametrize("layout", ["PARTITIONED BY (bucket(1, id), side)", "SORTED BY (side, id)"])
def test_a_row_that_belongs_elsewhere_moves(lake, layout):
    create(lake, "db.t", "SELECT 0::long AS id, 0 AS side LIMIT 0", layout.partition("SORTED")[0])
    if layout.startswith("SORTED"):
        lake.sql("ALTER TABLE db.t WRITE ORDERED BY side, id")
    lake.sql(f"INSERT INTO db.t SELECT i, 0 FROM range({ROWS}) r(i)")
    lake.sql("UPDATE db.t SET side = 1 WHERE id = 7")
    assert_sound(lake, "db.t", f"SELECT i, (i = 7)::int FROM range({ROWS}) r(i)")
    assert [row["id"] for row in lake.sql("FROM db.t WHERE side = 1")] == [7]
    assert all(
        pq.read_table(file)["id"][-1].as_py() == 7 or 7 not in pq.read_table(file)["id"].to_pylist()
        for file in files_of(lake, "db.t")
    )


def test_the_table_s_schema_and_settings_of_today_are_followed(lake):
    create(
        lake,
        "db.t",
        f"SELECT i::int AS id, i::int AS n, i AS old, i AS gone FROM range({ROWS}) r(i)",
    )
    for change in [
        "ALTER COLUMN n TYPE bigint",
        "RENAME COLUMN old TO new",
        "DROP COLUMN gone",
        "ADD COLUMN more int",
    ]:
        lake.sql(f"ALTER TABLE db.t {change}")
    lake.sql("DELETE FROM db.t WHERE id = 0")
    assert_sound(lake, "db.t", f"SELECT i, i, i, NULL FROM range(1, {ROWS}) r(i)")
    lake.sql("ALTER TABLE db.t SET TBLPROPERTIES ('write.parquet.compression-codec' = 'snappy')")
    lake.sql("DELETE FROM db.t WHERE id = 1")
    footer = pq.read_metadata(files_of(lake, "db.t")[0])
    assert footer.schema.names == ["id", "n", "new", "more"]
    assert {footer.row_group(i).column(0).compression for i in range(4)} == {"SNAPPY"}


@pytest.mark.parametrize("version", [2, 3])
def test_compaction_copies_large_row_groups(lake, version):
    create(lake, "db.t", **{"format-version": version})
    for i in range(ROWS, ROWS + 5):
        lake.sql(f"INSERT INTO db.t SELECT {ROW} FROM (SELECT {i}::long AS i)")
    create(lake, "db.fresh", "FROM db.t")
    lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM db.t ORDER BY id"
    before = pa.table(lake.sql(lineage))
    lake.sql("CALL system.rewrite_data_files('db.t')")
    assert_sound(lake, "db.t", "FROM db.fresh")
    assert metrics(lake, "db.t") == metrics(lake, "db.fresh")
    assert pa.table(lake.sql(lineage)).equals(before)


def test_a_damaged_page_is_not_copied(lake):
    create(lake, "db.t")
    [file] = files_of(lake, "db.t")
    damage(file, group=2, column=1)
    with pytest.raises(nunatak.NunatakError, match=rf"{file.name}.*fails its checksum"):
        lake.sql("DELETE FROM db.t WHERE id = 5")
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize("mode", ["truncate(63)", "full"])
def test_awkward_values_keep_their_metrics(lake, mode):
    query = f"""SELECT i AS id, 0 AS n, md5(i::text)::uuid AS token,
        repeat('😀é', 20) || i % 50 AS wide, repeat(chr(1114111), 30) || i % 50 AS highest,
        unhex(repeat('ff', 70) || md5((i % 7)::text)) AS bytes,
        (CASE i WHEN 70000 THEN '-0.0' ELSE (i % 50)::text END)::double AS zero,
        parse_json('{{"a": ' || i || '}}') AS doc,
        ST_GeomFromText('POINT(1 ' || i % 9 || ')') AS spot
        FROM range({ROWS}) r(i)"""
    properties = {"format-version": 3, "write.metadata.metrics.default": mode}
    create(lake, "db.t", query, **properties, **{"write.parquet.shred-variants": "true"})
    before, rows = metrics(lake, "db.t"), pa.table(lake.sql("FROM db.t"))
    lake.load_table("db.t").update({"n": 1}, "id = 5")
    lake.load_table("db.t").update({"n": 0}, "id = 5")
    assert metrics(lake, "db.t") == before
    assert pa.table(lake.sql("FROM db.t")).equals(rows)
    assert lake.load_table("db.t").maintenance.check(deep=True).findings == []


def test_an_encrypted_file_is_written_afresh(tmp_path):
    (keys := tmp_path / "keys").write_text(f"main {'A' * 32}\n")
    lake = nunatak.connect(tmp_path / "lake", properties={"encryption.key-file": keys})
    lake.create_namespace("db")
    query = f"SELECT i AS id, 'secret' AS text FROM range({ROWS}) r(i)"
    plain = {"write.parquet.compression-codec": "uncompressed"}
    create(lake, "db.t", query, **plain, **{"encryption.key-id": "main"})
    lake.sql("UPDATE db.t SET id = id WHERE id = 5")
    assert b"secret" not in files_of(lake, "db.t")[0].read_bytes()
    assert_sound(lake, "db.t", query)


@pytest.mark.parametrize("target", [2_000_000, 5_000_000])
def test_maintain_settles_with_copied_row_groups(lake, target):
    create(lake, "db.t")
    for _ in range(6):
        lake.sql(f"INSERT INTO db.t FROM db.t LIMIT {ROWS}")
    lake.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ('write.target-file-size-bytes' = '{target}')")
    lake.load_table("db.t").maintenance.run()
    settled = files_of(lake, "db.t")
    lake.load_table("db.t").maintenance.run()
    assert files_of(lake, "db.t") == settled
    assert lake.load_table("db.t").scan().count() == 7 * ROWS
