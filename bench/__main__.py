"""Times Nunatak beside its peers, checking every result.

Nunatak is timed as a whole command, with durable commits. Peers are timed in process, after their
imports. All write zstd at level 1. Each figure is from the fastest run.
"""

import argparse

from bench import busy, long_watch, memory, server
from bench.chart import redraw_chart
from bench.measure import Settings, measure
from bench.report import print_report
from bench.wide import run as wide
from bench.wide import write_run
from bench.wide.layouts import LAYOUTS
from bench.workloads import (
    commit,
    compact,
    equality_deletes,
    expire,
    growth,
    large_merge,
    load,
    lookup,
    merge,
    object_store,
    plan,
    queries,
    scan,
    small_files,
    tpch,
    upsert,
)
from tools.process import run
from tools.venvs import venv_bin

WORKLOADS = {
    "load": load.WORKLOAD,
    "small-files": small_files.WORKLOAD,
    "load-growth": small_files.GROWTH,
    "scan": scan.WORKLOAD,
    "lookup": lookup.OUR_FILES,
    "lookup-unindexed": lookup.THEIR_FILES,
    "equality-deletes": equality_deletes.WORKLOAD,
    "plan": plan.WORKLOAD,
    "growth": growth.WORKLOAD,
    "commit": commit.WORKLOAD,
    "upsert": upsert.WORKLOAD,
    "tpch": tpch.WORKLOAD,
    "queries": queries.TPC_H,
    "tpc-ds": queries.TPC_DS,
    "merge": merge.COPY_ON_WRITE,
    "merge-on-read": merge.MERGE_ON_READ,
    "large-merge": large_merge.WORKLOAD,
    "compact": compact.BINPACK,
    "sort-compact": compact.SORT,
    "expire": expire.WORKLOAD,
    "s3-plan": object_store.PLAN,
    "s3-lookup": object_store.LOOKUP,
    "s3-scan": object_store.SCAN,
}
NAMES = ["wide", "writes", *WORKLOADS, "serve", "busy", "long-watch", "memory", "drivers"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(NAMES))
    parser.add_argument("--runs", type=int, default=3, help="for each engine (default 3)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size (default 1)")
    parser.add_argument("--only", default="", metavar="ENGINE", help="such as nunatak or polars")
    parser.add_argument("--layout", action="append", choices=LAYOUTS, help="of `wide`")
    parser.add_argument("--cell", default="", help="only the cells with this in the name")
    parser.add_argument(
        "--warm", action="store_true", help="time a cell's third run on a connection"
    )
    parser.add_argument("--chart", action="store_true", help="only redraw the docs' chart")
    options = parser.parse_args()
    if options.chart:
        return redraw_chart()
    if unknown := set(options.workloads) - set(NAMES):
        parser.error(f"no workload named {', '.join(sorted(unknown))}")
    settings = Settings(options.runs, options.scale)
    for name in options.workloads or NAMES:
        if name == "wide":
            layouts = options.layout or list(LAYOUTS)
            wide.report(settings, options.only, layouts, options.cell, options.warm)
            continue
        if name == "writes":
            write_run.report(settings, options.only, options.cell)
            continue
        if name == "drivers":
            given = map(str, (settings.runs, settings.scale, options.only, options.cell))
            run([venv_bin("drivers") / "python", "-m", "bench.drivers", *given])
            continue
        if name in ("serve", "long-watch"):
            (server if name == "serve" else long_watch).report(settings)
            continue
        if name in ("busy", "memory"):
            (busy if name == "busy" else memory).report(settings, options.only)
            continue
        workload = WORKLOADS[name]
        results = {
            engine: measure(trial, settings)
            for engine, trial in workload.trials.items()
            if engine.lower().startswith(options.only.lower())
        }
        if results:
            print_report(f"{name}: {workload.describe(settings)}", results)


if __name__ == "__main__":
    main()
