"""ADBC's C header, from a release of its driver manager."""

import zipfile
from pathlib import Path

from tools.cache import cached_folder
from tools.checkout import ROOT
from tools.process import run_aside
from tools.venvs import venv_bin

_REQUIREMENT = ROOT / "tools" / "requirements" / "adbc-header.txt"
# The same wheel on every machine, so that it has one checksum.
_WHEEL = ["--python-version", "3.11", "--platform", "manylinux_2_28_x86_64"]


def _download(folder: Path) -> None:
    options = ["--quiet", "--no-deps", "--require-hashes", *_WHEEL]
    run_aside([venv_bin("cli") / "pip", "download", *options, "-r", _REQUIREMENT, "-d", folder])
    release = next(folder.glob("*.whl"))
    with zipfile.ZipFile(release) as wheel:
        wheel.extract("adbc_driver_manager/arrow-adbc/adbc.h", folder)
    release.unlink()


def adbc_headers() -> Path:
    return cached_folder("adbc", _REQUIREMENT.read_text(), _download) / "adbc_driver_manager"
