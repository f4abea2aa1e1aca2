"""What each peer cannot do even with its own tables, and so is not asked to do with ours."""

import datetime as dt
from dataclasses import replace

from samples import PRIMITIVES, TRANSFORMS, type_name

_ANY = "any transform"

_CANNOT_READ = {
    ("spark", _ANY, "time"),
    ("spark", "identity", "fixed"),  # Expects a length before the value, which Avro does not have.
    ("trino", "identity", "fixed"),
}
_CANNOT_WRITE = _CANNOT_READ | {
    ("pyiceberg", "identity", "uuid"),
    ("pyiceberg", "identity", "float"),  # Fails on NaN.
    ("pyiceberg", "identity", "double"),
    ("pyiceberg", "bucket[16]", "time"),
}
_CANNOT_FILTER = {
    ("spark", None, "uuid"),  # Compares bounds as signed numbers.
    ("pyiceberg", _ANY, "uuid"),
    ("duckdb", "bucket[16]", "uuid"),
    ("duckdb", "truncate[10]", "decimal"),
    # It rounds moments before 1970 up.
    *(("duckdb", unit, kind) for unit in ("month", "day") for kind in ("timestamp", "timestamptz")),
}


_FILE_FORMATS = {"duckdb": {"parquet"}, "pyiceberg": {"parquet", "orc"}}


def _changes_a_partition_type(metadata):
    """As v1 does to a dropped month(d): it stays as void(d), which is a date and not an int."""
    fields = [field for spec in metadata.partition_specs for field in spec.fields]
    return {each.field_id for each in fields if str(each.transform) == "month"} & {
        each.field_id for each in fields if str(each.transform) == "void"
    }


def can_read(peer, metadata):
    file_format = metadata.properties.get("write.format.default", "parquet")
    has_equality_deletes = any(
        each.summary["added-equality-deletes"] for each in metadata.snapshots
    )
    return not (
        file_format not in _FILE_FORMATS.get(peer, {file_format})
        or (peer == "trino" and metadata.format_version > 2)
        or (peer == "pyiceberg" and has_equality_deletes)
        or (peer == "duckdb" and _changes_a_partition_type(metadata))  # It aborts.
    )


def _without(limits, peer, transform, columns):
    def limited(kind):
        return {(peer, transform, kind), (peer, _ANY, kind)} & limits

    return [column for column in columns if not limited(type_name(column))]


def _columns_for(transform):
    """The sample columns that a transform takes: all of them if it is None."""
    return [
        each for each in PRIMITIVES if not transform or type_name(each) in TRANSFORMS[transform]
    ]


def readable(peer, transform):
    return _without(_CANNOT_READ, peer, transform, _columns_for(transform))


def writable(peer, transform):
    return _without(_CANNOT_WRITE, peer, transform, _columns_for(transform))


def filterable(peer, transform, columns):
    return _without(_CANNOT_FILTER, peer, transform, columns)


def storable(file_format, columns):
    """ORC reads the last second before 1970 back as the first one after, so that is avoided."""

    def moved(value):
        if isinstance(value, dt.datetime) and f"{value:%F %T}" == "1969-12-31 23:59:59":
            return value - dt.timedelta(seconds=1)
        return value

    if file_format != "orc":
        return columns
    return [replace(column, values=list(map(moved, column.values))) for column in columns]
