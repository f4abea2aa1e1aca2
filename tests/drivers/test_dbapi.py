"""PEP 249, for our own module and for the ADBC driver under its manager's."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import adbc_driver_manager.dbapi
import polars as pl
import pytest

from nunatak import adbc, dbapi
from nunatak.exceptions import CommitFailedException

NASTY = "'); DROP TABLE db.t; -- ${x} \\ ? :a $1 \0 é"
BOTH = {"dbapi": (dbapi.connect, dbapi), "adbc": (adbc.connect, adbc_driver_manager.dbapi)}
only_ours = pytest.mark.parametrize("driver", ["dbapi"])


@pytest.fixture(params=BOTH)
def driver(request):
    return request.param


@pytest.fixture
def errors(driver):
    return BOTH[driver][1]


@pytest.fixture
def connect(driver, lake, warehouse):
    lake.sql("CREATE TABLE db.t (id BIGINT NOT NULL, text STRING)")
    opened = []

    def cursor(**options):
        opened.append(BOTH[driver][0](warehouse=warehouse, **options))
        opened.append(opened[-1].cursor())
        return opened[-1]

    yield cursor
    for one in reversed(opened):
        one.close()


@pytest.fixture
def cursor(connect):
    return connect()


def test_changes_wait_for_the_commit(cursor, stored):
    cursor.execute("INSERT INTO db.t VALUES (?, ?)", (1, NASTY))
    assert cursor.execute("FROM db.t").fetchall() == [(1, NASTY)]
    assert stored("db.t") == []
    cursor.connection.commit()
    cursor.execute("DELETE FROM db.t")
    cursor.connection.rollback()
    cursor.execute("UPDATE db.t SET id = :id", {"id": 2})
    cursor.close()
    cursor.connection.close()
    assert stored("db.t") == [(1, NASTY)]


def test_row_counts(cursor):
    assert cursor.execute("INSERT INTO db.t SELECT range, 'a' FROM range(5)").rowcount == 5
    assert cursor.execute("UPDATE db.t SET text = 'b' WHERE id < ?", [2]).rowcount == 2
    assert cursor.execute("DELETE FROM db.t WHERE id > 9").rowcount == 0
    assert cursor.execute("FROM db.t ORDER BY id").rowcount == -1
    assert [column[0] for column in cursor.description] == ["id", "text"]
    assert cursor.fetchone() == (0, "b")
    assert cursor.fetchmany(3) == [(1, "b"), (2, "a"), (3, "a")]
    assert cursor.fetchall() == [(4, "a")]
    assert cursor.fetchone() is None


@pytest.mark.parametrize("dialect", ["nunatak", "spark"])
def test_many_inserts_are_one_snapshot(connect, dialect, stored, versions):
    cursor = connect(autocommit=True, dialect=dialect)
    rows = [(i, None if i % 3 else f"{NASTY}{i}") for i in range(5000)]
    cursor.executemany("INSERT INTO db.t (text, id) VALUES (?, ?)", [row[::-1] for row in rows])
    assert cursor.rowcount == 5000
    assert stored("db.t") == rows
    assert versions("db.t") == (1, 2)


def test_many_of_any_statement_are_one_commit(connect, stored, versions):
    cursor = connect(autocommit=True)
    cursor.executemany(
        "INSERT INTO db.t VALUES ((SELECT count(*) FROM db.t), upper(?))", [["a"], ["b"], ["c"]]
    )
    cursor.executemany(
        "UPDATE db.t SET text = :text WHERE id >= :id",
        [{"id": 1, "text": "x"}, {"text": "y", "id": 2}],
    )
    assert cursor.rowcount == 3
    assert stored("db.t") == [(0, "A"), (1, "x"), (2, "y")]
    assert versions("db.t") == (5, 3)


def test_many_overwrites_leave_the_last(connect, stored):
    connect(autocommit=True).executemany("INSERT OVERWRITE db.t VALUES (?, 'a')", [[1], [2]])
    assert stored("db.t") == [(2, "a")]


@pytest.mark.parametrize("values", ["(?, 'a')", "(? + 0, 'a')"])
def test_one_bad_row_stops_them_all(connect, errors, stored, values):
    cursor = connect(autocommit=True)
    with pytest.raises(errors.ProgrammingError, match="id"):
        cursor.executemany(f"INSERT INTO db.t VALUES {values}", [[1], [None], [3]])
    cursor.execute("INSERT INTO db.t VALUES (9, NULL)")
    assert stored("db.t") == [(9, None)]


@only_ours
def test_each_of_many_values_keeps_its_own_type(cursor, lake, stored):
    lake.sql("CREATE TABLE db.n (id BIGINT, amount DECIMAL(20, 2), nothing DATE)")
    rows = [(2**53 + 1, Decimal("1.5"), None), (2.0, 7, None), ("3", Decimal("0.25"), None)]
    cursor.executemany("INSERT INTO db.n VALUES (?, ?, ?)", rows)
    with pytest.raises(dbapi.ProgrammingError, match="amount"):
        cursor.executemany("INSERT INTO db.n VALUES (1, ?, NULL)", [[1], [Decimal("1e30")]])
    with pytest.raises(dbapi.ProgrammingError, match="another has 2"):
        cursor.executemany("INSERT INTO db.n (id) VALUES (?)", [[1], [1, 2]])
    with pytest.raises(dbapi.ProgrammingError, match="same parameters"):
        cursor.executemany("INSERT INTO db.n (id) VALUES (:a)", [{"a": 1}, {"b": 1}])
    assert cursor.executemany("INSERT INTO db.n (id) VALUES (?)", []).rowcount == 0
    cursor.connection.commit()
    assert stored("db.n", "id, amount") == [(2, 7), (3, 0.25), (2**53 + 1, 1.5)]


def test_values_come_back_as_they_went(cursor):
    row = (True, 2**40, 0.1, Decimal("-1.50"), b"\0\xff", date(1, 1, 1), time(1, 2, 3, 4))
    row += (datetime(2024, 1, 2, 3), datetime(2024, 1, 2, tzinfo=UTC), UUID(int=7), "")
    kinds = "BOOLEAN;BIGINT;DOUBLE;DECIMAL(9, 2);BINARY;DATE;TIME;TIMESTAMP;TIMESTAMPTZ;UUID;STRING"
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(kinds.split(";")))
    cursor.execute(f"CREATE TABLE db.v ({columns})")
    insert, nulls = f"INSERT INTO db.v VALUES ({', '.join('?' * len(row))})", (None,) * len(row)
    cursor.execute(insert, row)
    cursor.executemany(insert, [row, nulls])
    assert cursor.execute("FROM db.v ORDER BY c0").fetchall() == [row, row, nulls]


def test_what_cannot_be_rolled_back_runs_only_with_nothing_waiting(cursor, errors, lake):
    cursor.execute("FROM db.t").fetchall()
    cursor.execute("CREATE NAMESPACE other")
    assert lake.namespace_exists("other")
    cursor.execute("CREATE TABLE other.u AS SELECT 1 AS a")
    with pytest.raises(errors.NotSupportedError, match="commit first"):
        cursor.execute("DROP TABLE db.t")
    assert not lake.table_exists("other.u")
    cursor.connection.commit()
    cursor.execute("DROP TABLE db.t")
    assert (lake.table_exists("other.u"), lake.table_exists("db.t")) == (True, False)


def test_a_conflict_ends_the_transaction(cursor, driver, errors, lake, stored):
    lake.sql("INSERT INTO db.t VALUES (1, 'a')")
    cursor.execute("UPDATE db.t SET text = 'mine'")
    lake.sql("UPDATE db.t SET text = 'theirs'")
    with pytest.raises(errors.OperationalError) as raised:
        cursor.connection.commit()
    if driver == "adbc":
        assert raised.value.sqlstate == "40001"
    else:
        assert isinstance(raised.value.__cause__, CommitFailedException)
    assert cursor.execute("FROM db.t").fetchall() == stored("db.t") == [(1, "theirs")]


@only_ours
def test_the_rest_of_the_interface(cursor, warehouse, stored):
    assert (dbapi.apilevel, dbapi.paramstyle) == ("2.0", "qmark")
    cursor.execute("SELECT 1.5 AS a, 'x' AS a, DATE '2024-01-01' AS d, [{'k': 1}] AS l")
    codes = [column.type_code for column in cursor.description]
    assert codes[:3] == [dbapi.NUMBER, dbapi.STRING, dbapi.DATETIME] != codes[1:]
    assert list(cursor) == [(Decimal("1.5"), "x", date(2024, 1, 1), [{"k": 1}])]
    assert cursor.execute("DELETE FROM db.t").description is None
    with pytest.raises(dbapi.ProgrammingError, match="no rows"):
        cursor.fetchall()
    with pytest.raises(dbapi.ProgrammingError, match="no table"):
        cursor.execute("FROM parameters")
    with dbapi.connect(warehouse=warehouse) as kept:
        kept.execute("INSERT INTO db.t VALUES (1, 'kept')")
    with pytest.raises(ZeroDivisionError), dbapi.connect(warehouse=warehouse) as lost:
        lost.execute("INSERT INTO db.t VALUES (2, 'lost')")
        raise ZeroDivisionError
    assert stored("db.t") == [(1, "kept")]
    with pytest.raises(dbapi.InterfaceError, match="closed"):
        kept.cursor()


@only_ours
def test_rows_that_broke_off_do_not_seem_to_end(cursor):
    with pytest.raises(dbapi.ProgrammingError, match="zero"):
        cursor.execute("SELECT 1 // (range - 400000) FROM range(500000)").fetchall()
    with pytest.raises(dbapi.ProgrammingError):
        cursor.fetchall()


def test_polars_reads_from_a_connection(cursor, lake):
    lake.sql("INSERT INTO db.t VALUES (1, 'a'), (2, NULL)")
    frame = pl.read_database("FROM db.t ORDER BY id", cursor.connection)
    assert frame.rows() == [(1, "a"), (2, None)]
