"""Takes the runs, the scale, and the starts of an engine's name and of a cell's."""

import sys

from bench.drivers import adbc, dbt_models, dlt_loads, pandas_sql
from bench.measure import Settings, measure
from bench.report import print_report


def main(runs: str, scale: str, only: str, cell: str) -> None:
    settings = Settings(int(runs), float(scale))
    for module in (adbc, pandas_sql, dbt_models, dlt_loads):
        for name, workload in module.WORKLOADS.items():
            results = {
                engine: measure(trial, settings)
                for engine, trial in workload.trials.items()
                if cell in name and engine.lower().startswith(only.lower())
            }
            if results:
                print_report(f"{name}: {workload.describe(settings)}", results)


if __name__ == "__main__":
    main(*sys.argv[1:])
