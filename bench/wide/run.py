"""Times every cell on every engine, and reports each against its fastest peer."""

import multiprocessing
import os
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import pyarrow as pa

from bench.checks import check, expected_answer
from bench.measure import Settings
from bench.slow_s3 import slowed
from bench.wide.cells import CELLS, Cell, Export, Query, Scan, filled
from bench.wide.engines import ENGINES, OUR_OTHER_WAYS, Engine
from bench.wide.layouts import LAYOUTS, Bucket, Layout, Tables
from bench.wide.shapes import SHAPES
from tools.cache import CACHE
from tools.peers.duckdb import duckdb_with
from tools.peers.minio import running_minio

_OURS = {"Nunatak", *OUR_OTHER_WAYS}
_WARM_UPS = 2


def _check_answer(answer: Any, cell: Cell, tables: Tables) -> None:
    """Rows in any order, by their count and a hash, once they have the types that DuckDB gives."""
    query = f"WITH t AS ({tables.live_rows}) {filled(cell.sql, tables.rows)}"
    with duckdb_with() as database:
        types = [str(one) for one in database.sql(query).types]
        cells = ", ".join(f"#{n}::{one}" for n, one in enumerate(types, 1))
        summary = f"SELECT count(*), sum(hash({cells}))"
        if not isinstance(answer, Path):
            database.register("answer", pa.table(answer))
        source = f"'{answer}'" if isinstance(answer, Path) else "answer"
        if isinstance(answer, Path) and answer.suffix == ".csv":
            source = f"read_csv({source}, all_varchar = true, nullstr = ['', '\\N'])"
        actual = str(database.sql(f"{summary} FROM {source}").fetchall())
    check("the answer", actual, expected_answer(f"{summary} FROM ({query})"))


def _do(engine: Engine, cell: Cell, rows: int, folder: Path) -> Any:
    match cell:
        case Query():
            return engine.query(filled(cell.sql, rows))
        case Scan():
            return engine.scan(filled(cell.sql, rows), filled(cell.where, rows), cell.columns)
        case Export():
            engine.export(folder / f"rows.{cell.format}")
            return folder / f"rows.{cell.format}"


def _seconds(
    name: str, cell: Cell, tables: Tables, is_warm: bool, is_checked: bool
) -> float | None:
    """None for a peer that cannot do the cell, or does it wrongly."""
    try:
        with closing(ENGINES[name](tables)) as engine, TemporaryDirectory(dir=CACHE) as folder:
            for _ in range(_WARM_UPS if is_warm else 0):
                _do(engine, cell, tables.rows, Path(mkdtemp(dir=folder)))
            os.sync()
            started = time.perf_counter()
            answer = _do(engine, cell, tables.rows, Path(folder))
            seconds = time.perf_counter() - started
            if isinstance(answer, float):
                return answer
            if is_checked:
                _check_answer(answer, cell, tables)
    except NotImplementedError:
        return None
    except Exception as error:
        if name in _OURS:
            raise
        print(f"  {name} is left out: {str(error).splitlines()[0][:150]}", file=sys.stderr)
        return None
    return seconds


def _fastest_runs(
    processes: dict[str, ProcessPoolExecutor], cell: Cell, tables: Tables, runs: int, is_warm: bool
) -> dict[str, float]:
    """Engines take turns, since the machine's speed drifts. One far behind is not run again."""
    best: dict[str, float] = {}
    for run in range(runs):
        close = [name for name in best if name in _OURS or best[name] < _far_behind(best)]
        for name in close if run else processes:
            seconds = (
                processes[name].submit(_seconds, name, cell, tables, is_warm, run == 0).result()
            )
            if seconds is not None:
                best[name] = min(seconds, best.get(name, seconds))
    return best


def _far_behind(best: dict[str, float]) -> float:
    # The margin is for a first run that also had to load code.
    return 0.2 + 2 * min((best[name] for name in best if name not in _OURS), default=0)


def print_ratios(kind: str, ratios: dict[str, float]) -> None:
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        print(
            f"  {kind}: geometric mean {geometric_mean(ratios.values()):.2f}×; "
            f"{sum(ratio < 1 for ratio in ratios.values())} of {len(ratios)} lost; "
            f"worst {ratios[worst]:.2f}×, {worst}"
        )


def _print_summary(ratios: dict[tuple[str, str], float]) -> None:
    for kind, is_sql in [("SQL", True), ("Scans and exports", False)]:
        chosen = (key for key in ratios if isinstance(CELLS[key[1]], Query) == is_sql)
        print_ratios(
            kind, {f"{title} ({layout})": ratios[layout, title] for layout, title in chosen}
        )


@contextmanager
def _buckets(layout: Layout) -> Iterator[tuple[Bucket | None, Bucket | None]]:
    """The one that tables are written to, and the same with a delay on each request."""
    if not layout.is_on_s3:
        yield None, None
        return
    with running_minio() as minio, slowed(minio) as slow, TemporaryDirectory(dir=CACHE) as folder:
        delayed = replace(minio, endpoint=slow.settings["s3.endpoint"])
        yield Bucket(minio, Path(folder)), Bucket(delayed, Path(folder))


def _write_all(tables: Tables) -> None:
    for write in (tables.warehouse, tables.ducklake, tables.delta):
        with suppress(NotImplementedError):
            write()


def _report_layout(
    processes: dict[str, ProcessPoolExecutor],
    settings: Settings,
    layout: Layout,
    cells: str,
    is_warm: bool,
) -> dict[str, float]:
    ratios: dict[str, float] = {}
    print(f"  {'':24}" + "".join(f"{name:>11}" for name in processes))
    with _buckets(layout) as (direct, delayed):
        for title in (title for title in CELLS if cells in title):
            shape = CELLS[title].shape
            tables = Tables(
                shape, layout.rows or settings.scaled(SHAPES[shape].rows), layout, delayed
            )
            if direct:
                _write_all(replace(tables, bucket=direct))
            best = _fastest_runs(processes, CELLS[title], tables, settings.runs, is_warm)
            figures = [f"{best[n] * 1000:11.1f}" if n in best else " " * 11 for n in processes]
            if peers := [best[name] for name in best if name not in _OURS]:
                ratios[title] = min(peers) / best["Nunatak"]
                figures.append(f"{ratios[title]:8.2f}×")
            print(f"  {title:24}{''.join(figures)}", flush=True)
    return ratios


def engine_processes(
    stack: ExitStack, names: Iterable[str], only: str
) -> dict[str, ProcessPoolExecutor]:
    """One for Nunatak, and one for each peer whose name starts with `only`."""
    context = multiprocessing.get_context("spawn")
    return {
        name: stack.enter_context(ProcessPoolExecutor(1, context))
        for name in names
        if name == "Nunatak" or name.lower().startswith(only.lower())
    }


def report(settings: Settings, only: str, layouts: list[str], cells: str, is_warm: bool) -> None:
    ratios: dict[tuple[str, str], float] = {}
    with ExitStack() as stack:
        processes = engine_processes(stack, ENGINES, only)
        for layout in layouts:
            print(f"\nwide, {layout}: milliseconds, and the fastest peer's over Nunatak's")
            found = _report_layout(processes, settings, LAYOUTS[layout], cells, is_warm)
            ratios |= {(layout, title): ratio for title, ratio in found.items()}
            _print_summary({key: ratios[key] for key in ratios if key[0] == layout})
    if len(layouts) > 1:
        print("\nwide, all layouts")
        _print_summary(ratios)
