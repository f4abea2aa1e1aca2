"""Times every cell of writing on every engine, and reports each against its fastest peer."""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from bench.checks import check_rows
from bench.measure import Settings
from bench.wide.run import engine_processes, print_ratios
from bench.wide.shapes import SHAPES, source_file
from bench.wide.write_cells import (
    WRITE_CELLS,
    Append,
    Change,
    Compact,
    Load,
    Merge,
    WriteCell,
    stored_as,
)
from bench.wide.write_engines import WRITERS
from tools.cache import CACHE, cached_folder
from tools.peers.duckdb import duckdb_with


def _file_of(query: str, form: str) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        duckdb_with().execute(f"COPY ({query}) TO '{folder}/rows.{form}'")

    return cached_folder("bench-given", query + form, write) / f"rows.{form}"


def _file_for(cell: WriteCell, source: Path, rows: int) -> Path:
    if isinstance(cell, Load) and cell.format != "parquet":
        return _file_of(f"FROM '{source}'", cell.format)
    if isinstance(cell, Merge):
        step = max(1, rows // cell.rows)
        changed = f"""
            SELECT * REPLACE (quantity + 1 AS quantity) FROM '{source}' WHERE id % {step} = 0
            UNION ALL
            SELECT * REPLACE (md5(key) AS key) FROM '{source}' WHERE id % {10 * step} = 0"""
        return _file_of(changed, "parquet")
    return source


def _expected(cell: WriteCell, source: Path, given: Path) -> str:
    match cell:
        case Merge():
            return f"FROM '{source}' t ANTI JOIN '{given}' s USING (key) UNION ALL FROM '{given}'"
        case Change(where, None):
            return f"FROM '{source}' WHERE NOT ({where})"
        case Change(where, (column, value)):
            return f"SELECT * REPLACE (if({where}, {value}, {column}) AS {column}) FROM '{source}'"
        case _:
            return f"FROM '{source}'"


def _timed(name: str, cell: WriteCell, rows: int, is_checked: bool) -> tuple[float, int] | None:
    """Seconds, and the bytes that were added. None for a peer that cannot, or does it wrongly."""
    if stored_as(cell) != "parquet" and name not in ("Nunatak", "Spark"):
        return None
    source = source_file(cell.shape, rows)
    given = _file_for(cell, source, rows)
    try:
        with TemporaryDirectory(dir=CACHE) as folder:
            writer = WRITERS[name](Path(folder), pq.read_schema(source), cell)
            if not isinstance(cell, Append | Load):
                size = -(-rows // (100 if isinstance(cell, Compact) else 3))
                for batch in pq.ParquetFile(source).iter_batches(size):
                    writer.append(pa.table(batch))
            work = writer.work(cell, pq.read_table(source) if isinstance(cell, Append) else given)
            before = set(Path(folder).rglob(f"*.{stored_as(cell)}"))
            os.sync()
            started = time.perf_counter()
            work()
            seconds = time.perf_counter() - started
            if is_checked:
                names = ", ".join(f'"{column}"' for column in pq.read_schema(source).names)
                check_rows("the rows", writer.rows(), _expected(cell, source, given), names)
            added = set(Path(folder).rglob(f"*.{stored_as(cell)}")) - before
            return seconds, sum(file.stat().st_size for file in added)
    except NotImplementedError:
        return None
    except Exception as error:
        if name == "Nunatak":
            raise
        print(f"  {name} is left out: {str(error).splitlines()[0][:150]}", file=sys.stderr)
        return None


def _kind_of(cell: WriteCell) -> str:
    if stored_as(cell) != "parquet":
        return "ORC and Avro"
    return "Appends and loads" if isinstance(cell, Append | Load) else "Changes and compaction"


def report(settings: Settings, only: str, cells: str) -> None:
    ratios: dict[str, float] = {}
    with ExitStack() as stack:
        processes = engine_processes(stack, WRITERS, only)
        print("\nwrites: seconds (MB written), and the fastest peer's over Nunatak's")
        print(f"  {'':24}" + "".join(f"{name:>14}" for name in processes))
        for title, cell in ((t, c) for t, c in WRITE_CELLS.items() if cells in t):
            rows = settings.scaled(SHAPES[cell.shape].rows)
            best: dict[str, tuple[float, int]] = {}
            for run in range(settings.runs):
                near = 1.5 * min((best[n][0] for n in best if n != "Nunatak"), default=0)
                for name in [n for n in best if n == "Nunatak" or best[n][0] < near] or processes:
                    if found := processes[name].submit(_timed, name, cell, rows, run == 0).result():
                        best[name] = min(found, best.get(name, found))
            shown = {n: f"{seconds:.3f} ({size / 1e6:.0f})" for n, (seconds, size) in best.items()}
            line = "".join(f"{shown.get(name, ''):>14}" for name in processes)
            if peers := [best[name][0] for name in best if name != "Nunatak"]:
                ratios[title] = min(peers) / best["Nunatak"][0]
                line += f"{ratios[title]:8.2f}×"
            print(f"  {title:24}{line}", flush=True)
    for kind in dict.fromkeys(_kind_of(WRITE_CELLS[title]) for title in ratios):
        chosen = (title for title in ratios if _kind_of(WRITE_CELLS[title]) == kind)
        print_ratios(kind, {title: ratios[title] for title in chosen})
