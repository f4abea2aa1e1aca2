"""JSON that is parsed straight into columns gives what the general parser gives."""

import json

import pytest

from nunatak.exceptions import ValidationError

NUMBERS = ["0", "-0", "-0.0", "7", "-12", "1.0", "1.50", "1.005", "1e2", "1E-2", "007", "1.", "+1"]
NUMBERS += ["2147483648", "9223372036854775807", "9223372036854775808", "1e400", "16777217", "0.1"]
NUMBERS += ["12 \t", "12\0", "12\1", "12\f"]
TEXTS = ["", " 7", "7", "1.5", "true", "NaN", 'é\n"', "2024-02-29", "2023-02-29", "12:30:01"]
TEXTS += ["2024-01-02 03:04:05", "2024-01-02T03:04:05.123456Z", "2024-01-02T03:04:05.1234567+02:00"]
VALUES = [*NUMBERS, *map(json.dumps, TEXTS), "null", "true", "false", "tru", "nul", '"\\ud800"']
VALUES += ["[]", "[1, null]", "[1,]", "{}", '{"a": 1}', '{"a": 1, "a": 2}', '{"b": [2], "a": null}']
TYPES = ["int", "long", "float", "double", "decimal(9, 2)", "string", "boolean", "date", "time"]
TYPES += ["timestamp", "timestamptz", "binary", "list<int>", "map<string, int>", "long not null"]
TYPES += ["struct<a: int, b: list<long>>"]


def outcome(lake, file, key, value):
    file.write_text(f'{{"{key}": 1, "v": {value}}}\n')
    try:
        lake.load("db.t", file, mode="overwrite")
    except ValidationError as error:
        return str(error).partition("line")[2]
    return repr(lake.load_table("db.t").scan().to_arrow().to_pylist())


@pytest.mark.parametrize("kind", TYPES)
def test_each_value_in_each_type(lake, tmp_path, kind):
    lake.create_table("db.t", f"id int, v {kind}")
    file = tmp_path / "rows.jsonl"
    for value in VALUES:
        # A key in another case is left to the general parser.
        assert outcome(lake, file, "id", value) == outcome(lake, file, "ID", value), value
