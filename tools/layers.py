"""Checks that includes point down the layers."""

import re
from pathlib import Path

from tools.checkout import ROOT, cpp_files
from tools.includes import Include, includes_of
from tools.process import DevError

# Lowest first.
LAYERS = (
    *("base", "io", "net", "avro", "crypto", "types", "expr", "metadata", "puffin", "manifest"),
    *("plan", "catalog", "commit", "maintain", "rest", "engine", "data", "storage", "table"),
    *("upkeep", "backends", "connect", "ingest", "sql", "workers", "server", "cli", "python"),
)
_FIRST_COLUMNAR_LAYER = "engine"
_COLUMNAR_HEADER = re.compile(r"(arrow|parquet|orc)/|duckdb")
_STANDARD_HEADER = re.compile(r"[a-z_]+|std(int|def)\.h")


def _public_header_fault(include: Include) -> str | None:
    if include.name.startswith("nunatak/") or _STANDARD_HEADER.fullmatch(include.name):
        return None
    return "a public header may include only standard and public headers"


def _source_fault(layer: str, include: Include) -> str | None:
    if layer not in LAYERS:
        return f"src/{layer} is not a layer"
    rank = LAYERS.index(layer)
    if _COLUMNAR_HEADER.match(include.name):
        too_low = rank < LAYERS.index(_FIRST_COLUMNAR_LAYER)
        return f"Arrow and DuckDB enter at {_FIRST_COLUMNAR_LAYER}" if too_low else None
    target = include.name.partition("/")[0]
    if target in LAYERS:
        return f"{target} is above {layer}" if LAYERS.index(target) > rank else None
    if include.quoted and target != "nunatak":
        return 'project headers are included as "layer/file.h"'
    return None


def _fault(file: Path, include: Include) -> str | None:
    match file.parts:
        case ("include", *_):
            return _public_header_fault(include)
        case ("src", layer, *_):
            return _source_fault(layer, include)
    return None


def check_layers() -> None:
    faults = [
        f"{file.relative_to(ROOT)}:{include.line}: {include.name}: {fault}"
        for file in cpp_files()
        for include in includes_of(file)
        if (fault := _fault(file.relative_to(ROOT), include))
    ]
    if faults:
        raise DevError("\n".join(["includes break the layer order", *faults]))
