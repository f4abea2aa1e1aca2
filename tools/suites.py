"""Runs the example, the test suites and the benchmarks."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tools.build import build, build_command, build_folder
from tools.checkout import ROOT
from tools.conda import path_with, toolchain, toolchain_variables
from tools.process import CORES, Command, DevError, Variables, run
from tools.sanitizers import runtime_library, watching_sanitizers
from tools.venvs import venv_bin
from tools.wheel import stage

CONFORMANCE_RUNNER = ROOT.parent / "shared" / "conformance" / "run.py"

# Cloud SDKs look for credentials and a region on the network unless they are given some.
_NO_CLOUD = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_REGION": "us-east-1",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "NUNATAK_CONFIG": "/dev/null",  # Nor may a test reach a developer's own catalogs.
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    # dbt and dlt report how they are used unless they are told not to.
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
}


def _command_under_test(preset: str) -> Path:
    """The executable that $NUNATAK names, or else this checkout's, brought up to date."""
    given = os.environ.get("NUNATAK")
    return Path(given).resolve() if given else build_command(preset)


@contextmanager
def _testing(nunatak: Path, preset: str) -> Iterator[dict[str, str]]:
    with watching_sanitizers(preset) as sanitizing:
        yield {**os.environ, **_NO_CLOUD, **sanitizing, "NUNATAK": str(nunatak)}


def _pytest_with_peers(folder: str, arguments: Sequence[str], variables: Variables) -> None:
    pytest = venv_bin("peers") / "pytest"
    run([pytest, "-o", f"testpaths=tests/{folder}", *arguments], cwd=ROOT, env=variables)


def example() -> None:
    variables = {**os.environ, **_NO_CLOUD, "PATH": path_with(build_command().parent)}
    with tempfile.TemporaryDirectory(prefix="nunatak-example-") as folder:
        run(["bash", ROOT / "examples" / "quickstart.sh"], cwd=Path(folder), env=variables)


def test(preset: str, ctest_arguments: Sequence[str]) -> None:
    """With no arguments, the tests of the command too. They wait a lot, so both run at once."""
    ctest = ["ctest", "--output-on-failure", "--no-tests=error", "-j", str(CORES), *ctest_arguments]
    targets = ["ctest_programs"] if ctest_arguments else []
    with (
        _testing(build(preset, targets) / "nunatak", preset) as variables,
        ThreadPoolExecutor() as aside,
    ):
        pytest: Command = [venv_bin("cli") / "pytest", "tests/cli"]
        command = None if ctest_arguments else aside.submit(run, pytest, cwd=ROOT, env=variables)
        run(ctest, cwd=build_folder(preset), env=toolchain_variables(variables))
        if command:
            command.result()


def cli(preset: str, arguments: Sequence[str]) -> None:
    with _testing(_command_under_test(preset), preset) as variables:
        build(preset, ["odd_mount"], quiet=True)
        pytest = venv_bin("cli") / "pytest"
        run([pytest, "-o", "testpaths=tests/cli", *arguments], cwd=ROOT, env=variables)


def conformance(preset: str, arguments: Sequence[str]) -> None:
    if not CONFORMANCE_RUNNER.exists():
        raise DevError(f"the conformance tables are not at {CONFORMANCE_RUNNER.parent}")
    nunatak = _command_under_test(preset)
    with _testing(nunatak, preset) as variables:
        variables["CONFORMANCE"] = str(CONFORMANCE_RUNNER.parent)
        run([venv_bin("cli") / "python", CONFORMANCE_RUNNER, nunatak, *arguments], env=variables)
        run([venv_bin("cli") / "pytest", "tests/conformance"], cwd=ROOT, env=variables)


def interop(preset: str, arguments: Sequence[str]) -> None:
    driver = build(preset, ["interop_driver", "kernel"], quiet=True) / "interop_driver"
    with _testing(_command_under_test(preset), preset) as variables:
        _pytest_with_peers("interop", arguments, {**variables, "NUNATAK_DRIVER": str(driver)})


def services(preset: str, arguments: Sequence[str]) -> None:
    with _testing(_command_under_test(preset), preset) as variables:
        _pytest_with_peers("services", arguments, variables)


def python(preset: str, arguments: Sequence[str]) -> None:
    package = stage(preset)
    with _testing(package / "nunatak" / "_bin" / "nunatak", preset) as variables:
        variables["PYTHONPATH"] = str(package)
        if runtime := runtime_library(preset):
            # The runtime finds what throws exceptions as it starts. Python leaves much unfreed.
            variables["LD_PRELOAD"] = f"{runtime} {toolchain() / 'lib' / 'libstdc++.so.6'}"
            variables["ASAN_OPTIONS"] += ":detect_leaks=0"
            variables["TSAN_OPTIONS"] += ":report_thread_leaks=0"  # A forked child joins none.
            # Polars's allocator starts a thread unseen by TSan, and holds too many locks for it.
            variables["TSAN_OPTIONS"] += ":detect_deadlocks=0"
            variables["_RJEM_MALLOC_CONF"] = "background_thread:false"
            arguments = ["--ignore=tests/python/test_installing.py", *arguments]
        _pytest_with_peers("python", arguments, variables)


def drivers(preset: str, arguments: Sequence[str]) -> None:
    if runtime_library(preset):
        raise DevError("the drivers are not tested under sanitizers")
    package = stage(preset)
    with _testing(package / "nunatak" / "_bin" / "nunatak", preset) as variables:
        variables["PYTHONPATH"] = str(package)
        pytest = venv_bin("drivers") / "pytest"
        run([pytest, "-o", "testpaths=tests/drivers", *arguments], cwd=ROOT, env=variables)


def bench(arguments: Sequence[str]) -> None:
    with _testing(_command_under_test("release"), "release") as variables:
        variables["PYTHONPATH"] = str(stage())
        run([venv_bin("peers") / "python", "-m", "bench", *arguments], cwd=ROOT, env=variables)
