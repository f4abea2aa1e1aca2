"""A rewrite keeps the rows' order and reuses pages, and its files are as if written afresh."""

import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 50_000
COLUMNS = "id long, text string, kind string, amount double, tags list<int>"
METRICS = ["record_count", "value_counts", "null_value_counts", "nan_value_counts"]
METRICS += ["lower_bounds", "upper_bounds"]


def seeded_rows(draw):
    return [
        {
            "id": i,
            "text": f"{draw.getrandbits(64):x}",
            "kind": draw.choice(["a", "b", None]),
            "amount": draw.choice([None, draw.random()]),
            "tags": draw.choice([None, [], [i, None]]),
        }
        for i in range(ROWS)
    ]


def table_of(lake, name, rows, version):
    table = lake.create_table(name, COLUMNS, properties={"format-version": str(version)})
    table.append(pa.Table.from_pylist(rows))
    return table


def only_file(lake, name):
    [task] = lake.load_table(name).scan().plan_files()
    return Path(task.file.file_path.removeprefix("file://"))


def metrics(lake, name):
    [found] = lake.sql(f"SELECT {', '.join(METRICS)} FROM {name}.files")
    return [found["record_count"]] + [
        {key: value for key, value in dict(found[metric]).items() if key < 100}
        for metric in METRICS[1:]
    ]


def change(lake, kind, ids, rows):
    """Gives the rows that the table must have."""
    listed = ", ".join(map(str, ids))
    if kind == "delete":
        lake.sql(f"DELETE FROM db.t WHERE id IN ({listed})")
        return [row for row in rows if row["id"] not in ids]
    if kind == "update":
        lake.sql(f"UPDATE db.t SET kind = 'new', amount = 7 WHERE id IN ({listed})")
    else:
        lake.sql(f"""MERGE INTO db.t t USING unnest([{listed}]) s(id) ON t.id = s.id
                     WHEN MATCHED THEN UPDATE SET kind = 'new', amount = 7""")
    return [row | {"kind": "new", "amount": 7} if row["id"] in ids else row for row in rows]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("kind", ["update", "merge", "delete"])
def test_seeded_changes(lake, kind, version):
    draw = random.Random(f"{kind} {version}")
    rows = seeded_rows(draw)
    table_of(lake, "db.t", rows, version)
    last_change = {}
    for number, ids in enumerate([{0}, {19_999, 20_000}, set(draw.sample(range(ROWS), 30))], 2):
        rows = change(lake, kind, ids, rows)
        last_change |= dict.fromkeys(ids, number)
    table_of(lake, "db.fresh", rows, version)

    ours, fresh = only_file(lake, "db.t"), only_file(lake, "db.fresh")
    expected = pq.read_table(fresh)
    assert pq.read_table(ours, columns=expected.column_names).equals(expected)
    assert metrics(lake, "db.t") == metrics(lake, "db.fresh")
    if version == 2 and kind != "delete":
        assert ours.read_bytes() == fresh.read_bytes()  # So the page index is the same too.
    if version == 3:
        lineage = lake.sql("SELECT id, _row_id, _last_updated_sequence_number AS n FROM db.t")
        assert all(
            (row["_row_id"], row["n"]) == (row["id"], last_change.get(row["id"], 1))
            for row in lineage
        )
    assert lake.load_table("db.t").maintenance.check(deep=True).findings == []


def test_a_deleted_value_is_nowhere_in_the_new_file(lake):
    rows = [{"id": i, "text": "zz secret" if i == 5 else f"t{i % 9}"} for i in range(ROWS)]
    plain = {"write.parquet.compression-codec": "snappy"}  # It leaves a new word as it is.
    lake.create_table("db.t", "id long, text string", properties=plain).append(
        pa.Table.from_pylist(rows)
    )
    assert b"secret" in only_file(lake, "db.t").read_bytes()
    lake.sql("DELETE FROM db.t WHERE id = 5")
    assert b"secret" not in only_file(lake, "db.t").read_bytes()


def test_a_table_that_names_no_codec_gets_zstd(lake):
    lake.create_table("db.t", "id long")
    lake.sql("ALTER TABLE db.t UNSET TBLPROPERTIES ('write.parquet.compression-codec')")
    lake.sql("INSERT INTO db.t VALUES (1)")
    assert pq.read_metadata(only_file(lake, "db.t")).row_group(0).column(0).compression == "ZSTD"
