"""Shredding, bounds and reading only some paths change no answer, on seeded documents."""

import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

PATHS = ["v.a", "v.b", "v.c.a", "v.c", "v['d e']", "v.a[0]", "variant_get(v, '$.c.b')", "v.no", "v"]
TESTS = [
    *("TRY_CAST({} AS BIGINT) = 12", "TRY_CAST({} AS INT) > 25", "TRY_CAST({} AS DOUBLE) <= 11.5"),
    *("TRY_CAST({} AS DECIMAL(9, 2)) IN (3, 20.25)", "TRY_CAST({} AS DECIMAL(9, 0)) = 21"),
    *("{}::STRING = 's12'", "{}::STRING > 's2'", "{}::STRING LIKE '[%'", "{}::STRING <> '12'"),
    *("TRY_CAST({} AS BOOLEAN)", "TRY_CAST({} AS INT) IS NULL", "{} IS NOT NULL"),
]


def documents(draw, count):
    start = draw.randrange(30)

    def number():
        return start + draw.randrange(4)

    kinds = [
        number,
        lambda: number() << 40,
        lambda: number() + 0.25,
        lambda: number() + draw.choice([0.5, 0.25]),
        lambda: f"s{number()}" + draw.choice(["", "é" * 30]),
        lambda: draw.random() < 0.5,
        lambda: [f"s{number()}"],
        lambda: None,
    ]
    usual = {key: draw.choice(kinds) for key in ("a", "b", "d e")}
    odd = draw.choice([0, 0, 0.2])

    def value(key):
        return (draw.choice(kinds) if draw.random() < odd else usual[key])()

    def document(depth):
        if draw.random() < odd:
            return draw.choice([{}, 12, None, [1]])
        fields = {key: value(key) for key in usual if draw.random() < 0.9}
        return fields | ({"c": document(1)} if depth == 0 else {})

    return [None if draw.random() < 0.05 else json.dumps(document(0)) for _ in range(count)]


def create(lake, name, properties):
    return lake.create_table(
        name, "id long, v variant", properties={"format-version": "3"} | properties
    )


@pytest.mark.parametrize("seed", range(4))
def test_seeded_queries(lake, seed):
    draw = random.Random(seed)
    shreds = {"write.parquet.shred-variants": "true", "write.delete.mode": "merge-on-read"}
    tables = [
        create(lake, "db.plain", {"write.metadata.metrics.default": "none"}),
        create(lake, "db.bounded", {}),
        create(lake, "db.shredded", shreds | {"write.parquet.variant-inference-buffer-size": "5"}),
    ]
    for first in range(0, 600, 100):
        rows = pa.table({"id": range(first, first + 100), "v": documents(draw, 100)})
        for table in tables:
            table.append(rows)
    names = ["db.plain", "db.bounded", "db.shredded"]
    for name in names:
        lake.sql(f"DELETE FROM {name} WHERE id % 7 = 0 AND TRY_CAST(v.a AS INT) > 10")
    for _ in range(60):
        shown = draw.choice(["to_json({})", "variant_typeof({})", "{}::STRING", "{} IS NULL"])
        where = draw.choice(TESTS).format(draw.choice(PATHS[:-1]))
        query = f"SELECT id, {shown.format(draw.choice(PATHS))} AS x FROM {{}} WHERE {where}"
        query += " ORDER BY id"
        plain, *others = (list(lake.sql(query.format(name))) for name in names)
        assert others == [plain, plain], query


@pytest.fixture
def events(lake):
    table = create(lake, "db.t", {"write.parquet.shred-variants": "true"})
    for first in (0, 10, 20):
        bodies = [json.dumps({"at": {"n": i}, "s": f"s{i}"}) for i in range(first, first + 10)]
        table.append(pa.table({"id": range(first, first + 10), "v": bodies}))
    return sorted(
        (Path(task.file.file_path.removeprefix("file://")) for task in table.scan().plan_files()),
        key=lambda path: pq.read_table(path, columns=["id"])["id"][0].as_py(),
    )


def test_a_filter_on_a_path_skips_files(lake, events):
    for path in (events[0], events[2]):
        path.write_bytes(b"")
    for where in ["v.at.n::INT = 13", "variant_get(v, '$.at.n', 'double') BETWEEN 12.5 AND 13"]:
        assert list(lake.sql(f"SELECT id FROM db.t WHERE {where}")) == [{"id": 13}]


def test_other_paths_are_not_read(lake, events):
    chunks = pq.ParquetFile(events[1]).metadata.row_group(0).to_dict()["columns"]
    [text] = (one for one in chunks if one["path_in_schema"] == "v.typed_value.s.typed_value")
    with events[1].open("r+b") as file:
        file.seek(text["data_page_offset"])
        file.write(b"\xff" * 20)
    assert list(lake.sql("SELECT sum(v.at.n::INT) AS n FROM db.t")) == [{"n": 435}]
    with pytest.raises(Exception, match=events[1].name):
        list(lake.sql("SELECT v.s::STRING FROM db.t"))


def test_keys_that_differ_in_case_are_not_both_shredded(lake):
    table = create(lake, "db.t", {"write.parquet.shred-variants": "true"})
    table.append(pa.table({"id": [1], "v": ['{"ID": 1, "id": 2}']}))
    [task] = table.scan().plan_files()
    leaves = pq.ParquetFile(task.file.file_path.removeprefix("file://")).schema
    assert [one.path for one in leaves if one.path.count("typed_value") == 2] == [
        "v.typed_value.ID.typed_value"
    ]
    assert list(lake.sql("SELECT v['id']::INT AS n FROM db.t")) == [{"n": 2}]
