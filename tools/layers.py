"""Checks that each part, and each folder in it, includes only those before it."""

import re
from collections import Counter
from pathlib import Path

from tools.checkout import ROOT, cpp_files, project_files
from tools.includes import Include, includes_of
from tools.process import DevError

# Lowest first. A folder's subfolders belong to its layer.
PARTS = {
    "kernel": "base io avro crypto types expr metadata puffin manifest plan catalog commit "
    "retention api",
    "remote": "http credentials aws stores rest_protocol catalogs connect",
    "rows": "arrow spill formats write deletes read table maintenance load export workers",
    "sql": "duckdb syntax spark dialects session+statements",
    "apps": "server cli python adbc",
}
_RANKS = {
    f"{part}/{folder}": rank
    for rank, (part, layer) in enumerate(
        (part, layer) for part, layers in PARTS.items() for layer in layers.split()
    )
    for folder in layer.split("+")
}
# Other libraries' headers, and the folders that may see them.
_CONFINED = {
    r"(arrow|parquet)/": ("rows/", "sql/", "apps/"),
    r"orc/": ("rows/formats/orc/",),
    r"arrow-adbc/": ("apps/adbc/",),
    r"duckdb": ("sql/duckdb/",),
    r"(aws|azure|curl|gssapi|thrift|yaml-cpp)/|sqlite3|libpq": ("remote/",),
}
_STANDARD_HEADER = re.compile(r"[a-z_]+|std(int|def)\.h")
_MAX_FILES_IN_FOLDER = 26


def _layer_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


def _public_header_fault(include: Include) -> str | None:
    if include.name.startswith("nunatak/") or _STANDARD_HEADER.fullmatch(include.name):
        return None
    return "a public header may include only standard and public headers"


def _source_fault(path: str, include: Include) -> str | None:
    layer, target = _layer_of(path), _layer_of(include.name)
    if layer not in _RANKS:
        return f"src/{layer} is not a layer"
    for header, folders in _CONFINED.items():
        if re.match(header, include.name) and not path.startswith(folders):
            return f"only {', '.join(folders)} may see it"
    if target in _RANKS:
        return f"{target} comes after {layer}" if _RANKS[target] > _RANKS[layer] else None
    if include.quoted and not include.name.startswith("nunatak/"):
        return 'project headers are included as "part/folder/file.h"'
    return None


def _fault(file: Path, include: Include) -> str | None:
    match file.parts:
        case ("include", *_):
            return _public_header_fault(include)
        case ("src", *rest):
            return _source_fault("/".join(rest), include)
    return None


def check_layers() -> None:
    faults = [
        f"{file.relative_to(ROOT)}:{include.line}: {include.name}: {fault}"
        for file in cpp_files()
        for include in includes_of(file)
        if (fault := _fault(file.relative_to(ROOT), include))
    ]
    faults += [
        f"{folder.relative_to(ROOT)} has {count} files; split it"
        for folder, count in Counter(file.parent for file in project_files()).items()
        if count > _MAX_FILES_IN_FOLDER
    ]
    if faults:
        raise DevError("\n".join(["the layout is broken", *faults]))
