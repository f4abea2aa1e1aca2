"""Queries that skip work give what DuckDB does from all the rows, on seeded tables.

The shortcuts are aggregates from metadata, top-N, parts of structs, dictionaries, narrow
decimals, reading a filter's columns first, the bounds of pages, row groups in parts, pages that are
kept, and our own decoding of nested columns.
"""

import datetime
import math
import random
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nunatak.expressions._binding import AsInSql
from nunatak.expressions.parser import parse

PLACE = pa.struct([("x", pa.int32()), ("on", pa.bool_())])
ITEM = pa.struct([("name", pa.string()), ("sizes", pa.list_(pa.int64()))])
SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("part", pa.string()),
        ("n", pa.int32()),
        ("real", pa.float64()),
        ("money", pa.decimal128(9, 2)),
        ("huge", pa.decimal128(30, 0)),
        ("day", pa.date32()),
        ("flag", pa.bool_()),
        ("word", pa.string()),
        ("who", pa.struct([("name", pa.string()), ("age", pa.int64()), ("place", PLACE)])),
        ("items", pa.list_(ITEM)),
        ("notes", pa.map_(pa.string(), pa.float64())),
    ]
)
SCALARS = ["id", "part", "n", "real", "money", "huge", "day", "flag", "word", "late"]
FILTERS = [
    "true",
    "true",
    "part = 'p1'",
    "n > 20",
    "n IS NULL",
    "id BETWEEN 100 AND 9000",
    "id = 9999 OR n = 3",
    "n IN (1, 5, 44)",
    "real >= 0",
    "word = 'a very long word indeed 7'",
    "word <> 'w1' AND flag",
    "word LIKE 'w1%'",
    "word LIKE '%7' OR word IS NULL",
    "word LIKE '%indeed 1%'",
    "word LIKE '%1w%' OR word NOT LIKE '%d _2%' ESCAPE '!'",
    "word NOT IN ('w2', '')",
    "who.place.x < 5",
    "late = 7",
    "word IS NOT NULL",
    "who.name = 'w1' OR money > 0.1",
    "money IN (0.01, 0.05) OR huge < 0",
]
ONLY_IN_SQL = ["id % 3 = 0", "length(word) > 2", "upper(part) = 'P0'"]


def rows_of(draw, first_id, count):
    nulls = {name: draw.choice([0, 0, 0.3, 1]) for name in SCHEMA.names}
    start, spread = draw.randrange(-30, 30), draw.choice([1, 40, 5000])
    specials = draw.choice([[], [], [0.0, -0.0], [math.nan, math.inf]])
    part = draw.choice(["p0", "p1", "p2", None])

    def number():
        return start + draw.randrange(spread)

    def maybe(value):
        return None if draw.random() < 0.15 else value

    def some(make):
        return [make() for _ in range(draw.choice([0, 1, 3]))]

    def word():
        return draw.choice(["w", "w", "a very long word indeed "]) + str(number())

    def item():
        return maybe({"name": maybe(word()), "sizes": maybe(some(lambda: maybe(number())))})

    def place():
        return maybe({"x": maybe(number()), "on": maybe(number() % 2 == 0)})

    makers = {
        "n": number,
        "real": lambda: draw.choice([*specials, number() / 4, number() / 4]),
        "money": lambda: Decimal(number()).scaleb(-2),
        "huge": lambda: Decimal(number() * 10**22),
        "day": lambda: datetime.date(2020, 1, 1) + datetime.timedelta(number()),
        "flag": lambda: number() % 2 == 0,
        "word": word,
        "who": lambda: {"name": maybe(word()), "age": maybe(number()), "place": place()},
        "items": lambda: some(item),
        "notes": lambda: [(f"k{i}", maybe(i / 2)) for i in range(draw.randrange(3))],
    }
    columns = {
        name: [None if draw.random() < nulls[name] else make() for _ in range(count)]
        for name, make in makers.items()
    }
    ids = range(first_id, first_id + count)
    return pa.table({"id": ids, "part": [part] * count, **columns}, SCHEMA)


def add_foreign_file(draw, table, rows, path):
    pq.write_table(
        rows,
        path,
        row_group_size=draw.choice([700, 100_000]),
        max_rows_per_page=draw.choice([90, 3000]),
        dictionary_pagesize_limit=draw.choice([200, 1 << 20]),
        use_dictionary=draw.random() < 0.8,
        data_page_version=draw.choice(["1.0", "2.0"]),
        write_page_index=draw.random() < 0.5,
        write_statistics=draw.random() < 0.8,
        store_decimal_as_integer=draw.random() < 0.5,
    )
    table.add_files([path])


@pytest.fixture(params=range(6))
def world(request, lake, tmp_path):
    """The same rows as db.t, and as t in DuckDB."""
    draw = random.Random(request.param)
    properties = {"format-version": "3", "write.delete.mode": "merge-on-read"}
    table = lake.create_table("db.t", SCHEMA, properties=properties)
    parts = []
    for number, count in enumerate(draw.sample([1, 12, 300, 2500, 10_000], 5)):
        parts.append(rows_of(draw, sum(map(len, parts)), count))
        if number < 3:
            add_foreign_file(draw, table, parts[-1], tmp_path / f"{number}.parquet")
            continue
        if number == 3 and request.param % 2:
            lake.sql("ALTER TABLE db.t ADD PARTITION FIELD part")
        table.refresh().append(parts[-1])
    oracle = duckdb.connect()
    oracle.register("given", pa.concat_tables(parts))
    oracle.execute("SET threads = 1; CREATE SCHEMA db; CREATE TABLE db.t AS FROM given")
    statements = [
        "ALTER TABLE db.t ALTER COLUMN n TYPE bigint",
        "ALTER TABLE db.t ADD COLUMN late int DEFAULT 7",
        "INSERT INTO db.t (id, late) VALUES (20000, 9), (20001, NULL)",
        *(["DELETE FROM db.t WHERE id < 400 AND id % 5 = 0 OR n > 4900"] * (request.param % 3 > 0)),
    ]
    for statement in statements:
        lake.sql(statement)
        oracle.execute(statement)
    return draw, oracle


def comparable(rows):
    """The sign of a zero is left out, since SQL may give either of two equal values."""
    columns = [
        [repr(v + 0 if type(v) is float else v) for v in c.to_pylist()] for c in rows.columns
    ]
    return list(zip(*columns, strict=True))


def random_query(draw):
    where = draw.choice(FILTERS + ONLY_IN_SQL)
    a, b, c = (draw.choice(SCALARS) for _ in range(3))
    order = draw.choice(["", "DESC"]) + draw.choice(["", " NULLS FIRST"])
    limit = f"LIMIT {draw.choice([1, 10, 400])} OFFSET {draw.choice([0, 0, 5])}"
    totals = [f"min({a})", f"max({a})", f"max({b})", f"count({b})", "count(*)"]
    totals = ", ".join(draw.sample(totals, draw.randint(1, 4)))
    member = draw.choice(["who.name", "who.place.x", "who.place", "who.place.on"])
    return draw.choice(
        [
            f"SELECT * FROM db.t WHERE {where} ORDER BY {a} {order}, id {limit}",
            f"SELECT {a} FROM db.t WHERE {where} ORDER BY {a} {order} {limit}",
            f"SELECT {totals} FROM db.t WHERE {where}",
            f"SELECT {totals} FROM db.t",
            f"SELECT part, {totals} FROM db.t WHERE {where} GROUP BY ALL ORDER BY 1",
            f"SELECT {c}, {totals} FROM db.t GROUP BY ALL ORDER BY 1 LIMIT 50",
            f"SELECT {member}, count(who.age) FROM db.t WHERE {where} "
            "GROUP BY 1 ORDER BY 1 LIMIT 50",
        ]
    )


def test_queries(lake, world):
    draw, oracle = world
    for query in (random_query(draw) for _ in range(120)):
        expected = comparable(oracle.execute(query).to_arrow_table())
        assert comparable(lake.sql(query).to_arrow()) == expected, query


def test_scans(lake, world):
    draw, oracle = world
    for where in ["true", *draw.sample(FILTERS[2:], 5)]:
        rows = lake.load_table("db.t").scan(AsInSql(parse(where))).to_arrow()
        rows.validate(full=True)
        expected = oracle.execute(f"FROM db.t WHERE {where} ORDER BY id").to_arrow_table()
        assert comparable(rows.sort_by("id")) == comparable(expected), where


@pytest.mark.parametrize("seed", range(3))
def test_large_ordered_row_groups(lake, tmp_path, seed):
    draw = random.Random(seed)
    oracle = duckdb.connect().execute("CREATE SCHEMA db")
    oracle.execute("""CREATE TABLE db.t AS SELECT range AS id,
        CASE WHEN range % 70000 > 25000 THEN (range // 3)::int END AS rising,
        CASE WHEN range % 99991 = 7 THEN 'nan'::double ELSE -range / 4 END AS falling,
        lpad((range // 2)::text, 9, '0') AS text, (range * 0.01)::decimal(12, 2) AS money,
        {'word': 'w' || CASE WHEN range < 150000 THEN range % 9 ELSE range END, 'n': range} AS who
        FROM range(400000)""")
    rows = oracle.execute("FROM db.t").to_arrow_table()
    pq.write_table(
        rows,
        tmp_path / "rows.parquet",
        row_group_size=[400_000, 250_000, 90_001][seed],
        max_rows_per_page=[20_000, 7001, 20_000][seed],
        dictionary_pagesize_limit=100_000,
        data_page_version=["1.0", "2.0"][seed % 2],
    )
    properties = {"format-version": "3", "write.delete.mode": "merge-on-read"}
    table = lake.create_table("db.t", rows.schema, properties=properties)
    table.add_files([tmp_path / "rows.parquet"])
    for engine in (lake.sql, oracle.execute):
        engine(f"DELETE FROM db.t WHERE id % 11 = 0 AND {seed} > 0 OR id > 399990 + 5 * {seed}")
    for _ in range(25):
        at = draw.choice([20_000 * draw.randrange(21) - draw.randrange(2), draw.randrange(400_000)])
        where = draw.choice(
            [
                f"id BETWEEN {at} AND {at + 3}",
                f"rising = {at // 3} OR id = 5",
                f"rising IS NULL AND id >= {at}",
                f"falling > {-at / 4}",
                f"text <= '{at // 2:09}'",
                f"money <> {at / 100} AND who.n < {at}",
                "true",
            ]
        )
        key = draw.choice(["id", "rising", "falling", "text", "money"])
        order = draw.choice(["", "DESC", "NULLS FIRST", "DESC NULLS FIRST"])
        for query in (
            f"SELECT * FROM db.t WHERE {where} ORDER BY {key} {order}, id LIMIT 7",
            f"SELECT count(*), sum(money), count(DISTINCT who.word) FROM db.t WHERE {where}",
        ):
            expected = comparable(oracle.execute(query).to_arrow_table())
            assert comparable(lake.sql(query).to_arrow()) == expected, query
    in_order = oracle.execute("SELECT id FROM db.t ORDER BY id").to_arrow_table()["id"]
    assert lake.sql("SELECT id, text, who FROM db.t").to_arrow()["id"] == in_order


def test_a_file_that_changes_on_disk_is_not_served_from_memory(lake, tmp_path):
    def write(values):
        rows = pa.table({"n": values})
        pq.write_table(rows, tmp_path / "n.parquet", compression="none", use_dictionary=False)

    write([1, 2, 9])
    lake.create_table("db.t", "n long").add_files([tmp_path / "n.parquet"])
    for _ in range(4):
        assert list(lake.sql("SELECT sum(n) AS n FROM db.t")) == [{"n": 12}]
    write([1, 5, 9])
    assert list(lake.sql("SELECT sum(n) AS n FROM db.t")) == [{"n": 15}]


def test_many_short_columns(lake):
    columns = ", ".join(f"nullif(range * {n}, {n}) AS c{n}" for n in range(1, 121))
    rows = duckdb.sql(f"SELECT {columns} FROM range(25000)").to_arrow_table()
    table = lake.create_table("db.t", rows.schema)
    table.append(rows)
    assert table.scan().to_arrow().columns == rows.columns


def test_a_top_n_among_more_ties_than_it_holds(lake):
    lake.sql("CREATE TABLE db.t AS SELECT range AS id, range % 2 AS k FROM range(90000)")
    query = "SELECT id FROM db.t ORDER BY k DESC, id DESC LIMIT 2"
    assert [row["id"] for row in lake.sql(query)] == [89999, 89997]


def test_a_filter_never_sees_the_value_of_a_deleted_row(lake):
    lake.sql("""
        CREATE TABLE db.t (s string) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
        INSERT INTO db.t SELECT ['1', '2', 'no number'][1 + range % 3] FROM range(9000);
        DELETE FROM db.t WHERE s = 'no number'""")
    assert list(lake.sql("SELECT count(*) AS n FROM db.t WHERE s::int = 2")) == [{"n": 3000}]


@pytest.mark.parametrize(
    "rows",
    [
        "db.t WHERE try(json_array_length(s)) = 2",
        "db.t WHERE try(s ->> 0) = '1'",
        "db.t WHERE CASE WHEN json_valid(s) THEN json_array_length(s) END = 2",
        "(SELECT try(json_array_length(s)) AS n, id FROM db.t ORDER BY id LIMIT 6000) WHERE n = 2",
        "db.t WHERE try(list_transform([id], lambda x: json_array_length(s))[1]) = 2",
    ],
)
def test_a_function_that_fails_on_other_rows_is_right_on_these(lake, rows):
    lake.sql("""CREATE TABLE db.t AS
        SELECT range AS id, ['oops', '[1,2]'][1 + range % 2] AS s FROM range(6000)""")
    assert list(lake.sql(f"SELECT count(*) AS n FROM {rows}")) == [{"n": 3000}]


def test_files_that_cannot_matter_are_not_opened(lake, numbers):
    files = [task.file.file_path.removeprefix("file://") for task in numbers.scan().plan_files()]
    for path in files[1:3]:
        Path(path).write_bytes(b"")
    query = "SELECT min(id) AS a, max(id) AS b, count(text) AS n FROM db.numbers"
    assert list(lake.sql(query)) == [{"a": 0, "b": 39, "n": 40}]
    query = "SELECT text FROM db.numbers ORDER BY id DESC LIMIT 2"
    assert [row["text"] for row in lake.sql(query)] == ["row 39", "row 38"]
