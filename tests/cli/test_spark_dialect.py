"""Choosing the dialect, and variables."""

import os
import re

import pytest

from command import ROOT

SECOND = "SELECT array(10, 20)[1] AS n"


def value(nunatak, *arguments, **options):
    return (
        nunatak.run("sql", "--format", "csv", *arguments, **options).stdout.decode().splitlines()[1]
    )


def test_each_way_to_choose_it(nunatak):
    settings = nunatak.folder / nunatak.file("settings.yaml", "sql-dialect: spark\n")
    assert value(nunatak, SECOND) == "10"
    assert value(nunatak, SECOND, "--dialect", "spark") == "20"
    assert value(nunatak, f"SET dialect = 'spark'; SET x = 'it\\'s; so'; {SECOND}") == "20"
    assert value(nunatak, SECOND, env={**os.environ, "NUNATAK_SQL_DIALECT": "spark"}) == "20"
    configured = {**os.environ, "NUNATAK_CONFIG": str(settings)}
    assert value(nunatak, SECOND, env=configured) == "20"
    assert value(nunatak, SECOND, "--dialect", "nunatak", env=configured) == "10"
    assert "there are nunatak and spark" in nunatak.error("sql", SECOND, "--dialect", "x", code=2)


@pytest.mark.parametrize(
    ("expression", "meanings"),
    [
        ("concat('a', NULL)", "is NULL if any argument is, and here it skips NULLs"),
        ("CAST(1.5 AS INT)", "drops the fraction, and here it rounds"),
        ("[1, 2][1]", "counts from 0, and here it counts from 1"),
        ("row_number() OVER (ORDER BY 1)", "puts NULLs first, and here it puts them last"),
    ],
)
def test_a_script_for_spark_does_not_run_with_another_meaning(nunatak, expression, meanings):
    script = f"CREATE TABLE t (id INT) USING iceberg;\nSELECT {expression}"
    message = nunatak.error("sql", script)
    assert meanings in message and "line 2" in message and "--dialect spark" in message
    assert nunatak.text("sql", "SHOW TABLES", "--format", "json") == ""
    nunatak.run("sql", script, "--dialect", "nunatak")


@pytest.mark.parametrize("dialect", ["spark", "nunatak"])
def test_a_variable_in_quotes_stays_text(nunatak, dialect):
    given = [
        "--dialect",
        dialect,
        "--var",
        "who=O'Neil \\",
        "--var",
        "n=2",
        "--var",
        "more=1; SELECT 2",
    ]
    assert value(nunatak, "SELECT '${who}' || (${n} + 1) AS v", *given) == "O'Neil \\3"
    assert "only one statement" in nunatak.error("sql", "SELECT ${more}", *given)
    message = nunatak.error("sql", "SELECT 1;\n  SELECT '${n}', '${day}'", *given)
    assert "line 2, column 19: ${day} is a variable that nothing has set" in message


def test_the_manual_lists_every_function(nunatak):
    listed = (ROOT / "docs" / "spark.md").read_text().rpartition("\n\n")[2]
    shown = nunatak.text("sql", "SHOW FUNCTIONS", "--dialect", "spark", "--format", "csv")
    assert re.findall("`(.*?)`", listed) == shown.split()[1:]


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("CREATE TABLE t AS SELECT array(INTERVAL 1 DAY) AS i", "interval in the column 'i'"),
        ("FROM range(3) r INSERT INTO a SELECT * INSERT INTO b SELECT *", "several INSERTs"),
        ("CREATE TABLE t (a INT) STORED AS orc; ALTER TABLE t CHANGE COLUMN a b INT", "CHANGE"),
        ("CREATE TEMP VIEW v AS SELECT now(); SET TIME ZONE 'Asia/Tokyo'; FROM v", "its making"),
    ],
)
def test_what_would_have_another_meaning_is_refused_by_name(nunatak, script, named):
    assert named in nunatak.error("sql", script, "--dialect", "spark")
