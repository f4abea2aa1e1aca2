"""Whole queries, statements and views."""

from pathlib import Path

import pytest

from spark_dialect.both_engines import Tally
from tools.peers.spark import session_on

TABLES = [
    "CREATE NAMESPACE db",
    """CREATE TABLE db.t (id INT, g STRING, n INT, d DECIMAL(10, 2), s STRING, ts TIMESTAMP,
       a ARRAY<INT>, m MAP<STRING, INT>, p STRUCT<x: INT, y: STRING>) USING iceberg""",
    """INSERT INTO db.t VALUES
       (1, 'a', 1, 1.25, '12', TIMESTAMP '2024-01-01 10:00:00',
        array(1, 2), map('k', 1), struct(1, 'u')),
       (2, 'a', 2, -0.10, 'x y', TIMESTAMP '2024-01-02 23:30:00',
        array(3, NULL), map(), struct(NULL, 'v')),
       (3, 'b', 2, NULL, NULL, TIMESTAMP '2024-01-05 00:00:00', array(), NULL, NULL),
       (4, 'b', NULL, 7.00, '', NULL, NULL, map('k', 2, 'l', NULL), struct(1, 'u')),
       (5, 'b', 3, 99.99, '3', TIMESTAMP '2024-01-05 01:00:00',
        array(NULL), map('', 0), struct(2, NULL)),
       (6, NULL, 0, 0.01, 'é', TIMESTAMP '2023-12-31 00:00:00',
        array(1), map('z', 9), struct(0, 'w'))""",
    "CREATE TABLE db.u (id BIGINT, v STRING) USING iceberg",
    "INSERT INTO db.u SELECT /*+ COALESCE(1) */ * "
    "FROM VALUES (1, '1'), (2, '02'), (9, NULL), (NULL, '3')",
]

# After each, both engines have failed or both have the same rows.
CHANGES = [
    "INSERT INTO db.t (id, p, d) VALUES (7, named_struct('y', 'by name', 'x', 7), 1.005)",
    "INSERT INTO db.t (id, p, d) VALUES (7, named_struct('y', 7, 'x', 'by position'), 1.005)",
    "INSERT INTO db.t BY NAME SELECT 77 AS id, named_struct('y', 'by name', 'x', 7) AS p",
    "UPDATE db.t SET p = named_struct('y', '8', 'x', 9) WHERE id = 77",
    """MERGE INTO db.t USING (SELECT 78 AS i) ON id = i
       WHEN NOT MATCHED THEN INSERT (id, p) VALUES (i, named_struct('y', '8', 'x', 9))""",
    "INSERT INTO db.t (id, n) VALUES (8, '1')",
    "INSERT INTO db.t (id, s, ts) SELECT 8.9, 1.50, DATE '2024-05-05'",
    "INSERT INTO db.t BY NAME SELECT 'c' AS g, 9 AS id",
    "INSERT INTO db.t (id) VALUES (3000000000)",
    "UPDATE db.t SET p.y = upper(p.y), a = array_append(a, id), d = d / 3 WHERE t.id < 5",
    "UPDATE db.t x SET n = (SELECT max(id) FROM db.u) WHERE x.id IN (SELECT id FROM db.u)",
    "UPDATE db.t SET n = s WHERE id = 1",
    """MERGE INTO db.t t USING (SELECT id, v FROM db.u WHERE id IS NOT NULL) u
       ON t.id = u.id + 1
       WHEN MATCHED AND v = 2 THEN DELETE WHEN MATCHED THEN UPDATE SET t.s = concat(t.s, v)
       WHEN NOT MATCHED THEN INSERT (id, s) VALUES (id + 100, nvl(v, "none"))
       WHEN NOT MATCHED BY SOURCE AND g = 'c' THEN UPDATE SET n = -id""",
    "DELETE FROM db.t WHERE ts >= '2024-01-05' AND s LIKE '_'",
    "DELETE FROM db.t WHERE to_date(ts) = '2023-12-31' OR id = '7'",
    "ALTER TABLE db.t ADD COLUMN ps ARRAY<STRUCT<x: INT, y: INT>>",
    "INSERT INTO db.t (id, ps) VALUES (30, array(named_struct('y', 1, 'x', 2)))",
    "INSERT INTO db.t (id, ps) VALUES (31, array(struct(1, 2)))",
    "ALTER TABLE db.t DROP COLUMN ps",
    "DECLARE least_id = 2",
    "SET VAR least_id = (SELECT count(*) FROM db.u) - least_id + 1",
    "SET suffix=!",
    """CREATE TEMPORARY VIEW loud AS SELECT id, s || '${suffix}' AS s, 1Y AS tiny
       FROM db.t WHERE id > least_id""",
    "INSERT INTO db.t (id, s) SELECT id + 10, s || typeof(tiny + tiny) FROM loud",
    "ALTER TABLE db.t ADD COLUMNS (e DECIMAL, seen TIMESTAMP, local TIMESTAMP_NTZ)",
    "INSERT OVERWRITE db.t SELECT * EXCEPT (e, seen, local), d, ts, ts FROM db.t WHERE id <> 1",
]


@pytest.fixture
def tables(both):
    for statement in TABLES:
        both.run(statement)


def test_queries(both, tables):
    tally = Tally()
    lines = Path(__file__).with_name("queries.sql").read_text().splitlines()
    for query in (line for line in lines if not line.startswith("--")):
        is_ordered = "ORDER BY" in query.rpartition(")")[2]
        if (
            both.compare(query, tally, is_ordered)
            and both.our_names(query) != both.session.sql(query).columns
        ):
            tally.different.append(
                f"{both.our_names(query)} are called {both.session.sql(query).columns}"
            )
    tally.different += tally.refused
    tally.assert_none_different()
    assert tally.same == len(lines) - 1


def test_days_follow_the_clock_and_hours_do_not(both):
    both.run("SET TIME ZONE 'America/New_York'")
    tally = Tally()
    assert both.compare(
        """SELECT timestampadd(HOUR, 24, x), timestampadd(DAY, 1, x), x + INTERVAL 24 HOURS,
                  count(*) OVER (ORDER BY x RANGE INTERVAL 1 DAY PRECEDING)
           FROM VALUES (TIMESTAMP '2024-11-02 12:00'), (TIMESTAMP '2024-11-03 12:00') t(x)""",
        tally,
    ), tally


def test_changes(both, tables):
    tally = Tally()
    for statement in CHANGES:
        ours, theirs = both.ours(statement), both.theirs(statement)
        assert isinstance(ours, str) == isinstance(theirs, str), f"{statement}\n{ours}\n{theirs}"
        assert both.compare("SELECT * FROM db.t", tally), f"{statement}\n{tally}"


def test_files(both, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "_SUCCESS").write_text("not data")
    (tmp_path / "in" / "a.json").write_text(
        '{"z": 1, "when": "2024-01-01T00:00:00Z", "o": {"b": [1, 2.5], "a": null}}\n'
        '\n{"z": "x", "e": {}}\n[{"n": 5}, {"n": 6}]\n'
    )
    (tmp_path / "a.csv").write_text(
        "id,big,x,day,at,ok,s\n"
        '1,5000000000,1.5,2024-01-01,2024-01-01 10:00:00,true,"a,b"\n02,,2,,2024-01-02,FALSE,\n'
    )
    both.session.sql(
        "SELECT 1 AS n, TIMESTAMP '2024-01-01 10:00:00' AS ts, "
        "array(TIMESTAMP '2024-06-01') AS a, TIMESTAMP_NTZ '2024-06-01' AS l"
    ).write.parquet(str(tmp_path / "typed"))
    (tmp_path / "in" / "_hidden.json").write_text('{"n": 9}')
    (tmp_path / "odd.csv").write_bytes(
        b'a,A,,d\r\n"C:\\d","q\\"", "x",""\r\n\r\nNA,yes\n1,2,3,4,5\n'
    )
    (tmp_path / "long.csv").write_text('a\tb\n"say ""hi""\nagain"\t2\n')
    parts = both.session.sql("SELECT 1 AS a, '2024-01-01' AS day, '01' AS h, 'x' AS s")
    parts.write.partitionBy("day", "h", "s").parquet(str(tmp_path / "parts"))
    views = {
        "o": f"USING csv OPTIONS (path '{tmp_path}/odd.csv', header true, nullValue 'NA')",
        "p": f"(a STRING, b BOOLEAN) USING csv OPTIONS (path '{tmp_path}/odd.csv')",
        "q": f"""USING csv OPTIONS (path '{tmp_path}/long.csv', header true, multiLine true,
                 sep '\\t', escape '"', encoding 'UTF-8')""",
        "j": f"USING json OPTIONS (path '{tmp_path}/in')",
        "k": f"(n INT, `when` TIMESTAMP) USING json OPTIONS (path '{tmp_path}/in/a.json')",
        "c": f"USING csv OPTIONS (path '{tmp_path}/a.csv', header true, inferSchema 'true')",
        "h": f"USING csv OPTIONS (path = '{tmp_path}/a.csv', header = 'true')",
    }
    for name, definition in views.items():
        both.run(f"CREATE TEMPORARY VIEW {name} {definition}")
    paths = [
        f"{form}.`{tmp_path}/{path}`"
        for form, path in [
            ("json", "in"),
            ("json", "in/*.json"),
            ("parquet", "parts"),
            ("parquet", "parts/day=2024-01-01"),
            ("csv", "a.csv"),
            ("text", "a.csv"),
            ("parquet", "typed"),
        ]
    ]
    tally = Tally()
    for source in [*views, *paths]:
        query = f"SELECT * FROM {source}"
        assert both.compare(query, tally), tally
        assert both.our_names(query) == both.session.sql(query).columns


def test_each_engine_reads_the_other_s_views(spark, nunatak, tmp_path):
    ours = type(nunatak)(tmp_path)
    query = """SELECT g, split(concat_ws('|', sort_array(collect_list(s))), '\\\\|')[0] AS first,
               CAST(sum(d) AS INT), count(*) + 1
               FROM db.t LATERAL VIEW OUTER explode(a) e AS x GROUP BY g"""
    ours.run("sql", "--dialect", "spark", ";".join([*TABLES, f"CREATE VIEW db.ours AS {query}"]))
    session = session_on(spark.session, tmp_path, with_views=True)
    session.sql(f"CREATE VIEW db.theirs AS {query}")
    expected = session.sql(f"{query} ORDER BY g").toArrow().to_pylist()
    for view in ("db.ours", "db.theirs"):
        assert session.sql(f"SELECT * FROM {view} ORDER BY g").toArrow().to_pylist() == expected
        assert ours.arrow("sql", f"FROM {view} ORDER BY g NULLS FIRST").to_pylist() == expected


@pytest.mark.parametrize("window", ["sum(a) OVER ()", "rank() OVER (ORDER BY a)"])
def test_a_window_takes_no_alias_from_its_own_select(both, window):
    query = f"SELECT id AS a, {window} FROM range(3)"
    assert isinstance(both.theirs(query), str)
    assert '"a"' in both.ours(query).replace("'", '"')
