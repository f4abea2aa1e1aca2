"""Where a load finds its files and columns, and what it does with bad rows."""

import gzip
import json
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from command import numbered_csv


def tree(nunatak, files):
    for name, content in files.items():
        (nunatak.folder / name).parent.mkdir(parents=True, exist_ok=True)
        nunatak.file(name, content)


def types(nunatak):
    return {each["name"]: each["type"] for each in nunatak.json("describe", "db.t")[0]["columns"]}


def rejects(nunatak):
    return [json.loads(line) for line in (nunatak.folder / "bad.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("paths", "ids"),
    [
        (["in"], [1, 2, 3]),
        (["in/*.csv"], [1]),
        (["in/**/*.csv*"], [1, 2]),
        (["in/d*"], [2, 3]),
        (["in/*/*.csv*"], [2]),
        (["in/_*/*.csv"], [4]),
        (["in/.*"], [5]),
        (["--list", "paths", "in/a.csv"], [1, 3]),
    ],
)
def test_folders_globs_and_lists(nunatak, paths, ids):
    tree(nunatak, {
        "in/a.csv": "id\n1\n", "in/deep/b.csv.gz": gzip.compress(b"id\n2\n"),
        "in/deep/c.json": '[{"ID": 3}]', "in/_SUCCESS": "x", "in/.a.csv": "id\n5\n",
        "in/README.md": "x", "in/b.part": "x", "in/_done/d.csv": "id\n4\n",
        "paths": "in/deep/c.json\r\n\r\n",
    })  # fmt: skip
    nunatak.run("load", "db.t", *paths)
    assert nunatak.json("scan", "db.t") == [{"id": i} for i in ids]
    assert len(nunatak.json("plan", "db.t")) == 1


def test_a_glob_leaves_out_hidden_folders_and_the_warehouse(nunatak):
    tree(nunatak, {"in/a.csv": "id\n1\n", "_done/b.csv": "id\n2\n"})
    nunatak.run("load", "db.t", "*")
    nunatak.run("load", "db.t", "*")
    assert nunatak.ids("db.t") == [1, 1]
    assert "matches no files" in nunatak.error("load", "db.t", "*/*/*/data/*.parquet")


def test_a_glob_must_match(nunatak):
    assert "*.csv matches no files" in nunatak.error("load", "db.t", "*.csv")


def _arrow_stream(table, path):
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table)


WRITERS = {
    "orc": pyarrow.orc.write_table,
    "feather": pyarrow.feather.write_feather,
    "stream": _arrow_stream,
    "parquet": pq.write_table,
}
TYPED = pa.table({
    "id": [1, 2], "tags": [["a"], None], "day": [date(2024, 2, 29), None],
    "at": [datetime(2024, 1, 1, 8, 30, 0, 123456, UTC), None],
})  # fmt: skip


@pytest.mark.parametrize("writer", WRITERS)
def test_files_with_types(nunatak, writer):
    WRITERS[writer](TYPED, nunatak.folder / "rows")
    nunatak.file("rows.gz", gzip.compress((nunatak.folder / "rows").read_bytes()))
    nunatak.run("load", "db.t", "rows", "rows.gz")
    assert nunatak.arrow("scan", "db.t").to_pylist() == TYPED.to_pylist() * 2


def test_orc_timestamps_are_not_rounded(nunatak):
    pyarrow.orc.write_table(
        pa.table({"at": pa.array([1001], pa.timestamp("ns"))}), nunatak.folder / "a"
    )
    assert "000001001' does not fit the type timestamp" in nunatak.error("load", "db.t", "a")


def test_columns_from_folders_paths_and_lines(nunatak):
    tree(nunatak, {
        "in/city=S%C3%A3o/sales-2024-03-01.csv": "Shop: 007;\n\nid;n\n1;2\nEND\n2 lines\n",
        "in/city=__HIVE_DEFAULT_PARTITION__/sales-2024-03-02.csv": "Shop: 9\nid;n\n3;4\nEND\n1\n\n",
    })  # fmt: skip
    fills = ("--from-path=sales-{day}.csv", "--from-line=Shop: {shop}", "--skip-trailer=2")
    nunatak.run("load", "db.t", "in", *fills, "--partition-by=day")
    assert sorted(nunatak.arrow("scan", "db.t").to_pylist(), key=str) == [
        {"id": 1, "n": 2, "day": date(2024, 3, 1), "shop": "007", "city": "São"},
        {"id": 3, "n": 4, "day": date(2024, 3, 2), "shop": "9", "city": None},
    ]
    assert "its path does not match" in nunatak.error("load", "db.t", "in", "--from-path=x{day}")


@pytest.mark.parametrize(
    "text",
    [
        "id int not null,\nprice decimal(9, 2)\n",
        "id int not null\n\nprice decimal(9, 2)\n",
        'name,type\r\nid,int not null\r\nprice,"decimal(9, 2)"\r\n',
        '{"type": "struct", "fields": [{"id": 1, "name": "id", "type": "int", "required": true},'
        '{"id": 2, "name": "price", "type": "decimal(9,2)", "required": false}]}',
    ],
)
def test_schema_files(nunatak, text):
    rows = nunatak.file("a.csv", "1,2.5\n")
    nunatak.run("load", "db.t", rows, "--no-header", "--schema-file", nunatak.file("types", text))
    assert types(nunatak) == {"id": "int", "price": "decimal(9, 2)"}


def test_dry_run_shows_the_dialect_and_writes_nothing(nunatak):
    rows = nunatak.file("a.csv", "Sales\n\nday;städt;sum\n31.03.2024;x;1.234,5\n".encode("cp1252"))
    shown = " ".join(nunatak.text("load", "db.t", rows, "--dry-run", "--encoding=cp1252").split())
    for part in (
        "encoding cp1252",
        "delimiter ';'",
        "decimal mark ','",
        "sum double",
        "1234.5",
    ):
        assert part in shown
    assert nunatak.stored_files() == set()
    assert nunatak.json("list") == []


def test_evolve_adds_and_widens_in_the_same_commit(nunatak):
    schema = "--schema=id int not null, price decimal(4, 2), at struct<x: int>"
    nunatak.run("load", "db.t", nunatak.file("a.csv", "id,price\n1,2.5\n"), schema)
    later = (
        nunatak.file("b.csv", "Id,price,note\n3000000000,12345.5,007\n"),
        nunatak.file("c.jsonl", '{"id": 3, "at": {"y": true}}\n'),
    )
    assert "no column 'note'; --evolve adds it" in nunatak.error("load", "db.t", *later)
    assert "Evolved db.t" in nunatak.run("load", "db.t", *later, "--evolve", schema).stderr
    assert types(nunatak) == {
        "id": "long", "price": "decimal(7, 2)", "at": "struct<x: int, y: boolean>",
        "note": "string",
    }  # fmt: skip
    assert nunatak.ids("db.t") == [1, 3, 3000000000]
    assert len(list(nunatak.warehouse.rglob("*.metadata.json"))) == 2
    wrong = nunatak.file("d.csv", "id,price,other\n1,x,1\n")
    assert "'x' does not fit the type decimal" in nunatak.error("load", "db.t", wrong, "--evolve")
    assert "other" not in types(nunatak)


def test_types_that_drift_between_files(nunatak):
    for i in range(100):
        code, size = ("x", 0.5) if i == 99 else (i, i)
        pq.write_table(
            pa.table({"code": [code], "size": [size]}), nunatak.folder / f"{i:03}.parquet"
        )
    nunatak.run("load", "db.t", "*.parquet")
    assert nunatak.json("scan", "db.t")[-2:] == [
        {"code": "98", "size": 98},
        {"code": "x", "size": 0.5},
    ]


def test_a_time_becomes_text_as_it_is_printed_or_not_at_all(nunatak):
    times = pa.table({"s": pa.array([0, None, 10**15], pa.timestamp("s"))})
    pyarrow.feather.write_feather(times, nunatak.folder / "a.arrow")
    nunatak.run("load", "db.t", "a.arrow", "--schema=s string", "--rejects=bad.jsonl")
    assert nunatak.json("scan", "db.t") == [{"s": "1970-01-01T00:00:00"}, {"s": None}]
    assert [(one["row"], one["reason"][:10]) for one in rejects(nunatak)] == [(3, "column 's'")]


def test_rejects_keep_each_bad_row_with_its_place(nunatak):
    lines = ['1,"a ""b""\r\nc"', 'x,"a ""b"""', "3", '4,"a"b', ",e", "6,f", '7,"open', "8,h"]
    nunatak.file("a.csv", "id,s\r\n" + "\r\n".join(lines))
    nunatak.file("b.jsonl", '{"id": 9}\n{"id": \n[1]\n{"id": 1.5}\n')
    pq.write_table(pa.table({"id": [10, 2**40, None]}), nunatak.folder / "c.parquet")
    flags = ("--schema=id int not null, s string", "--rejects=bad.jsonl")
    done = nunatak.run("load", "db.t", "a.csv", "b.jsonl", "c.parquet", *flags)
    assert "Rejected 10 rows; see bad.jsonl" in done.stderr
    assert nunatak.ids("db.t") == [1, 6, 8, 9, 10]
    bad = rejects(nunatak)
    assert [(each["line"], each["text"]) for each in bad[:5]] == [
        (i + 3, lines[i]) for i in (1, 2, 3, 4, 6)
    ]
    assert bad[0]["reason"] == "column 1 'id': 'x' does not fit the type int"
    assert [(each["file"], each["line"]) for each in bad[5:8]] == [
        ("b.jsonl", i) for i in (2, 3, 4)
    ]
    assert bad[8]["row"] == 2
    assert (
        bad[8]["reason"]
        == "column 'id': '1099511627776' does not fit the type int: it is out of range"
    )


def test_rejects_of_a_large_file(nunatak):
    ids = [f"x{i}" if i % 997 == 0 else i for i in range(60_000)]
    rows = nunatak.file("a.csv", "id\n" + "".join(f"{i}\n" for i in ids))
    nunatak.run("load", "db.t", rows, "--schema=id int", "--rejects=bad.jsonl", "--memory=16MB")
    assert [each["line"] for each in rejects(nunatak)] == list(range(2, 60_002, 997))
    assert nunatak.ids("db.t") == [i for i in ids if isinstance(i, int)]


def test_rejects_destroy_nothing(nunatak):
    rows = nunatak.file("a.csv", numbered_csv([1]))
    nunatak.run("load", "db.t", rows)
    assert "other than rejects" in nunatak.error("load", "db.t", rows, "--rejects", rows)
    flags = (nunatak.file("b.csv", "id\nx\n"), "--mode=overwrite", "--rejects=bad.jsonl")
    assert "every row was rejected" in nunatak.error("load", "db.t", *flags)
    assert nunatak.ids("db.t") == [1]
