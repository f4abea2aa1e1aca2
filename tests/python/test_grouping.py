"""Our own GROUP BY gives what DuckDB's does, on seeded rows, in memory and spilled."""

import random

import duckdb
import pytest

import nunatak

ROWS = """SELECT range AS id,
    CASE WHEN hash(range, 1) % 9 > 0 THEN (hash(range, 2) % {spread})::int - 5 END AS n,
    (hash(range, 3) % 7)::bigint << 60 AS wide,
    CASE WHEN hash(range, 4) % 5 > 0 THEN hash(range, 5) % 2 = 0 END AS flag,
    ((hash(range, 6) % {spread}) * 0.25)::decimal(9, 2) AS money,
    CASE WHEN range % 4 > 0 THEN (hash(range, 7) % 40)::decimal(30, 3) * 1e20::hugeint END
        ::decimal(38, 3) AS huge,
    DATE '2024-01-01' + (hash(range, 8) % 30)::int AS day,
    ['', 'a', 'a' || chr(0), 'ab', NULL, 'twelve bytes', 'thirteen byte'][1 + range % 7] AS few,
    ['b', '', 'ab', NULL][1 + (hash(range, 9) % 4)::int] AS other,
    repeat('é', (hash(range, 10) % 40)::int) || hash(range, 11) % {spread} AS many,
    (hash(range, 12) % 1000)::double / 8 AS real
    FROM range({count})"""
KEYS = [
    *("id", "n", "wide", "flag", "money", "huge", "day", "few", "other", "many", "real"),
    *("n::smallint // 100", "(n % 3)::tinyint", "few::blob", "upper(other)", "1 + 1", "NULL::int"),
]
AGGREGATES = [
    *("count(*)", "count(n)", "count(few)", "sum(n)", "sum(wide)", "sum(money)", "sum(real)"),
    *("min(huge)", "max(day)", "min(real)", "max(flag)", "bool_and(flag)", "count_if(flag)"),
    *("avg(n)", "var_pop(n % 2) > 0", "min(many)", "count(*) FILTER (WHERE flag)"),
]
DISTINCT = [f"count(DISTINCT {key})" for key in KEYS[:11]] + ["sum(DISTINCT n)"]


def pair_with(lake, count, spread):
    oracle = duckdb.connect().execute("CREATE SCHEMA db")
    oracle.execute(f"CREATE TABLE db.t AS {ROWS.format(count=count, spread=spread)}")
    rows = oracle.execute("FROM db.t").to_arrow_table()
    table = lake.create_table("db.t", rows.schema)
    for part in (rows.slice(0, count // 3), rows.slice(count // 3)):
        table.append(part)
    return oracle


def assert_same(lake, oracle, query):
    """By the count of rows and a hash of their text."""
    summary = "SELECT count(*), sum(hash(t::text)) FROM {} t"
    width = len(oracle.sql(query).columns)
    names = ", ".join(f"c{i}" for i in range(width))
    oracle.register("ours", lake.sql(f"SELECT * FROM ({query}) q({names})").to_arrow())
    expected = oracle.execute(summary.format(f"(FROM ({query}) q({names}))")).fetchall()
    assert oracle.execute(summary.format("ours")).fetchall() == expected, query


def random_query(draw):
    keys = draw.sample(KEYS, draw.choice([1, 1, 2, 3]))
    where = draw.choice(["true", "true", "flag", "few <> 'ab'", "id < 0", "id % 100 = 0"])
    aggregates = draw.choice(
        [draw.sample(AGGREGATES, draw.randint(1, 3)), [draw.choice(DISTINCT)], []]
    )
    if aggregates and draw.random() < 0.15:
        return f"SELECT {', '.join(aggregates)} FROM db.t WHERE {where}"
    places = ", ".join(str(i + 1) for i in range(len(keys)))
    return f"SELECT {', '.join(keys + aggregates)} FROM db.t WHERE {where} GROUP BY {places}"


@pytest.mark.parametrize(("count", "spread"), [(3, 2), (5000, 30), (120_000, 30_000)])
def test_seeded_queries(lake, count, spread):
    oracle = pair_with(lake, count, spread)
    draw = random.Random(count)
    for _ in range(60):
        assert_same(lake, oracle, random_query(draw))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT DISTINCT few, other FROM db.t",
        "SELECT few FROM db.t UNION SELECT other FROM db.t",
        "SELECT few, flag, count(*) FROM db.t GROUP BY ROLLUP (few, flag)",
        "SELECT few, count(*) FROM db.t GROUP BY few, few",
        "SELECT count(DISTINCT few COLLATE nocase), count(DISTINCT n) FROM db.t",
        "SELECT id FROM db.t a WHERE n > (SELECT avg(n) FROM db.t b WHERE a.few = b.few)",
        "SELECT id FROM db.t a WHERE 2 < (SELECT count(DISTINCT n) FROM db.t b WHERE b.id < a.n)",
        """WITH RECURSIVE r(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM r,
            (SELECT few FROM db.t GROUP BY few HAVING few = 'a') WHERE k < 5) FROM r""",
        """WITH g AS MATERIALIZED (SELECT many, count(*) AS c FROM db.t GROUP BY 1)
            SELECT a.many, b.c FROM g a JOIN g b USING (many)""",
        "SELECT length(s), c FROM (SELECT repeat(other, 200000) s, count(*) c FROM db.t "
        "WHERE id < 40 GROUP BY 1)",
    ],
)
def test_among_other_operators(lake, query):
    assert_same(lake, pair_with(lake, 3000, 30), query)


def test_it_is_ours_that_runs(lake, numbers):
    query = "EXPLAIN ANALYZE SELECT text, count(*) FROM db.numbers GROUP BY 1"
    assert "Hash table: Nunatak" in str(list(lake.sql(query)))


def test_groups_that_outgrow_the_budget(tmp_path):
    lake = nunatak.connect(tmp_path, memory_bytes=64 << 20)
    key = "repeat('k', 60) || range % 1000000"
    groups = f"SELECT {key} AS k, count(*) AS n, sum(range) AS s FROM range(2500000) GROUP BY 1"
    query = f"SELECT count(*) AS g, sum(n * n) AS n, sum(s) AS s, max(k) AS k FROM ({groups})"
    assert list(lake.sql(query)) == [
        {"g": 10**6, "n": 6_500_000, "s": sum(range(2_500_000)), "k": "k" * 60 + "999999"}
    ]
