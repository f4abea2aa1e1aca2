"""How a load reads users' files, and what it refuses."""

import gzip
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from command import numbered_csv

PLAIN = "id,city,fare\n1,Oslo,2.5\n2,São Paulo,\n"
ROWS = [{"id": 1, "city": "Oslo", "fare": 2.5}, {"id": 2, "city": "São Paulo", "fare": None}]


def _types(nunatak):
    return {each["name"]: each["type"] for each in nunatak.json("describe", "db.t")[0]["columns"]}


SPELLINGS = {
    "crlf": (PLAIN.replace("\n", "\r\n"),),
    "cr": (PLAIN.replace("\n", "\r"),),
    "byte-order mark": ("\ufeff" + PLAIN,),
    "no last line end": (PLAIN.rstrip(),),
    "blank lines": ("\n" + PLAIN.replace("\n", "\n\n"),),
    "semicolons": (PLAIN.replace(",", ";"),),
    "tabs": (PLAIN.replace(",", "\t"),),
    "excel's sep line": ("sep=:\n" + PLAIN.replace(",", ":"),),
    "spaces after commas": (PLAIN.replace(",", ", "),),
    "trailing commas": (PLAIN.replace("\n", ",\n"),),
    "all quoted": ('"id","city","fare"\n"1","Oslo","2.5"\n"2","São Paulo",""\n',),
    "gzip": (gzip.compress(PLAIN.encode()),),
    "zstd": (pa.compress(PLAIN.encode(), "zstd", asbytes=True),),
    "json lines": ("".join(json.dumps(row) + "\r\n" for row in ROWS),),
    "title": ('"Trips\r\n\rof; May\n' + PLAIN, "--skip", 3),
    "decimal comma": (PLAIN.replace(",", ";").replace(".", ","), "--decimal-comma"),
    "found title": ("Trips,,\n,,\n" + PLAIN,),
    "markdown fence": (f"```csv\n{PLAIN}```\n",),
    "trailer": (PLAIN + "Total,,2.5\n\n", "--skip-trailer", 1),
    "spaces": (PLAIN.replace("Oslo", " Oslo "), "--trim"),
    "null text": (PLAIN.replace(",\n", ",NA\n"), "--null", "NA"),
    "given delimiter": (PLAIN.replace(",", "^"), "--delimiter", "^"),
    "no header": (PLAIN.split("\n", 1)[1], "--no-header", "--schema=id int,city string,fare float"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_file(nunatak, spelling):
    content, *flags = SPELLINGS[spelling]
    nunatak.run("load", "db.t", nunatak.file("rows", content), *flags)
    assert nunatak.json("scan", "db.t") == ROWS


def test_inferred_types_lose_nothing(nunatak):
    columns = {
        "whole": ("1", "-2", "long"),
        "real": ("1", "2.5e3", "double"),
        "flag": ("TRUE", "false", "boolean"),
        "day": ("2024-02-29", "", "date"),
        "local": ("2024-01-01", "2024-01-01 10:00", "timestamp"),
        "instant": ("2024-01-01T10:00:00Z", "2024-01-01T10:00:00+02:00", "timestamptz"),
        "zip": ("01234", "99999", "string"),
        "phone": ("+4712345678", "+4787654321", "string"),
        "huge": ("12345678901234567890123", "1", "decimal(38, 0)"),
        "exact": ("0.12345678901234567890", "1", "decimal(38, 20)"),
        "dated": ("01/02/2024", "13/04/2024", "date"),
        "country": ("NO", "NA", "string"),
        "sex": ("F", "F", "string"),
        "grouped": ("555 010 200", "555 010 201", "string"),
        "address": ("192.168.100.200", "172.116.100.100", "string"),
        "empty": ("", "", "string"),
    }
    lines = [columns, *([each[row] for each in columns.values()] for row in (0, 1))]
    nunatak.run("load", "db.t", nunatak.file("a.csv", "\n".join(map(",".join, lines))))
    assert _types(nunatak) == {name: each[2] for name, each in columns.items()}


@pytest.mark.parametrize(
    ("pattern", "day"),
    [
        ("%d/%m/%Y", "02/03/2024"),
        ("%m/%d/%Y", "3/2/2024"),
        ("%d.%m.%Y", "2.3.2024"),
        ("%d-%b-%Y", "2-MAR-2024"),
        ("%B %d, %Y", "March 2, 2024"),
        ("%Y%m%d", "20240302"),
        ("%m/%d/%y %H:%M", "3/2/24"),
    ],
)
def test_date_format(nunatak, pattern, day):
    rows = nunatak.file("a.csv", f"day;at;note;n\n{day};{day} 8:15;on {day};1,5\n")
    nunatak.run("load", "db.t", rows, "--date-format", pattern, "--decimal-comma")
    assert nunatak.json("scan", "db.t") == [
        {"day": "2024-03-02", "at": "2024-03-02T08:15:00", "note": f"on {day}", "n": 1.5}
    ]


@pytest.mark.parametrize(
    ("value", "flags", "message"),
    [
        (
            "02/03/2024",
            ["--schema=v date"],
            "could be 2024-03-02 or 2024-02-03; give --date-format",
        ),
        ("02/03/2024", [], "a.csv, column 'v': '02/03/2024' could be"),
        ("13/03/2024\n03/13/2024", ["--schema=v date"], "is among dates with the day first"),
        ("45382", ["--schema=v date"], "give --date-format excel"),
        ("3/13/2024", ["--schema=v date", "--date-format=%d/%m/%Y"], "'3/13/2024' does not fit"),
        ("2024111", ["--schema=v date", "--date-format=%Y%m%d"], "'2024111' does not fit"),
        ("2/3/24", ["--schema=v date"], "its year has two digits"),
        ("2/3", ["--date-format=%d/%m"], "must have %Y"),
        ("1.234", ["--delimiter=;", "--schema=v double"], "could be 1.234 or 1234; give --decimal"),
        ("2.000", ["--delimiter=tab", "--schema=v int"], "could be 2 or 2000"),
        ('"1,234"', ["--schema=v double"], "could be 1234 or 1.234"),
        ("1700000000.123456789", ["--date-format=epoch-s", "--schema=v timestamp"], "nanoseconds"),
        ("45382", ["--date-format=excel"], "with --date-columns or --schema"),
        ("01067", ["--schema=v long"], "would drop its leading zero"),
        ("1,234", ["--delimiter=tab", "--schema=v int"], "could be 1234 or 1.234"),
        ('1.234\n"1,5"', ["--schema=v double"], "give --decimal-comma"),
        ("12.5", ["--schema=v double", "--decimal-comma"], "not a number with a decimal comma"),
        ("$5", ["--schema=v double"], "a unit or a currency sign"),
        ("1", ["--skip=3"], "a.csv ends within the 3 lines to skip"),
    ],
)
def test_a_spelling_is_never_guessed(nunatak, value, flags, message):
    assert message in nunatak.error("load", "db.t", nunatak.file("a.csv", f"v\n{value}\n"), *flags)


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ("1;1\n2;2\n3;#REF!\n", "column 'v_date' is loaded as string, because it holds '#REF!'"),
        ("1;2/3/24\n", "holds '2/3/24'; its year has two digits"),
        ("1;1.234\n", "'1.234' could be 1.234 or 1234; give --decimal-point or"),
        ("1;\n", "column 'v_date' is loaded as string, because it holds no values"),
        ("1;a\n2;NULL\n", "keeps 'NULL' as text"),
        ("1;2\n;\n3;4\n", "a.csv: rows with no values are left out"),
    ],
)
def test_what_may_surprise_is_warned_of(nunatak, rows, warning):
    done = nunatak.run("load", "db.t", nunatak.file("a.csv", "id;v_date\n" + rows))
    assert warning in done.stderr


@pytest.mark.parametrize(
    ("form", "count", "moment"),
    [
        ("excel", "45382.6041666667", "2024-03-31T14:30:00"),
        ("excel-1904", "43920", "2024-03-31"),
        ("epoch-ms", "1711895400000", "2024-03-31T14:30:00+00:00"),
    ],
)
def test_dates_as_counts(nunatak, form, count, moment):
    rows = nunatak.file("a.csv", f"candidate_id,sold\n45000,{count}\n")
    nunatak.run("load", "db.t", rows, "--date-format", form, "--date-columns=sold")
    assert nunatak.json("scan", "db.t") == [{"candidate_id": 45000, "sold": moment}]


def test_a_count_keeps_its_nanoseconds(nunatak):
    rows = nunatak.file("a.csv", "t\n1700000000.123456789\n")
    flags = ["--schema=t timestamp_ns", "--property=format-version=3", "--date-format=epoch-s"]
    nunatak.run("load", "db.t", rows, *flags)
    assert nunatak.json("scan", "db.t") == [{"t": "2023-11-14T22:13:20.123456789"}]


def test_what_only_looks_like_a_format_is_not_taken_for_it(nunatak):
    rows = nunatak.file("a.csv", "FEA1,day\n12345678,20240331\n")
    nunatak.run("load", "db.t", rows, "--date-format=%Y%m%d")
    assert nunatak.json("scan", "db.t") == [{"FEA1": 12345678, "day": "2024-03-31"}]


def test_a_row_of_spaces_is_read_back(nunatak):
    rows = nunatak.run("sql", "SELECT ' ' AS a, ' ' AS b", "--format=csv").stdout
    nunatak.run("load", "db.t", "-", stdin=rows)
    assert nunatak.json("scan", "db.t") == [{"a": " ", "b": " "}]


def test_a_late_value_settles_the_conventions(nunatak):
    rows = "day;n\n" + "01/02/2024;1.234\n" * 40_000 + "01/13/2024;2,5\n"
    nunatak.run("load", "db.t", nunatak.file("a.csv", rows), "--memory=16MB")
    assert nunatak.json("scan", "db.t", "--limit=1") == [{"day": "2024-01-02", "n": 1234}]


@pytest.mark.parametrize(
    ("encoding", "city"),
    [("cp1251", "Москва"), ("cp1250", "Łomża"), ("cp1252", "Köln"), ("utf-16be", "Oslo")],
)
def test_an_encoding_is_never_guessed(nunatak, encoding, city):
    rows = nunatak.file("a.csv", f"id,city\n1,{city}\n".encode(encoding))
    assert "--encoding" in nunatak.error("load", "db.t", rows)
    nunatak.run("load", "db.t", rows, "--encoding", encoding)
    assert nunatak.json("scan", "db.t") == [{"id": 1, "city": city}]


@pytest.mark.parametrize(("last", "kind"), [("0.5", "double"), ("007", "string")])
def test_a_late_value_widens_the_inferred_type(nunatak, last, kind):
    rows = nunatak.file("a.csv", numbered_csv(range(100_000)) + f"100000,{last},late\n")
    nunatak.run("load", "db.t", rows)
    assert _types(nunatak)["part"] == kind
    assert nunatak.ids("db.t") == list(range(100_001))
    assert str(nunatak.json("scan", "db.t", "--where", "text = 'late'")[0]["part"]) == last
    assert len(list(nunatak.warehouse.rglob("*.parquet"))) == 1


def test_quoted_line_ends_survive_the_cutting_into_chunks(nunatak):
    texts = [f'{i},"\n' * (i % 40) for i in range(8000)]
    lines = ['"' + text.replace('"', '""') + '"\n' for text in texts]
    nunatak.run("load", "db.t", nunatak.file("a.csv", "s\n" + "".join(lines)), "--memory", "16MB")
    assert nunatak.arrow("scan", "db.t")["s"].to_pylist() == texts


def test_nested_json(nunatak):
    rows = '{"id": 1, "at": {"x": 1}, "tags": []}\n{"tags": ["a"], "at": {"y": "2024-01-01"}}\n'
    nunatak.run("load", "db.t", nunatak.file("a.jsonl", rows))
    assert nunatak.arrow("scan", "db.t").to_pylist() == [
        {"id": 1, "at": {"x": 1, "y": None}, "tags": []},
        {"id": None, "at": {"x": None, "y": date(2024, 1, 1)}, "tags": ["a"]},
    ]


def test_pythons_bare_nan_is_a_number(nunatak):
    rows = [{"x": float("-inf"), "s": 'a "NaN\\'}, {"x": 1.5, "s": "NaN"}]
    nunatak.run("load", "db.t", nunatak.file("a.json", json.dumps(rows)))
    assert nunatak.arrow("scan", "db.t").to_pylist() == rows


def test_parquet_files_are_united_by_name(nunatak):
    pq.write_table(pa.table({"id": pa.array([1], pa.int8())}), nunatak.folder / "a.parquet")
    names = pa.array(["x"]).dictionary_encode()
    pq.write_table(pa.table({"name": names, "id": [2**40]}), nunatak.folder / "b.parquet")
    nunatak.run("load", "db.t", "a.parquet", "b.parquet")
    assert nunatak.json("scan", "db.t") == [{"id": 1, "name": None}, {"id": 2**40, "name": "x"}]


def test_a_folder_that_has_no_column_is_warned_of(nunatak):
    (nunatak.folder / "day=1").mkdir()
    rows = nunatak.file("day=1/a.csv", "id\n1\n")
    assert "'day=1'" in nunatak.run("load", "db.t", rows, "--schema=id int").stderr


def test_unsigned_longs_keep_their_digits(nunatak):
    ids = pa.array([1, 2**63 + 5], pa.uint64())
    nunatak.run("load", "db.t", nunatak.file("a.parquet", _parquet({"id": ids})))
    assert nunatak.ids("db.t") == [1, 2**63 + 5]


def _parquet(columns):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()


def _arrow_stream(columns):
    sink, table = pa.BufferOutputStream(), pa.table(columns)
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    return sink.getvalue().to_pybytes()


BAD_FILES = {
    "not a number": ("id,s\n1,a\nx,b\n", "bad, line 3, column 1 'id': 'x' does not fit"),
    "overflow": ("id\n2147483648\n", "bad, line 2, column 1 'id': '2147483648' does not fit"),
    "rounding": ("id,n\n1,0.125\n", "line 2, column 2 'n': '0.125' does not fit"),
    "no such day": ("id,d\n1,2023-02-29\n", "line 2, column 2 'd': '2023-02-29' does not fit"),
    "no such year": ("id,d\n1,20x3-02-01\n", "line 2, column 2 'd': '20x3-02-01' does not fit"),
    "no such hour": ("id,t\n1,2024-01-01 24:00:00\n", "line 2, column 2 't'"),
    "missing value": ("id,s\n,a\n", "line 2, column 1 'id': it is required"),
    "short row": ('id,s\n1,"a\nb"\n2\n', "bad, line 4, column 2: the row has 1 field,"),
    "long row": ("id,s\n1,a,b\n", "bad, line 2, column 3: the row has 3 fields"),
    "open quote": ('id,s\n1,"a\n2,b\n', "bad, line 2, column 2: this quote is never closed"),
    "not utf-8": (
        b"id,s\n1,S\xe3o\n2,\xc3\xa3\n",
        "bad, line 2, column 2 's': 'S\\xE3o' is not UTF-8",
    ),
    "unknown column": ("idd\n1\n", "bad, line 1: the table has no column 'idd'; did you mean 'id'"),
    "repeated column": ("id,id\n1,2\n", "bad, line 1: the table has no column 'id_1'"),
    "late row": ("id\n" + "1\n" * 300_000 + "x\n", "bad, line 300002, column 1 'id'"),
    "json value": ('{"id": 1}\n\n{"id": 1.5}\n', "bad, line 3, column 'id': '1.5' does not fit"),
    "json syntax": ('{"id": 1}\n{"id": 2,\n', "bad, line 2: "),
    "cut json array": ('[{"id": 1}, {"id": 2}', "bad: its JSON array is never closed"),
    "cut gzip": (gzip.compress(b"id\n" + b"1\n" * 1000)[:-12], "bad: "),
    "parquet value": (_parquet({"id": [1, 2, 2**40]}), "bad, row 3, column 'id'"),
    "cut parquet": (_parquet({"id": [1]})[:-9], "bad: "),
    "two streams": (_arrow_stream({"id": [1]}) * 2, "bad: more follows its Arrow stream"),
    "late header": ("\n" * 300_000 + "id\n1\n", "bad has no row in its first"),
    "workbook": (b"PK\x03\x04", "bad: it is not a whole ZIP archive"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file_is_named_and_leaves_nothing_behind(nunatak, fault):
    content, message = BAD_FILES[fault]
    files = (nunatak.file("good", "id\n1\n"), nunatak.file("bad", content))
    schema = "id int not null, s string, n decimal(5, 2), d date, t timestamp"
    assert message in nunatak.error("load", "db.t", *files, "--schema", schema)
    assert nunatak.stored_files() == set()
    assert nunatak.json("list") == []


@pytest.mark.parametrize("mode", [["append"], ["overwrite"], ["upsert", "--key=id", "--partial"]])
def test_a_bad_row_leaves_a_table_as_it_was(trips, mode):
    before = trips.stored_files()
    rows = trips.file("a.csv", "id\n" + "".join(f"{i}\n" for i in range(100_000)) + "x\n")
    assert "line 100002" in trips.error("load", "city.trips", rows, "--memory=16M", "--mode", *mode)
    assert trips.stored_files() == before
    assert trips.ids("city.trips") == list(range(1, 9))
