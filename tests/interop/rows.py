"""Compares the rows of Arrow tables, whatever their order and physical layout."""

import uuid
from collections import Counter

import pyarrow as pa

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def comparable(cell):
    """A hashable value that is equal for two cells only if they mean the same."""
    kind = cell.type
    if not cell.is_valid:
        return None
    if kind == pa.uuid():
        return str(uuid.UUID(bytes=cell.value.as_py()))  # Spark has only the text.
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return comparable(cell.value)
    if pa.types.is_map(kind):
        return frozenset((comparable(entry[0]), comparable(entry[1])) for entry in cell.values)
    if pa.types.is_struct(kind):
        return tuple((field.name, comparable(cell[i])) for i, field in enumerate(kind))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return tuple(map(comparable, cell.values))
    if pa.types.is_timestamp(kind):
        return f"{cell.value * _NANOSECONDS[kind.unit]} ns{' UTC' if kind.tz else ''}"
    if pa.types.is_floating(kind):
        return repr(cell.as_py())  # NaN then equals itself, and -0.0 differs from 0.0.
    return cell.as_py()


def row_counts(table):
    return Counter(zip(*(map(comparable, column) for column in table.columns), strict=True))


def assert_same_counts(actual, expected, context=""):
    missing, unexpected = list((expected - actual).elements()), list((actual - expected).elements())
    assert not missing and not unexpected, "\n".join(
        [
            f"{context}: {len(missing)} rows are missing and {len(unexpected)} are unexpected",
            *(f"missing    {row}" for row in missing[:3]),
            *(f"unexpected {row}" for row in unexpected[:3]),
        ]
    )


def assert_same_rows(actual, expected, context=""):
    assert actual.column_names == expected.column_names, context
    assert_same_counts(row_counts(actual), row_counts(expected), context)


def ids(table):
    return sorted(table["id"].to_pylist())
