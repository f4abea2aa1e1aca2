"""sql --check"""

import json

import pytest

SOUND = """
CREATE NAMESPACE d;
CREATE TABLE d.a PARTITIONED BY (bucket(4, id)) AS SELECT id, fare FROM city.trips;
ALTER TABLE d.a CREATE TAG first;
ALTER TABLE d.a ADD COLUMN tip DOUBLE;
CREATE VIEW d.v AS SELECT tip FROM d.a;
CREATE TEMPORARY TABLE w LIKE d.v;
INSERT INTO w SELECT tip FROM d.v;
SELECT fare FROM d.a VERSION AS OF 'first';
MERGE WITH SCHEMA EVOLUTION INTO d.a USING (SELECT 1 AS id, 2 AS more) s ON a.id = s.id
WHEN MATCHED THEN UPDATE SET *;
COPY (SELECT more FROM d.a) TO 'out.csv';
UPDATE city.trips SET fare = 0;
CALL system.rewrite_data_files('city.trips', options => map('rewrite-all', 'true'));
DELETE FROM city.trips WHERE id = 1;
ALTER TABLE city.trips REWRITE COLUMN id AS STRING;
CALL system.expire_snapshots('city.trips', now());
CALL system.create_changelog_view('d.a');
SELECT _change_type FROM a_changes;
TRUNCATE TABLE city.trips;
BEGIN; ALTER TABLE city.trips RENAME TO d.b; CREATE VIEW d.u AS SELECT id FROM d.b; COMMIT;
DROP TABLE d.a; RESTORE TABLE d.a;
SELECT id FROM d.u UNION ALL SELECT table_name FROM information_schema.tables;
DROP TABLE d.b PURGE;
DROP NAMESPACE city;
DROP NAMESPACE d CASCADE;
"""


def _state(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("dialect", ["nunatak", "spark"])
def test_a_sound_script_passes_and_nothing_changes(trips, dialect):
    before = _state(trips.folder)
    done = trips.run("sql", "--check", "--dialect", dialect, SOUND)
    assert (done.stdout, done.stderr) == (b"", "Nothing would be refused\n")
    assert _state(trips.folder) == before
    trips.run("sql", "--dialect", dialect, SOUND)


def test_every_refusal_is_listed_with_its_place(nunatak):
    script = """CREATE TABLE t (id INT);
SELECT idd FROM t;
FROB (; SET dialect = 'spark';
SELECT "a;b", java_method('x') FROM t;
ALTER TABLE t DROP COLUMN nothing; ALTER TABLE t RENAME COLUMN id TO n;
INSERT INTO t (id) VALUES (${unset});
ATTACH 'other' AS other; CREATE NAMESPACE other.d; CREATE TABLE other.d.t (id INT);
DROP TABLE t; CALL system.expire_snapshots('t');
BEGIN; INSERT INTO other.d.t VALUES (1);
"""
    done = nunatak.attempt("sql", "--check", "--format", "json", stdin=script.encode())
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert [one["line"] for one in found] == [2, 3, 4, 5, 6, 8, 9]
    assert (found[0]["column"], done.returncode) == (8, 1)
    assert "java_method" in found[2]["message"]
    assert "no COMMIT" in found[-1]["message"]
    assert not list(nunatak.folder.iterdir())
    assert b"never closed" in nunatak.attempt("sql", "--check", "SELECT 1; SELECT 'a").stdout


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_xlsx('a')",
        "SELECT 1::inet",
        "SELECT current_setting('s3_region')",
        "SELECT (FROM range(3))",
        "SELECT 1 ORDER BY 'a'",
        "SELECT stor(1)",
        "SELECT " + "1 + " * 1100 + "1",
    ],
    ids=lambda query: query[:30],
)
def test_errors_give_no_advice_that_only_duckdb_takes(nunatak, query):
    message = nunatak.error("sql", query)
    assert not [word for word in ("INSTALL", "LOAD", "SET ", "store:") if word in message]
