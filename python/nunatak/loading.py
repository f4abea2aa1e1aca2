"""The options of Catalog.load. They mean what the flags of `nunatak load` do."""

import pathlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import fspath
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypedDict

from nunatak import _native
from nunatak._frames import is_frame, rows_if_in_memory, stream_of
from nunatak._native import LoadResult
from nunatak._options import Path, Properties, filled, listed, paths_of, texts_of
from nunatak._progress import progress
from nunatak._type_json import schema_json
from nunatak._workers import Callbacks, Executor, Reader, callbacks
from nunatak.schema import _storable

__all__ = ["LoadOptions", "LoadResult"]


class LoadOptions(TypedDict, total=False):
    """All are optional."""

    schema: Any
    """Whatever Schema.of takes. Inferred by default."""
    schema_file: Path
    partition_by: str
    sort_by: str
    properties: Properties

    mode: Literal["append", "overwrite", "upsert"]
    key: str | Iterable[str]
    partial: bool
    """In an upsert, columns that the files lack keep their values."""
    branch: str
    wap_id: str
    """Stages the snapshot under this id, and moves no branch."""
    snapshot_properties: Properties
    evolve: bool
    """Adds and widens columns to fit the files."""
    rejects: Path
    """A file for bad rows, which otherwise fail the load."""

    once: bool
    """Skips the files that were loaded before, and commits the others in batches."""
    batch_files: int
    batch_bytes: int
    watch: float
    """Looks for new files every so many seconds, until Ctrl-C or `stop`. It implies `once`."""
    stop: Callable[[], object]

    reader: Reader
    """Takes a path, and gives a data frame or an Arrow stream. Any thread may call it."""
    executor: Executor
    """Its workers read and write the files, and this process commits."""

    format: str
    sheet: str
    from_path: str | Iterable[str]
    from_line: str | Iterable[str]
    encoding: str
    skip_lines: int
    skip_trailer: int
    delimiter: str
    quote: str
    """Empty if quotes are plain text."""
    escape: str
    pad_rows: bool
    row_names: bool
    has_header: bool
    trim: bool
    null_texts: str | Iterable[str]
    date_format: str
    date_columns: str | Iterable[str]
    decimal_mark: str
    padded_numbers: bool


def _mode(name: str) -> _native.LoadMode:
    if name not in _native.LoadMode.__members__:
        raise ValueError(f"mode is append, overwrite or upsert, not {name!r}")
    return _native.LoadMode[name]


_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("schema_file", "rejects"), fspath),
    "properties": texts_of,
    "mode": _mode,
}


def _native_options(given: dict[str, Any], watch: Callbacks) -> _native.LoadOptions:
    options = _native.LoadOptions()
    reader = given.pop("reader", None)
    if reader:
        options.set_reader(watch.watched(lambda path: stream_of(reader(path))))
    if "schema" in given:
        version = _native.version_of_new_table(texts_of(given.get("properties")))
        options.set_schema(schema_json(_storable(given.pop("schema"), version).fields))
    if "stop" in given:
        options.set_stop(watch.watched(given.pop("stop")))
    if "watch" in given:
        options.watch_ms = max(1, round(given.pop("watch") * 1000))
    summary = texts_of(given.pop("snapshot_properties", None))
    branch, wap_id = given.pop("branch", None), given.pop("wap_id", None)
    filled(options.write, branch=branch, wap_id=wap_id, summary=summary)
    filled(options, executor=watch.executor(given.pop("executor", None), reader))
    for name, value in given.items():
        convert = listed if isinstance(getattr(options, name), list) else _CONVERSIONS.get(name)
        filled(options, **{name: convert(value) if convert else value})
    return options


@contextmanager
def _as_paths(source: Any, catalog: _native.Catalog, given: dict[str, Any]) -> Iterator[list[str]]:
    """A frame is loaded as one empty file, whose reader gives the rows."""
    if not is_frame(source):
        yield paths_of(source)
        return
    if for_files := given.keys() & {"once", "watch", "reader", "executor", "from_path"}:
        raise TypeError(f"{', '.join(sorted(for_files))} is for files; leave it out for a frame")
    if rows_if_in_memory(source) is None:
        kept = _native.KeptRows.of(stream_of(source), catalog)
        given["reader"] = lambda _: kept.read()
    else:
        given["reader"] = lambda _: source
    with TemporaryDirectory(prefix="nunatak-") as folder:
        path = pathlib.Path(folder, "frame")
        path.write_bytes(b"\n")
        yield [str(path)]


def _load(catalog: _native.Catalog, table: str, source: Any, options: LoadOptions) -> LoadResult:
    if unknown := options.keys() - LoadOptions.__annotations__.keys():
        raise TypeError(
            f"load() has no option {', '.join(sorted(unknown))}; LoadOptions lists them"
        )
    given = {name: value for name, value in options.items() if value is not None}
    with (
        callbacks() as watch,
        _as_paths(source, catalog, given) as paths,
        progress("load") as meter,
    ):
        native = _native_options(given, watch)
        if meter.is_shown and not is_frame(source):
            native.set_progress(meter.set)
        return _native.load(catalog, table, paths, native)
