"""Arguments become what the native module takes."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from os import PathLike, fspath
from typing import TypeAlias, TypeVar

from nunatak import _native

Identifier: TypeAlias = str | tuple[str, ...]
Properties: TypeAlias = Mapping[str, object]
Path: TypeAlias = str | PathLike[str]

_Options = TypeVar("_Options")

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def filled(options: _Options, /, **values: object) -> _Options:
    """Sets each value that is not None."""
    for name, value in values.items():
        try:
            if value is not None:
                setattr(options, name, value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}; pass {_wanted(options, name)}") from None
    return options


def _wanted(options: object, name: str) -> str:
    signature = getattr(type(options), name).fget.__doc__
    return f"a value of type {signature.partition('-> ')[2].replace('nunatak._native.', '')}"


def name_of(identifier: Identifier) -> str:
    if isinstance(identifier, str):
        return identifier
    if not isinstance(identifier, tuple | list) or not all(isinstance(p, str) for p in identifier):
        raise TypeError(
            f'pass a name such as "sales.orders", or a tuple of its parts, not {identifier!r}'
        )
    return _native.format_name(list(identifier))


def parts_of(name: str) -> tuple[str, ...]:
    return tuple(_native.parse_name(name))


def texts_of(properties: Properties | None) -> dict[str, str]:
    """Iceberg stores properties as text, and flags in lower case."""
    if not isinstance(properties, Mapping | None):
        raise TypeError(f"pass properties as a dict, not as a {type(properties).__name__}")
    texts = {}
    for key, value in (properties or {}).items():
        if not isinstance(key, str):
            raise TypeError(f"pass each property's key as text, not as {key!r}")
        if value is None:
            raise ValueError(f"the property {key!r} cannot be None; pass text, or leave it out")
        texts[key] = str(value).lower() if isinstance(value, bool) else str(value)
    return texts


def listed(names: str | Iterable[str] | None) -> list[str]:
    every = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if names is not None and not all(isinstance(name, str) for name in every):
        raise TypeError(f"pass a name or a list of names, not {names!r}")
    return [name for name in every if name is not None]


def paths_of(paths: Path | Iterable[Path]) -> list[str]:
    every = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    for path in every:
        if not isinstance(path, str | PathLike):
            raise TypeError(f"pass a path or a list of paths, not a {type(path).__name__}")
    return [fspath(path) for path in every]


def milliseconds(time: datetime | int) -> int:
    """A time with no zone is in UTC."""
    if isinstance(time, int):
        return time
    if not isinstance(time, datetime):
        raise TypeError(f"a time is a datetime or milliseconds since 1970, not {time!r}")
    return (time.replace(tzinfo=time.tzinfo or UTC) - EPOCH) // timedelta(milliseconds=1)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
