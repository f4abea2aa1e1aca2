"""Reads the #include lines of C++ files."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


class Include(NamedTuple):
    line: int
    name: str
    quoted: bool


@cache
def includes_of(file: Path) -> list[Include]:
    matches = enumerate(map(_INCLUDE.match, file.read_text().splitlines()), start=1)
    return [Include(line, match[2], match[1] == '"') for line, match in matches if match]
