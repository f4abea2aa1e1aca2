"""A table gives the same rows in whatever way a person or a spreadsheet has saved it."""

import csv
import io
import json
import random
from datetime import date, datetime, timedelta

import pytest

TYPES = {
    "id": "long", "sale_day": "date", "sold_at": "timestamp", "city": "string",
    "amount": "double", "paid": "boolean", "zip": "string", "card": "decimal(38, 0)",
}  # fmt: skip
SCHEMA = ", ".join(map(" ".join, TYPES.items()))
CITIES = ["Tromsø", "Oslo, sentrum", 'São "Paulo"', "Köln; Süd", "two\r\nlines", "NA", "Zürich"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]
TIMES = [" %H:%M:%S", "T%H:%M:%S", " %I:%M:%S %p"]
NUMBERS = [("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]
TITLES = [[], [], ["Sales report", ""], ["# Exported: today", "# By: ERP"], ["Sales, March 2024"]]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


def make_rows(chance, count):
    def row(i):
        moment = datetime(2024, 1, 1) + timedelta(seconds=chance.randrange(366 * 86400))
        amount = chance.choice(
            [None, *(chance.randrange(-(10**n), 10**n) / 100 for n in (3, 6, 9))]
        )
        if i == count - 1:  # What settles the conventions may come last.
            moment, amount = moment.replace(month=3, day=25), 1234.25
        values = (chance.choice(CITIES), amount, i % 2 == 0, f"0{i % 1000:04}", 10**21 + i)
        return dict(zip(TYPES, (i, moment.date(), moment, *values), strict=True))

    return [row(i) for i in range(count)]


def as_csv(chance, rows, *, is_known):
    dates, times, (group, mark) = map(chance.choice, (DATES, TIMES, NUMBERS))
    truth = chance.choice([("false", "true"), ("FALSE", "TRUE"), ("no", "yes"), ("N", "Y")])
    null = chance.choice(["", "", "NULL", "n/a", "#N/A", "\\N"])
    negative = chance.choice(["-{}", "-{}", "({})", "{}-"])

    def spell(value):
        if isinstance(value, float):
            text = f"{abs(value):,.2f}".translate({ord(","): group, ord("."): mark})
            return negative.format(text) if value < 0 else text
        if isinstance(value, date):
            return value.strftime(dates + (times if isinstance(value, datetime) else ""))
        return truth[value] if isinstance(value, bool) else null if value is None else value

    columns = chance.sample(list(TYPES), len(TYPES))
    cases = [str, str.upper, lambda name: name.replace("_", " ").title()] if is_known else [str]
    case, padding = chance.choice(cases), chance.choice(["", " "])
    extra, end = [""] * chance.randrange(2), chance.choice(["\n", "\r\n", "\r"])
    out = io.StringIO(newline="")
    delimiter, quoting = chance.choice(",;\t|"), chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    if delimiter == mark and not is_known:  # "2,10" may be a list, and so would stay text.
        delimiter = ";"
    writer = csv.writer(out, delimiter=delimiter, lineterminator=end, quoting=quoting)
    blank = chance.choice(["", delimiter * (len(columns) - 1)])
    for line in chance.choice(TITLES):  # A spreadsheet pads and quotes it; a person does neither.
        out.write((f'"{line}"' if delimiter in line and blank else line) + blank + end)
    writer.writerow([case(name) + padding for name in columns] + extra)
    for row in rows:
        writer.writerow([spell(row[name]) for name in columns] + extra)
        out.write((blank + end) * (chance.random() < 0.1))
    text = out.getvalue()
    return (text.rstrip(end) if chance.random() < 0.3 else text).encode(chance.choice(ENCODINGS))


def as_json(chance, rows, *, is_known):
    dates, order = chance.choice(DATES), chance.sample(list(TYPES), len(TYPES))
    case = chance.choice([str, str.upper] if is_known else [str])
    options = {
        "default": lambda day: day.strftime(dates + " %H:%M:%S" * isinstance(day, datetime)),
        "ensure_ascii": chance.random() < 0.5,
        "indent": chance.choice([None, None, 2]),
    }
    objects = [{case(name): row[name] for name in order if row[name] is not None} for row in rows]
    lines = chance.choice(["\n", "\n\n"]).join(json.dumps(each, **options) for each in objects)
    text = chance.choice([lines, json.dumps(objects, **options)])
    return text.replace("\n", chance.choice(["\n", "\r\n"])).encode(chance.choice(ENCODINGS))


def rewritten(nunatak, seed, count, *, is_known):
    chance = random.Random(seed)
    rows = make_rows(chance, count)
    write = as_json if seed % 4 == 3 else as_csv
    (nunatak.folder / f"seed={seed}").mkdir()
    nunatak.file(f"seed={seed}/rows", write(chance, rows, is_known=is_known))
    return [row | {"seed": seed} for row in rows]


def assert_rows(nunatak, rows):
    loaded = nunatak.arrow("scan", "db.t").to_pylist()
    assert len(loaded) == len(rows)
    for ours, expected in zip(loaded, sorted(rows, key=lambda row: f"{row['seed']}/"), strict=True):
        assert ours == expected


def test_into_a_table_that_exists(nunatak):
    rows = [row for seed in range(400) for row in rewritten(nunatak, seed, 6, is_known=True)]
    nunatak.run("sql", f"CREATE NAMESPACE db; CREATE TABLE db.t ({SCHEMA}, seed int)")
    nunatak.run("load", "db.t", ".")
    assert_rows(nunatak, rows)


# The types of all files are inferred together, so any file that is misread shows in them.
@pytest.mark.parametrize(("seeds", "count"), [(range(400, 800), 6), (range(4), 4000)])
def test_into_a_new_table(nunatak, seeds, count):
    rows = [row for seed in seeds for row in rewritten(nunatak, seed, count, is_known=False)]
    nunatak.run("load", "db.t", ".", "--memory=16MB", "--rejects=bad.jsonl")
    assert (nunatak.folder / "bad.jsonl").read_text() == ""
    columns = nunatak.json("describe", "db.t")[0]["columns"]
    assert {each["name"]: each["type"] for each in columns} == TYPES | {"seed": "long"}
    assert_rows(nunatak, rows)


@pytest.mark.parametrize("end", ["\n\n", "\r\r\n"])
@pytest.mark.parametrize("age", ["NA", "unknown"])
def test_blank_lines_between_all_rows_make_no_title(nunatak, end, age):
    text = end.join(["name,age", f"bob,{age}", "ann,5", ""])
    nunatak.run("load", "db.t", nunatak.file("a.csv", text))
    assert [row["name"] for row in nunatak.json("scan", "db.t")] == ["bob", "ann"]


def test_a_row_with_a_null_is_no_header(nunatak):
    nunatak.run("load", "db.t", nunatak.file("a.csv", "name,age\n\nbob,n/a\nann,5\n"))
    assert [row["age"] for row in nunatak.json("scan", "db.t")] == [None, 5]


def test_only_the_header_or_only_the_rows_end_with_a_delimiter(nunatak):
    (nunatak.folder / "in").mkdir()
    ends = [("", ""), ("", ","), (",", ","), (",", ""), ("", ","), ("", "")] * 8
    for i, (header, row) in enumerate(ends):
        nunatak.file(f"in/{i:02}.csv", f"id,n{header}\n{i},a{row}\n{i},{row}\n")
    done = nunatak.run("load", "db.t", "in", "--threads=1")
    assert "in/01.csv: each row has an empty field past the header's" in done.stderr
    assert nunatak.json("scan", "db.t") == [
        {"id": i, "n": n} for i in range(48) for n in ("a", None)
    ]
    for rows in ("1,a,\n", "1,a,\n2,b\n", "1,a,\n2,b,c\n"):
        assert "the row has 3 fields" in nunatak.error(
            "load", "db.t", nunatak.file("a.csv", "id,n\n" + rows)
        )
