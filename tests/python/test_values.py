"""The table of docs/values.md: each awkward value, into each type, through each door."""

import json
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nunatak.exceptions import ValidationError
from nunatak.expressions import EqualTo

TYPES = {
    "boolean": pa.bool_(), "int": pa.int32(), "long": pa.int64(), "float": pa.float32(),
    "double": pa.float64(), "decimal(9, 2)": pa.decimal128(9, 2), "date": pa.date32(),
    "time": pa.time64("us"), "timestamp": pa.timestamp("us"), "timestamp_ns": pa.timestamp("ns"),
    "timestamptz": pa.timestamp("us", "UTC"), "timestamptz_ns": pa.timestamp("ns", "UTC"),
    "uuid": pa.uuid(), "string": pa.string(),
}  # fmt: skip
COLUMNS = {kind: f"c{i}" for i, kind in enumerate(TYPES)}
REALS = ["float", "double"]
FRACTIONS = [*REALS, "decimal(9, 2)"]
NUMBERS = ["int", "long", *FRACTIONS]
ZONED = ["timestamptz", "timestamptz_ns"]
TIMESTAMPS = ["timestamp", "timestamp_ns", *ZONED]
REFUSED = "refused"
ID = "0a1b2c3d-0000-4000-8000-00000000000f"


@dataclass
class Case:
    text: str
    value: object
    types: list  # Those that the value is given in, besides text.
    fits: list  # Those that take it, besides strings.
    nearest: dict  # For some that do not, what they would hold if they lost a part of it.


CASES = [
    Case("true", True, ["boolean"], ["boolean"], {}),
    Case("1", 1, ["int", "long"], ["boolean", *NUMBERS], {}),
    Case("-7", -7, NUMBERS, NUMBERS, {}),
    Case("2.5", Decimal("2.5"), FRACTIONS, FRACTIONS, {"int": "2", "long": "3"}),
    Case("0.125", Decimal("0.125"), REALS, REALS, {"decimal(9, 2)": "0.13"}),
    Case("16777217", 2**24 + 1, ["int", "long"], ["int", "long", "double"], {}),
    Case("5000000001", 5_000_000_001, ["long"], ["long", "double"], {"int": "705032705"}),
    Case("9007199254740993", 2**53 + 1, ["long"], ["long"], {}),
    Case("1e300", Decimal("1e300"), ["double"], ["double"], {}),
    Case("01067", None, [], [], dict.fromkeys(NUMBERS, "1067")),
    Case("many", None, [], [], {}),
    Case(
        "2024-03-01",
        pd.Timestamp("2024-03-01"),
        ["date", *TIMESTAMPS[:2]],
        ["date", *TIMESTAMPS],
        {},
    ),
    Case(
        "2024-03-01 12:00:00",
        pd.Timestamp("2024-03-01 12:00"),
        TIMESTAMPS[:2],
        TIMESTAMPS,
        {"date": "2024-03-01"},
    ),
    Case(
        "1500-06-01",
        pd.Timestamp("1500-06-01"),
        ["date", "timestamp"],
        ["date", "timestamp", "timestamptz"],
        {},
    ),
    Case(
        "2024-03-01 12:00:00.000000001",
        pd.Timestamp("2024-03-01 12:00:00.000000001"),
        ["timestamp_ns"],
        ["timestamp_ns", "timestamptz_ns"],
        {"timestamp": "2024-03-01 12:00:00", "timestamptz": "2024-03-01 12:00:00Z"},
    ),
    Case(
        "2024-03-01 19:00:00-05:00",
        pd.Timestamp("2024-03-02 00:00Z"),
        ZONED,
        ZONED,
        {
            "date": "2024-03-01",
            "timestamp": "2024-03-01 19:00:00",
            "timestamp_ns": "2024-03-01 19:00:00",
        },
    ),
    Case("12:30:00", time(12, 30), ["time"], ["time"], {}),
    Case("12:30:00+02:00", None, [], [], {"time": "12:30:00"}),
    Case(ID, UUID(ID), ["uuid"], ["uuid"], {}),
]
GIVEN = [(case, kind) for case in CASES for kind in ["string", *case.types]]


def as_type(case, kind):
    value = case.value
    if kind == "string":
        return case.text
    if kind in REALS:
        return float(value)
    if kind.startswith("decimal"):
        return Decimal(value)
    if kind == "date":
        return date(value.year, value.month, value.day)
    if kind in ZONED and value.tz is None:
        return value.tz_localize("UTC")
    return bool(value) if kind == "boolean" else value


def frame(column, value, kind):
    if kind == "uuid":
        value = value.bytes
    return pa.table({column: pa.array([value], TYPES[kind])})


class Doors:
    """Each stores one value, of the given kind, in a column of db.t."""

    def __init__(self, lake, folder, value, kind):
        self.lake, self.folder, self.value, self.kind = lake, folder, value, kind
        schema = ", ".join(f"{column} {kind}" for kind, column in COLUMNS.items())
        self.table = lake.create_table("db.t", schema, properties={"format-version": "3"})
        self.all = [self.arrow, self.parquet, self.python, self.sql_column, self.sql_parameter]
        if kind == "string":
            self.all += [self.csv, self.json, self.sql_literal]

    def arrow(self, column):
        self.table.append(frame(column, self.value, self.kind))

    def parquet(self, column):
        pq.write_table(frame(column, self.value, self.kind), self.folder / "a.parquet")
        self.lake.load("db.t", self.folder / "a.parquet")

    def python(self, column):
        with self.table.transaction() as transaction:
            transaction.append(pa.table({column: [None]}))
            transaction.update({column: self.value})

    def sql_column(self, column):
        rows = frame(column, self.value, self.kind)
        self.lake.sql("INSERT INTO db.t BY NAME FROM given", given=rows)

    def sql_parameter(self, column):
        self.lake.sql(f"INSERT INTO db.t ({column}) VALUES (?)", [self.value])

    def sql_literal(self, column):
        self.lake.sql(f"INSERT INTO db.t ({column}) VALUES ('{self.value}')")

    def csv(self, column):
        (self.folder / "a.csv").write_text(f"{column}\n{self.value}\n")
        self.lake.load("db.t", self.folder / "a.csv")

    def json(self, column):
        (self.folder / "a.json").write_text(json.dumps({column: self.value}))
        self.lake.load("db.t", self.folder / "a.json")

    def outcome(self, door, column):
        try:
            door(column)
        except ValidationError:
            return REFUSED
        stored = self.table.refresh().scan(f"{column} IS NOT NULL").to_arrow()[column].to_pylist()
        self.table.delete()
        return stored


def expected(case, given, kind, door):
    if door.startswith("sql") and kind == "decimal(9, 2)" and case.text == "0.125":
        return REFUSED if given == "string" else [Decimal("0.13")]  # Arithmetic must fit.
    if kind == "boolean" and given not in ("boolean", "int", "long", "string"):
        return REFUSED
    return [as_type(case, kind)] if kind in case.fits else REFUSED


@pytest.mark.parametrize(("case", "given"), GIVEN, ids=lambda x: getattr(x, "text", x))
def test_a_value_is_stored_whole_or_refused(lake, tmp_path, case, given):
    doors = Doors(lake, tmp_path, as_type(case, given), given)
    wrong = {}
    for door in doors.all:
        for kind, column in COLUMNS.items():
            outcome = doors.outcome(door, column)
            if kind == "string" and outcome != REFUSED:
                is_right = spells(outcome[0], case, given)
            else:
                is_right = outcome == expected(case, given, kind, door.__name__)
            if not is_right or (kind == "string" and outcome == REFUSED):
                wrong[door.__name__, kind] = outcome
    assert not wrong, str(wrong)


def spells(text, case, given):
    if given in NUMBERS:
        return Decimal(text) == case.value
    if given in ("date", *TIMESTAMPS):
        return pd.Timestamp(text) == case.value
    return text == case.text


@pytest.mark.parametrize(("case", "given"), GIVEN, ids=lambda x: getattr(x, "text", x))
def test_a_comparison_drops_nothing_either(lake, tmp_path, case, given):
    value = as_type(case, given)
    table = Doors(lake, tmp_path, value, given).table
    held = dict.fromkeys(case.fits, case.text) | case.nearest
    if not held:
        held = {"string": case.text}
    table.append(pa.table({COLUMNS[kind]: [text] for kind, text in held.items()}))

    def in_sql(test, *parameters):
        return len(lake.sql(f"SELECT 1 FROM db.t WHERE {test}", list(parameters)).to_pylist())

    doors = {
        "filter": lambda column: table.scan(EqualTo(column, value)).count(),
        "sql": lambda column: in_sql(f"{column} = ?", value),
        "sql list": lambda column: in_sql(f"{column} IN (?, NULL)", value),
    }
    if given == "string":
        doors["filter text"] = lambda column: table.scan(f"{column} = '{value}'").count()
        doors["sql text"] = lambda column: in_sql(f"{column} = '{value}'")
    wrong = {}
    for name, door in doors.items():
        for kind in held:
            if (name, kind) == ("filter", "date") and given in TIMESTAMPS:
                continue  # As in PyIceberg, such a constant stands for its day.
            try:
                matches = door(COLUMNS[kind])
            except ValidationError:
                matches = REFUSED
            if kind == "boolean" and given != "boolean" and matches == REFUSED:
                continue  # A filter does not compare a flag with a number.
            if matches not in ([0, REFUSED] if kind in case.nearest else [1]):
                wrong[name, kind] = matches
    assert not wrong, str(wrong)
