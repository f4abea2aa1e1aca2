"""A MERGE whose source and target are each over four times the memory budget."""

from functools import partial

from bench.checks import check
from bench.engines import TABLE, nunatak, nunatak_json
from bench.events import event_count, nunatak_events
from bench.measure import Meter, Workload
from bench.workloads.merge import MERGE
from tools.process import output

_MEMORY = "96MB"  # The events take 410 MB as Arrow.
_EXPECTED = f"""
    FROM bench.source UNION ALL
    FROM {TABLE}.tag_before WHERE id < (SELECT min(id) FROM bench.source)"""


def _nunatak(mode: str, meter: Meter) -> None:
    shift = event_count(meter.settings) // 2
    for warehouse in meter.runs():
        nunatak_events(meter.settings, warehouse, mode)
        source = f"CREATE TABLE bench.source AS SELECT * REPLACE (id + {shift} AS id) FROM {TABLE}"
        output(
            nunatak(warehouse, "sql", "--quiet", f"{source}; ALTER TABLE {TABLE} CREATE TAG before")
        )
        meter.command(nunatak(warehouse, "--memory", _MEMORY, "sql", "--quiet", MERGE))
        actual, expected = (
            nunatak_json(warehouse, "sql", f"SELECT count(*), sum(hash(r)) FROM ({query}) r")
            for query in (f"FROM {TABLE}", _EXPECTED)
        )
        check("the merged rows", actual, expected)


WORKLOAD = Workload(
    lambda settings: f"{event_count(settings):,} events into as many, half matching, in {_MEMORY}",
    {
        "Nunatak, copy-on-write": partial(_nunatak, "copy-on-write"),
        "Nunatak, merge-on-read": partial(_nunatak, "merge-on-read"),
    },
)
