"""pandas through SQLAlchemy, beside duckdb-engine on DuckDB's own database file."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import sqlalchemy

from bench.drivers.orders import check_orders, orders
from bench.measure import Meter, Settings, Workload


def _count(settings: Settings) -> int:
    return settings.scaled(100_000)


def _write(scheme: str, meter: Meter) -> None:
    rows = orders(f"range({_count(meter.settings)})")
    frame = rows.to_pandas()
    for folder in meter.runs():
        engine = sqlalchemy.create_engine(f"{scheme}:///{folder}/lake")
        with meter.block():
            frame.to_sql("orders", engine, index=False)
        check_orders(pd.read_sql_query("FROM orders", engine), rows)


def _read(scheme: str, meter: Meter) -> None:
    rows = orders(f"range({_count(meter.settings)})")
    engine = sqlalchemy.create_engine(f"{scheme}:///{meter.folder}/lake")
    rows.to_pandas().to_sql("orders", engine, index=False)
    for _ in meter.runs():
        with meter.block():
            frame = pd.read_sql_query("FROM orders", engine)
        check_orders(frame, rows)


def _workload(trial: Callable[[str, Meter], None], call: str) -> Workload:
    return Workload(
        lambda settings: f"{call} of {_count(settings):,} rows",
        {name: partial(trial, name.lower()) for name in ("Nunatak", "DuckDB")},
    )


WORKLOADS = {
    "pandas-write": _workload(_write, "to_sql"),
    "pandas-read": _workload(_read, "read_sql_query"),
}
