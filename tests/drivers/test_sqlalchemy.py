from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pandas as pd
import polars as pl
import pytest
import sqlalchemy as sa
from sqlalchemy import orm

ODD = "select \"x\" `y` 'z'; -- ? :a %s"


@pytest.fixture
def engine(lake, warehouse):
    made = sa.create_engine(f"nunatak:///{warehouse}?threads=2")
    yield made
    made.dispose()


def test_pandas_gets_back_what_it_wrote(engine, versions):
    frame = pd.DataFrame(
        {
            "id": range(3000),
            ODD: ["'; DROP TABLE x; ${a}", None, "é"] * 1000,
            "ratio": [0.1, None, 1e300] * 1000,
            "flag": [True, False, True] * 1000,
            "at": pd.to_datetime(["2024-01-02 03:04:05.678901", None, None] * 1000),
            "zoned": pd.to_datetime(["2024-01-02 03:00+01:00"] * 3000, utc=True),
        }
    )
    assert frame.to_sql(ODD, engine, schema="db", index=False) == 3000
    back = pd.read_sql_table(ODD, engine, schema="db")
    pd.testing.assert_frame_equal(back, frame, check_dtype=False)
    frame.to_sql("plain", engine, schema="db")
    assert versions("db.plain") == (1, 1)
    query = sa.text("SELECT max(index) AS n FROM db.plain WHERE id < :id")
    assert pd.read_sql(query, engine, params={"id": 7})["n"].tolist() == [6]


def test_pandas_on_a_table_that_exists(engine, stored, lake):
    def write(values, through=engine, **options):
        pd.DataFrame({"id": values}).to_sql("t", through, index=False, **options)

    write([1])
    with pytest.raises(ValueError, match="already exists"):
        write([9])
    write([2, 3], if_exists="append", method="multi")
    assert stored("default.t") == [(1,), (2,), (3,)]
    write([4], if_exists="replace")
    with pytest.raises(pd.errors.DatabaseError), engine.begin() as connection:
        write([5, 6.5], connection, if_exists="delete_rows", chunksize=1)
    assert stored("default.t") == [(4,)]
    with pytest.raises(pd.errors.DatabaseError), engine.begin() as connection:
        write([1.5], connection, if_exists="replace", dtype={"id": sa.Integer})
    lake.sql("RESTORE TABLE default.t")
    assert stored("default.t") == [(4,)]


def test_polars(engine, warehouse):
    frame = pl.DataFrame({"id": [1, 2], "text": ["a", None], "day": [date(2024, 1, 2), None]})
    frame.write_database("db.t", f"nunatak:///{warehouse}")
    frame.write_database("db.t", engine, if_table_exists="append")
    assert pl.read_database("SELECT DISTINCT * FROM db.t ORDER BY id", engine).equals(frame)
    assert pl.read_database("SELECT count(*) FROM db.t", engine).item() == 4


def test_each_type(engine):
    values = {
        sa.SmallInteger(): 7,
        sa.BigInteger(): 2**62,
        sa.Float(): 0.1,
        sa.Double(): 0.1,
        sa.Numeric(): Decimal("1.000000001"),
        sa.Numeric(5, 2): Decimal("1.25"),
        sa.String(3): "abc",
        sa.Text(): "",
        sa.Boolean(): False,
        sa.LargeBinary(): b"\0",
        sa.Date(): date(2024, 1, 2),
        sa.Time(): time(1, 2),
        sa.DateTime(): datetime(2024, 1, 2, 3),
        sa.DateTime(timezone=True): datetime(2024, 1, 2, tzinfo=UTC),
        sa.Uuid(): UUID(int=1),
        sa.JSON(): {"a": [1]},
        sa.Enum("x", "y"): "y",
    }
    columns = [sa.Column(f"c{i}", kind) for i, kind in enumerate(values)]
    table = sa.Table("t", sa.MetaData(), *columns, schema="db")
    row = {column.name: value for column, value in zip(columns, values.values(), strict=True)}
    with engine.begin() as connection:
        table.create(connection)
        connection.execute(table.insert(), [row, row])
        assert connection.execute(table.select()).mappings().all() == [row, row]


def test_reflection(engine, lake):
    lake.sql(
        "CREATE NAMESPACE db.eu; CREATE TABLE db.eu.t (id BIGINT NOT NULL COMMENT 'key',"
        "price DECIMAL(9, 2), at TIMESTAMPTZ, tags MAP<STRING, INT>) IDENTIFIER FIELDS (id)"
        "COMMENT 'Sales'; CREATE VIEW db.eu.v COMMENT 'Ids' AS SELECT id FROM db.eu.t"
    )
    inspector = sa.inspect(engine)
    assert inspector.get_schema_names() == ["db", "db.eu"]
    assert inspector.get_table_names("db.eu") == ["t"]
    assert inspector.get_view_names("db.eu") == ["v"]
    assert inspector.get_view_definition("v", "db.eu") == "SELECT id FROM db.eu.t"
    assert inspector.has_table("v", "db.eu") and not inspector.has_table("t", "db")
    assert inspector.get_table_comment("v", "db.eu") == {"text": "Ids"}
    with pytest.raises(sa.exc.NoSuchTableError):
        inspector.get_columns("absent")

    metadata = sa.MetaData()
    metadata.reflect(engine, schema="db.eu", views=True)
    table = metadata.tables["db.eu.t"]
    assert (table.comment, table.c.id.comment, table.c.id.nullable) == ("Sales", "key", False)
    assert table.primary_key.columns.keys() == ["id"]
    assert metadata.tables["db.eu.v"].columns.keys() == ["id"]
    table.to_metadata(sa.MetaData(), schema="db").create(engine)
    assert lake.load_table("db.t").schema() == lake.load_table("db.eu.t").schema()
    with engine.connect() as connection:
        assert connection.execute(table.select()).all() == []


def test_expressions(engine, lake):
    lake.sql("CREATE TABLE db.t AS SELECT range AS id, 'a_' || range AS text FROM range(10)")
    t = sa.Table("t", sa.MetaData(), schema="db", autoload_with=engine)
    ids = sa.select(t.c.id).order_by(t.c.id)
    with engine.connect() as connection:

        def run(query):
            return connection.scalars(query).all()

        assert run(ids.limit(2).offset(3)) == [3, 4]
        assert run(ids.offset(8)) == [8, 9]
        assert run(ids.where(t.c.id.in_([1, 5]))) == [1, 5]
        assert run(ids.where(t.c.id.in_([]))) == []
        assert run(ids.where(t.c.text.endswith("_7", autoescape=True))) == [7]
        assert run(ids.where(t.c.id / 2 == 1.5, t.c.id // 2 == 1, t.c.id % 2 == 1)) == [3]
        assert run(sa.select(sa.func.count()).select_from(t).group_by(t.c.id < 3)) in (
            [3, 7],
            [7, 3],
        )


def test_the_orm_and_transactions(engine, lake, stored):
    class Base(orm.DeclarativeBase):
        pass

    class Trip(Base):
        __tablename__ = "trips"
        __table_args__ = {"schema": "db", "nunatak_partition_by": "city"}  # noqa: RUF012
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        city: orm.Mapped[str]

    Base.metadata.create_all(engine)
    assert [field.name for field in lake.load_table("db.trips").spec().fields] == ["city"]
    with orm.Session(engine) as session:
        session.add_all([Trip(id=i, city="Oslo") for i in range(3)])
        session.commit()
        session.get(Trip, 1).city = "Rome"
        session.delete(session.get(Trip, 2))
        session.commit()
        session.add(Trip(id=9, city="Lost"))
        session.flush()
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(sa.insert(Trip).values(id=5, city="Bern"))
    assert stored("db.trips") == [(0, "Oslo"), (1, "Rome"), (5, "Bern")]
    Base.metadata.drop_all(engine)
    assert lake.list_tables("db") == []


def test_what_is_refused(engine):
    with pytest.raises(sa.exc.CompileError, match="enforces no UniqueConstraint"):
        sa.Table("t", sa.MetaData(), sa.Column("a", sa.Integer, unique=True)).create(engine)
    with pytest.raises(sa.exc.ArgumentError, match="nunatak:///folder"):
        sa.create_engine("nunatak://lake")
    with engine.connect() as connection, pytest.raises(sa.exc.ProgrammingError, match="no table"):
        connection.exec_driver_sql("FROM db.absent")
