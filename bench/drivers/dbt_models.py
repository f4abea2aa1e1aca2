"""`dbt run` as a whole command, beside dbt-duckdb on DuckDB's own database file."""

import json
import sys
from functools import partial
from pathlib import Path

import duckdb

import nunatak
from bench.drivers.orders import after_revision, check_orders, orders, orders_sql, revised_ids
from bench.measure import Meter, Settings, Workload
from tools.process import Command, output


def _count(settings: Settings) -> int:
    return settings.scaled(3_000_000)


def _project(adapter: str, folder: Path, count: int) -> Command:
    key = "warehouse" if adapter == "nunatak" else "path"
    target = {"type": adapter, key: str(folder / "lake.db"), "schema": "shop"}
    (folder / "profiles.yml").write_text(
        json.dumps({"p": {"outputs": {"default": target}, "target": "default"}})
    )
    (folder / "dbt_project.yml").write_text(json.dumps({"name": "p", "profile": "p"}))
    (folder / "models").mkdir()
    (folder / "models" / "orders.sql").write_text(
        "{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id') }}"
        f"{{% if is_incremental() %}} {orders_sql(revised_ids(count), 1)}"
        f"{{% else %}} {orders_sql(f'range({count})')} {{% endif %}}"
    )
    dbt = Path(sys.executable).with_name("dbt")
    return [dbt, "run", "--project-dir", folder, "--profiles-dir", folder]


def _trial(adapter: str, merges: bool, meter: Meter) -> None:
    count = _count(meter.settings)
    for folder in meter.runs():
        command = _project(adapter, folder, count)
        if merges:
            output(command)
        meter.command(command)
        if adapter == "nunatak":
            rows = nunatak.connect(folder / "lake.db").sql("FROM shop.orders").to_arrow()
        else:
            with duckdb.connect(folder / "lake.db") as database:
                rows = database.sql("FROM shop.orders").to_arrow_table()
        check_orders(rows, after_revision(count) if merges else orders(f"range({count})"))


def _workload(merges: bool, what: str) -> Workload:
    return Workload(
        lambda settings: what.format(f"{_count(settings):,}"),
        {name: partial(_trial, name.lower(), merges) for name in ("Nunatak", "DuckDB")},
    )


WORKLOADS = {
    "dbt-table": _workload(False, "the first run of a model of {} rows"),
    "dbt-merge": _workload(True, "merging every hundredth of {} rows, and as many new ones"),
}
