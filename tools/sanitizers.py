"""Runs sanitized programs so that no report is lost, even from one that a test expects to fail."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.checkout import ROOT
from tools.conda import toolchain
from tools.process import DevError

_PRESETS = ("asan", "tsan")


def runtime_library(preset: str) -> Path | None:
    """What must be loaded first into a program that is not sanitized, to load one that is."""
    found = toolchain().glob(f"lib/clang/*/lib/**/libclang_rt.{preset}*.so")
    return next(found) if preset in _PRESETS else None


@contextmanager
def watching_sanitizers(preset: str) -> Iterator[dict[str, str]]:
    """Yields the variables to run with, and then fails if any process has reported anything."""
    if preset not in _PRESETS:
        yield {}
        return
    with TemporaryDirectory(prefix="nunatak-reports-") as folder:
        common = f"log_path={folder}/report:allow_addr2line=1:allocator_may_return_null=1"
        races = f"ignore_noninstrumented_modules=1:suppressions={ROOT}/tests/tsan.supp"
        try:
            yield {
                "ARROW_DEFAULT_MEMORY_POOL": "system",  # Sanitizers cannot see into other pools.
                "ASAN_OPTIONS": common,
                "LSAN_OPTIONS": f"suppressions={ROOT}/tests/lsan.supp:print_suppressions=0",
                "UBSAN_OPTIONS": f"{common}:print_stacktrace=1",
                "TSAN_OPTIONS": f"{common}:{races}:die_after_fork=0:atexit_sleep_ms=0",
            }
        finally:
            reports = [path.read_text(errors="replace") for path in Path(folder).iterdir()]
            reports = [text for text in reports if re.search("SUMMARY:|ThreadSanitizer:", text)]
            print(*reports, sep="\n", end="", file=sys.stderr)
    if reports:
        raise DevError(f"the sanitizers reported on {len(reports)} processes")
