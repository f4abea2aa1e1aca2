"""Other libraries' data frames, on their way in. None of those libraries is imported here."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from nunatak import _native
from nunatak._native import Stream
from nunatak.exceptions import UnsupportedError, ValidationError


class _NoFrameError(TypeError, ValueError):
    """PyIceberg raises the second."""


def downcasts_nanoseconds() -> bool:
    """PyIceberg's setting, from the configuration file or the environment."""
    return _native.downcasts_nanoseconds().lower() in ("true", "t", "yes", "y", "on", "1")


def _is_a(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def is_dask_frame(value: object) -> bool:
    return _is_a(value, "dask.dataframe", "DataFrame")


def is_spread(value: object) -> bool:
    """Whether its rows lie on a cluster."""
    return is_dask_frame(value) or _is_a(value, "ray.data", "Dataset")


def is_frame(value: object) -> bool:
    return hasattr(type(value), "__arrow_c_stream__") or _is_a(value, "polars", "LazyFrame")


def rows_if_in_memory(frame: Any) -> int | None:
    """Only such a frame is known to give the same rows each time."""
    kinds = [("pyarrow", "Table"), ("pyarrow", "RecordBatch")]
    kinds += [("pandas", "DataFrame"), ("polars", "DataFrame")]
    return len(frame) if any(_is_a(frame, *kind) for kind in kinds) else None


def sample_of(frame: Any) -> Any:
    """A frame of the same columns, which may be opened at no cost."""
    if is_dask_frame(frame):
        return frame._meta_nonempty
    if is_spread(frame):
        return frame.take_batch(1, batch_format="pyarrow")
    return frame.clear().collect() if _is_a(frame, "polars", "LazyFrame") else frame


def _with_index_as_columns(frame: Any) -> Any:
    """An index with a name, or of times, is a column; any other only numbers the rows."""
    names = frame.index.names
    levels = getattr(frame.index, "levels", [frame.index])
    times = ("datetime", "date", "period", "timedelta")
    is_time = any(level.inferred_type.startswith(times) for level in levels)
    if not is_time and all(name is None for name in names):
        return frame.reset_index(drop=True)
    repeated = [name for name in names if name in frame.columns]
    for name in repeated:
        if not frame.index.get_level_values(name).equals(frame.set_index(name).index):
            raise ValidationError(f"the index and the column {name!r} differ; rename or drop one")
    frame = frame.reset_index(level=repeated, drop=True) if repeated else frame
    return frame if len(repeated) == len(names) else frame.reset_index()


def _refuse_private_types(types: Iterable[tuple[object, object]], private: tuple[str, ...]) -> None:
    """Arrow would be given their inner form, such as an address, or a type that it lacks."""
    for name, kind in types:
        if str(kind).startswith(private):
            raise UnsupportedError(f"column {name!r}: Iceberg has no type for {kind}; convert it")


def stream_of(frame: Any) -> Stream:
    if _is_a(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    if _is_a(frame, "polars", "DataFrame"):
        _refuse_private_types(frame.schema.items(), ("Object", "Int128", "UInt128"))
    elif _is_a(frame, "pandas", "DataFrame"):
        frame = _with_index_as_columns(frame)
        _refuse_private_types(frame.dtypes.items(), ("period[",))
    elif is_spread(frame):
        raise TypeError("only append and overwrite take Dask's or Ray's rows; collect them first")
    if not is_frame(frame):
        raise _NoFrameError(
            f"a {type(frame).__name__} is not a data frame; pass one of pyarrow, pandas or Polars, "
            "or anything with __arrow_c_stream__, such as pyarrow.Table.from_pylist(rows)"
        )
    return Stream.of_capsule(frame.__arrow_c_stream__())


def stream_to_store(frame: Any, table: Callable[[], _native.Table]) -> Stream:
    """Without its nanoseconds, if the setting says so and the table has no place for any."""
    stream = stream_of(frame)
    coarse = stream.has_nanoseconds and downcasts_nanoseconds()
    if coarse and '_ns"' not in table().scan(_native.ScanOptions()).schema_json():
        return stream.without_nanoseconds()
    return stream
