"""Variant columns: in and out of each format, in SQL, and through every operation."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest

from encoded_values import (
    V3,
    VARIANT,
    array,
    keys,
    members,
    parquet_file,
    point,
    primitive,
    short_string,
    sql,
)

DOCUMENTS = [
    {"b": [1, -300, 70000, 2**40, 2**70, None, True], "a": {"é": "x" * 64, "": {}}},
    {f"key{i}": i for i in range(300)},
    ["y" * 70000, []],
    "text",
    -7,
]


@pytest.fixture
def events(nunatak):
    nunatak.run("sql", f"CREATE NAMESPACE db; CREATE TABLE db.t (id INT, v VARIANT) {V3}")
    return nunatak


def values(nunatak):
    return [row["v"] for row in sorted(nunatak.json("scan", "db.t"), key=lambda row: row["id"])]


def load_stored(nunatak, *rows, attempt="run", kind=VARIANT):
    file = parquet_file(nunatak, id=range(len(rows)), v=pa.array(rows, kind))
    return getattr(nunatak, attempt)("load", "db.t", file)


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_json_at_any_nesting(nunatak, file_format):
    rows = [
        {"id": i, "v": value, "s": {"v": value}, "l": [value, None], "m": {"k": value}}
        for i, value in enumerate(DOCUMENTS)
    ]
    rows.append({"id": 9, "v": None, "s": None, "l": None, "m": None})
    schema = (
        "id int, v variant, s struct<v: variant not null>, l list<variant>, m map<string, variant>"
    )
    flags = ["--schema", schema, "--property", "format-version=3"]
    flags += ["--property", f"write.format.default={file_format}"]
    nunatak.run("load", "db.t", nunatak.file("a.jsonl", "\n".join(map(json.dumps, rows))), *flags)
    assert nunatak.json("scan", "db.t") == rows
    assert nunatak.json("sql", "SELECT * FROM db.t ORDER BY id") == rows
    assert nunatak.ids("db.t", "--where", "v IS NULL AND s.v IS NULL") == [9]
    for output in ("csv", "parquet"):
        file = nunatak.file(f"b.{output}", nunatak.run("scan", "db.t", "--format", output).stdout)
        # A Parquet file names its own types.
        nunatak.run("load", f"db.{output}", file, *(flags if output == "csv" else flags[2:]))
        assert nunatak.json("scan", f"db.{output}") == rows
    nunatak.run("check", "db.t", "--deep")


def test_numbers_keep_their_digits(events):
    text = "[0.10,-0.000000001,12345678901234567890.123456789012345678,1e3,-9223372036854775808]"
    events.run("sql", f"INSERT INTO db.t VALUES (1, '{text}')")
    assert text.replace("1e3", "1000.0") in events.text("scan", "db.t", "--format", "json")


def test_every_primitive(events):
    known = {
        primitive(0): None,
        primitive(2): False,
        primitive(3, "b", -5): -5,
        primitive(4, "h", -300): -300,
        primitive(6, "q", 2**62): 2**62,
        primitive(7, "d", float("nan")): "NaN",
        primitive(8, "Bi", 2, -125): -1.25,
        primitive(10, "Bqq", 0, 0, 1): 2**64,
        primitive(11, "i", -1): "1969-12-31",
        primitive(12, "q", 1): "1970-01-01T00:00:00.000001+00:00",
        primitive(13, "q", 0): "1970-01-01T00:00:00",
        primitive(14, "f", 0.1): 0.1,
        primitive(15, "I2s", 2, b"\0\xff"): "00FF",
        primitive(17, "q", 10**6): "00:00:01",
        primitive(18, "q", 1): "1970-01-01T00:00:00.000000001+00:00",
        primitive(19, "q", -1): "1969-12-31T23:59:59.999999999",
        primitive(20, "16s", bytes(range(16))): "00010203-0405-0607-0809-0a0b0c0d0e0f",
    }
    load_stored(events, *[(keys(), value) for value in known])
    assert values(events) == list(known.values())
    # Each becomes SQL's value of its type, and that becomes the same variant.
    kinds = {2: "INT", 4: "BIGINT", 8: "DATE", 9: "TIMESTAMPTZ", 10: "TIMESTAMP", 11: "FLOAT"}
    kinds |= {1: "BOOLEAN", 12: "BLOB", 13: "TIME", 15: "TIMESTAMP_NS", 16: "UUID"}
    casts = [
        f"(SELECT v::{kind}::VARIANT FROM db.t WHERE id = {i}) c{i}" for i, kind in kinds.items()
    ]
    assert sql(events, f"SELECT {', '.join(casts)}") == [[values(events)[i] for i in kinds]]


def test_shredded_rows(events):
    def part(kind):
        return pa.struct([("value", pa.binary()), ("typed_value", kind)])

    typed = {
        "n": pa.int16(),
        "price": pa.decimal128(9, 2),
        "tags": pa.list_(part(pa.string())),
        "at": pa.struct([("day", part(pa.date32())), ("key", part(pa.binary(16)))]),
    }
    fields = pa.struct([(name, part(kind)) for name, kind in typed.items()])
    names = keys("rest", "n", "price", "tags", "at", "day", "key")
    key = uuid.UUID(int=7)
    whole = {
        "n": (None, 300),
        "price": (None, Decimal("1.50")),
        "tags": (None, [(None, "a"), (primitive(1), None), (None, None)]),
        "at": (None, {"day": (None, dt.date(2024, 1, 2)), "key": (None, key.bytes)}),
    }
    load_stored(
        events,
        (names, members({0: primitive(3, "b", 1)}), whole),
        (names, None, {"n": (short_string("none"), None), "price": (primitive(0), None)}),
        (keys(), short_string("no object"), None),
        (keys(), None, None),
        None,
        kind=pa.struct([*VARIANT, ("typed_value", fields)]),
    )
    first = {"n": 300, "price": 1.5, "tags": ["a", True, None], "rest": 1}
    first["at"] = {"day": "2024-01-02", "key": str(key)}
    assert values(events) == [first, {"n": "none", "price": None}, "no object", None, None]
    assert events.ids("db.t", "--where", "v IS NULL") == [4]


def _doubling(levels):
    """Each array's two items are the same bytes."""
    value = primitive(0)
    for _ in range(levels):
        value = bytes([3, 2, 0, 0, len(value)]) + value
    return value


def _nested(levels):
    value = primitive(0)
    for _ in range(levels):
        value = array(value)
    return value


@pytest.mark.parametrize(
    ("metadata", "value", "problem"),
    [
        (keys(), primitive(6, "i", 1), "cut short"),
        (keys(), bytes([19, 255, 255, 255, 255]), "cut short"),
        (keys(), members({0: primitive(0)}), "not in its metadata"),
        (keys(), b"\x05\xff", "not UTF-8"),
        (keys(), primitive(21), "variant type 21 is not supported"),
        (b"\2\0\0", primitive(0), "version 2"),
        pytest.param(keys(), _doubling(50), "overlap", id="doubling"),
        pytest.param(keys(), _nested(385), "limit of 384 levels", id="deep"),
    ],
)
def test_invalid_bytes_are_refused(events, metadata, value, problem):
    error = load_stored(events, (metadata, value), attempt="error")
    assert problem in error
    assert "column 'v'" in error
    assert values(events) == []


def test_sql_functions(events):
    events.run("sql", """INSERT INTO db.t VALUES
        (1, '{"a": {"b c": [10, 2.5, "x"]}, "value": 7, "n": null}'),
        (2, '"text"'), (3, NULL)""")  # fmt: skip
    expressions = {
        "v.a['b c'][0]::INT": [10, None, None],
        "v.value": [7, None, None],
        "v.VALUE": [None, None, None],
        """variant_get(v, '$.a["b c"][1]', 'decimal(3, 2)')""": [2.5, None, None],
        """try_variant_get(v, '$.a["b c"][2]', 'int')""": [None, None, None],
        """variant_get(v, '$.a["b c"]', 'array<string>')""": [["10", "2.5", "x"], None, None],
        "variant_get(v, '$.' || ['value', 'a', 'a'][id])": [7, None, None],
        "TRY_CAST(v AS STRUCT<value: DOUBLE, other: INT>)": [
            {"value": 7.0, "other": None},
            None,
            None,
        ],
        "v.a::MAP<STRING, ARRAY<VARIANT>>": [{"b c": [10, 2.5, "x"]}, None, None],
        "TRY_CAST(v AS INT)": [None, None, None],
        "coalesce(v.a, v)::STRING": ['{"b c":[10,2.5,"x"]}', "text", None],
        "to_json(v.a)": ['{"b c":[10,2.5,"x"]}', None, None],
        "v ->> '$.value'": ["7", None, None],
        "variant_typeof(v)": ["object", "string", None],
        "is_variant_null(v.n)": [True, False, False],
        "v.n::INT IS NULL AND v.n IS NOT NULL": [True, False, False],
        "try_parse_json(['[1]', '{', NULL][id])": [[1], None, None],
        "'[1]'::VARIANT": ["[1]"] * 3,
        "{'i': id, 'm': map('k', [v.value])}::VARIANT": [
            {"i": i, "m": {"k": [value]}} for i, value in [(1, 7), (2, None), (3, None)]
        ],
    }
    listed = ", ".join(f"{text} AS c{i}" for i, text in enumerate(expressions))
    columns = zip(*sql(events, f"SELECT {listed} FROM db.t ORDER BY id"), strict=True)
    assert dict(zip(expressions, map(list, columns), strict=True)) == expressions
    assert sql(events, "SELECT id FROM db.t WHERE v.value::INT = 7 OR v IS NULL") == [[1], [3]]


def test_sql_reads_files_that_have_such_columns(events):
    events.run("sql", "ALTER TABLE db.t ADD COLUMN g GEOMETRY(3857)")
    events.run("sql", """INSERT INTO db.t VALUES (1, '{"a": [1.5, {}]}', 'POINT (1 2)')""")
    events.file("a.parquet", events.run("scan", "db.t", "--format", "parquet").stdout)
    events.run("sql", "INSERT INTO db.t SELECT * FROM 'a.parquet'")
    assert events.json("scan", "db.t") == [{"id": 1, "v": {"a": [1.5, {}]}, "g": "POINT (1 2)"}] * 2
    assert sql(events, "SELECT unnest(v.a::ARRAY<VARIANT>) FROM db.t") == [[1.5], [{}]] * 2


def test_casts_compare_values_and_not_encodings(events):
    spellings = [
        primitive(3, "b", 7),
        primitive(6, "q", 7),
        short_string("7"),
        primitive(3, "b", -1),
    ]
    load_stored(events, *[(keys("unused"), value) for value in spellings])
    tests = ["v::INT = 7", "7 = v::BIGINT", "v::INT > 0", "v::INT IN (7, 8)", "v::INT <> -1"]
    tests += [
        "v::INT BETWEEN 1 AND 9",
        "v::DECIMAL(3, 1) = 7",
        "v::STRING = '7'",
        "[v]::INT[] = [7]",
    ]
    tests += ["v::INT IN (SELECT range + 7 FROM range(2))", "{'a': v}::STRUCT(a INT) = {'a': 7}"]
    counts = [
        f"(SELECT list(id ORDER BY id) FROM db.t WHERE {x}) c{i}" for i, x in enumerate(tests)
    ]
    assert sql(events, f"SELECT {', '.join(counts)}") == [[[0, 1, 2]] * len(tests)]


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("SELECT * FROM db.t WHERE v.a = 1", "cannot be compared"),
        ("SELECT * FROM db.t WHERE v.a IN (1, 2)", "cannot be compared"),
        ("SELECT count(*) FROM db.t GROUP BY v", "cannot be compared"),
        ("SELECT parse_json('[1]')::INT", "cannot be cast to INTEGER"),
        ("SELECT variant_get(parse_json('1'), 'a')", "is not a path"),
        ("INSERT INTO db.t VALUES (1, 'text')", "invalid JSON"),
        ("""INSERT INTO db.t VALUES (1, '{"a": 1, "a": 2}')""", "given twice"),
        ("INSERT INTO db.t VALUES (parse_json('1.5'), NULL)", "without rounding"),
        ("ALTER TABLE db.t ADD COLUMN w VARIANT DEFAULT '1'", "the type variant takes no constant"),
        ("ALTER TABLE db.t ADD PARTITION FIELD v", "variant"),
        ("CREATE TABLE db.u (v VARIANT)", "format-version 3"),
    ],
)
def test_sql_refusals(events, statement, problem):
    assert problem in events.error("sql", statement)


@pytest.mark.parametrize(
    ("file_format", "mode"),
    [("parquet", "copy-on-write"), ("orc", "merge-on-read"), ("avro", "merge-on-read")],
)
def test_operations_keep_the_bytes(nunatak, file_format, mode):
    """With encodings that the command would not choose: unsorted keys, wide numbers, big-endian."""
    settings = [f"'write.{name}.mode' = '{mode}'" for name in ("delete", "update", "merge")]
    nunatak.run("sql", f"""CREATE NAMESPACE db;
        CREATE TABLE db.t
          (id INT, n INT, v VARIANT, l ARRAY<VARIANT>, g GEOGRAPHY, p GEOMETRY(3857))
        TBLPROPERTIES ('format-version' = 3, 'write.format.default' = '{file_format}',
          {", ".join(settings)})""")  # fmt: skip

    def row(i):
        v = {"metadata": keys("z", "a"), "value": members({1: primitive(6, "q", i)})}
        shape = point(i, 2, order=">")
        return {"v": v, "l": [v, None], "g": shape, "p": shape} if i % 4 else dict.fromkeys("vlgp")

    def load(ids, *flags):
        kinds = {"v": VARIANT, "l": pa.list_(VARIANT), "g": pa.binary(), "p": pa.binary()}
        columns = {
            name: pa.array([row(i)[name] for i in ids], kind) for name, kind in kinds.items()
        }
        nunatak.run("load", "db.t", parquet_file(nunatak, id=ids, **columns), *flags)

    def check(rows):
        for found in rows.to_pylist():
            assert {name: found[name] for name in "vlgp"} == row(found["id"] % 100)
        return sorted(rows["id"].to_pylist())

    load(range(6))
    load([5, 6, 7], "--mode", "upsert", "--key", "id", "--partial")
    nunatak.run("sql", f"""DELETE FROM db.t WHERE v.a::INT = 1; UPDATE db.t SET n = 1 WHERE id < 5;
        MERGE INTO db.t t USING (SELECT * REPLACE (id + id % 2 * 100 AS id) FROM db.t) s
          ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
        DELETE FROM db.t WHERE intersects_box(g, 6.5, 0, 8, 3);
        CALL system.rewrite_data_files('db.t', strategy => 'sort', sort_order => 'id DESC',
          options => map('rewrite-all', 'true'));
        CALL system.compute_table_stats('db.t');
        CREATE TABLE db.selected {V3} AS SELECT * FROM db.t""")  # fmt: skip
    nunatak.run("copy", "db.t", "db.copied", "--location", "elsewhere")
    for table in ("db.t", "db.selected", "db.copied"):
        assert check(nunatak.arrow("scan", table)) == [0, 2, 3, 4, 5, 6, 103, 105]
    assert 107 in check(nunatak.arrow("changes", "db.t"))
    assert "GEOMETRY(EPSG:3857)" in nunatak.text("sql", "SHOW CREATE TABLE db.selected")
    nunatak.run("check", "db.t", "--deep")
