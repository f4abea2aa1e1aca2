"""Reads all the events to Arrow, from one table that PyIceberg wrote."""

from functools import partial

from bench import floors
from bench.engines import data_files, nunatak_scan
from bench.events import check_events, event_count, pyiceberg_events
from bench.measure import Meter, Workload
from bench.readers import PEERS, Reader, with_nunatak


def _command(meter: Meter) -> None:
    warehouse = pyiceberg_events(meter.settings)
    for _ in meter.runs():
        meter.command(nunatak_scan(warehouse))
    # The timed runs discard their output, so that no pipe or disk is timed with them.
    check_events(warehouse, meter.settings)


def _in_process(reader: Reader, meter: Meter) -> None:
    check = partial(check_events, settings=meter.settings)
    reader(meter, pyiceberg_events(meter.settings), [None], check)


def _bare_parquet(meter: Meter) -> None:
    floors.parquet_read(meter, pyiceberg_events(meter.settings))


def _codec(meter: Meter) -> None:
    floors.codec(meter, "unzstd", data_files(pyiceberg_events(meter.settings)))


WORKLOAD = Workload(
    lambda settings: f"{event_count(settings):,} events to Arrow",
    {
        "Nunatak": _command,
        "Nunatak, in Python": partial(_in_process, with_nunatak),
        **{name: partial(_in_process, reader) for name, reader in PEERS.items()},
        "Floor: pyarrow's read": _bare_parquet,
        "Floor: zstd": _codec,
        "Floor: our start": floors.start,
    },
)
