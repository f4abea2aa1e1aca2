"""Cached Python environments, one for each file in requirements/."""

import sys
from pathlib import Path

from tools.cache import cached_folder
from tools.checkout import ROOT
from tools.process import run_aside


def venv_bin(name: str) -> Path:
    """The bin folder of an environment that holds requirements/NAME.txt."""
    requirements = ROOT / "tools" / "requirements" / f"{name}.txt"

    def install(folder: Path) -> None:
        run_aside([sys.executable, "-m", "venv", folder])
        run_aside([folder / "bin" / "pip", "install", "--quiet", "-r", requirements])

    recipe = requirements.read_text() + sys.version
    return cached_folder(f"venv-{name}", recipe, install) / "bin"
