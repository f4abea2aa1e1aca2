"""Other libraries' frames, in and out."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nunatak.exceptions import CorruptError, NotFoundError, UnsupportedError, ValidationError
from nunatak.expressions import EqualTo, In

OSLO = ZoneInfo("Europe/Oslo")
NOON = datetime(2024, 7, 1, 12, 0, 0, 123456)
# What goes in, the type that a new table gives it, and the value.
ORDINARY = [
    (pa.int8(), "int", -128),
    (pa.uint16(), "int", 65535),
    (pa.uint32(), "long", 2**32 - 1),
    (pa.uint64(), "decimal(20, 0)", 2**64 - 1),
    (pa.float16(), "float", 1.5),
    (pa.string_view(), "string", "longer than twelve bytes: æ"),
    (pa.large_string(), "string", ""),
    (pa.binary_view(), "binary", b"\0\xff" * 9),
    (pa.dictionary(pa.int8(), pa.string()), "string", "kind"),
    (pa.timestamp("s"), "timestamp", NOON.replace(microsecond=0)),
    (pa.timestamp("ns"), "timestamp", NOON),
    (pa.timestamp("ns", "Europe/Oslo"), "timestamptz", NOON.replace(tzinfo=OSLO)),
    (pa.date64(), "date", date(1969, 12, 31)),
    (pa.time64("ns"), "time", time(23, 59, 59, 999999)),
    (pa.decimal128(38, 10), "decimal(38, 10)", Decimal("-1234567890123456789012345678.0123456789")),
    (pa.uuid(), "uuid", UUID(int=2**127 + 5)),
    (pa.large_list(pa.uint8()), "list<int>", [1, None, 255]),
    (pa.list_(pa.float32(), 2), "list<float>", [0.5, 2.0]),
    (pa.list_view(pa.timestamp("ns")), "list<timestamp>", [NOON]),
    (pa.map_(pa.string(), pa.int16()), "map<string, int>", [("a", 1)]),
]


def _column(kind, value):
    stored = value.bytes if isinstance(value, UUID) else value
    return pa.array([stored, None], kind)


def test_ordinary_types_lose_nothing(lake):
    frame = pa.table({f"c{i}": _column(kind, value) for i, (kind, _, value) in enumerate(ORDINARY)})
    table = lake.create_table("db.t", frame.schema)
    table.append(frame)
    assert [str(field.field_type) for field in table.schema().fields] == [t for _, t, _ in ORDINARY]
    for rows in (table.scan().to_pylist(), table.scan().to_arrow().to_pylist()):
        assert list(rows[0].values()) == [value for _, _, value in ORDINARY]
        assert set(rows[1].values()) == {None}
    for i, (_, name, value) in enumerate(ORDINARY):
        if "<" not in name:
            assert table.scan(EqualTo(f"c{i}", value)).count() == 1, name


def test_nanoseconds_are_kept_in_v3_and_refused_before(lake):
    frame = pd.DataFrame({"at": [pd.Timestamp("2024-01-01 00:00:00.000000001", tz="UTC")]})
    with pytest.raises(ValidationError, match="'at'"):
        lake.create_table("db.old", frame).append(frame)
    table = lake.create_table("db.new", frame, properties={"format-version": 3})
    table.append(frame)
    pd.testing.assert_frame_equal(table.scan().to_pandas(), frame)
    assert table.scan(EqualTo("at", frame["at"][0])).count() == 1
    assert (
        table.scan(In("at", frame["at"].dt.tz_convert(None).to_numpy() + np.arange(2))).count() == 1
    )


@pytest.mark.parametrize(
    "frame",
    [
        pa.table({"n": pa.array([2**63], pa.uint64())}),
        pa.table({"n": [1.5]}),
        pl.DataFrame({"n": ["many"]}),
        pd.DataFrame({"n": [timedelta(milliseconds=1500)]}),
    ],
)
def test_a_value_that_does_not_fit_names_its_column(lake, frame):
    table = lake.create_table("db.t", "n long")
    with pytest.raises(ValidationError, match="'n'"):
        table.append(frame)
    assert table.refresh().snapshots() == []


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"took": pl.Series([object()], dtype=pl.Object)}),
        pl.DataFrame({"took": pl.Series([2**100], dtype=pl.Int128)}),
        pd.DataFrame({"took": pd.period_range("2024-01", periods=2, freq="M")}),
        pd.DataFrame({"n": [1]}, pd.period_range("2024-01", periods=1, freq="M", name="took")),
    ],
)
def test_a_type_that_iceberg_lacks_names_its_column(lake, frame):
    with pytest.raises(UnsupportedError, match="'took'"):
        lake.create_table("db.t", frame)


def test_an_index_that_differs_from_its_column_is_refused(numbers):
    with pytest.raises(ValidationError, match="index and the column 'id'"):
        numbers.append(pd.DataFrame({"id": [1]}, pd.Index([2], name="id")))


def test_the_conversions_that_are_not_exact(lake):
    table = lake.create_table("db.t", "narrow float, zoned timestamptz, n double")
    table.append(pd.DataFrame([{"narrow": 0.1, "zoned": NOON, "n": np.nan}]))
    stored = [float(np.float32(0.1)), NOON.replace(tzinfo=UTC), None]
    assert list(table.scan().to_pylist()[0].values()) == stored


def test_other_libraries_values_as_constants(numbers):
    assert numbers.scan(In("text", pa.array(["row 1", "row 2"]))).count() == 2
    for count_of_units in (np.timedelta64(5, "ns"), np.datetime64(5, "ps")):
        with pytest.raises(TypeError, match="cannot be a constant"):
            numbers.delete(EqualTo("id", count_of_units))
    with pytest.raises(TypeError, match="a time is a datetime"):
        numbers.scan(as_of="2024-01-01").count()


@pytest.mark.parametrize(
    "make",
    [
        lambda: pd.DataFrame({"id": [0, 1, 2], "kind": pd.Categorical(["z", "a", None])})[
            lambda f: f.id > 0
        ],
        lambda: pd.DataFrame({"id": [1, 2], "kind": ["a", None]}).set_index("id"),
        lambda: pd.DataFrame({"id": [1, 2], "kind": ["a", None]}).set_index("id", drop=False),
        lambda: (
            pd.DataFrame({"id": [1, 2], "kind": ["a", None]})
            .set_index(["id", "kind"])
            .assign(id=[1, 2])
        ),
        lambda: pd.DataFrame({"id": [1.0, 2.0], "kind": ["a", None]}, index=[7, 3]),
        lambda: pl.DataFrame(
            {"kind": ["a", None], "id": [1, 2]}, {"kind": pl.Categorical, "id": pl.UInt8}
        ),
        lambda: pl.LazyFrame({"id": [1, 2], "kind": pl.Series(["a", None], dtype=pl.Enum(["a"]))}),
        lambda: duckdb.sql("SELECT * FROM (VALUES (1, 'a'), (2, NULL)) t(id, kind)"),
        lambda: pa.table({"id": [0, 1, 2], "kind": ["z", "a", None]}).slice(1).to_reader(1),
    ],
)
def test_each_library_writes(lake, make):
    table = lake.create_table("db.t", "id long, kind string")
    assert table.append(make()).rows_added == 2
    assert table.scan().to_pylist() == [{"id": 1, "kind": "a"}, {"id": 2, "kind": None}]


def test_each_library_reads_a_scan_as_it_is(numbers):
    scan = numbers.scan("id < 15", ["id"])
    assert pa.table(scan)["id"].to_pylist() == pl.DataFrame(scan)["id"].to_list()
    assert duckdb.sql("SELECT count(*), sum(id) FROM scan").fetchall() == [(15, 105)]
    assert duckdb.sql("SELECT count(*) FROM numbers").fetchall() == [(40,)]


def test_one_table_streams_into_another(lake, numbers):
    copy = lake.create_table("db.copy", numbers.schema())
    copy.append(numbers.scan("id >= 35"))
    assert [row["id"] for row in copy.scan()] == [35, 36, 37, 38, 39]


def test_a_stream_that_fails_midway_commits_nothing(numbers, tmp_path):
    def batches():
        yield pa.record_batch({"id": [100]})
        raise RuntimeError("the source broke")

    files = set(tmp_path.rglob("*.parquet"))
    with pytest.raises(ValidationError, match="the source broke"):
        numbers.append(
            pa.RecordBatchReader.from_batches(pa.schema([("id", pa.int64())]), batches())
        )
    assert numbers.refresh().scan().count() == 40
    assert set(tmp_path.rglob("*.parquet")) == files


@pytest.mark.parametrize(
    "read",
    [
        lambda scan: scan.to_arrow(),
        lambda scan: scan.to_polars(),
        lambda scan: list(scan.to_arrow_batch_reader()),
        lambda scan: scan.to_pylist(),
    ],
)
def test_a_broken_read_raises_our_own_error(numbers, tmp_path, read):
    damaged, missing, *_ = tmp_path.rglob("*.parquet")
    damaged.write_bytes(b"x" * damaged.stat().st_size)
    missing.unlink()
    with pytest.raises((CorruptError, NotFoundError), match=r"\.parquet"):
        read(numbers.scan())


def test_variants_and_shapes_cross_as_text_and_as_arrow(lake):
    v3 = {"format-version": 3}
    table = lake.create_table("db.t", "v variant, g geometry", properties=v3)
    table.append(pa.table({"v": ['{"a": [1, 2.5, null]}'], "g": ["POINT (0 0)"]}))
    rows = table.scan().to_arrow()
    copy = lake.create_table("db.copy", rows, properties=v3)
    copy.append(rows)
    assert copy.schema() == table.schema()
    point = bytes.fromhex("0101000000") + bytes(16)
    assert copy.scan().to_pylist() == [{"v": {"a": [1, 2.5, None]}, "g": point}]


def test_a_zoned_constant_means_its_instant(lake):
    table = lake.create_table("db.t", "at timestamptz")
    table.append(pa.table({"at": [datetime(2024, 7, 1, 10, tzinfo=UTC)]}))
    assert table.scan(EqualTo("at", datetime(2024, 7, 1, 12, tzinfo=OSLO))).count() == 1
