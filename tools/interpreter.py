"""The Python that the extension module is built for."""

import sys
import sysconfig
from pathlib import Path

from tools.conda import provision_packages
from tools.venvs import venv_bin


def interpreter_with_headers() -> Path:
    """This interpreter, outside any venv; or its twin from conda-forge, if it lacks headers."""
    version = sysconfig.get_python_version()
    own = Path(sys.base_prefix) / "bin" / f"python{version}"
    if own.exists() and (Path(sysconfig.get_path("include")) / "Python.h").exists():
        return own
    return provisioned_python(version) / "bin" / "python"


def provisioned_python(version: str) -> Path:
    return provision_packages("python", [f"python={version}"])


def nanobind_folder() -> Path:
    return next(venv_bin("nanobind").parent.glob("lib/*/site-packages/nanobind"))
