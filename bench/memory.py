"""The peak memory of each kind of work, under three budgets.

The steps run in order in one warehouse, each as a command of its own.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import duckdb

from bench.checks import check
from bench.engines import TABLE, nunatak, nunatak_json
from bench.events import event_count, events_csv, revisions_csv
from bench.measure import Meter, Settings, child_processes
from bench.workloads.growth import grow
from tools.cache import CACHE, cached_folder
from tools.process import DevError, output
from tools.serving import serving

BUDGETS = {"128MB": ["--memory", "128MB"], "256MB": ["--memory", "256MB"], "default": []}
_WIDE_COLUMNS = 2000
_CLIENTS = 8


@dataclass(frozen=True)
class Step:
    title: str
    arguments: list[str | Path]
    table: str = ""  # If given, it must then have so many rows.
    rows: int = 0


def _generated(name: str, query: str) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        duckdb.execute(f"SET enable_progress_bar = false; COPY ({query}) TO '{folder / name}'")

    return cached_folder("bench-memory", name + query, write) / name


def _loads(settings: Settings) -> Iterator[Step]:
    def load(title: str, table: str, path: Path, rows: int, *flags: str) -> Step:
        return Step(f"Load {title}", ["load", f"db.{table}", path, "--quiet", *flags], table, rows)

    csv, events = events_csv(settings), event_count(settings)
    yield load("CSV", "t", csv, events)
    yield load("CSV, by day", "days", csv, events, "--partition-by=day(ts)")
    yield load("CSV, in 500 buckets", "buckets", csv, events, "--partition-by=bucket(500, id)")
    yield load("CSV, sorted", "sorted", csv, events, "--sort-by=token")
    yield load("CSV, as ORC", "orc", csv, events, "--property=write.format.default=orc")
    few, some = settings.scaled(20_000), settings.scaled(100_000)
    nested = (
        f"SELECT i, {{'name': md5(i::text), 'tags': [i, i % 7]}} o FROM range({20 * some}) t(i)"
    )
    yield load("nested JSON", "nested", _generated("rows.json", nested), 20 * some)
    cells = ", ".join(f"(i * {n}) % 9973 AS c{n}" for n in range(1, _WIDE_COLUMNS + 1))
    wide = _generated("rows.csv", f"SELECT {cells} FROM range({few}) t(i)")
    yield load(f"{_WIDE_COLUMNS:,} columns", "wide", wide, few)
    vector = "list_transform(range(1536), lambda n: ((i + n) % 16)::float)"
    vectors = _generated("rows.parquet", f"SELECT i, {vector} AS e FROM range({some}) t(i)")
    yield load("embeddings", "vectors", vectors, some)
    text = f"SELECT i, repeat(md5((i % 50)::text), 1000) AS body FROM range({few}) t(i)"
    yield load("long repeated texts", "texts", _generated("rows.parquet", text), few)


def _reads() -> Iterator[Step]:
    for form in ["arrow", "csv", "parquet"]:
        yield Step(f"Scan, as {form}", ["scan", "db.t", "--format", form])
    for table in ["buckets", "orc", "wide", "vectors", "texts"]:
        yield Step(f"Scan the {table} table", ["scan", f"db.{table}", "--format", "arrow"])
    for title, query in {
        "Group by a unique key": "SELECT max(n) FROM (SELECT count(*) n FROM db.t GROUP BY token)",
        "Order by": "FROM db.t ORDER BY token",
        "Join": "SELECT max(a.city || b.city) FROM db.t a JOIN db.days b USING (token)",
        "Query the embeddings": "FROM db.vectors",
    }.items():
        yield Step(title, ["sql", query, "--format", "arrow"])
    yield Step("Check every file", ["check", "db.t", "--deep"])


def _changes(settings: Settings) -> Iterator[Step]:
    def sql(
        title: str, statement: str, table: str = "t", rows: int = event_count(settings)
    ) -> Step:
        return Step(title, ["sql", "--quiet", statement], table, rows)

    events = event_count(settings)
    fixes = revisions_csv(f"range(0, {events}, 3)")
    upsert: list[str | Path] = ["load", "db.t", fixes, "--quiet", "--mode=upsert", "--key=id"]
    merge = "MERGE INTO db.t t USING db.days s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *"
    on_read = "ALTER TABLE db.t SET TBLPROPERTIES ('write.merge.mode' = 'merge-on-read')"
    rewrite = "CALL system.rewrite_data_files('db.{}', {}options => map('rewrite-all', 'true'))"
    yield sql("Create a table from a query", "CREATE TABLE db.c AS FROM db.t", "c")
    yield Step("Upsert a third", upsert, "t", events)
    yield Step("List the changes", ["changes", "db.t", "--key=id", "--format", "arrow"])
    yield sql("UPDATE", "UPDATE db.t SET quantity = 0 WHERE id % 10 = 0")
    yield sql("UPDATE a wide row", "UPDATE db.wide SET c2 = 0 WHERE c1 = 1", "")
    yield sql("MERGE all, copy-on-write", merge)
    yield sql("MERGE all, merge-on-read", f"{on_read}; {merge}")
    yield sql("Compact", rewrite.format("buckets", ""), "buckets")
    yield sql("Compact, sorting", rewrite.format("t", "'sort', 'account, id', "))
    yield sql("Compact, by z-order", rewrite.format("t", "'sort', 'zorder(account, amount)', "))


def _commands(meter: Meter, flags: list[str], only: str) -> Iterator[tuple[str, str]]:
    settings, folder = meter.settings, meter.folder
    grow(folder, settings)
    for step in [
        *_loads(settings),
        *_reads(),
        *_changes(settings),
        Step("Plan a million files", ["plan", TABLE, "--format", "json"]),
        Step("Survey a million files", ["maintain", TABLE, "--dry-run"]),
    ]:
        if not re.search(only, step.title):
            continue
        try:
            meter.command(nunatak(folder, *flags, *step.arguments))
        except (DevError, CalledProcessError):
            yield step.title, "refused"
            continue
        if step.table:
            [count] = nunatak_json(folder, "sql", f"SELECT count(*) AS n FROM db.{step.table}")
            check(f"the rows after '{step.title}'", count["n"], step.rows)
        taken = meter.measurements[-1]
        yield step.title, f"{taken.peak_bytes >> 20} {taken.seconds:5.1f} s"


def _server(folder: Path, flags: list[str]) -> str:
    """Clients load a table whose metadata has a thousand schemas."""
    changes = "".join(f"ALTER TABLE db.old ADD COLUMNS (c{n} INT);" for n in range(1000))
    script = f"CREATE NAMESPACE IF NOT EXISTS db; CREATE TABLE db.old (id INT); BEGIN; {changes}"
    output(nunatak(folder, "sql", "--quiet", f"{script} COMMIT"))
    others = child_processes()
    with serving(folder, "--warehouse", folder, *flags) as server:
        [process] = child_processes() - others

        def count_schemas(_: int) -> int:
            answer = build_opener(ProxyHandler({})).open(
                f"{server.url}/v1/namespaces/db/tables/old"
            )
            return bytes(answer.read()).count(b'"schema-id"')

        with ThreadPoolExecutor(_CLIENTS) as clients:
            check("the schemas", set(clients.map(count_schemas, range(_CLIENTS))), {1001})
        status = Path("/proc", str(process), "status").read_text()
    return f"{int(re.findall(r'VmHWM:[^0-9]*([0-9]+)', status)[0]) >> 10}{'':8}"


def report(settings: Settings, only: str = "") -> None:
    """`only` is a budget, or a budget, a colon and a pattern for the steps' titles."""
    budget, _, titles = only.partition(":")
    budgets = {name: flags for name, flags in BUDGETS.items() if name.startswith(budget)}
    table: dict[str, list[str]] = {}
    for flags in budgets.values():
        with TemporaryDirectory(prefix="bench-run-", dir=CACHE) as folder:
            for title, figures in _commands(Meter(settings, Path(folder)), flags, titles):
                table.setdefault(title, []).append(figures)
            if re.search(titles, title := f"Serve {_CLIENTS} clients a large table"):
                table.setdefault(title, []).append(_server(Path(folder), flags))
    print(f"\n{'memory: peak MiB, and seconds':34}" + "".join(f"{name:>14}" for name in budgets))
    for title, cells in table.items():
        print(f"  {title:32}" + "".join(f"{cell:>14}" for cell in cells))
