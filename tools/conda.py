"""Cached environments of conda-forge packages."""

import os
import re
import shutil
from pathlib import Path

from tools.cache import CACHE, cached_folder
from tools.checkout import ROOT
from tools.process import Variables, run_aside
from tools.venvs import venv_bin


def package_specs(environment_file: Path) -> list[str]:
    """The `dependencies` list, read without a YAML parser: it is flat and comes last."""
    dependencies = environment_file.read_text().partition("\ndependencies:")[2]
    return re.findall(r"^\s*- *([^#\n]*[^#\s])", dependencies, re.MULTILINE)


def provision(name: str, environment_file: Path) -> Path:
    """The prefix of an environment that holds the file's packages."""
    return provision_packages(name, package_specs(environment_file))


def provision_packages(name: str, specs: list[str]) -> Path:
    def install(prefix: Path) -> None:
        installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
        if installer:
            channel = ["--override-channels", "--channel", "conda-forge"]
            run_aside([installer, "create", "--yes", "--quiet", "-p", prefix, *channel, *specs])
        else:
            python = venv_bin("rattler") / "python"
            arguments = [str(prefix), str(CACHE / "rattler"), *specs]
            run_aside([python, "-m", "tools.rattler_install", *arguments], cwd=ROOT)

    return cached_folder(name, "\n".join(specs), install)


def toolchain() -> Path:
    return provision("toolchain", ROOT / "environment.yml")


def path_with(*folders: Path) -> str:
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def toolchain_variables(variables: Variables = os.environ) -> dict[str, str]:
    """These variables, with the toolchain first on the path."""
    prefix = toolchain()
    return {
        **variables,
        "PATH": path_with(prefix / "bin"),
        "CMAKE_PREFIX_PATH": str(prefix),
        "CC": "clang",
        "CXX": "clang++",
        "CCACHE_DIR": str(CACHE / "ccache"),
    }
