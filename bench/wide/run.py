"""Times every cell on every engine, and reports each against its fastest peer."""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from bench.checks import check, expected_answer
from bench.measure import Settings
from bench.wide.cells import CELLS, Cell, Export, Query, Scan, filled
from bench.wide.engines import ENGINES, Engine
from bench.wide.layouts import LAYOUTS, Tables
from bench.wide.shapes import SHAPES
from tools.cache import CACHE
from tools.peers.duckdb import duckdb_with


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


def _seconds(name: str, cell: Cell, tables: Tables, is_checked: bool) -> float | None:
    """None for a peer that cannot do the cell, or does it wrongly."""
    try:
        with closing(ENGINES[name](tables)) as engine, TemporaryDirectory(dir=CACHE) as folder:
            os.sync()
            started = time.perf_counter()
            answer = _do(engine, cell, tables.rows, Path(folder))
            seconds = time.perf_counter() - started
            if is_checked:
                _check_answer(answer, cell, tables)
    except NotImplementedError:
        return None
    except Exception as error:
        if name == "Nunatak":
            raise
        print(f"  {name} is left out: {str(error).splitlines()[0][:150]}", file=sys.stderr)
        return None
    return seconds


def _fastest_runs(
    processes: dict[str, ProcessPoolExecutor], cell: Cell, tables: Tables, runs: int
) -> dict[str, float]:
    """Engines take turns, since the machine's speed drifts. One far behind is not run again."""
    best: dict[str, float] = {}
    for run in range(runs):
        close = [name for name in best if name == "Nunatak" or best[name] < _far_behind(best)]
        for name in close if run else processes:
            seconds = processes[name].submit(_seconds, name, cell, tables, run == 0).result()
            if seconds is not None:
                best[name] = min(seconds, best.get(name, seconds))
    return best


def _far_behind(best: dict[str, float]) -> float:
    # The margin is for a first run that also had to load code.
    return 0.2 + 2 * min((best[name] for name in best if name != "Nunatak"), default=0)


def _print_summary(ratios: dict[tuple[str, str], float]) -> None:
    for title, is_sql in [("SQL", True), ("Scans and exports", False)]:
        chosen = {key: ratios[key] for key in ratios if isinstance(CELLS[key[1]], Query) == is_sql}
        if chosen:
            worst = min(chosen, key=chosen.__getitem__)
            print(
                f"  {title}: geometric mean {geometric_mean(chosen.values()):.2f}×; "
                f"{sum(ratio < 1 for ratio in chosen.values())} of {len(chosen)} lost; "
                f"worst {chosen[worst]:.2f}×, {worst[1]} ({worst[0]})"
            )


def report(settings: Settings, only: str, layouts: list[str], cells: str) -> None:
    ratios: dict[tuple[str, str], float] = {}
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        processes = {
            name: stack.enter_context(ProcessPoolExecutor(1, context))
            for name in ENGINES
            if name == "Nunatak" or name.lower().startswith(only.lower())
        }
        for layout in layouts:
            print(f"\nwide, {layout}: milliseconds, and the fastest peer's over Nunatak's")
            print(f"  {'':24}" + "".join(f"{name:>11}" for name in processes))
            for title in (title for title in CELLS if cells in title):
                shape = CELLS[title].shape
                rows = LAYOUTS[layout].rows or settings.scaled(SHAPES[shape].rows)
                tables = Tables(shape, rows, LAYOUTS[layout])
                best = _fastest_runs(processes, CELLS[title], tables, settings.runs)
                figures = [f"{best[n] * 1000:11.1f}" if n in best else " " * 11 for n in processes]
                ours = best.pop("Nunatak")
                if best:
                    ratios[layout, title] = min(best.values()) / ours
                    figures.append(f"{ratios[layout, title]:8.2f}×")
                print(f"  {title:24}{''.join(figures)}", flush=True)
            _print_summary({key: ratios[key] for key in ratios if key[0] == layout})
    if len(layouts) > 1:
        print("\nwide, all layouts")
        _print_summary(ratios)
