"""Runs the libFuzzer targets, keeping their corpora in the cache."""

from collections.abc import Sequence

from tools.build import build
from tools.cache import CACHE
from tools.checkout import ROOT
from tools.conda import toolchain_variables
from tools.process import DevError, run

_LIMITS = ["-rss_limit_mb=2048", "-malloc_limit_mb=1024", "-timeout=10"]


def fuzz(names: Sequence[str], seconds: int) -> None:
    executables = build("fuzz", ["fuzzers"])
    known = sorted(path.name.removeprefix("fuzz_") for path in executables.glob("fuzz_*"))
    if unknown := sorted(set(names) - set(known)):
        raise DevError(f"no fuzzer named {', '.join(unknown)}; there are {', '.join(known)}")
    corpora = CACHE / "fuzz" / "corpus"
    findings = CACHE / "fuzz" / "findings"
    for folder in (findings, *(corpora / name for name in known)):
        folder.mkdir(parents=True, exist_ok=True)
    variables = {"UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1", **toolchain_variables()}
    run([executables / "seed_corpus", corpora, ROOT / "tests" / "sql"], env=variables)
    for name in names or known:
        options = [f"-max_total_time={seconds}", f"-artifact_prefix={findings / name}-", *_LIMITS]
        run([executables / f"fuzz_{name}", *options, corpora / name], env=variables)
