"""Workbooks, Avro and Parquet, as other libraries write them."""

from datetime import UTC, date, datetime, time, timedelta

import fastavro
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from nunatak.exceptions import NunatakError, UnsupportedError, ValidationError

SALES = [
    {"id": 1, "zip": "01067", "day": date(2024, 2, 29), "at": datetime(2024, 3, 31, 14, 30, 5),
     "opens": time(8, 15), "paid": True, "sum": 1234.5, "note": 'a, "b"\nc'},
    {"id": 2, "zip": "10115", "day": date(1999, 12, 31), "at": None,
     "opens": None, "paid": False, "sum": -0.1, "note": "Łomża"},
]  # fmt: skip


def rows_of(lake, name="db.t"):
    return lake.load_table(name).scan().to_pylist()


def by_openpyxl(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def by_xlsxwriter(**options):
    def write(path, rows):
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet()
            codes = {date: "dd/mm/yyyy", datetime: "m/d/yy h:mm", time: "h:mm AM/PM"}
            formats = {kind: book.add_format({"num_format": code}) for kind, code in codes.items()}
            for i, row in enumerate(rows):
                for j, value in enumerate(row):
                    sheet.write(i, j, value, formats.get(type(value)))

    return write


@pytest.mark.parametrize("title", [[], [["Sales, March"], []]])
@pytest.mark.parametrize(
    "write",
    [by_openpyxl, by_xlsxwriter(constant_memory=True), by_xlsxwriter(date_1904=True)],
    ids=["shared strings", "inline strings", "dates from 1904"],
)
def test_a_workbook_keeps_its_values(lake, tmp_path, write, title):
    write(tmp_path / "a.xlsx", [*title, list(SALES[0]), *(list(row.values()) for row in SALES)])
    lake.load("db.t", tmp_path / "a.xlsx")
    assert rows_of(lake) == SALES


def test_sheets_formulas_and_formats(lake, tmp_path, caplog):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover").write_column(0, 0, ["n", 1])
        sheet = book.add_worksheet("Detail")
        sheet.write_row(0, 0, ["rich", "twice", "joined", "zip", "code"])
        sheet.write_rich_string(1, 0, "a ", book.add_format({"bold": True}), "bold", " word")
        sheet.write_formula(1, 1, "=2*3", None, 6)
        sheet.write_formula(1, 2, '="x"&"y"', None, "xy")
        sheet.write_number(1, 3, 1067, book.add_format({"num_format": "00000;@"}))
        sheet.write_string(1, 4, "1,234")
    lake.load("db.cover", path)
    assert "Detail" in caplog.text
    lake.load("db.t", path, sheet="detail")
    assert rows_of(lake) == [
        {"rich": "a bold word", "twice": 6, "joined": "xy", "zip": "01067", "code": "1,234"}
    ]
    with pytest.raises(ValidationError, match="Cover, Detail"):
        lake.load("db.t", path, sheet="Missing")


def test_a_formula_that_was_never_computed_is_refused(lake, tmp_path):
    by_openpyxl(tmp_path / "a.xlsx", [["n"], ["=1+1"]])
    with pytest.raises(ValidationError, match="cell A2: its formula has no stored result"):
        lake.load("db.t", tmp_path / "a.xlsx")


def test_a_placeholder_is_no_result(lake, tmp_path):
    by_xlsxwriter()(tmp_path / "a.xlsx", [["n"], ["=1+1"]])
    with pytest.raises(ValidationError, match="no stored result"):
        lake.load("db.t", tmp_path / "a.xlsx")


def test_text_in_a_workbook_stays_text(lake, tmp_path):
    by_openpyxl(tmp_path / "a.xlsx", [["a", " b", "c", "d"], ["1.10", " y", 1.234, "2,5"]])
    lake.load("db.t", tmp_path / "a.xlsx")
    assert rows_of(lake) == [{"a": "1.10", "b": " y", "c": 1.234, "d": "2,5"}]
    lake.load("db.u", tmp_path / "a.xlsx", decimal_mark=",")
    assert [(row["c"], row["d"]) for row in rows_of(lake, "db.u")] == [(1.234, 2.5)]


def test_a_query_reads_the_old_calendar_as_a_load_does(lake, tmp_path):
    spark = {"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": ""}
    days = pa.table({"d": pa.array([-719164], pa.date32())}, metadata=spark)
    pq.write_table(days, tmp_path / "a.parquet")
    assert lake.sql(f"FROM '{tmp_path}/*.parquet'").to_pylist() == [{"d": date(1, 1, 1)}]


def write_avro(path, kind, values, **options):
    schema = {"type": "record", "name": "r", "fields": [{"name": "v", "type": kind}]}
    with path.open("wb") as file:
        fastavro.writer(file, schema, [{"v": value} for value in values], **options)
    return path


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2", "xz"])
def test_avro_codecs(lake, tmp_path, codec):
    lake.load("db.t", write_avro(tmp_path / "a.avro", "long", range(9000), codec=codec))
    assert [row["v"] for row in rows_of(lake)] == list(range(9000))


@pytest.mark.parametrize(
    ("kinds", "values", "stored"),
    [
        (["null", "int", "long"], [None, 7, 2**40], [None, 7, 2**40]),
        (["int", "double"], [7, 0.5], [7.0, 0.5]),
        (["long", "string", "boolean"], [7, "a", True], ["7", "a", "true"]),
    ],
)
def test_avro_unions(lake, tmp_path, kinds, values, stored):
    lake.load("db.t", write_avro(tmp_path / "a.avro", kinds, values))
    assert [row["v"] for row in rows_of(lake)] == stored


def test_a_union_that_would_lose_digits_is_refused(lake, tmp_path):
    with pytest.raises(NunatakError, match="9007199254740993"):
        lake.load("db.t", write_avro(tmp_path / "a.avro", ["long", "double"], [2**53 + 1]))


def test_a_duration_is_its_seconds(lake, tmp_path):
    waits = {"whole": pa.array([3600], pa.duration("s")), "fine": [timedelta(milliseconds=1500)]}
    pq.write_table(pa.table(waits), tmp_path / "a.parquet")
    lake.load("db.t", tmp_path / "a.parquet")
    assert rows_of(lake) == [{"whole": 3600, "fine": 1.5}]


def test_a_footer_that_counts_no_rows_is_read_by_its_row_groups(lake, tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"n": range(33)}), path)
    count_and_row_groups = b"\x16\x42\x19\x1c"  # In Thrift's compact form.
    assert path.read_bytes().count(count_and_row_groups) == 1
    path.write_bytes(path.read_bytes().replace(count_and_row_groups, b"\x16\x00\x19\x1c"))
    lake.load("db.t", path)
    assert len(rows_of(lake)) == 33


def test_int96_is_whole_or_refused(lake, tmp_path):
    def written(name, values):
        path = tmp_path / f"{name}.parquet"
        pq.write_table(
            pa.table({"t": values}), path, use_deprecated_int96_timestamps=True, store_schema=False
        )
        return path

    far = [datetime(1, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 1, 2, 3, 4, tzinfo=UTC)]
    lake.load("db.far", written("far", far), schema="t timestamptz")
    assert [row["t"] for row in rows_of(lake, "db.far")] == far

    with pytest.raises(UnsupportedError, match="negative day"):
        lake.load("db.far", written("farther", pa.array([-(10**18)], pa.timestamp("us"))))

    moment = pd.Timestamp("2024-03-01 12:00:00.123456789")
    fine = written("fine", pa.array([moment], pa.timestamp("ns")))
    with pytest.raises(ValidationError, match="nanoseconds"):
        lake.load("db.t", fine)
    with pytest.raises((ValidationError, UnsupportedError), match="nanoseconds"):
        lake.load_table("db.far").add_files([str(fine)])
    lake.load("db.t", fine, properties={"format-version": "3"})
    assert lake.load_table("db.t").scan().to_arrow()["t"][0].value == moment.value
