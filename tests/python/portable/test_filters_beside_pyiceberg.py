"""A filter reads and deletes the rows that it does in PyIceberg."""

import datetime
import itertools
import math
import pickle
import random

import pyarrow as pa
import pyiceberg.expressions as theirs
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions.parser import parse as their_parse

import nunatak.expressions as ours
from nunatak.exceptions import ValidationError
from nunatak.expressions.parser import parse

VALUES = {
    "x": [None, math.nan, 1.5, 100.0, 200.0],
    "n": [None, 1, 2],
    "s": [None, "tmp_a", "tmpl", "a%", "a\\b"],
}
ROWS = pa.Table.from_pylist(
    [
        {
            "id": number,
            **dict(zip(VALUES, row, strict=True)),
            "day": datetime.date(1970, 1, 1 + number % 3),
        }
        for number, row in enumerate(itertools.product(*VALUES.values()))
    ]
)
TESTS = [
    *(f"x {sign} 100.0" for sign in ("=", "!=", "<", "<=", ">", ">=")),
    *("100 < x", "x BETWEEN 1 AND 100", "x IN (1.5, 200.0)", "x NOT IN (1.5, 200.0)"),
    *("x IS NAN", "x IS NOT NAN", "x IS NULL", "n IS NOT NULL", "n IS NAN", "n IS NOT NAN"),
    *("n != 1", "n NOT IN (1)", "n NOT IN (1, 5)", "n IN (1, 2)", "day = 1", "day > '1970-01-02'"),
    *("s LIKE 'tmp_%'", "s NOT LIKE 'tmp_%'", "s LIKE 'tmp_'", r"s LIKE 'a\%'", r"s LIKE 'a\b%'"),
]


def _ids(scan):
    return sorted(scan.to_arrow()["id"].to_pylist())


@pytest.fixture
def both(lake, tmp_path):
    peer = SqlCatalog(
        "peer", uri=f"sqlite:///{tmp_path}/peer.db", warehouse=f"file://{tmp_path}/peer"
    )
    peer.create_namespace("db")
    tables = [catalog.create_table("db.t", ROWS.schema) for catalog in (lake, peer)]
    for table in tables:
        table.append(ROWS)
    return tables


def test_scans_give_the_same_rows(both):
    own, peer = both
    pick = random.Random(7).choice
    texts = [*TESTS, *(f"NOT ({test})" for test in TESTS)]
    texts += [
        f"{pick(['', 'NOT'])} ({pick(texts)} {pick(['AND', 'OR'])} {pick(texts)})"
        for _ in range(60)
    ]
    for text in texts:
        expected = _ids(peer.scan(text))
        assert _ids(own.scan(text)) == expected, text
        assert _ids(own.scan(their_parse(text))) == expected, text
        assert _ids(own.scan(pickle.loads(pickle.dumps(parse(text))))) == expected, text
        assert _ids(own.scan(~parse(text))) == _ids(peer.scan(~their_parse(text))), text


def test_deletes_take_the_same_rows(both):
    for text in [*TESTS, "NOT (x > 100)", "NOT (n IN (1, 5))", "x > 100 AND n = 1"]:
        left = []
        for table in both:
            start = table.current_snapshot().snapshot_id
            table.delete(text)
            left.append(_ids(table.scan()))
            table.manage_snapshots().rollback_to_snapshot(start).commit()
        assert left[0] == left[1], text


def test_a_datetime_beside_a_date_is_its_day(both):
    own, peer = both
    noon = datetime.datetime(1970, 1, 2, 12)
    late_in_the_west = datetime.datetime.fromisoformat("1970-01-01T23:00-05:00")
    for name in ("EqualTo", "LessThan", "GreaterThanOrEqual"):
        for moment in (noon, late_in_the_west):
            expected = _ids(peer.scan(getattr(theirs, name)("day", moment)))
            for module in (ours, theirs):
                assert _ids(own.scan(getattr(module, name)("day", moment))) == expected, name
    assert own.scan("day < TIMESTAMP '1970-01-02 12:00:00'").count() == 50
    assert own.delete(ours.LessThan("day", noon)).rows_deleted == 25


def test_where_pyiceberg_is_wrong(both):
    own, _ = both
    # It rounds the constant to 2.
    assert own.scan("n > 1.5").count() == own.scan("n = 2").count() == 25
    # It keeps a row that passes one side of an OR and is null on the other.
    own.delete("n = 1 OR s = 'tmpl'")
    assert own.scan("n = 1").count() == 0


def test_filters_that_pyiceberg_lacks(both):
    own, _ = both
    for text, rows in {
        "s LIKE '%_a'": 15,
        "s LIKE 'tmp_' ESCAPE '!'": 15,
        "s NOT LIKE '%p%'": 30,
        "n NOT BETWEEN 2 AND 3": 25,
        "day = DATE '1970-01-01'": 25,
        "x < 1e300": 45,
    }.items():
        assert own.scan(text).count() == rows, text


def test_filters_that_can_match_nothing_are_refused(both):
    own, _ = both
    with pytest.raises(ValidationError, match="IS NULL"):
        own.scan("n = NULL")
    with pytest.raises(ValidationError, match="IsNaN"):
        own.delete(ours.EqualTo("x", math.nan))


def test_a_long_chain_of_pyicebergs_is_taken(both):
    chain = theirs.AlwaysFalse()
    for number in range(400):
        chain = theirs.Or(chain, theirs.EqualTo("id", number))
    assert both[0].scan(chain).count() == len(ROWS)


def test_a_whole_number_that_no_float_holds_is_not_rounded(lake):
    table = lake.create_table("db.t", "id long, f float")
    table.append(pa.table({"id": [0, 1], "f": pa.array([2.0**24, 2.0**24 + 2], pa.float32())}))
    found = [
        _ids(table.scan(f"f {sign} {2**24 + 1}")) for sign in ("=", "!=", "<", "<=", ">", ">=")
    ]
    assert found == [[], [0, 1], [0], [0], [1], [1]]
