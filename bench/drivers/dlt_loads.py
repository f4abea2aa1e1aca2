"""A dlt pipeline's whole run, beside dlt's Iceberg tables through PyIceberg, and its DuckDB."""

from functools import partial
from pathlib import Path
from typing import Any

import dlt
import pyarrow as pa
from dlt.common.libs.pyiceberg import get_iceberg_tables

import nunatak.dlt
from bench.drivers.orders import after_revision, check_orders, orders, revised_ids
from bench.measure import Meter, Settings, Workload


def _count(settings: Settings) -> int:
    return settings.scaled(1_000_000)


def _pipeline(engine: str, folder: Path) -> dlt.Pipeline:
    destinations: dict[str, Any] = {
        "Nunatak": nunatak.dlt.destination,
        "PyIceberg": dlt.destinations.filesystem,
        "DuckDB": dlt.destinations.duckdb,
    }
    destination = destinations[engine](str(folder / "lake"))
    return dlt.pipeline("p", str(folder / "work"), destination=destination, dataset_name="shop")


def _run(engine: str, pipeline: dlt.Pipeline, rows: pa.Table, how: Any) -> None:
    options: dict[str, Any] = {"table_format": "iceberg"} if engine == "PyIceberg" else {}
    pipeline.run(rows, table_name="orders", primary_key="id", write_disposition=how, **options)


def _merge(engine: str, meter: Meter) -> None:
    count = _count(meter.settings)
    first, revised = orders(f"range({count})"), orders(revised_ids(count), 1)
    for folder in meter.runs():
        pipeline = _pipeline(engine, folder)
        _run(engine, pipeline, first, "append")
        with meter.block():
            _run(engine, pipeline, revised, {"disposition": "merge", "strategy": "upsert"})
        if engine == "PyIceberg":
            rows = get_iceberg_tables(pipeline)["orders"].scan().to_arrow()
        else:
            rows = pipeline.dataset()["orders"].arrow()
        check_orders(rows, after_revision(count))


WORKLOADS = {
    "dlt-merge": Workload(
        lambda settings: f"every hundredth of {_count(settings):,} rows, and as many new ones",
        {engine: partial(_merge, engine) for engine in ("Nunatak", "PyIceberg", "DuckDB")},
    )
}
