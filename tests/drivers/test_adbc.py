"""What ADBC has beyond PEP 249."""

import subprocess
import sys
import threading

import adbc_driver_manager as manager
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from adbc_driver_manager import AdbcStatusCode as Status

from nunatak import __version__, adbc

ODD = 'a"b.c`; --'


@pytest.fixture
def connection(lake, warehouse):
    with adbc.connect(warehouse, autocommit=True) as opened:
        yield opened


@pytest.fixture
def cursor(connection):
    with connection.cursor() as opened:
        yield opened


def status_of(call, *arguments, **options):
    with pytest.raises(manager.Error) as raised:
        call(*arguments, **options)
    return raised.value.status_code


def ids(*numbers):
    return pa.table({"id": pa.array(numbers, pa.int64())})


def test_each_mode_of_ingest(cursor, stored, versions):
    def ingest(rows, mode, name="t"):
        return cursor.adbc_ingest(name, rows, mode, db_schema_name="db")

    assert status_of(ingest, ids(1), "append") == Status.NOT_FOUND
    assert ingest(ids(1, 2), "create") == 2
    assert status_of(ingest, ids(9), "create") == Status.ALREADY_EXISTS
    assert ingest(ids(3).to_batches()[0], "append") == 1
    assert ingest(ids(4), "create_append") == 1
    assert status_of(ingest, pa.table({"other": [1]}), "append") == Status.INVALID_ARGUMENT
    assert stored("db.t") == [(1,), (2,), (3,), (4,)]
    assert ingest(pa.table({"text": ["a"]}), "replace") == 1
    assert stored("db.t") == [("a",)]
    assert versions("db.t") == (4, 4)
    assert ingest(ids(5), "create_append", "u") == ingest(ids(5), "replace", "v") == 1
    assert stored("db.u") == stored("db.v") == [(5,)]


def test_a_replace_that_fails_leaves_the_table(cursor, stored):
    def batches():
        yield from ids(2).to_batches()
        raise OSError("the source broke")

    cursor.adbc_ingest("t", ids(1))
    with pytest.raises(manager.Error, match="the source broke"):
        rows = pa.RecordBatchReader.from_batches(ids().schema, batches())
        cursor.adbc_ingest("t", rows, "replace")
    assert stored("default.t") == [(1,)]


def test_ingest_is_part_of_the_transaction(lake, warehouse, stored):
    with adbc.connect(warehouse) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest("gone", ids(1), db_schema_name="db")
        connection.rollback()
        cursor.adbc_ingest("t", ids(1), db_schema_name="db")
        cursor.adbc_ingest("t", ids(2), "append", db_schema_name="db")
        assert connection.adbc_get_table_schema("t", db_schema_filter="db").names == ["id"]
        assert lake.list_tables("db") == []
        connection.adbc_connection.set_autocommit(True)
    assert lake.list_tables("db") == [("db", "t")]
    assert stored("db.t") == [(1,), (2,)]


def test_a_temporary_table(cursor, lake):
    cursor.adbc_ingest("t", ids(1), temporary=True)
    cursor.adbc_ingest("t", ids(2), "append", temporary=True)
    assert cursor.execute("SELECT sum(id) FROM t").fetchall() == [(3,)]
    assert status_of(cursor.adbc_ingest, "t", ids(3), "replace") == Status.ALREADY_EXISTS
    assert status_of(cursor.adbc_ingest, "t", ids(3), "append") == Status.ALREADY_EXISTS
    assert lake.sql("FROM information_schema.tables").to_pylist() == []


def test_names_stay_text(connection, cursor, lake):
    lake.create_namespace("db.eu")
    name = ODD.replace(".", " ")
    cursor.adbc_ingest(name, pa.table({ODD: [1]}), catalog_name="default", db_schema_name="db.eu")
    assert lake.list_tables("db.eu") == [("db", "eu", name)]
    connection.adbc_current_db_schema = "db.eu"
    assert connection.adbc_current_db_schema == "db.eu"
    assert connection.adbc_current_catalog == "default"
    assert connection.adbc_get_table_schema(name).names == [ODD]


def test_listings(connection, lake):
    lake.sql(
        "CREATE NAMESPACE empty; CREATE TABLE db.t (id BIGINT NOT NULL COMMENT 'key', at DATE);"
        "CREATE TABLE db.u (x INT); CREATE VIEW db.tv AS SELECT id FROM db.t"
    )

    def objects(**options):
        return connection.adbc_get_objects(**options).read_all().to_pylist()

    def tables(**options):
        return objects(db_schema_filter="d_", **options)[0]["catalog_db_schemas"][0][
            "db_schema_tables"
        ]

    assert objects(depth="catalogs") == [{"catalog_name": "default", "catalog_db_schemas": None}]
    assert objects(catalog_filter="other") == []
    assert objects(depth="db_schemas")[0]["catalog_db_schemas"] == [
        {"db_schema_name": name, "db_schema_tables": None} for name in ("db", "empty")
    ]
    assert [tuple(t.values()) for t in tables(depth="tables", table_name_filter="t%")] == [
        ("t", "TABLE", None, None),
        ("tv", "VIEW", None, None),
    ]
    assert [t["table_name"] for t in tables(table_types_filter=["VIEW"])] == ["tv"]
    keys = ("column_name", "ordinal_position", "remarks", "xdbc_type_name", "xdbc_is_nullable")
    assert [tuple(column[key] for key in keys) for column in tables()[0]["table_columns"]] == [
        ("id", 1, "key", "BIGINT", "NO"),
        ("at", 2, None, "DATE", "YES"),
    ]
    only = tables(column_name_filter="at")[0]["table_columns"]
    assert [column["ordinal_position"] for column in only] == [2]

    assert connection.adbc_get_table_types() == ["TABLE", "VIEW"]
    schema = connection.adbc_get_table_schema("t", db_schema_filter="db")
    assert schema == pa.schema([pa.field("id", pa.int64(), False), ("at", pa.date32())])
    assert connection.adbc_get_table_schema("tv", db_schema_filter="db").names == ["id"]
    assert status_of(connection.adbc_get_table_schema, "absent") == Status.NOT_FOUND
    info = connection.adbc_get_info()
    assert (info["vendor_name"], info["driver_version"]) == ("Nunatak", __version__)
    assert info["driver_adbc_version"] == 1_001_000


def test_a_query_for_each_row_of_parameters(cursor):
    rows = cursor.execute("SELECT range AS n FROM range(?)", ids(1, 2)).fetchall()
    assert rows == [(0,), (0,), (1,)]


def test_a_query_is_described_and_not_run(cursor):
    schema = cursor.adbc_execute_schema("SELECT error('ran')::INT AS a, ? AS b", ["x"])
    assert schema == pa.schema([("a", pa.int32()), ("b", pa.string())])
    assert status_of(cursor.adbc_execute_schema, "DROP TABLE t") == Status.NOT_IMPLEMENTED


def test_statuses(connection, cursor, warehouse):
    assert status_of(cursor.execute, "SELEC 1") == Status.INVALID_ARGUMENT
    assert status_of(cursor.execute, "FROM db.absent") == Status.NOT_FOUND
    assert status_of(cursor.execute, "CREATE NAMESPACE db") == Status.ALREADY_EXISTS
    assert status_of(cursor.execute, "SELECT ?, ?", [1]) == Status.INVALID_ARGUMENT
    assert status_of(connection.adbc_connection.commit) == Status.INVALID_STATE
    read_only = {"adbc.connection.readonly": "true"}
    assert status_of(connection.adbc_connection.set_options, **read_only) == Status.NOT_IMPLEMENTED
    assert status_of(cursor.adbc_execute_partitions, "SELECT 1") == Status.NOT_IMPLEMENTED
    assert status_of(adbc.connect, warehouse, threads="many") == Status.INVALID_ARGUMENT
    with manager.AdbcStatement(connection.adbc_connection) as statement:
        assert status_of(statement.execute_update) == Status.INVALID_STATE
        statement.set_options(**{"adbc.ingest.target_table": "t"})
        assert status_of(statement.execute_update) == Status.INVALID_STATE
    with pytest.raises(manager.ProgrammingError, match="zero"):
        cursor.execute("SELECT 1 // (range - 400000) FROM range(500000)").fetch_arrow_table()


@pytest.mark.parametrize("start", ["", "CREATE TABLE db.t AS "])
def test_cancel_stops_only_its_own_connection(connection, cursor, lake, start):
    stopped = threading.Event()

    def cancel():
        while not stopped.wait(0.05):
            cursor.adbc_cancel()

    endless = start + "SELECT max(hash(range)) AS n FROM range(1000000000000)"
    canceller = threading.Thread(target=cancel)
    canceller.start()
    try:
        assert status_of(lambda: cursor.execute(endless).fetchall()) == Status.CANCELLED
        with connection.adbc_clone() as other, other.cursor() as its:
            assert its.execute("SELECT count(hash(range)) FROM range(30000000)").fetchall()
    finally:
        stopped.set()
        canceller.join()
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]
    assert lake.list_tables("db") == []


def test_rows_outlive_their_connection(warehouse):
    with (
        manager.AdbcDatabase(driver=adbc.driver_path(), warehouse=str(warehouse)) as database,
        manager.AdbcConnection(database) as connection,
        manager.AdbcStatement(connection) as statement,
    ):
        statement.set_sql_query("FROM range(1000000)")
        rows, _ = statement.execute_query()
    assert pa.table(rows).num_rows == 1_000_000


def test_pandas_and_polars(lake, warehouse, stored):
    with adbc.connect(warehouse) as connection:
        pd.DataFrame({"id": [1]}).to_sql("t", connection, schema="db", index=False)
        pd.DataFrame({"id": [2]}).to_sql(
            "t", connection, schema="db", index=False, if_exists="replace"
        )
        pl.DataFrame({"id": [3]}).write_database("db.t", connection, if_table_exists="append")
        assert pd.read_sql("FROM db.t ORDER BY id", connection)["id"].tolist() == [2, 3]
    assert stored("db.t") == [(2,), (3,)]


def test_the_library_needs_nothing_of_python(warehouse):
    symbols = subprocess.check_output(["ldd", "-r", adbc.driver_path()], text=True)
    assert "undefined symbol" not in symbols and "libpython" not in symbols
    script = (
        "import sys; from adbc_driver_manager import dbapi\n"
        "with dbapi.connect(sys.argv[1], db_kwargs={'warehouse': sys.argv[2]}) as connection:\n"
        "    print(connection.execute('SELECT 42').fetchall(), 'nunatak' in sys.modules)"
    )
    command = [sys.executable, "-c", script, adbc.driver_path(), warehouse]
    assert subprocess.check_output(command, text=True) == "[(42,)] False\n"
