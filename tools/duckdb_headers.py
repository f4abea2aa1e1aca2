"""DuckDB's C++ headers, from its source release."""

import tarfile
from pathlib import Path

from tools.cache import cached_folder
from tools.checkout import ROOT
from tools.process import run_aside
from tools.venvs import venv_bin

_REQUIREMENT = ROOT / "tools" / "requirements" / "duckdb-source.txt"
_INSIDE_RELEASE = "/external/duckdb/src/include/"


def _download(folder: Path) -> None:
    options = ["--quiet", "--no-deps", "--no-binary", "duckdb", "--require-hashes"]
    run_aside([venv_bin("cli") / "pip", "download", *options, "-r", _REQUIREMENT, "-d", folder])
    release = next(folder.glob("*.tar.gz"))
    with tarfile.open(release) as archive:
        for member in archive:
            name = member.name.partition(_INSIDE_RELEASE)[2]
            if name and (content := archive.extractfile(member)):
                header = folder / "include" / name
                header.parent.mkdir(parents=True, exist_ok=True)
                header.write_bytes(content.read())
    release.unlink()


def duckdb_headers() -> Path:
    return cached_folder("duckdb", _REQUIREMENT.read_text(), _download) / "include"
