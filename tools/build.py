"""Configures and builds a CMake preset with the provisioned toolchain."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tools.adbc_header import adbc_headers
from tools.cache import CACHE, digest, lock
from tools.checkout import ROOT
from tools.conda import toolchain, toolchain_variables
from tools.duckdb_headers import duckdb_headers
from tools.interpreter import interpreter_with_headers, nanobind_folder, provisioned_python
from tools.process import CORES, Command, check_status, run_aside

_IDLE_MESSAGES = ("Re-checking globbed directories", "ninja: no work to do")


def build_folder(preset: str) -> Path:
    return ROOT / "build" / preset


def module_folder(preset: str) -> Path:
    """The release's module lies in the checkout, so that the package can be imported from there."""
    return ROOT / "python" / "nunatak" if preset == "release" else build_folder(preset)


def adbc_driver(preset: str) -> Path:
    return module_folder(preset) / "libadbc_driver_nunatak.so"


def _python_options(preset: str) -> list[str]:
    return [
        f"-DNUNATAK_MODULE_DIR={module_folder(preset)}",
        f"-DPython_EXECUTABLE={interpreter_with_headers()}",
        f"-Dnanobind_DIR={nanobind_folder() / 'cmake'}",
    ]


def _cmake_options() -> list[str]:
    prefix = toolchain()
    launcher = [ROOT / "tools" / "compile", ROOT, prefix / "bin" / "ccache", CACHE / "ccache"]
    return [
        f"-DCMAKE_CXX_COMPILER={prefix / 'bin' / 'clang++'}",
        f"-DCMAKE_CXX_COMPILER_LAUNCHER={';'.join(map(str, launcher))}",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DDUCKDB_INCLUDE_DIR={duckdb_headers()}",
        f"-DADBC_INCLUDE_DIR={adbc_headers()}",
        "-DCMAKE_LINKER_TYPE=MOLD",
        "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF",
    ]


def _was_for_other_tools(preset: str, options: list[str]) -> bool:
    cache = build_folder(preset) / "CMakeCache.txt"
    text = cache.read_text() if cache.exists() else ""
    tools = re.findall(r"^(CMAKE_CXX_COMPILER|Python_EXECUTABLE):\w+=(.*)", text, re.MULTILINE)
    return any(f"-D{name}={path}" not in options for name, path in tools)


def _configure(preset: str) -> None:
    """Runs when the options or presets change. Ninja notices all other changes."""
    options = _cmake_options() + _python_options(preset)
    settings = digest(*options, (ROOT / "CMakePresets.json").read_text())
    stamp = build_folder(preset) / ".configured"
    if stamp.exists() and stamp.read_text() == settings:
        return
    stamp.unlink(missing_ok=True)
    fresh = ["--fresh"] if _was_for_other_tools(preset, options) else []
    command = ["cmake", "--preset", preset, *fresh, *options]
    run_aside(command, cwd=ROOT, env=toolchain_variables())
    stamp.write_text(settings)


def _run_hiding_idle_messages(command: Command, cwd: Path) -> None:
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=toolchain_variables(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            if not any(message in line for message in _IDLE_MESSAGES):
                sys.stderr.write(line)
    check_status(command, process.returncode)


def build(preset: str, targets: Sequence[str] = (), *, quiet: bool = False) -> Path:
    """Builds the targets, or everything, and returns the folder of executables."""
    folder = build_folder(preset)
    ninja = ["ninja", "-j", str(CORES), "-k", "0", *targets]
    # One build uses every core, so a second one at once would only add to the memory needed.
    with lock("build"):
        _configure(preset)
        if quiet:
            _run_hiding_idle_messages(ninja, folder)
        else:
            run_aside(ninja, cwd=folder, env=toolchain_variables())
    return folder / "bin"


def build_command(preset: str = "release") -> Path:
    return build(preset, ["nunatak_cli"], quiet=True) / "nunatak"


def build_stable_module() -> Path:
    """The Python module for every version from 3.12 on."""
    folder = build_folder("release")
    headers = provisioned_python("3.12") / "include" / "python3.12"
    with lock("build"):
        _configure("release")
        command: Command = ["cmake", f"-DNUNATAK_STABLE_ABI_INCLUDE_DIR={headers}", folder]
        run_aside(command, env=toolchain_variables())
    build("release", ["nunatak_python_stable"], quiet=True)
    return folder / "_native.abi3.so"
