"""Formats and lints the C++ and the Python."""

import sys
from collections.abc import Callable, Sequence

from tools.build import build
from tools.checkout import ROOT, cpp_files
from tools.conda import toolchain
from tools.layers import check_layers
from tools.process import Command, DevError, run
from tools.tidy import check_tidy
from tools.venvs import venv_bin

# These import tools that only the drivers' environment has.
_DRIVERS = ["python/dbt", "python/nunatak/adbc", "python/nunatak/dlt", "bench/drivers"]


def _clang_format(*options: str) -> None:
    run([toolchain() / "bin" / "clang-format", *options, *cpp_files()])


def _ruff(*arguments: str) -> None:
    run([venv_bin("lint") / "ruff", *arguments], cwd=ROOT)


def _check_ruff() -> None:
    _ruff("check", "--quiet")
    _ruff("format", "--check", "--quiet")


def _check_types() -> None:
    build("release", ["nunatak_stub"], quiet=True)
    # The benchmarks import the peers, so their types are looked up there.
    peers = venv_bin("peers") / "python"
    mypy: Command = [venv_bin("lint") / "mypy", "--python-executable"]
    run([*mypy, peers, *(f"--exclude=^{path}" for path in _DRIVERS)], cwd=ROOT)
    drivers = venv_bin("drivers") / "python"
    apart = ["--cache-dir=.mypy_cache/drivers", "--follow-imports=silent"]
    run([*mypy, drivers, *apart, *_DRIVERS], cwd=ROOT)


CHECKS: dict[str, Callable[[], None]] = {
    "layers": check_layers,
    "clang-format": lambda: _clang_format("--dry-run", "--Werror"),
    "ruff": _check_ruff,
    "mypy": _check_types,
    "clang-tidy": check_tidy,
}


def format_all() -> None:
    _clang_format("-i")
    _ruff("check", "--quiet", "--select", "I", "--fix")
    _ruff("format", "--quiet")


def lint(names: Sequence[str]) -> None:
    """Runs the named checks, or all of them, going on after a failure."""
    if unknown := sorted(set(names) - set(CHECKS)):
        raise DevError(f"no check named {', '.join(unknown)}; there are {', '.join(CHECKS)}")
    failed = []
    for name in names or CHECKS:
        try:
            CHECKS[name]()
        except DevError as error:
            print(f"dev: {error}", file=sys.stderr)
            failed.append(name)
    if failed:
        raise DevError(f"lint failed: {', '.join(failed)}")
