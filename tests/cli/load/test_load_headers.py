"""Where a file's header and rows are found, and what its columns are called."""

import json

import pytest

FILES = {
    "unnamed column": (
        "name,,town\nann,x,oslo\nbob,y,rome\ncy,5,bern\n",
        [
            ("name", "column2", "town"),
            ("ann", "x", "oslo"),
            ("bob", "y", "rome"),
            ("cy", "5", "bern"),
        ],
    ),
    "index of pandas": (",a\n0,x\n", [("column1", "a"), (0, "x")]),
    "repeated names": (
        "id,why,why,WHY\n1,a,b,c\n",
        [("id", "why", "why_1", "WHY_2"), (1, "a", "b", "c")],
    ),
    "row names of R": (
        '"a","b"\n"r1",1,2\n"r2",3,4\n',
        [("column1", "a", "b"), ("r1", 1, 2), ("r2", 3, 4)],
    ),
    "unquoted row names": ("a,b\nr1,1,2\n", [("column1", "a", "b"), ("r1", 1, 2)], "--row-names"),
    "short rows": (
        "a,b,c\n1,2,3\n4\n",
        [("a", "b", "c"), (1, 2, 3), (4, None, None)],
        "--pad-rows",
    ),
    "no quotes": ('id\tt\n1\t"Tide" songs\n', [("id", "t"), (1, '"Tide" songs')], "--quote=none"),
    "single quotes": ("id,t\n1,'it''s, ok'\n", [("id", "t"), (1, "it's, ok")], "--quote='"),
    "backslashes": (
        'id,t\n1,"a \\"b\\", c"\n2,d\\,\\\\\n',
        [("id", "t"), (1, 'a "b", c'), (2, "d,\\")],
        "--escape=\\",
    ),
    "a total is a row": ("who,n\nann,1\nTotal,1\n", [("who", "n"), ("ann", 1), ("Total", 1)]),
    "lists of choices": (
        'c,paid\n"1,3",1.5\n"2,10",2\n',
        [("c", "paid"), ("1,3", 1.5), ("2,10", 2)],
    ),
    "padded numbers": ("n\n007\n", [("n",), (7,)], "--padded-numbers"),
    "keys in two cases": ('{"userId": "a"}\n{"userID": "b"}\n', [("userId",), ("a",), ("b",)]),
    "json over lines": (
        '{"l": [{"a": 1},\n{"a": 2}]}\n{"l":\n[]}',
        [("l",), ([{"a": 1}, {"a": 2}],), ([],)],
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_row_and_column_is_kept(nunatak, name):
    text, (names, *rows), *flags = FILES[name]
    nunatak.run("load", "db.t", nunatak.file("a", text), *flags)
    assert nunatak.json("sql", "FROM db.t") == [dict(zip(names, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("a,b,c\n1,2,3\n4,5\n", "--pad-rows"),
        ('id\tt\n1\t"Tide" songs\n', "--quote"),
        ('id,t\n1,"a \\"b\\", c"\n', "--escape"),
        ("name,age,,\nbob,unknown,x,y\nann,5,x,y\n", "--skip 0 or --skip 1"),
        ("item,,\napple,,\npear,big,red\nplum,1,2\n", "--skip 0 or --skip 2"),
        ("name\nBob\n\nSmith, John\nDoe, Jane\n", "--skip 0 or --skip 3"),
    ],
)
def test_a_refusal_names_the_flag(nunatak, text, flag):
    assert flag in nunatak.error("load", "db.t", nunatak.file("a.csv", text))


def test_a_value_that_looks_like_an_option_is_shown_as_it_is(nunatak):
    rows = nunatak.file("a.csv", "n\nit's `evolve`\n")
    assert "'it's `evolve`'" in nunatak.error("load", "db.t", rows, "--schema", "n int")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_repeated_header_is_never_stored(nunatak, mark):
    joined = nunatak.file("a.csv", f"{mark}id,town\n1,oslo\n{mark}id,town\n2,town\n")
    assert "line 3, column 1: the row repeats the header" in nunatak.error("load", "db.t", joined)
    nunatak.run("load", "db.t", joined, "--rejects", "bad.jsonl")
    assert "repeats the header" in nunatak.error("load", "db.t", joined, "--evolve")
    assert nunatak.json("sql", "FROM db.t") == [
        {"id": 1, "town": "oslo"},
        {"id": 2, "town": "town"},
    ]


def test_one_object_with_a_key_in_two_cases_is_refused(nunatak):
    rows = nunatak.file("a.json", json.dumps({"id": 1, "ID": 2}))
    assert "'ID'" in nunatak.error("load", "db.t", rows)


def test_a_query_reads_a_file_as_a_load_does(nunatak):
    nunatak.file("a.csv", "zip;sum\n01067;1.234,5\n")
    assert nunatak.json("sql", "FROM 'a.csv'") == [{"zip": "01067", "sum": 1234.5}]
    nunatak.file("b.csv", "day\n03/04/2025\n")
    assert "could be 2025-04-03 or 2025-03-04" in nunatak.error("sql", "FROM 'b.csv'")
    assert len(nunatak.json("sql", "FROM read_csv('b.csv')")) == 1
